#include "decoder/perfetto/event_log.h"

namespace layerline::perfetto {

using atrace::Slice;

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

void EventLog::sortByTraceTime(const Clocks &clocks)
{
    for (Event &event : m_events) {
        if (const std::optional<Nanoseconds> time = clocks.toTraceTime(event.time)) {
            event.time = {Clock::OfTrace, *time};
        } else {
            m_builder.problems().report("unknown-clock", event.offset,
                                        "No clock snapshot relates an event's time to the trace's. It was skipped.");
        }
    }
    std::erase_if(m_events, [](const Event &event) { return event.time.clock != Clock::OfTrace; });
    std::ranges::stable_sort(m_events, {}, [](const Event &event) { return event.time.time; });
}

bool EventLog::replay(const Clocks &clocks, atrace::Tasks &tasks, atrace::SliceStore &slices)
{
    sortByTraceTime(clocks);

    // A stack belongs to a thread, however many tracks name it, or to another track, or to an asynchronous id.
    using StackKey = std::pair<bool, std::uint32_t>;
    absl::flat_hash_map<StackKey, std::vector<Slice>> stacks;
    std::uint64_t serial = 0;
    Nanoseconds latest = -maxTime;
    bool hasContent = false;
    for (const Event &event : std::exchange(m_events, {})) {
        const Nanoseconds time = event.time.time;
        const Nanoseconds end = std::min(time + event.duration, maxTime);
        latest = std::max(latest, end);
        hasContent = hasContent || event.kind != Event::Kind::End;
        if (event.kind == Event::Kind::Sample) {
            m_builder.addSample(m_tracks.resolveCounter(event.track), {time, event.value});
            continue;
        }
        const std::optional<ThreadKey> thread = m_tracks.threadOf(event.track);
        std::vector<Slice> &open =
            stacks[event.asynchronousId ? StackKey(true, *event.asynchronousId)
                                        : StackKey(false, raw(thread ? m_tracks.ofThread(*thread) : event.track))];
        if (event.kind == Event::Kind::End) {
            if (open.empty()) {
                slices.reportUnmatchedEnd(event.offset);
                continue;
            }
            open.back().time.end = time;
            if (!event.attributes.empty())
                open.back().attributes = keep(open.back().attributes, event.attributes);
            slices.add(open.back());
            open.pop_back();
            continue;
        }

        Slice slice{.time = {time, end},
                    .name = event.name,
                    .category = event.category,
                    .state = event.kind == Event::Kind::Instant ? SpanState::Instant : SpanState::Complete,
                    .serial = serial++,
                    .attributes = event.attributes};
        if (!event.asynchronousId)
            slice.track = m_tracks.resolve(event.track);
        else if (open.empty())
            slice.track = tasks.sharedTrack(m_tracks.processOf(event.track), m_builder.text(event.name));
        else
            slice.track = open.back().track;
        slices.expect(slice);
        if (event.kind == Event::Kind::Begin)
            open.push_back(slice);
        else
            slices.add(slice);
    }

    std::vector<Slice> unfinished;
    for (const auto &[key, open] : stacks)
        unfinished.insert(unfinished.end(), open.begin(), open.end());
    slices.addUnfinished(std::move(unfinished), latest);
    return hasContent;
}

} // namespace layerline::perfetto
