#include "decoder/formats/llcap/blocks.h"

#include "decoder/formats/llcap/filter.h"

#include <fmt/core.h>
#include <llcap.pb.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <cstring>
#include <utility>

namespace layerline::llcap {
namespace {

constexpr std::string_view fileMagic = "\x89LLCAP\r\n";
constexpr std::uint32_t formatVersion = 1;
constexpr std::size_t fileHeaderBytes = fileMagic.size() + sizeof(formatVersion);

constexpr std::string_view blockMarker = "LLBK";
constexpr std::size_t fullBlockBytes = std::size_t{2} << 20;
constexpr std::size_t maxBlockBytes = std::size_t{8} << 20; // Before compression, and after.
static_assert(fullBlockBytes + maxDataBytes < maxBlockBytes - maxBlockBytes / 8);

std::uint32_t checksum(const void *data, std::size_t size)
{
    return static_cast<std::uint32_t>(crc32_z(0, static_cast<const Bytef *>(data), size));
}

// It has a checksum of its own, so that a damaged size is not waited for.
struct BlockHeader {
    std::array<char, 4> marker{};
    std::uint32_t payloadBytes = 0;
    std::uint32_t payloadChecksum = 0;
    std::uint32_t ownChecksum = 0;

    std::uint32_t expectedChecksum() const { return checksum(this, offsetof(BlockHeader, ownChecksum)); }
};

std::span<std::uint8_t> bytesOf(std::string &text)
{
    return {reinterpret_cast<std::uint8_t *>(text.data()), text.size()};
}

// A frame that zstd skips, of at least that many bytes. Returns its size.
std::size_t writePadding(std::uint8_t *place, std::size_t bytes)
{
    const std::array<std::uint32_t, 2> header{ZSTD_MAGIC_SKIPPABLE_START, static_cast<std::uint32_t>(bytes)};
    std::memcpy(place, header.data(), sizeof(header));
    std::memset(place + sizeof(header), 0, bytes);
    return sizeof(header) + bytes;
}

struct Encoder {
    proto::Record &out;

