#pragma once

#include "decoder/io/reader.h"

#include <filesystem>
#include <functional>
#include <ostream>

namespace layerline {

// With the cause that errno gives.
Refusal cannotWrite(const std::filesystem::path &path);
// Refuses a folder, a device or a pipe.
Status checkOrdinary(const std::filesystem::path &path);
// Refuses any of `inputs`, under whatever name.
Status checkNotAmong(const std::filesystem::path &path, std::span<const std::filesystem::path> inputs);

// Writes beside `path` and renames into place, so that `path` holds either what it did or the whole result. Makes
// both checks above. Running out of memory is a refusal too, and a refusal's message starts with the path.
Status writeAtomically(const std::filesystem::path &path, std::span<const std::filesystem::path> inputs,
                       const std::function<Status(std::ostream &)> &write);

} // namespace layerline
