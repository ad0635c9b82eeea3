#include "model/trace/spans.h"

#include <utility>

namespace layerline {

TimeRange SpanTable::wideTimeOf(const Row &row) const
{
    return m_wideTimes[row.duration].time;
}

std::uint64_t SpanTable::ExtrasCursor::readNumber()
{
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        const std::uint8_t byte = m_table.m_records[m_position++];
        number |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80)
            return number;
    }
}

inline void SpanTable::ExtrasCursor::readRecord(std::uint8_t fields, bool wanted, std::optional<StringId> onlyKey)
{
    if (fields & (HasEntity | RepeatsGuidSteps)) {
        if (fields & HasEntity) {
            m_last.fromPrevious = readNumber();
            m_last.toStartEvent = fields & HasStartEvent ? readNumber() : 0;
            m_last.toEndEvent = fields & HasEndEvent ? readNumber() : 0;
        }
        m_last.entity += m_last.fromPrevious;
        const std::uint64_t toWorkload = fields & HasWorkload ? readNumber() : 0;
        const std::uint64_t endTrack = fields & HasEndTrack ? readNumber() : 0;
        if (wanted) {
            SpanGuids &guids = m_extras.guids.emplace(SpanGuids{.entity = Guid{m_last.entity}});
            if (fields & HasStartEvent)
                guids.startEvent = Guid{m_last.entity + m_last.toStartEvent};
            if (fields & HasEndEvent)
                guids.endEvent = Guid{m_last.entity + m_last.toEndEvent};
            if (fields & HasWorkload)
                guids.workload = Guid{m_last.entity - toWorkload};
            if (fields & HasEndTrack)
                guids.endTrack = toId<TrackId>(endTrack);
        }
    }
    for (std::uint64_t left = fields & HasAttributes ? readNumber() : 0; left > 0; --left) {
        const auto key = toId<StringId>(readNumber());
        const std::size_t length = readNumber();
        if (wanted && onlyKey.value_or(key) == key) {
            std::string &value = m_extras.attributes.emplace_back(key, std::string(length, '\0')).second;
            for (std::size_t at = 0; at < length; ++at)
                value[at] = static_cast<char>(m_table.m_records[m_position + at]);
        }
        m_position += length;
    }
}

[[gnu::flatten]] const SpanTable::Extras &SpanTable::ExtrasCursor::read(SpanId id, std::optional<StringId> onlyKey)
{
    const std::size_t checkpointRow = raw(id) / checkpointInterval * checkpointInterval;
    if (!m_nextRow || *m_nextRow <= checkpointRow || *m_nextRow > raw(id)) {
        m_nextRow = checkpointRow;
        m_position = m_table.m_checkpoints[raw(id) / checkpointInterval];
        m_last = {};
    }
    if (*m_nextRow < raw(id)) {
        for (const Row &row : m_table.m_rows.stretchAt(*m_nextRow, raw(id)))
            readRecord(row.fields(), false, {});
    }
    m_extras.guids.reset();
    m_extras.attributes.clear();
    readRecord(m_table.fieldsOf(id), true, onlyKey);
    m_nextRow = std::size_t{raw(id)} + 1;
    return m_extras;
}

[[gnu::flatten]] std::uint8_t SpanWriter::appendAttributes(std::span<const SpanAttribute> attributes)
{
    appendNumber(attributes.size());
    for (const auto &[key, value] : attributes) {
        appendNumber(raw(key));
        appendNumber(value.size());
        m_records.appendAll({reinterpret_cast<const char8_t *>(value.data()), value.size()});
    }
    return SpanTable::HasAttributes;
}

void SpanWriter::dropBefore(SpanId id)
{
    constexpr std::size_t checkpointInterval = SpanTable::checkpointInterval;
    m_firstRow = std::clamp<std::size_t>(raw(id), m_firstRow, endRow());
    // Records are decoded from their checkpoint on, which takes the rows from there on too.
    m_rows.dropBefore(raw(id) / checkpointInterval * checkpointInterval);
    m_origins.dropBefore(raw(id) / SpanTable::originInterval);
    m_wideTimes.dropBefore(m_wideTimes.partitionPoint([&](const SpanTable::WideTime &wide) { return wide.span < id; }));
    m_checkpoints.dropBefore(raw(id) / checkpointInterval);
    m_records.dropBefore(m_checkpoints.empty() ? m_records.endRow() : m_checkpoints.front());
}

SpanTable SpanWriter::table() const
{
    SpanTable table;
    table.m_firstRow = m_firstRow;
    table.m_rows = m_rows.view();
    table.m_origins = m_origins.view();
    table.m_wideTimes = m_wideTimes.view();
    table.m_records = m_records.view();
    table.m_checkpoints = m_checkpoints.view();
    return table;
}

} // namespace layerline
