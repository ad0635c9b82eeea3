#pragma once

// The one way in which a file of the user's is written or replaced. A refusal's message starts with the path.

#include "decoder/io/reader.h"

#include <functional>

namespace layerline {

using Paths = std::span<const std::filesystem::path>;

// With the cause that errno gives.
tl::unexpected<Refusal> cannotWrite(const std::filesystem::path &path);
// Refuses a path without the extension of what is to be written, and a file that must not be replaced: one of `inputs`
// under whatever name, one that is read-only or being recorded, or one that Layerline did not write.
Status checkOutput(const std::filesystem::path &path, std::string_view extension, Paths inputs = {});
// Renames `from` to `path`. What is replaced lends its permissions, a link keeps pointing at it, and if it is a
// recording it is kept as `path`.old.
Status moveIntoPlace(const std::filesystem::path &from, const std::filesystem::path &path);
// Does both, so that `path` holds either what it did or the whole result. Until that is whole it has no name, and
// nothing is left of it however the program ends.
Status writeAtomically(const std::filesystem::path &path, std::string_view extension, Paths inputs,
                       const std::function<Status(std::ostream &)> &write);

} // namespace layerline
