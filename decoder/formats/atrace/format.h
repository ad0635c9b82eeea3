#pragma once

#include "decoder/io/reader.h"

namespace layerline::atrace {

Format traceFormat();

} // namespace layerline::atrace
