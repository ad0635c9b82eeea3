#include "model/platform/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <new>
#include <unistd.h>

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

std::size_t residentBytes()
{
    std::size_t mappedPages = 0;
    std::size_t residentPages = 0;
    std::ifstream("/proc/self/statm") >> mappedPages >> residentPages;
    return residentPages * ::sysconf(_SC_PAGESIZE);
}

std::size_t machineBytesLeft()
{
    std::optional<std::size_t> bytes;
    std::ifstream lines("/proc/meminfo");
    std::string name;
    std::string unit;
    for (std::size_t kibibytes = 0; std::getline(lines >> name >> kibibytes, unit);) {
        if (name == "MemAvailable:" || name == "SwapFree:")
            bytes = bytes.value_or(0) + kibibytes * 1024;
    }
    return bytes.value_or(SIZE_MAX);
}

// Pages that are never touched cost nothing.
bool canMap(std::size_t bytes)
{
    void *start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start != MAP_FAILED && ::munmap(start, bytes) == 0;
}

std::optional<std::size_t> controlGroupLimit(const std::string &root)
{
    std::optional<std::size_t> tightest;
    std::ifstream groups(root + "/proc/self/cgroup");
    for (std::string number, controllers, group;
         std::getline(std::getline(std::getline(groups, number, ':'), controllers, ':'), group);) {
        const bool isVersion1 = controllers == "memory";
        if (!isVersion1 && !controllers.empty())
            continue;
        const char *file = isVersion1 ? "memory.limit_in_bytes" : "memory.max";
        for (;; group.erase(std::min(group.rfind('/'), group.size() - 1))) {
            if (std::size_t limit = 0;
                std::ifstream((root + "/sys/fs/cgroup/").append(controllers).append(group).append("/").append(file)) >>
                limit)
                tightest = std::min(tightest.value_or(limit), limit);
            if (group.empty())
                break;
        }
    }
    return tightest;
}

} // namespace layerline
