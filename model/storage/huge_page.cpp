#include "model/storage/huge_page.h"

#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <new>

namespace layerline {

// Aligned by hand: aligned_alloc would keep twice the address space, which `ulimit -v` counts.
std::shared_ptr<void> allocateHugePage()
{
    void *mapped = ::mmap(nullptr, 2 * hugePageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return std::make_unique_for_overwrite<std::array<std::byte, hugePageBytes>>();
    const std::size_t before = hugePageBytes - reinterpret_cast<std::uintptr_t>(mapped) % hugePageBytes;
    std::byte *page = static_cast<std::byte *>(mapped) + before;
    ::munmap(mapped, before);
    if (before < hugePageBytes)
        ::munmap(page + hugePageBytes, hugePageBytes - before);
    ::madvise(page, hugePageBytes, MADV_HUGEPAGE);
    return {page, [](void *start) { ::munmap(start, hugePageBytes); }};
}

} // namespace layerline
