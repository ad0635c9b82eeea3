#pragma once

// Nearly all of a stream is GUIDs that count up and times that do. As differences they repeat, and compress several
// times better. The filter keeps the length and can be undone for any bytes at all, stream or not.

#include "decoder/io/reader.h"

#include <functional>

namespace layerline::llcap {

// Stored in recordings. Each names the layout of the messages.
enum class Filter : std::uint32_t { None, Usual, WideThreads, Of2002, Of2002WideThreads };

Filter chooseFilter(Bytes packets);
// Calls `visit(packet, position, end)` for each entity message of a whole packet, with where that starts and ends.
void forEachEntity(Filter filter, Bytes packets,
                   const std::function<void(std::size_t, std::size_t, std::size_t)> &visit);

enum class Direction : std::uint8_t { Apply, Undo };
void runFilter(Filter filter, std::string &packets, Direction direction);

} // namespace layerline::llcap
