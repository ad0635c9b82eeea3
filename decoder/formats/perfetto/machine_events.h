#pragma once

#include "decoder/formats/perfetto/clocks.h"
#include "model/trace/machine.h"

#include <functional>

namespace layerline::perfetto {

// Scheduling, frequency and sleep. Each bundle is one CPU's, so they are held until all can be put in order.
class MachineEvents
{
public:
    void add(const pb::FtraceEventBundle &bundle);
    bool isEmpty() const { return m_events.empty(); }

    // Before `wholeFrom` some CPUs are missing, so only their frequencies are taken.
    void replay(MachineWriter &machine, Nanoseconds wholeFrom,
                const std::function<Nanoseconds(Nanoseconds)> &toTraceTime);

private:
    enum class Kind : std::uint8_t { Loss, Wake, Preemption, Block, Frequency, Idle };

    struct Stored {
        Nanoseconds time = 0;
        std::uint32_t value = 0; // The next thread, or a state.
        std::uint32_t previous = 0;
        CpuId cpu{};
        Kind kind{};
    };

    void store(std::uint64_t time, std::uint32_t cpu, Kind kind, std::uint32_t value, std::uint32_t previous = 0);
    void storeSwitch(std::uint64_t time, std::uint32_t cpu, std::uint32_t previous, std::int64_t state,
                     std::int32_t next, const std::string &name);

    std::vector<Stored> m_events;
    absl::flat_hash_map<std::uint32_t, std::string> m_names;
    absl::flat_hash_map<std::uint32_t, std::pair<std::uint64_t, std::uint32_t>>
        m_latest; // Each CPU's last switch, and to whom.
};

} // namespace layerline::perfetto
