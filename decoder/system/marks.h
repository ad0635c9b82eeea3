#pragma once

#include "decoder/system/slices.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::systrace {

// What a program wrote to the kernel's trace marker: "B|pid|name", "E" and so on.
struct Mark {
    Nanoseconds time = 0;
    Tid thread{};
    std::optional<Pid> process; // The kernel's word, which is surer than the payload's.
    std::string_view payload;
    ByteOffset offset = 0;
};

// Turns marks, in time order, into spans and counter samples.
class MarkDecoder
{
public:
    MarkDecoder(TraceBuilder &builder, Tasks &tasks, SliceStore &slices)
        : m_builder(builder), m_tasks(tasks), m_slices(slices)
    {
    }

    void add(const Mark &mark);
    // Adds the spans that are still open, as unfinished: at the end, and wherever their ends may have been lost.
    void endOpenSpans();
    // Whether any mark has made a span or a sample.
    bool hasContent() const { return m_serial > 0 || !m_counters.empty(); }

private:
    Slice begin(const Mark &mark, std::string_view name, TrackId track);
    void end(const Mark &mark, std::vector<Slice> &open);
    // False if the fields are not what the kind needs.
    bool addToProcess(const Mark &mark, char kind, Pid pid, std::string_view fields);
    bool addSample(const Mark &mark, ProcessId process, std::string_view fields);
    std::vector<Slice> &stackOf(Tid thread);
    TrackId threadTrack(const Mark &mark, std::optional<Pid> claimed);

    TraceBuilder &m_builder;
    Tasks &m_tasks;
    SliceStore &m_slices;
    absl::flat_hash_map<Tid, std::vector<Slice>> m_stacks;
    Tid m_lastThread{};
    std::vector<Slice> *m_lastStack = nullptr;
    absl::flat_hash_map<std::string, std::vector<Slice>> m_asynchronous;
    absl::flat_hash_map<std::pair<ProcessId, StringId>, CounterId> m_counters;
    std::optional<Nanoseconds> m_previousTime;
    Nanoseconds m_latestTime = 0;
    std::uint32_t m_marksAtThisTime = 0; // Before the present one.
    std::uint64_t m_serial = 0;
};

} // namespace layerline::systrace
