#pragma once

#include "model/base/types.h"

#include <array>

namespace layerline::armnn {

// The last value put for each of some thousand classes of GUIDs. A stream names the same few labels and workloads
// millions of times, and this answers several times faster than the hash table behind it.
template <typename Value>
class GuidCache
{
public:
    const Value *find(Guid guid) const
    {
        const Entry &entry = m_entries[slotOf(guid)];
        return entry.guid == guid && entry.isSet ? &entry.value : nullptr;
    }
    void put(Guid guid, Value value) { m_entries[slotOf(guid)] = {guid, value, true}; }

private:
    struct Entry {
        Guid guid{};
        Value value{};
        bool isSet = false;
    };
    static constexpr int slotBits = 10;
    // Multiplying by the golden ratio spreads GUIDs that lie at any fixed stride.
    static std::size_t slotOf(Guid guid) { return raw(guid) * 0x9E37'79B9'7F4A'7C15 >> (64 - slotBits); }

    std::array<Entry, std::size_t{1} << slotBits> m_entries;
};

} // namespace layerline::armnn
