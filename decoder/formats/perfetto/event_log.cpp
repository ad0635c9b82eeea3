#include "decoder/formats/perfetto/event_log.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::perfetto {

using systrace::Slice;
using systrace::unpack;

// Events that follow each other both in the log and in time.
struct EventLog::Run {
    Nanoseconds time = 0;
    std::size_t row = 0;
    std::size_t endRow = 0;
    Cursor cursor;

    bool isAfter(const Run &other) const { return time != other.time ? time > other.time : row > other.row; }
};

struct EventLog::Replay {

    const Target &target;
    // By asynchronous id, and otherwise by track.
    std::array<std::vector<std::vector<Slice>>, 2> stacks;
    std::uint64_t serial = 0;
    std::optional<Nanoseconds> previous;
    Nanoseconds latest = -maxTime;
    bool hasContent = false;

    void finish()
    {
        std::vector<Slice> unfinished;
        for (const std::vector<Slice> &open : stacks | std::views::join)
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

[[gnu::flatten]] void EventLog::add(const Event &event)
{
    constexpr std::size_t chunkBytes = std::size_t{256} << 10;
    constexpr std::size_t mostBytesButAttributes = 10 * systrace::Packer::mostBytesOfNumber;
    if (const std::size_t room = mostBytesButAttributes + event.attributes.size();
        m_chunks.empty() || m_chunks.back().room() < room)
        m_chunks.emplace_back().makeRoom(std::max(chunkBytes, room));
    systrace::Packer &bytes = m_chunks.back();
    ++m_count;

    const std::uint64_t step = event.time.time - std::exchange(m_end.time, event.time.time);
    bytes.pack(raw(event.kind));
    bytes.pack(raw(event.time.clock));
    bytes.pack(step << 1 ^ -(step >> 63));
    bytes.pack(event.offset - std::exchange(m_end.offset, event.offset));
    bytes.pack(raw(event.track));
    if (event.kind == Event::Kind::Sample)
        return bytes.pack(std::bit_cast<std::uint64_t>(event.value));
    bytes.pack(event.asynchronousId ? *event.asynchronousId + std::uint64_t{1} : 0);
    if (event.kind != Event::Kind::End) {
        bytes.pack(raw(event.name));
        bytes.pack(raw(event.category));
        bytes.pack(event.duration);
    }
    bytes.pack(event.attributes.size());
    bytes.pack(event.attributes);
}

[[gnu::flatten]] void EventLog::read(Cursor &cursor, Event &event) const
{
    std::string_view bytes = cursor.rest.empty() ? m_chunks[cursor.nextChunk++].bytes() : cursor.rest;
    event.kind = toId<Event::Kind>(unpack(bytes));
    event.time.clock = Clock{unpack(bytes)};
    const std::uint64_t step = unpack(bytes);
    event.time.time = static_cast<Nanoseconds>(cursor.time += step >> 1 ^ -(step & 1));
    event.offset = cursor.offset += unpack(bytes);
    event.track = toId<TrackRef>(unpack(bytes));
    event.duration = 0;
    if (event.kind == Event::Kind::Sample) {
        event.value = std::bit_cast<double>(unpack(bytes));
    } else {
        event.asynchronousId.reset();
        if (const std::uint64_t id = unpack(bytes); id > 0)
            event.asynchronousId = static_cast<std::uint32_t>(id - 1);
        if (event.kind != Event::Kind::End) {
            event.name = toId<StringId>(unpack(bytes));
            event.category = toId<StringId>(unpack(bytes));
            event.duration = static_cast<Nanoseconds>(unpack(bytes));
        }
        event.attributes = systrace::unpackText(bytes, unpack(bytes));
    }
    cursor.rest = bytes;
}

std::vector<EventLog::Run> EventLog::findRuns(const Target &target) const
{
    std::vector<Run> runs;
    Cursor cursor;
    Event event;
    Nanoseconds previous = 0;
    for (std::size_t row = 0; row < m_count; ++row) {
        const Cursor start = cursor;
        read(cursor, event);
        const std::optional<Nanoseconds> time = target.clocks.toTraceTime(event.time);
        if (!time) {
            target.builder.problems().report(
                "unknown-clock", event.offset,
                "No clock snapshot relates an event's time to the trace's. It was skipped.");
            continue;
        }
        if (runs.empty() || runs.back().endRow != row || *time < previous)
            runs.push_back({*time, row, row, start});
        ++runs.back().endRow;
        previous = *time;
    }
    return runs;
}

// A writer's events are in order, so merging its runs takes no memory for each event, as sorting would.
void EventLog::playInTraceTime(Replay &replay)
{
    std::vector<Run> runs = findRuns(replay.target);
    std::ranges::make_heap(runs, &Run::isAfter);
    Event event;
    while (!runs.empty()) {
        std::ranges::pop_heap(runs, &Run::isAfter);
        Run &run = runs.back();
        for (; run.row < run.endRow; ++run.row) {
            const Cursor start = run.cursor;
            read(run.cursor, event);
            run.time = *replay.target.clocks.toTraceTime(event.time);
            if (run.isAfter(runs.front())) {
                run.cursor = start;
                break;
            }
            play(event, run.time, replay);
        }
        if (run.row == run.endRow)
            runs.pop_back();
        else
            std::ranges::push_heap(runs, &Run::isAfter);
    }
}

bool EventLog::replay(const Target &target)
{
    Replay replay{target};
    try {
        m_joinedAttributes.clear();
        playInTraceTime(replay);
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

    auto &stacks = replay.stacks[event.asynchronousId ? 0 : 1];
    const std::size_t stack = event.asynchronousId ? *event.asynchronousId : raw(tracks.stackOf(event.track));
    if (stack >= stacks.size())
        stacks.resize(stack + 1);
    std::vector<Slice> &open = stacks[stack];
    if (event.kind == Event::Kind::End) {
        if (open.empty()) {
            slices.reportUnmatchedEnd(event.offset);
            return;
        }
        open.back().time.end = time;
        if (!event.attributes.empty())
            open.back().attributes = m_joinedAttributes.emplace_back(open.back().attributes).append(event.attributes);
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
