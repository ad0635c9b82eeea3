#pragma once

#include "decoder/reader.h"

namespace layerline::profiler {

Format outputFormat();

} // namespace layerline::profiler
