#pragma once

#include "decoder/io/reader.h"

// The operator profile of LiteRT's benchmark_model.
namespace layerline::litert {

// The console's output, bare or behind a logger's prefixes, and the CSV file.
Format textFormat();
Format protobufFormat();

} // namespace layerline::litert
