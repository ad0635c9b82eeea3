#include "decoder/armnn/stream_reader.h"

#include "decoder/armnn/process_decoder.h"

#include <utility>

namespace layerline::armnn {
namespace {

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
    {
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

} // namespace

std::unique_ptr<Reader> makeStreamReader(TraceBuilder &builder)
{
    return std::make_unique<StreamReader>(builder);
}

} // namespace layerline::armnn
