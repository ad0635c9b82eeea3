#pragma once

#include "decoder/io/reader.h"

#include <filesystem>
#include <ostream>

namespace layerline::armnn {

// Writes a stream's packets and messages, one a line, each after its byte offset. Returns the damage it met.
Result<std::vector<Problem>> dump(const std::filesystem::path &path, std::ostream &out);
// The same for a stream that is already in memory.
std::vector<Problem> dump(Bytes stream, std::ostream &out);

} // namespace layerline::armnn
