#include "app/export/llcap_writer.h"

#include "decoder/armnn/cursor.h"
#include "decoder/formats/formats.h"
#include "decoder/formats/llcap/cut_runs.h"
#include "decoder/formats/llcap/filter.h"
#include "decoder/io/file_source.h"

#include <llcap.pb.h>
#include <zstd.h>

namespace layerline::llcap {
namespace {

constexpr std::size_t fullBlockBytes = std::size_t{2} << 20;
static_assert(fullBlockBytes + maxDataBytes < maxBlockBytes - maxBlockBytes / 8);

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

        stored.set_stream(raw(data.stream));
        cutRuns(data.bytes, stored);
        runFilter(Filter{stored.filter()}, *stored.mutable_content(), Direction::Apply);
    }
    void operator()(const Gap &gap) const
    {
        out.mutable_gap()->set_stream(raw(gap.stream));
        out.mutable_gap()->set_byte_count(gap.bytes);
        out.mutable_gap()->set_inference_count(gap.inferences);
    }
    void operator()(const End &end) const { out.mutable_end()->set_stream(raw(end.stream)); }
    void operator()(const MachineData &data) const { out.set_machine(data.entries.data(), data.entries.size()); }
    void operator()(const Pause &) const { out.mutable_pause(); }
    void operator()(const ProblemRecord &record) const
    {
        out.mutable_problem()->set_kind(std::string(record.kind));
        out.mutable_problem()->set_text(std::string(record.message));
    }
};

// So that the next record starts with a packet. After damage that is not known, and all is taken.
std::size_t bytesOfWholePackets(Bytes stream)
{
    constexpr std::size_t largestLikelyPacket = std::size_t{64} << 10;
    for (std::size_t position = 0;;) {
        const std::size_t size = armnn::Cursor(stream, std::endian::little, position).readHeader().totalBytes();
        if (size > largestLikelyPacket)
            return stream.size();
        if (size > stream.size() - position)
            return position;
        position += size;
    }
}

void convertStream(Bytes head, FileSource &source, std::ostream &out)
{
    BlockWriter writer;
    const auto add = [&](const Record &record) {
        if (writer.isFull())
            out << asText(writer.seal(false));
        writer.add(record);
    };
    std::vector<std::uint8_t> waiting;
    for (Bytes block = head; !block.empty() && out; block = source.next()) {
        waiting.insert(waiting.end(), block.begin(), block.end());
        const std::size_t whole = bytesOfWholePackets(waiting);
        add(Data{{}, Bytes(waiting).first(whole)});
        dropFront(waiting, whole);
    }
    if (!waiting.empty())
        add(Data{{}, waiting});
    add(End{});
    if (const std::optional<Problem> &failure = source.failure())
        add(ProblemRecord{failure->kind, failure->message});
    out << asText(writer.seal(true));
}

} // namespace

struct BlockWriter::State {
    proto::Block block;
    std::uint64_t blockCount = 0;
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
    m_pendingBytes += stored.ByteSizeLong() + bytesOfCutRuns(stored.data()) + framingBytes;
}

bool BlockWriter::isFull() const
{
    return m_pendingBytes >= fullBlockBytes;
}

Bytes BlockWriter::seal(bool isLast)
{
    constexpr int compressionLevel = 3;
    auto &[block, blockCount, output, compressor] = *m_state;
    block.set_number(blockCount);
    block.set_is_last(isLast);
    const std::string content = block.SerializeAsString();
    std::size_t restored = content.size();
    for (const proto::Record &stored : block.records())
        restored += bytesOfCutRuns(stored.data());
    const std::size_t smallestPayload =
        std::max(restored / maxContentPerPayloadByte + 1, block.records_size() / maxRecordsPerPayloadByte + 1);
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

Status writeRecording(const std::filesystem::path &input, std::ostream &out)
{
    const Result<std::unique_ptr<FileSource>> source = FileSource::open(input);
    if (!source)
        return refuse(input, source.error().message);
    const Bytes head = (*source)->next();
    if (llcapFormat().recognises(head)) {
        for (Bytes block = head; !block.empty() && out; block = (*source)->next())
            out << asText(block);
    } else if (armNnStreamFormat().recognises(head)) {
        convertStream(head, **source, out);
    } else {
        return refuse(input, "An .llcap file holds Arm NN profiling streams, and this is not one. Export it as "
                             ".pftrace or .json instead.");
    }
    return {};
}

} // namespace layerline::llcap
