#include "decoder/system/tasks.h"

namespace layerline::systrace {

void Tasks::nameProcess(Pid pid, std::string_view name)
{
    if (name.empty())
        return;
    m_processes[pid].name = name;
    updateName(pid);
}

void Tasks::nameThread(Tid tid, std::string_view name)
{
    if (m_lastNamed.first == tid && m_lastNamed.second == name)
        return;
    ThreadState &thread = m_threads[tid];
    m_lastNamed.first = tid;
    m_lastNamed.second = name;
    if (name.empty() || thread.name == name)
        return;
    thread.name = name;
    if (thread.latestTrack)
        nameTrack(*thread.latestTrack, name);
    updateName(static_cast<Pid>(raw(tid)));
}

void Tasks::updateName(Pid pid)
{
    const auto found = m_processes.find(pid);
    if (found == m_processes.end() || !found->second.id)
        return;
    const ProcessState &known = found->second;
    const auto mainThread = m_threads.find(static_cast<Tid>(raw(pid)));
    const std::string &name =
        known.name.empty() && mainThread != m_threads.end() ? mainThread->second.name : known.name;
    m_builder.edit(*known.id).name = (name.empty() && m_machine != 0 ? "Process" : name) + machineSuffix();
}

std::optional<Pid> Tasks::processOf(Tid tid) const
{
    const auto found = m_threads.find(tid);
    return found == m_threads.end() ? std::nullopt : found->second.pid;
}

ProcessId Tasks::process(std::optional<Pid> pid)
{
    if (!pid) {
        if (!m_global)
            m_global = m_builder.addProcess({.name = "Global" + machineSuffix()});
        return *m_global;
    }
    std::optional<ProcessId> &id = m_processes[*pid].id;
    if (!id) {
        id = m_builder.addProcess({.pid = pid});
        updateName(*pid);
    }
    return *id;
}

[[gnu::noinline]] TrackId Tasks::threadTrack(Pid pid, Tid tid)
{
    if (const auto found = m_threadTracks.find({pid, tid}); found != m_threadTracks.end())
        return found->second;
    ThreadState &thread = m_threads[tid];
    thread.latestTrack = addTrack({.process = process(pid), .thread = tid, .threadName = thread.name});
    return m_threadTracks[{pid, tid}] = *thread.latestTrack;
}

TrackId Tasks::sharedTrack(ProcessId process, std::string_view purpose)
{
    constexpr std::size_t maxSharedTracks = 2'000;
    std::pair key(process, m_builder.intern(purpose));
    const bool isSurplus = m_sharedTracks.size() >= maxSharedTracks && !m_sharedTracks.contains(key);
    if (isSurplus) {
        m_builder.problems().report(
            problem::limit, std::nullopt,
            "The trace names over 2,000 asynchronous tracks. Later ones share the track \"Other asynchronous spans\".");
    }
    if (purpose.empty() || isSurplus)
        key.second = m_builder.intern("Other asynchronous spans");
    const std::string title(m_builder.text(key.second));
    return findOrAdd(m_sharedTracks, key, [&] { return addTrack({.process = process, .purpose = title}); });
}

TrackId Tasks::addTrack(TrackInfo info)
{
    const TrackId track = m_builder.addTrack(info);
    m_firstTrack = raw(track) - m_tracks.size();
    m_tracks.push_back(std::move(info));
    return track;
}

} // namespace layerline::systrace
