#include "decoder/formats/chrome/threads.h"

#include <absl/strings/numbers.h>

namespace layerline::chrome {
namespace {

template <typename Id>
std::optional<Id> asNumber(std::string_view text)
{
    text.remove_suffix(text.ends_with(".0") ? 2 : 0); // As a trace comes back from a data frame.
    std::underlying_type_t<Id> number = 0;
    return absl::SimpleAtoi({text.data(), text.size()}, &number) ? std::optional(Id{number}) : std::nullopt;
}

} // namespace

ProcessId Threads::process(const Event &event)
{
    ProcessEntry &entry = m_processes[m_builder.intern(event.pid)];
    if (!entry.id) {
        entry.id = m_builder.addProcess({.pid = asNumber<Pid>(event.pid)});
        describe(entry, event.pid);
    }
    return *entry.id;
}

TrackId Threads::track(const Event &event)
{
    if (const auto known = m_tracksByText.find(std::pair(event.pid, event.tid)); known != m_tracksByText.end())
        return known->second;
    const Key key{m_builder.intern(event.pid), m_builder.intern(event.tid)};
    ThreadEntry &entry = m_threads[key];
    entry.id = m_builder.addTrack({.process = process(event), .thread = asNumber<Tid>(event.tid)});
    describe(entry, event.tid);
    m_tracksByText.emplace(std::pair(m_builder.text(key.first), m_builder.text(key.second)), *entry.id);
    return *entry.id;
}

TrackId Threads::asyncTrack(const Event &event)
{
    const Key key{m_builder.intern(event.pid), m_builder.intern(event.category)};
    return findOrAdd(m_asyncTracks, key, [&] {
        const std::string purpose = event.category.empty() ? "Async" : "Async: " + std::string(event.category);
        return m_builder.addTrack({.process = process(event), .purpose = purpose});
    });
}

void Threads::readMetadata(const Event &event)
{
    if (event.name == "thread_name") {
        ThreadEntry &entry = m_threads[Key{m_builder.intern(event.pid), m_builder.intern(event.tid)}];
        entry.name = event.argument("name");
        describe(entry, event.tid);
    } else if (event.name == "process_name" || event.name == "process_labels") {
        ProcessEntry &entry = m_processes[m_builder.intern(event.pid)];
        if (event.name == "process_name")
            entry.name = event.argument("name");
        else
            entry.labels = event.argument("labels");
        describe(entry, event.pid);
    }
}

void Threads::describe(const ProcessEntry &entry, std::string_view pid)
{
    if (!entry.id)
        return;
    Process &process = m_builder.edit(*entry.id);
    process.name = entry.name.empty() && !process.pid ? pid : entry.name;
    // PyTorch gives each GPU the name of the program, and only a label says which it is.
    if (!entry.labels.empty())
        process.name += process.name.empty() ? entry.labels : " (" + entry.labels + ")";
}

void Threads::describe(const ThreadEntry &entry, std::string_view tid)
{
    if (!entry.id)
        return;
    TrackInfo &track = m_builder.edit(*entry.id);
    if (track.thread)
        track.threadName = entry.name;
    else
        track.purpose = entry.name.empty() ? tid : entry.name;
}

} // namespace layerline::chrome
