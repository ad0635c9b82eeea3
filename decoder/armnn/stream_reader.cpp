#include "decoder/armnn/stream_reader.h"

#include "decoder/armnn/process_decoder.h"

#include <utility>

namespace layerline::armnn {
namespace {

// What a profiler sends to Arm NN.
bool isCommand(PacketKind kind)
{
    return kind == PacketKind::Acknowledgement || kind == PacketKind::CounterDirectoryRequest ||
           kind == PacketKind::CounterSelection || kind == PacketKind::JobCounterSelection ||
           kind == PacketKind::ActivateTimeline || kind == PacketKind::DeactivateTimeline;
}

class StreamReader : public Reader, private PacketSink
{
public:
    explicit StreamReader(TraceBuilder &builder) : m_builder(builder) { builder.setFormat(formatName); }

    Status feed(Bytes bytes) override
    {
        m_framer.feed(bytes);
        return {};
    }

    void flush() override
    {
        m_framer.flush();
        if (m_process)
            m_process->flush();
    }

    Status finish() override
    try {
        m_framer.finish();
        if (m_process) {
            m_process->finish(m_framer.bytesFed(), m_isCut);
            return {};
        }
        if (m_sawCommand) {
            return refuse("This is the incoming capture file, which holds only the commands sent to Arm NN. Open the "
                          "file named by m_OutgoingCaptureFile (in ExecuteNetwork, --outgoing-capture-file).");
        }
        return refuse("This Arm NN stream is cut short or damaged before its first whole packet. Record it again.");
    } catch (const std::bad_alloc &) {
        // A recording destroys each stream's reader as it finishes, which Abseil's tables would not survive now.
        [[maybe_unused]] const ProcessDecoder *abandoned = m_process.release();
        throw;
    }

private:
    ProcessDecoder &process()
    {
        if (!m_process)
            m_process = std::make_unique<ProcessDecoder>(m_builder);
        return *m_process;
    }

    void takeMetadata(const Packet &packet)
    {
        const std::optional<Metadata> metadata = parseMetadata(packet.cursor());
        if (!metadata) {
            m_builder.problems().report("metadata", packet.offset, "The stream's metadata is unreadable.");
            return;
        }
        // It is repeated until acknowledged. Only another pid starts another process, as in files joined end to end.
        if (m_process && m_process->pid() && m_process->pid() != metadata->pid) {
            m_process->finish(packet.offset, false);
            m_process.reset();
        }
        process().takeMetadata(*metadata, packet.offset);
    }

    void takePacket(const Packet &packet) override
    {
        switch (packet.header.kind) {
        case PacketKind::Metadata:
            takeMetadata(packet);
            break;
        case PacketKind::CounterDirectory:
            process().takeCounterDirectory(packet);
            break;
        case PacketKind::TimelineDirectory:
            process().takeTimelineDirectory();
            break;
        case PacketKind::CounterCapture:
        case PacketKind::CountersBeforeJob:
        case PacketKind::CountersAfterJob:
            process().takeCounterCapture(packet);
            break;
        default:
            m_sawCommand = m_sawCommand || isCommand(packet.header.kind);
            if (!nameOf(packet.header.kind) && !std::exchange(m_sawUnknown, true))
                m_builder.addNote("Packets of a kind that Layerline does not know were skipped.");
        }
    }

    ParseEnd takeMessages(const Packet &packet) override { return process().takeMessages(packet); }

    void takeProblem(std::string_view kind, ByteOffset offset, const std::string &message) override
    {
        m_isCut = m_isCut || kind == problem::truncated;
        m_builder.problems().report(kind, offset, message);
    }

    TraceBuilder &m_builder;
    Framer m_framer{*this};
    std::unique_ptr<ProcessDecoder> m_process;
    bool m_sawCommand = false;
    bool m_sawUnknown = false;
    bool m_isCut = false;
};

bool recognises(Bytes head)
{
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        if (Cursor(head, order, packetHeaderBytes).read<std::uint32_t>() == metadataMagic)
            return true;
    }
    Cursor cursor(head, std::endian::little);
    const PacketHeader header = cursor.readHeader();
    if (!cursor.ranOut() && isCommand(header.kind) && isPossible(header))
        return true;
    // The start may be damaged or missing.
    constexpr std::size_t searchedBytes = 64 * std::size_t{1024};
    return Framer::findsSoundPacket(head.first(std::min(head.size(), searchedBytes)));
}

} // namespace

Format streamFormat()
{
    return {"an Arm NN profiling stream (the outgoing capture file)", recognises,
            [](TraceBuilder &builder) -> std::unique_ptr<Reader> { return std::make_unique<StreamReader>(builder); }};
}

} // namespace layerline::armnn
