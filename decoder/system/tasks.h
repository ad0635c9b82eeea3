#pragma once

#include "model/trace/trace_builder.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::systrace {

// The processes, threads and named tracks of a system-wide trace. Names may come before or after the events, and most
// belong to tasks that have none, so a task enters the trace only when something is put on it.
class Tasks
{
public:
    // Ids mean something only within a machine. Number 0 is the host.
    explicit Tasks(TraceBuilder &builder, std::uint32_t machine = 0) : m_builder(builder), m_machine(machine) {}
    // Starts with the names that `named` has heard, which must have put nothing in its own trace.
    Tasks(TraceBuilder &builder, const Tasks &named)
        : m_builder(builder), m_machine(named.m_machine), m_threads(named.m_threads), m_processes(named.m_processes)
    {
    }

    void nameProcess(Pid pid, std::string_view name);
    // A process that has no name of its own takes its main thread's.
    void nameThread(Tid tid, std::string_view name);
    // For formats in which two processes can use the same thread id.
    void nameTrack(TrackId track, std::string_view threadName) { m_builder.edit(track).threadName = threadName; }
    void placeThread(Tid tid, Pid pid) { m_threads[tid].pid = pid; }
    std::optional<Pid> processOf(Tid tid) const;

    // Without a pid, the place for what belongs to no process.
    ProcessId process(std::optional<Pid> pid);
    TrackId threadTrack(Pid pid, Tid tid);
    // One for each purpose, until there are too many: some programs put a serial number in each name.
    TrackId sharedTrack(ProcessId process, std::string_view purpose);
    TrackId addTrack(TrackInfo info);
    const TrackInfo &info(TrackId track) const { return m_tracks[raw(track) - m_firstTrack]; }

    // What tells its names from those of other machines.
    std::string machineSuffix() const { return m_machine == 0 ? "" : " on machine " + std::to_string(m_machine); }

private:
    struct ThreadState {
        std::string name;
        std::optional<Pid> pid;
        std::optional<TrackId> latestTrack;
    };
    struct ProcessState {
        std::string name;
        std::optional<ProcessId> id;
    };

    void updateName(Pid pid);

    TraceBuilder &m_builder;
    std::uint32_t m_machine;
    absl::flat_hash_map<Tid, ThreadState> m_threads;
    absl::flat_hash_map<Pid, ProcessState> m_processes;
    absl::flat_hash_map<std::pair<Pid, Tid>, TrackId> m_threadTracks;
    absl::flat_hash_map<std::pair<ProcessId, StringId>, TrackId> m_sharedTracks;
    std::vector<TrackInfo> m_tracks;         // As they were added, without another machine's in between.
    std::pair<Tid, std::string> m_lastNamed; // Every line of a text trace names its thread.
    std::size_t m_firstTrack = 0;
    std::optional<ProcessId> m_global;
};

} // namespace layerline::systrace
