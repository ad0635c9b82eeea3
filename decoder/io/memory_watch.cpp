#include "decoder/io/memory_watch.h"

#include <algorithm>
#include <cstdint>
#include <fmt/core.h>
#include <fstream>
#include <sys/mman.h>
#include <unistd.h>

namespace layerline {
namespace {

constexpr std::size_t unlimited = SIZE_MAX;
constexpr std::size_t roomForOneBlock = std::size_t{16} << 20;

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
    return bytes.value_or(unlimited);
}

// Fails under `ulimit -v` or `ulimit -d`. Pages that are never touched cost nothing.
bool canMap(std::size_t bytes)
{
    void *start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start != MAP_FAILED && ::munmap(start, bytes) == 0;
}

} // namespace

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
                std::ifstream(fmt::format("{}/sys/fs/cgroup/{}{}/{}", root, controllers, group, file)) >> limit)
                tightest = std::min(tightest.value_or(limit), limit);
            if (group.empty())
                break;
        }
    }
    return tightest;
}

MemoryWatch::MemoryWatch(std::optional<std::size_t> limit)
    : m_residentAtStart(residentBytes()),
      m_limit(std::min({limit.value_or(unlimited), machineBytesLeft(),
                        std::max(controlGroupLimit("").value_or(unlimited), m_residentAtStart) - m_residentAtStart}))
{
}

bool MemoryWatch::hasRoomToGrow(double factor) const
{
    const std::size_t taken = std::max(residentBytes(), m_residentAtStart) - m_residentAtStart;
    const std::size_t wanted = roomForOneBlock + static_cast<std::size_t>(static_cast<double>(taken) * factor);
    return taken + wanted <= m_limit && canMap(wanted);
}

} // namespace layerline