    void operator()(const Data &data) const
    {
        proto::Data &stored = *out.mutable_data();
        const Filter filter = chooseFilter(data.bytes);
        stored.set_stream(raw(data.stream));
        stored.set_filter(raw(filter));
        stored.set_content(data.bytes.data(), data.bytes.size());
        applyFilter(filter, bytesOf(*stored.mutable_content()));
    }
    void operator()(const Gap &gap) const
    {
        out.mutable_gap()->set_stream(raw(gap.stream));
        out.mutable_gap()->set_byte_count(gap.bytes);
        out.mutable_gap()->set_inference_count(gap.inferences);
    }
    void operator()(const End &end) const { out.mutable_end()->set_stream(raw(end.stream)); }
    void operator()(const Pause &) const { out.mutable_pause(); }
    void operator()(const Trouble &trouble) const
    {
        out.mutable_problem()->set_kind(std::string(trouble.kind));
        out.mutable_problem()->set_text(std::string(trouble.message));
    }
};

// The record refers to the stored one's bytes.
std::optional<Record> decode(proto::Record &stored)
{
    switch (stored.kind_case()) {
    case proto::Record::kData: {
        proto::Data &data = *stored.mutable_data();
        if (data.filter() > raw(Filter::Of2002WideThreads))
            return Trouble{problem::damaged, "Some data is stored in a way that this Layerline does not know."};
        undoFilter(Filter{data.filter()}, bytesOf(*data.mutable_content()));
        return Data{StreamId{data.stream()}, asBytes(data.content())};
    }
    case proto::Record::kGap:
        return Gap{StreamId{stored.gap().stream()}, stored.gap().byte_count(), stored.gap().inference_count()};
    case proto::Record::kEnd:
        return End{StreamId{stored.end().stream()}};
    case proto::Record::kPause:
        return Pause{};
    case proto::Record::kProblem:
        return Trouble{stored.problem().kind(), stored.problem().text()};
    default:
        return std::nullopt;
    }
}

} // namespace

bool startsLikeRecording(Bytes head)
{
    return asText(head).starts_with(fileMagic);
}

struct BlockWriter::State {
    proto::Block block;
    std::uint64_t blockCount = 0;
    std::string content;
    std::vector<std::uint8_t> output;
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

BlockWriter::BlockWriter() : m_state(std::make_unique<State>()) {}

BlockWriter::~BlockWriter() = default;

void BlockWriter::add(const Record &record)
{
    assert(!isFull());
    constexpr std::size_t framingBytes = 8;
    proto::Record &stored = *m_state->block.add_records();
    std::visit(Encoder{stored}, record);
    m_pendingBytes += stored.ByteSizeLong() + framingBytes;
}

bool BlockWriter::isFull() const
{
    return m_pendingBytes >= fullBlockBytes;
}

Bytes BlockWriter::seal(bool isLast)
{
    constexpr int compressionLevel = 3;
    auto &[block, blockCount, content, output, compressor] = *m_state;
    block.set_number(blockCount);
    block.set_is_last(isLast);
    block.SerializeToString(&content);
    const std::size_t smallestPayload =
        std::max(content.size() / maxContentPerPayloadByte + 1, block.records_size() / maxRecordsPerPayloadByte + 1);
    block.Clear();
    m_pendingBytes = 0;

    const std::size_t start = blockCount++ == 0 ? fileHeaderBytes : 0;
    const std::size_t room = ZSTD_compressBound(content.size());
    output.resize(std::max(output.size(), start + sizeof(BlockHeader) + room));
    if (start > 0) {
        std::ranges::copy(asBytes(fileMagic), output.begin());
        std::memcpy(&output[fileMagic.size()], &formatVersion, sizeof(formatVersion));
    }
    std::uint8_t *payload = &output[start + sizeof(BlockHeader)];
    std::size_t size =
        ZSTD_compressCCtx(compressor.get(), payload, room, content.data(), content.size(), compressionLevel);
    if (ZSTD_isError(size))
        throw std::bad_alloc(); // With room for the worst case, nothing else can fail.
    if (size < smallestPayload)
        size += writePadding(payload + size, smallestPayload - size);
    BlockHeader header{.payloadBytes = static_cast<std::uint32_t>(size), .payloadChecksum = checksum(payload, size)};
    std::ranges::copy(blockMarker, header.marker.begin());
    header.ownChecksum = header.expectedChecksum();
    std::memcpy(&output[start], &header, sizeof(header));
    return Bytes(output).first(start + sizeof(header) + size);
}

std::vector<std::uint8_t> BlockWriter::ending() const
{
    BlockWriter copy;
    copy.m_state->blockCount = m_state->blockCount;
    const Bytes block = copy.seal(true);
    return {block.begin(), block.end()};
}

BlockReader::BlockReader(std::function<void(const Record &)> take, ProblemList &problems)
    : m_take(std::move(take)), m_problems(problems)
{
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
        if (version != formatVersion) {
            return refuse(fmt::format("This recording has format version {}, and this Layerline reads version {}. "
                                      "Open it with a newer Layerline.",
                                      version, formatVersion));
        }
        position = fileHeaderBytes;
    }
    while (const std::size_t done = step(Bytes(m_buffer).subspan(position), m_bufferOffset + position))
        position += done;
    m_buffer.erase(m_buffer.begin(), m_buffer.begin() + static_cast<std::ptrdiff_t>(position));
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
    if (!isSound || block.number() < m_nextNumber)
        return false;
    if (block.number() > m_nextNumber)
        m_damageStart = m_damageStart.value_or(offset);
    reportDamage();
    m_nextNumber = block.number() + 1;
    m_wasClosed = block.is_last();
    for (proto::Record &stored : *block.mutable_records()) {
        if (const std::optional<Record> record = decode(stored))
            m_take(*record);
    }
    return true;
}

void BlockReader::reportDamage()
{
    if (m_damageStart)
        m_problems.report(problem::damaged, m_damageStart, "A part of the recording is damaged, and was skipped.");
    m_damageStart.reset();
}

Status BlockReader::finish()
{
    if (m_nextNumber == 0)
        return refuse("This recording is cut short or damaged before its first whole block. Record it again.");
    reportDamage();
    if (m_surplusStart) {
        m_problems.report(problem::damaged, m_surplusStart,
                          "More follows the end of the recording, and was not read. Recordings cannot be joined.");
    }
    if (!m_wasClosed) {
        m_problems.report(problem::truncated, m_bufferOffset,
                          "The recording was not closed: it is still being written, the recorder was killed, the disk "
                          "was full, or the file was cut short. All before this point was read.");
    }
    return {};
}

} // namespace layerline::llcap
