#pragma once

#include "model/base/types.h"

#include <array>
#include <optional>

namespace layerline::armnn {

// The last value put for each of some thousand classes of GUIDs. A stream names the same few labels and workloads
// millions of times, and this answers several times faster than the hash table behind it.
template <typename Value>
class GuidCache
{
public:
    const Value *find(Guid guid) const
    {
        const std::optional<Entry> &entry = m_entries[slotOf(guid)];
        return entry && entry->first == guid ? &entry->second : nullptr;
    }
    void put(Guid guid, Value value) { m_entries[slotOf(guid)].emplace(guid, value); }

private:
    using Entry = std::pair<Guid, Value>;
    static constexpr std::size_t slots = 1021;

    static std::size_t slotOf(Guid guid) { return static_cast<std::uint32_t>(raw(guid)) % slots; }

    std::array<std::optional<Entry>, slots> m_entries;
};

} // namespace layerline::armnn
