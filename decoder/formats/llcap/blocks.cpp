#include "decoder/formats/llcap/blocks.h"

#include "decoder/formats/llcap/filter.h"

#include <fmt/format.h>
#include <llcap.pb.h>
#include <zlib.h>
#include <zstd.h>

#include <cstring>
#include <utility>

namespace layerline::llcap {
namespace {

// The record refers to the stored one's bytes.
std::optional<Record> decodeOther(const proto::Record &stored)
{
    switch (stored.kind_case()) {
    case proto::Record::kGap:
        return Gap{StreamId{stored.gap().stream()}, stored.gap().byte_count(), stored.gap().inference_count()};
    case proto::Record::kEnd:
        return End{StreamId{stored.end().stream()}};
    case proto::Record::kPause:
        return Pause{};
    case proto::Record::kProblem:
        return ProblemRecord{stored.problem().kind(), stored.problem().text()};
    case proto::Record::kMachine:
        return MachineData{asBytes(stored.machine())};
    default:
        return std::nullopt;
    }
}

} // namespace

std::uint32_t checksum(const void *data, std::size_t size)
{
    return static_cast<std::uint32_t>(crc32_z(0, static_cast<const Bytef *>(data), size));
}

Status BlockReader::feed(Bytes bytes)
{
    m_buffer.insert(m_buffer.end(), bytes.begin(), bytes.end());
    std::size_t position = 0;
    if (m_bufferOffset == 0) {
        if (m_buffer.size() < fileHeaderBytes)
            return {};
        std::uint32_t version = 0;
        std::memcpy(&version, &m_buffer[fileMagic.size()], sizeof(version));
        if (version == 0 || version > formatVersion) {
            return refuse(fmt::format("This recording has format version {}, and this Layerline reads up to {}. "
                                      "Open it with a newer Layerline.",
                                      version, formatVersion));
        }
        position = fileHeaderBytes;
    }
    while (const std::size_t done = step(Bytes(m_buffer).subspan(position), m_bufferOffset + position))
        position += done;
    dropFront(m_buffer, position);
    m_bufferOffset += position;
    return {};
}

std::size_t BlockReader::step(Bytes rest, ByteOffset offset)
{
    if (m_wasClosed && !rest.empty()) {
        m_surplusStart = m_surplusStart.value_or(offset);
        return rest.size();
    }
    BlockHeader header;
    if (rest.size() < sizeof(header))
        return 0;
    std::memcpy(&header, rest.data(), sizeof(header));
    if (!asText(rest).starts_with(blockMarker) || header.ownChecksum != header.expectedChecksum() ||
        header.payloadBytes > maxBlockBytes) {
        m_damageStart = m_damageStart.value_or(offset);
        return std::min(asText(rest).find(blockMarker, 1), rest.size() - blockMarker.size() + 1);
    }
    if (rest.size() - sizeof(header) < header.payloadBytes)
        return 0;
    const Bytes payload = rest.subspan(sizeof(header), header.payloadBytes);
    if (checksum(payload.data(), payload.size()) == header.payloadChecksum && takeBlock(payload, offset))
        return sizeof(header) + payload.size();
    // When bytes are missing the next block starts inside this one. Only the first damaged block of a row is searched
    // for it, or nested headers could have the same bytes checked over and over.
    const bool isFirst = !m_damageStart;
    m_damageStart = m_damageStart.value_or(offset);
    return sizeof(header) + (isFirst ? 0 : payload.size());
}

bool BlockReader::takeBlock(Bytes payload, ByteOffset offset)
{
    const unsigned long long size = ZSTD_getFrameContentSize(payload.data(), payload.size());
    if (size > maxBlockBytes)
        return false;
    if (size > payload.size() * maxContentPerPayloadByte)
        throw LimitExceeded(maxContentPerPayloadByte, "bytes of content for each byte of a recording");
    m_content.resize(std::max<std::size_t>(m_content.size(), size));
    proto::Block block;
    const bool isSound = ZSTD_decompress(m_content.data(), size, payload.data(), payload.size()) == size &&
                         block.ParseFromArray(m_content.data(), static_cast<int>(size));
    if (std::cmp_greater(block.records_size(), payload.size() * maxRecordsPerPayloadByte))
        throw LimitExceeded(maxRecordsPerPayloadByte, "record for each byte of a recording");
    std::uint64_t restored = size;
    for (const proto::Record &stored : block.records())
        restored += bytesOfCutRuns(stored.data());
    if (restored > payload.size() * maxContentPerPayloadByte)
        throw LimitExceeded(maxContentPerPayloadByte, "bytes of content for each byte of a recording");
    if (!isSound || block.number() < m_nextNumber)
        return false;
    if (block.number() > m_nextNumber)
        m_damageStart = m_damageStart.value_or(offset);
    reportDamage();
    m_nextNumber = block.number() + 1;
    m_wasClosed = block.is_last();
    for (proto::Record &stored : *block.mutable_records()) {
        if (stored.has_data())
            takeData(*stored.mutable_data());
        else if (const std::optional<Record> record = decodeOther(stored))
            m_take(*record);
    }
    return true;
}

void BlockReader::takeData(proto::Data &data)
{
    if (data.filter() > raw(Filter::Of2002WideThreads))
        return m_take(
            ProblemRecord{problem::damaged, "Some data is stored in a way that this Layerline does not know."});
    runFilter(Filter{data.filter()}, *data.mutable_content(), Direction::Undo);
    const std::optional<armnn::Abridged> abridged = m_cutRuns.read(data);
    if (!abridged)
        m_take(ProblemRecord{problem::damaged, "Some data of the recording makes no sense, and was skipped."});
    else if (m_takeAbridged)
        m_takeAbridged(StreamId{data.stream()}, *abridged);
    else
        m_take(Data{StreamId{data.stream()}, abridged->restore(m_restored)});
}

void BlockReader::reportDamage()
{
    if (m_damageStart)
        report(problem::damaged, m_damageStart, "A part of the recording is damaged, and was skipped.");
    m_damageStart.reset();
}

Status BlockReader::finish()
{
    if (m_nextNumber == 0)
        return refuse("This recording is cut short or damaged before its first whole block. Record it again.");
    reportDamage();
    if (m_surplusStart) {
        report(problem::damaged, m_surplusStart,
               "More follows the end of the recording, and was not read. Recordings cannot be joined.");
    }
    if (!m_wasClosed) {
        report(problem::truncated, m_bufferOffset,
               "The recording was not closed: it is still being written, the recorder was killed, the disk "
               "was full, or the file was cut short. All before this point was read.");
    }
    return {};
}

} // namespace layerline::llcap
