#include "decoder/io/memory_watch.h"

#include "model/platform/memory.h"

#include <algorithm>
#include <cstdint>

namespace layerline {
namespace {

constexpr std::size_t unlimited = SIZE_MAX;
constexpr std::size_t roomForOneBlock = std::size_t{16} << 20;

} // namespace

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
