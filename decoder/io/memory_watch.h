#pragma once

#include <cstddef>
#include <optional>

namespace layerline {

// Tells a load when to stop. Waiting for an allocation to fail would be too late: Linux kills a process rather than
// refuse it memory, and what was read still has to be finished and shown.
class MemoryWatch
{
public:
    // `limit` bounds the growth from now on, besides the bounds that the system sets.
    explicit MemoryWatch(std::optional<std::size_t> limit);

    // Whether there is room to go on, and then to grow by `factor` times as much as has been taken so far.
    bool hasRoomToGrow(double factor) const;

private:
    std::size_t m_residentAtStart;
    std::size_t m_limit;
};

} // namespace layerline
