#pragma once

#include "decoder/io/reader.h"

namespace layerline::profiler {

Format outputFormat();

} // namespace layerline::profiler
