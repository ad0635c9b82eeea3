#include "model/trace/lanes.h"

#include "model/storage/sorting.h"

#include <array>
#include <tuple>

namespace layerline {

std::pair<std::size_t, std::size_t> Lane::rowsTouching(const SpanTable &table, TimeRange range) const
{
    return {spans.partitionPoint([&](SpanId span) { return table.time(span).end < range.begin; }),
            spans.partitionPoint([&](SpanId span) { return table.time(span).begin <= range.end; })};
}

[[gnu::flatten]] std::vector<LaneBlock> Lane::blocks(const SpanTable &table, TimeRange range,
                                                     Nanoseconds resolution) const
{
    std::vector<LaneBlock> result;
    const auto [first, end] = rowsTouching(table, range);
    // Neighbours in a lane of inferences lie far apart in the table. Read a group at a time, and asked for a group
    // ahead, their cache misses overlap.
    std::array<LaneBlock, std::size_t{1} << pyramidFanOutBits> group;
    std::size_t groupEnd = 0;
    const auto leafAt = [&, endRow = end](std::size_t row) {
        if (row >= groupEnd) {
            groupEnd = std::min((row / group.size() + 1) * group.size(), endRow);
            for (std::size_t next = groupEnd; next < std::min(groupEnd + group.size(), endRow); ++next)
                table.prefetch(spans[next]);
            for (std::size_t at = row; at < groupEnd; ++at)
                group[at % group.size()] = LaneBlock::of(table, spans[at]);
        }
        return group[row % group.size()];
    };
    pyramid.cover(
        first, end, leafAt, [&](const LaneBlock &block) { return block.time.duration() <= resolution; },
        [&](const LaneBlock &block, std::size_t) {
            if (!result.empty() && block.time.end - result.back().time.begin <= resolution)
                result.back().absorb(block);
            else
                result.push_back(block);
        });
    return result;
}

void LaneWriter::recall(const SpanTable &table, std::size_t lane, Nanoseconds from)
{
    Row &row = m_rows[lane];
    const std::size_t cut = row.spans.partitionPoint([&](SpanId span) { return table.time(span).begin < from; });
    for (std::size_t at = cut; at < row.spans.endRow(); ++at)
        m_waiting.push_back(row.spans[at]);
    row.spans.truncate(cut);
    row.pyramid.truncate(cut);
    m_busyUntil[lane] = row.spans.empty() ? -maxTime : table.time(row.spans.back()).end;
}

bool LaneWriter::addLane()
{
    if (m_rows.size() == maxLanesPerTrack)
        return false;
    m_rows.emplace_back();
    m_busyUntil.emplace_back();
    return true;
}

[[gnu::noinline]] std::size_t LaneWriter::placeOutOfOrder(const SpanTable &table)
{
    const auto outerFirst = [&](SpanId left, SpanId right) {
        const TimeRange a = table.time(left);
        const TimeRange b = table.time(right);
        return a == b ? left < right : isOuter(a, b);
    };
    sortNearlySorted(m_waiting, outerFirst);
    // Each lane gives back a stretch that is in order.
    std::vector<std::ptrdiff_t> bounds{0, std::ssize(m_waiting)};
    const Nanoseconds earliest = table.time(m_waiting.front()).begin;
    for (std::size_t lane = 0; lane < m_rows.size(); ++lane) {
        recall(table, lane, earliest);
        bounds.push_back(std::ssize(m_waiting));
    }
    const auto at = [&](std::size_t bound) { return m_waiting.begin() + bounds[std::min(bound, bounds.size() - 1)]; };
    for (std::size_t width = 1; width + 1 < bounds.size(); width *= 2) {
        for (std::size_t middle = width; middle + 1 < bounds.size(); middle += 2 * width)
            std::inplace_merge(at(middle - width), at(middle), at(middle + width), outerFirst);
    }

    std::size_t leftOut = 0;
    for (const SpanId span : std::exchange(m_waiting, {}))
        leftOut += place(span, table.time(span)) ? 0 : 1;
    return leftOut;
}

[[gnu::flatten]] std::size_t LaneWriter::placeWaiting(const SpanTable &table)
{
    const std::size_t leftOut = m_waiting.empty() ? 0 : placeOutOfOrder(table);
    m_newCount = 0;
    for (Row &row : m_rows)
        row.pyramid.extend(row.spans.firstRow(), row.spans.endRow(),
                           [&](std::size_t at) { return LaneBlock::of(table, row.spans[at]); });
    return leftOut;
}

void LaneWriter::dropBefore(SpanId firstKept)
{
    std::erase_if(m_waiting, [&](SpanId span) { return span < firstKept; });
    for (Row &row : m_rows) {
        // Time order is not always id order, and a lane can only lose a prefix: the few kept spans in it wait again.
        std::size_t cut = row.spans.endRow();
        while (cut > row.spans.firstRow() && row.spans[cut - 1] >= firstKept)
            --cut;
        for (std::size_t at = row.spans.firstRow(); at < cut; ++at) {
            if (row.spans[at] >= firstKept)
                m_waiting.push_back(row.spans[at]);
        }
        row.spans.dropBefore(cut);
        row.pyramid.dropBefore(cut);
        if (row.spans.empty())
            m_busyUntil[&row - m_rows.data()] = -maxTime;
    }
}

std::vector<Lane> LaneWriter::lanes() const
{
    std::vector<Lane> result;
    for (const Row &row : m_rows) {
        if (!row.spans.empty())
            result.push_back({row.spans.view(), row.pyramid.view()});
    }
    return result;
}

} // namespace layerline
