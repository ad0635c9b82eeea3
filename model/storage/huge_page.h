#pragma once

#include <cstddef>
#include <memory>

namespace layerline {

constexpr std::size_t hugePageBytes = std::size_t{2} << 20;

// That many bytes, which the kernel is asked to back with a single page: one fault instead of 512 when they are first
// written, and no walk of the page tables for each span when the timeline reads them far apart.
std::shared_ptr<void> allocateHugePage();

} // namespace layerline
