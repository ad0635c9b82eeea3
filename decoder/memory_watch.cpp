#include "decoder/memory_watch.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sys/mman.h>
#include <unistd.h>

namespace layerline {
namespace {

constexpr std::size_t unlimited = SIZE_MAX;
constexpr std::size_t roomForOneBlock = std::size_t{16} << 20;
constexpr std::size_t reserveBytes = std::size_t{16} << 20;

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

// The tightest limit of this process's control group and those above it, as a container or a service has.
std::size_t controlGroupLimit()
{
    std::size_t tightest = unlimited;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/"))
            continue;
        for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
            if (std::size_t limit = 0; std::ifstream("/sys/fs/cgroup" / group / "memory.max") >> limit)
                tightest = std::min(tightest, limit);
            if (!group.has_relative_path())
                break;
        }
    }
    return tightest;
}

// Fails under `ulimit -v` or `ulimit -d`. Pages that are never touched cost nothing.
void *map(std::size_t bytes)
{
    return ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

bool unmap(void *start, std::size_t bytes)
{
    return start != MAP_FAILED && ::munmap(start, bytes) == 0;
}

} // namespace

MemoryWatch::MemoryWatch(std::optional<std::size_t> limit)
    : m_residentAtStart(residentBytes()),
      m_limit(std::min({limit.value_or(unlimited), machineBytesLeft(),
                        std::max(controlGroupLimit(), m_residentAtStart) - m_residentAtStart})),
      m_reserve(map(reserveBytes))
{
}

MemoryWatch::~MemoryWatch()
{
    unmap(m_reserve, reserveBytes);
}

bool MemoryWatch::hasRoomToGrow(double factor) const
{
    const std::size_t taken = std::max(residentBytes(), m_residentAtStart) - m_residentAtStart;
    const std::size_t wanted = roomForOneBlock + static_cast<std::size_t>(static_cast<double>(taken) * factor);
    return taken + wanted <= m_limit && unmap(map(wanted), wanted);
}

} // namespace layerline
