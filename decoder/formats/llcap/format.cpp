#include "decoder/formats/llcap/format.h"

#include "decoder/armnn/cursor.h"
#include "decoder/armnn/stream_reader.h"
#include "decoder/armnn/wire.h"
#include "decoder/formats/llcap/blocks.h"
#include "decoder/formats/llcap/player.h"
#include "decoder/io/file_source.h"
#include "decoder/loader.h"

namespace layerline::llcap {
namespace {

class RecordingReader : public Reader
{
public:
    explicit RecordingReader(TraceBuilder &builder)
        : m_player(builder), m_blocks([this](const Record &record) { m_player.play(record); }, builder.problems())
    {
    }

    Status feed(Bytes bytes) override { return m_blocks.feed(bytes); }

    Status finish() override
    {
        if (Status status = m_blocks.finish(); !status)
            return status;
        if (!m_player.hasPlayedData())
            return refuse("This recording holds nothing from any application. Record again.");
        m_player.finish();
        return {};
    }

private:
    Player m_player;
    BlockReader m_blocks;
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
        waiting.erase(waiting.begin(), waiting.begin() + static_cast<std::ptrdiff_t>(whole));
    }
    if (!waiting.empty())
        add(Data{{}, waiting});
    add(End{});
    if (const std::optional<Problem> &failure = source.failure())
        add(Trouble{failure->kind, failure->message});
    out << asText(writer.seal(true));
}

} // namespace

Format recordingFormat()
{
    return {
        "a Layerline recording (.llcap)", startsLikeRecording,
        [](TraceBuilder &builder) -> std::unique_ptr<Reader> { return std::make_unique<RecordingReader>(builder); }};
}

Status writeRecording(const std::filesystem::path &input, std::ostream &out)
{
    const Result<std::unique_ptr<FileSource>> source = FileSource::open(input);
    if (!source)
        return tl::unexpected(aboutFile(input, source.error()));
    const Bytes head = (*source)->next();
    if (startsLikeRecording(head)) {
        for (Bytes block = head; !block.empty() && out; block = (*source)->next())
            out << asText(block);
    } else if (armnn::streamFormat().recognises(head)) {
        convertStream(head, **source, out);
    } else {
        return tl::unexpected(aboutFile(input, {"An .llcap file holds Arm NN profiling streams, and this is not one. "
                                                "Export it as .pftrace or .json instead."}));
    }
    return {};
}

} // namespace layerline::llcap
