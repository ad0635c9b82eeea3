#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

namespace layerline {

constexpr std::size_t hugePageBytes = std::size_t{2} << 20;

// That many bytes, which the kernel is asked to back with a single page: one fault instead of 512 when they are first
// written, and no walk of the page tables for each span when the timeline reads them far apart.
std::shared_ptr<void> allocateHugePage();

std::size_t residentBytes();
std::size_t machineBytesLeft();
// False under `ulimit -v` or `ulimit -d`, if they do not leave that much.
bool canMap(std::size_t bytes);
// The tightest memory limit of this process's control group and those above it, as a container or a service has.
// `root` comes before /proc and /sys.
std::optional<std::size_t> controlGroupLimit(const std::string &root);

} // namespace layerline
