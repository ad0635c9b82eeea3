#pragma once

#include "decoder/reader.h"

#include <filesystem>
#include <functional>
#include <ostream>

namespace layerline {

// Writes beside `path` and renames into place, so that `path` holds either what it did or the whole result. Refuses
// to replace any of `inputs`, under whatever name. A refusal's message starts with the path.
Status writeAtomically(const std::filesystem::path &path, std::span<const std::filesystem::path> inputs,
                       const std::function<Status(std::ostream &)> &write);

} // namespace layerline
