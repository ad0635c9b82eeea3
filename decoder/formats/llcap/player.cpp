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

void Player::play(const Record &record, const Later &later)
{
    later(std::visit([this](const auto &each) { return scan(each); }, record));
}

Player::ScannedStream &Player::open(StreamId id)
{
    if (m_scanned.size() == maxOpenStreams && !m_scanned.contains(id))
        throw LimitExceeded(maxOpenStreams, "processes connected at once");
    return m_scanned[id];
}

Step Player::scan(StreamId id, const armnn::Abridged &data)
{
    ScannedStream &stream = open(id);
    if (stream.timelineDirectory.empty()) {
        const Bytes directory = findTimelineDirectory(data.content);
        stream.timelineDirectory.assign(directory.begin(), directory.end());
    }
    m_unflushed.insert(id);
    return [this, id, digest = stream.scanner.feed(data)] {
        m_hasPlayedData = true;
        decoded(id).decoder.take(digest);
    };
}

Step Player::scan(const Gap &gap)
{
    // To the decoder this is a time when the timeline was off, which Arm NN ends by repeating the directory.
    // Otherwise it would report the jump in GUIDs as a second loss, and blame Arm NN.
    ScannedStream &scanned = open(gap.stream);
    return [this, gap, digest = scanned.scanner.feed(gap.inferences > 0 ? scanned.timelineDirectory : Bytes())] {
        DecodedStream &stream = decoded(gap.stream);
        stream.hasGap = true;
        if (gap.inferences > 0) {
            stream.hasLostInferences = true;
            m_builder.problems().report(problem::lostData, std::nullopt,
                                        "The relay's buffer was full, so it dropped a whole inference, and the counter "
                                        "samples of its time. Connect sooner, or give the relay a larger --buffer.",
                                        gap.inferences);
        }
        stream.decoder.take(digest);
    };
}

Step Player::scan(const End &end)
{
    const auto stream = m_scanned.extract(end.stream);
    m_unflushed.erase(end.stream);
    if (!stream)
        return [] {};
    return [this, id = end.stream, digest = stream.mapped().scanner.finish()] {
        decoded(id).decoder.take(digest);
        close(id);
    };
}

void Player::close(StreamId id)
{
    const auto stream = m_decoded.extract(id);
    if (stream.mapped().hasGap && !stream.mapped().hasLostInferences) {
        m_builder.problems().report(problem::lostData, std::nullopt,
                                    "The relay's buffer was full, so it dropped its oldest data, such as counter "
                                    "samples.");
    }
    if (const Status status = stream.mapped().decoder.finish(); !status)
        m_builder.problems().report(problem::damaged, std::nullopt, status.error().message);
}

Step Player::scan(const Pause &)
{
    std::vector<std::pair<StreamId, armnn::Digest>> digests;
    for (const StreamId id : std::exchange(m_unflushed, {}))
        digests.emplace_back(id, m_scanned.at(id).scanner.flush());
    return [this, digests = std::move(digests)] {
        for (const auto &[id, digest] : digests) {
            decoded(id).decoder.take(digest);
            decoded(id).decoder.flush();
        }
    };
}

Step Player::scan(const ProblemRecord &record)
{
    // Only kinds of ours, since the list of problems is short for each kind but not in their number.
    const bool isKnown = record.kind == problem::lostData || record.kind == problem::truncated;
    return [this, kind = std::string(isKnown ? record.kind : problem::damaged), message = std::string(record.message)] {
        m_builder.problems().report(kind, std::nullopt, message);
    };
}

Step Player::scan(const MachineData &data)
{
    return [this, entries = Buffer(data.entries.begin(), data.entries.end())] { playMachine(entries, m_builder); };
}

void Player::finish()
{
    while (!m_scanned.empty())
        play(End{m_scanned.begin()->first});
}

void Player::finishEarly()
{
    for (DecodedStream &stream : m_decoded | std::views::values)
        std::ignore = stream.decoder.finishEarly();
}

} // namespace layerline::llcap
