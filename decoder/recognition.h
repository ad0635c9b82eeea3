#pragma once

#include "decoder/io/reader.h"

namespace layerline {

// A reader for the format that `head` is the start of.
Result<std::unique_ptr<Reader>> makeReader(Bytes head, TraceBuilder &builder);

} // namespace layerline
