#pragma once

#include "decoder/io/reader.h"

namespace layerline::perfetto {

Format traceFormat();

} // namespace layerline::perfetto
