#include "model/spans.h"

namespace layerline {
namespace {

constexpr std::size_t checkpointInterval = 32;

// A record is these flags and then, as varints, the fields that they announce, in this order. GUIDs are stored as
// differences modulo 2^64, which are small in a sound stream and still exact in any other.
enum RecordFlag : std::uint8_t {
    HasEntity = 1,
    HasStartEvent = 2,
    HasEndEvent = 4,
    HasWorkload = 8,
    HasEndTrack = 16,
    HasAttributes = 32,
};

std::uint8_t flagsOf(const SpanGuids &guids)
{
    return static_cast<std::uint8_t>(HasEntity | (guids.startEvent ? HasStartEvent : 0) |
                                     (guids.endEvent ? HasEndEvent : 0) | (guids.workload ? HasWorkload : 0) |
                                     (guids.endTrack ? HasEndTrack : 0));
}

} // namespace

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

void SpanTable::ExtrasCursor::readRecord(bool wanted)
{
    const std::uint64_t flags = readNumber();
    m_extras.guids.reset();
    m_extras.attributes.clear();
    if (flags & HasEntity) {
        SpanGuids &guids = m_extras.guids.emplace(SpanGuids{.entity = Guid{m_lastEntity += readNumber()}});
        if (flags & HasStartEvent)
            guids.startEvent = Guid{m_lastEntity + readNumber()};
        if (flags & HasEndEvent)
            guids.endEvent = Guid{m_lastEntity + readNumber()};
        if (flags & HasWorkload)
            guids.workload = Guid{m_lastEntity - readNumber()};
        if (flags & HasEndTrack)
            guids.endTrack = toId<TrackId>(readNumber());
    }
    for (std::uint64_t left = flags & HasAttributes ? readNumber() : 0; left > 0; --left) {
        const auto key = toId<StringId>(readNumber());
        const std::size_t length = readNumber();
        if (wanted) {
            std::string &value = m_extras.attributes.emplace_back(key, std::string(length, '\0')).second;
            for (std::size_t at = 0; at < length; ++at)
                value[at] = static_cast<char>(m_table.m_records[m_position + at]);
        }
        m_position += length;
    }
}

const SpanTable::Extras &SpanTable::ExtrasCursor::read(SpanId id)
{
    const std::size_t checkpointRow = raw(id) / checkpointInterval * checkpointInterval;
    if (!m_nextRow || *m_nextRow <= checkpointRow || *m_nextRow > raw(id)) {
        m_nextRow = checkpointRow;
        m_position = m_table.m_checkpoints[raw(id) / checkpointInterval];
        m_lastEntity = 0;
    }
    for (; *m_nextRow <= raw(id); ++*m_nextRow)
        readRecord(*m_nextRow == raw(id));
    return m_extras;
}

void SpanWriter::appendNumber(std::uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        m_records.append(static_cast<std::uint8_t>(number | 0x80));
    m_records.append(static_cast<std::uint8_t>(number));
}

SpanId SpanWriter::append(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes)
{
    const std::size_t row = m_begin.endRow();
    m_begin.append(span.time.begin);
    m_end.append(span.time.end);
    m_site.append(span.site);
    m_track.append(span.track);
    m_state.append(span.state);

    if (row % checkpointInterval == 0) {
        m_checkpoints.append(m_records.endRow());
        m_lastEntity = 0;
    }
    appendNumber((guids ? flagsOf(*guids) : 0) | (attributes.empty() ? 0 : HasAttributes));
    if (guids) {
        const std::uint64_t entity = raw(guids->entity);
        appendNumber(entity - m_lastEntity);
        m_lastEntity = entity;
        if (guids->startEvent)
            appendNumber(raw(*guids->startEvent) - entity);
        if (guids->endEvent)
            appendNumber(raw(*guids->endEvent) - entity);
        if (guids->workload)
            appendNumber(entity - raw(*guids->workload));
        if (guids->endTrack)
            appendNumber(raw(*guids->endTrack));
    }
    if (!attributes.empty())
        appendNumber(attributes.size());
    for (const SpanAttribute &attribute : attributes) {
        appendNumber(raw(attribute.key));
        appendNumber(attribute.value.size());
        for (const char byte : attribute.value)
            m_records.append(static_cast<std::uint8_t>(byte));
    }
    return toId<SpanId>(row);
}

void SpanWriter::dropBefore(SpanId id)
{
    m_begin.dropBefore(raw(id));
    m_end.dropBefore(raw(id));
    m_site.dropBefore(raw(id));
    m_track.dropBefore(raw(id));
    m_state.dropBefore(raw(id));
    m_checkpoints.dropBefore(raw(id) / checkpointInterval);
    m_records.dropBefore(m_checkpoints.empty() ? m_records.endRow() : m_checkpoints.front());
}

SpanTable SpanWriter::table() const
{
    SpanTable table;
    table.m_begin = m_begin.view();
    table.m_end = m_end.view();
    table.m_site = m_site.view();
    table.m_track = m_track.view();
    table.m_state = m_state.view();
    table.m_records = m_records.view();
    table.m_checkpoints = m_checkpoints.view();
    return table;
}

} // namespace layerline
