#pragma once

#include "decoder/formats/chrome/event.h"
#include "model/trace/trace_builder.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::chrome {

// The processes and threads that events name, by number or by text. One joins the trace with its first event, since
// writers name many that have none.
class Threads
{
public:
    explicit Threads(TraceBuilder &builder) : m_builder(builder) {}

    ProcessId process(const Event &event);
    TrackId track(const Event &event);
    // For slices that belong to no thread: one for each process and category.
    TrackId asyncTrack(const Event &event);
    void readMetadata(const Event &event);

private:
    using Key = std::pair<StringId, StringId>;
    struct ProcessEntry {
        std::optional<ProcessId> id;
        std::string name;
        std::string labels;
    };
    struct ThreadEntry {
        std::optional<TrackId> id;
        std::string name;
    };

    void describe(const ProcessEntry &entry, std::string_view pid);
    void describe(const ThreadEntry &entry, std::string_view tid);

    TraceBuilder &m_builder;
    absl::flat_hash_map<StringId, ProcessEntry> m_processes;
    absl::flat_hash_map<Key, ThreadEntry> m_threads;
    absl::flat_hash_map<Key, TrackId> m_asyncTracks;
    // The same tracks by the events' own texts, which takes one look-up instead of three.
    absl::flat_hash_map<std::pair<std::string_view, std::string_view>, TrackId> m_tracksByText;
};

} // namespace layerline::chrome
