#pragma once

#include "decoder/reader.h"

namespace layerline::perfetto {

Format traceFormat();

} // namespace layerline::perfetto
