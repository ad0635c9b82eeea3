#pragma once

#include "decoder/io/reader.h"

namespace layerline::chrome {

Format traceFormat();

} // namespace layerline::chrome
