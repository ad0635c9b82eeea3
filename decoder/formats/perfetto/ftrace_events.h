#pragma once

#include "decoder/formats/perfetto/clocks.h"
#include "decoder/formats/perfetto/schema.h"
#include "decoder/system/marks.h"

#include "decoder/formats/perfetto/machine_events.h"
#include <set>

namespace layerline::perfetto {

// The kernel's side of a trace: atrace marks, and the names of tasks. Each bundle is a stretch of one CPU's buffer and
// threads move between CPUs, so marks can be paired only once all are read and sorted.
class FtraceEvents
{
public:
    FtraceEvents(TraceBuilder &builder, systrace::Tasks &tasks) : m_builder(builder), m_tasks(tasks) {}

    void add(const pb::FtraceEventBundle &bundle, ByteOffset offset);
    void add(const pb::ProcessTree &tree);
    // More marks may be added afterwards, and all replayed again.
    void replay(const Clocks &clocks, systrace::MarkDecoder &decoder, ProblemList &problems);
    void replayMachine(const Clocks &clocks, MachineWriter &machine);

private:
    Nanoseconds inTraceTime(const Clocks &clocks, Nanoseconds time) const;

    struct StoredMark {
        Nanoseconds time = 0;
        ByteOffset offset = 0;
        std::uint32_t thread = 0;
        StringId payload{};
    };

    TraceBuilder &m_builder;
    systrace::Tasks &m_tasks;
    StringPool m_payloads;
    std::vector<StoredMark> m_marks;
    MachineEvents m_machine;
    std::set<std::uint32_t> m_cpus;
    Nanoseconds m_wholeFrom = 0; // A buffer that has wrapped keeps a different stretch of each CPU. All have this one.
    std::optional<Nanoseconds> m_toBootTime; // If the kernel used another clock.
};

} // namespace layerline::perfetto
