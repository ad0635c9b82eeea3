#pragma once

// Nearly all of a stream is GUIDs that count up and times that do. As differences they repeat, and compress several
// times better. The filter keeps the length and can be undone for any bytes at all, stream or not.

#include "decoder/io/reader.h"

namespace layerline::llcap {

// Stored in recordings. Each names the layout of the messages.
enum class Filter : std::uint32_t { None, Usual, WideThreads, Of2002, Of2002WideThreads };

Filter chooseFilter(Bytes packets);
void applyFilter(Filter filter, std::span<std::uint8_t> packets);
void undoFilter(Filter filter, std::span<std::uint8_t> packets);

} // namespace layerline::llcap
