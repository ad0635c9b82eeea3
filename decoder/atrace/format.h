#pragma once

#include "decoder/reader.h"

namespace layerline::atrace {

Format traceFormat();

} // namespace layerline::atrace
