#pragma once

// Nearly all of a stream is GUIDs that count up and times that do. As differences they repeat, and compress several
// times better. The filter keeps the length and can be undone for any bytes at all, stream or not.

#include "decoder/io/reader.h"

namespace layerline::llcap {

// Stored in recordings. Each names the layout of the messages.
enum class Filter : std::uint32_t { None, Usual, WideThreads, Of2002, Of2002WideThreads };

Filter chooseFilter(Bytes packets);
enum class Direction : std::uint8_t { Apply, Undo };
void runFilter(Filter filter, std::string &packets, Direction direction);

} // namespace layerline::llcap
