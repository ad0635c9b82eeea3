#pragma once

#include "decoder/reader.h"

namespace layerline::chrome {

Format traceFormat();

} // namespace layerline::chrome
