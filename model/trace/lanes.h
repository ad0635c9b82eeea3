#pragma once

#include "model/storage/pyramid.h"
#include "model/trace/spans.h"

namespace layerline {

constexpr std::size_t maxLanesPerTrack = 512;

// A run of neighbouring spans in a lane, or one span.
struct LaneBlock {
    TimeRange time;
    Nanoseconds longestDuration = 0;
    SpanId longest{};
    std::uint32_t count = 0;

    static LaneBlock of(const SpanTable &table, SpanId span)
    {
        const TimeRange time = table.time(span);
        return {time, time.duration(), span, 1};
    }

    void absorb(const LaneBlock &next)
    {
        time.end = next.time.end;
        count += next.count;
        if (next.longestDuration > longestDuration) {
            longestDuration = next.longestDuration;
            longest = next.longest;
        }
    }
};

// One row of a track: spans in time order that do not overlap.
struct Lane {
    ColumnView<SpanId> spans;
    PyramidView<LaneBlock> pyramid;

    // The rows of `spans` that touch `range`, as [first, end).
    std::pair<std::size_t, std::size_t> rowsTouching(const SpanTable &table, TimeRange range) const;

    // What to draw of `range` when `resolution` is the time one pixel covers. A block of several spans is no longer
    // than that, so the cost follows the number of pixels.
    std::vector<LaneBlock> blocks(const SpanTable &table, TimeRange range, Nanoseconds resolution) const;
};

// Sorts one track's spans into lanes. Each takes the first lane that is free when it begins, which for spans that nest
// is their depth. Spans may come in any order; only those after the earliest newcomer are placed again.
class LaneWriter
{
public:
    void add(SpanId span, TimeRange time)
    {
        ++m_newCount;
        if (!m_waiting.empty() || isOuter(time, m_latest) || !place(span, time))
            m_waiting.push_back(span);
    }
    // Of the spans that lanes() does not show until placeWaiting().
    std::size_t newCount() const { return m_newCount; }

    // Returns the number of spans left out because every one of maxLanesPerTrack lanes was busy.
    std::size_t placeWaiting(const SpanTable &table);
    void dropBefore(SpanId firstKept);
    std::vector<Lane> lanes() const;

private:
    struct Row {
        Column<SpanId> spans;
        Pyramid<LaneBlock> pyramid;
    };

    static bool isOuter(TimeRange one, TimeRange other)
    {
        return one.begin != other.begin ? one.begin < other.begin : one.end > other.end;
    }
    // For a span that comes after all that are placed. False if no lane is free.
    bool place(SpanId span, TimeRange time)
    {
        std::size_t lane = 0;
        while (lane < m_busyUntil.size() && m_busyUntil[lane] > time.begin)
            ++lane;
        if (lane == m_busyUntil.size() && !addLane()) [[unlikely]]
            return false;
        m_rows[lane].spans.append(span);
        m_busyUntil[lane] = time.end;
        m_latest = time;
        return true;
    }
    bool addLane();
    std::size_t placeOutOfOrder(const SpanTable &table);

    void recall(const SpanTable &table, std::size_t lane, Nanoseconds from);

    std::vector<SpanId> m_waiting;
    std::vector<Row> m_rows;
    std::vector<Nanoseconds> m_busyUntil; // By lane.
    TimeRange m_latest{-maxTime, maxTime};
    std::size_t m_newCount = 0;
};

} // namespace layerline
