#include "decoder/formats/perfetto/event_log.h"

#include "model/storage/sorting.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::perfetto {

using systrace::Slice;

struct EventLog::Replay {
    // A stack belongs to a thread, however many tracks name it, or to another track, or to an asynchronous id.
    using StackKey = std::pair<bool, std::uint32_t>;

    const Target &target;
    absl::flat_hash_map<StackKey, std::vector<Slice>> stacks;
    std::uint64_t serial = 0;
    std::optional<Nanoseconds> previous;
    Nanoseconds latest = -maxTime;
    bool hasContent = false;

    void finish()
    {
        std::vector<Slice> unfinished;
        for (const auto &[key, open] : std::exchange(stacks, {}))
            unfinished.insert(unfinished.end(), open.begin(), open.end());
        target.slices.addUnfinished(std::move(unfinished), latest);
    }
};

StringId EventLog::intern(std::string_view text)
{
    const StringId id = m_builder.intern(text);
    m_lastText = std::max(m_lastText, id);
    return id;
}

void EventLog::copyTextsTo(TraceBuilder &builder) const
{
    for (const StringId id : idsBetween<StringId>(0, std::size_t{raw(m_lastText)} + 1))
        builder.intern(m_builder.text(id));
}

std::string_view EventLog::keep(std::string_view text)
{
    char *const copy = std::pmr::polymorphic_allocator<char>(&m_memory).allocate(text.size() + 1);
    return {copy, std::ranges::copy(text, copy).out};
}

std::span<const SpanAttribute> EventLog::keep(std::span<const SpanAttribute> first,
                                              std::span<const SpanAttribute> second)
{
    if (first.empty() && second.empty())
        return {};
    SpanAttribute *const copy =
        std::pmr::polymorphic_allocator<SpanAttribute>(&m_memory).allocate(first.size() + second.size());
    return {copy, std::uninitialized_copy(second.begin(), second.end(),
                                          std::uninitialized_copy(first.begin(), first.end(), copy))};
}

std::vector<std::pair<Nanoseconds, const Event *>> EventLog::inTraceTime(const Target &target) const
{
    std::vector<std::pair<Nanoseconds, const Event *>> events;
    events.reserve(m_events.size());
    for (const Event &event : m_events) {
        if (const std::optional<Nanoseconds> time = target.clocks.toTraceTime(event.time)) {
            events.emplace_back(*time, &event);
        } else {
            target.builder.problems().report(
                "unknown-clock", event.offset,
                "No clock snapshot relates an event's time to the trace's. It was skipped.");
        }
    }
    sortUnlessStopped(events, [](const auto &left, const auto &right) { return left.first < right.first; }, {});
    return events;
}

bool EventLog::replay(const Target &target)
{
    Replay replay{target};
    try {
        for (const auto &[time, event] : inTraceTime(target))
            play(*event, time, replay);
    } catch (const LimitExceeded &) {
        replay.finish();
        throw;
    }
    replay.finish();
    return replay.hasContent;
}

void EventLog::play(const Event &event, Nanoseconds time, Replay &replay)
{
    const auto &[builder, clocks, tracks, tasks, slices] = replay.target;
    if (std::exchange(replay.previous, time) != time)
        slices.releaseBefore(time);
    const Nanoseconds end = std::min(time + event.duration, maxTime);
    replay.latest = std::max(replay.latest, end);
    replay.hasContent = replay.hasContent || event.kind != Event::Kind::End;
    if (event.kind == Event::Kind::Sample) {
        builder.addSample(tracks.resolveCounter(event.track), {time, event.value});
        return;
    }

    const std::optional<ThreadKey> thread = tracks.threadOf(event.track);
    using StackKey = Replay::StackKey;
    std::vector<Slice> &open =
        replay.stacks[event.asynchronousId ? StackKey(true, *event.asynchronousId)
                                           : StackKey(false, raw(thread ? tracks.ofThread(*thread) : event.track))];
    if (event.kind == Event::Kind::End) {
        if (open.empty()) {
            slices.reportUnmatchedEnd(event.offset);
            return;
        }
        open.back().time.end = time;
        if (!event.attributes.empty())
            open.back().attributes = keep(open.back().attributes, event.attributes);
        slices.add(open.back());
        open.pop_back();
        return;
    }

    Slice slice{.time = {time, end},
                .name = event.name,
                .category = event.category,
                .state = event.kind == Event::Kind::Instant ? SpanState::Instant : SpanState::Complete,
                .serial = replay.serial++,
                .attributes = event.attributes};
    if (!event.asynchronousId)
        slice.track = tracks.resolve(event.track);
    else if (open.empty())
        slice.track = tasks.sharedTrack(tracks.processOf(event.track), builder.text(event.name));
    else
        slice.track = open.back().track;
    if (event.kind != Event::Kind::Instant)
        slices.expect(slice);
    if (event.kind == Event::Kind::Begin)
        open.push_back(slice);
    else
        slices.add(slice);
}

} // namespace layerline::perfetto
