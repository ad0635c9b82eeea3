#include "decoder/formats/llcap/player.h"

#include "decoder/armnn/cursor.h"
#include "decoder/armnn/stream_reader.h"
#include "decoder/armnn/wire.h"

#include "decoder/formats/llcap/machine_player.h"
#include <utility>

namespace layerline::llcap {
namespace {

Bytes findTimelineDirectory(Bytes packets)
{
    // Arm NN's has 500 bytes, and each gap has it read again.
    constexpr std::size_t maxDirectoryBytes = 4096;
    for (armnn::Cursor cursor(packets, std::endian::little); !cursor.rest().empty();) {
        const Bytes start = cursor.rest();
        const armnn::PacketHeader header = cursor.readHeader();
        cursor.take(header.totalBytes() - armnn::packetHeaderBytes);
        if (header.kind == armnn::PacketKind::TimelineDirectory && !cursor.ranOut() &&
            header.bodyBytes <= maxDirectoryBytes)
            return start.first(header.totalBytes());
    }
    return {};
}

} // namespace

Player::Player(TraceBuilder &builder) : m_builder(builder)
{
    builder.setFormat(armnn::formatName);
}

void Player::play(const Record &record)
{
    std::visit([this](const auto &each) { take(each); }, record);
}

Player::Stream &Player::open(StreamId id)
{
    if (const auto found = m_streams.find(id); found != m_streams.end())
        return found->second;
    if (m_streams.size() == maxOpenStreams)
        throw LimitExceeded(maxOpenStreams, "processes connected at once");
    return m_streams[id] = {armnn::makeStreamReader(m_builder)};
}

void Player::take(const Data &data)
{
    Stream &stream = open(data.stream);
    if (stream.timelineDirectory.empty()) {
        const Bytes directory = findTimelineDirectory(data.bytes);
        stream.timelineDirectory.assign(directory.begin(), directory.end());
    }
    m_hasPlayedData = true;
    m_unflushed.insert(data.stream);
    stream.reader->feed(data.bytes);
}

void Player::take(const Gap &gap)
{
    Stream &stream = open(gap.stream);
    stream.hasGap = true;
    if (gap.inferences > 0) {
        stream.hasLostInferences = true;
        m_builder.problems().report(problem::lostData, std::nullopt,
                                    "The relay's buffer was full, so it dropped a whole inference, and the counter "
                                    "samples of its time. Connect sooner, or give the relay a larger --buffer.",
                                    gap.inferences);
        // To the reader this is a time when the timeline was off, which Arm NN ends by repeating the directory.
        // Otherwise it would report the jump in GUIDs as a second loss, and blame Arm NN.
        stream.reader->feed(stream.timelineDirectory);
    }
}

void Player::take(const End &end)
{
    const auto stream = m_streams.extract(end.stream);
    m_unflushed.erase(end.stream);
    if (!stream)
        return;
    if (stream.mapped().hasGap && !stream.mapped().hasLostInferences) {
        m_builder.problems().report(problem::lostData, std::nullopt,
                                    "The relay's buffer was full, so it dropped its oldest data, such as counter "
                                    "samples.");
    }
    if (const Status status = stream.mapped().reader->finish(); !status)
        m_builder.problems().report(problem::damaged, std::nullopt, status.error().message);
}

void Player::take(const Pause &)
{
    for (const StreamId id : std::exchange(m_unflushed, {}))
        m_streams.at(id).reader->flush();
}

void Player::take(const ProblemRecord &record)
{
    // Only kinds of ours, since the list of problems is short for each kind but not in their number.
    const bool isKnown = record.kind == problem::lostData || record.kind == problem::truncated;
    m_builder.problems().report(isKnown ? record.kind : problem::damaged, std::nullopt, record.message);
}

void Player::take(const MachineData &data)
{
    playMachine(data.entries, m_builder);
}

void Player::finish()
{
    while (!m_streams.empty())
        take(End{m_streams.begin()->first});
}

} // namespace layerline::llcap
