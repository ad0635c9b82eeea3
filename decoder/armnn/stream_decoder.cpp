#include "decoder/armnn/stream_decoder.h"

#include "decoder/armnn/process_decoder.h"

namespace layerline::armnn {

StreamDecoder::StreamDecoder(TraceBuilder &builder) : m_builder(builder) {}

StreamDecoder::~StreamDecoder() = default;

void StreamDecoder::take(const Digest &digest)
{
    m_end = digest.end;
    std::span<const Digest::Run> runs = digest.runs;
    std::string_view texts = digest.texts;
    auto rare = digest.rareOnes.begin();
    const auto takeRare = [&]<typename Entry>(const Entry &entry) {
        if constexpr (std::is_same_v<Entry, Digest::OtherPacket>) {
            takePacket(entry);
        } else if constexpr (std::is_same_v<Entry, Digest::Damage>) {
            m_isCut = m_isCut || entry.kind == problem::truncated;
            m_builder.problems().report(entry.kind, entry.offset, entry.message);
        } else {
            process().messages().take(entry, m_words);
        }
    };
    const auto takeEntry = [&]<typename Entry>(const Entry &entry) {
        if constexpr (std::is_same_v<Entry, Digest::Runs>) {
            process().messages().take(entry, runs.first(entry.count), m_words);
            runs = runs.subspan(entry.count);
        } else if constexpr (std::is_same_v<Entry, Digest::Label>) {
            process().messages().take(LabelMessage{entry.guid, texts.substr(0, entry.size)});
            texts.remove_prefix(entry.size);
        } else if constexpr (std::is_same_v<Entry, ExecutionWords>) {
            m_words = entry;
        } else if constexpr (std::is_same_v<Entry, Digest::EndOfMessages>) {
            process().takeEnd(entry);
        } else if constexpr (std::is_same_v<Entry, Digest::Rare>) {
            std::visit(takeRare, *rare++);
        } else {
            process().messages().take(entry);
        }
    };
    for (const Digest::Entry &entry : digest.entries)
        std::visit(takeEntry, entry);
}

void StreamDecoder::flush()
{
    if (m_process)
        m_process->flush();
}

Status StreamDecoder::finishEarly()
{
    m_isCut = true;
    return finish();
}

Status StreamDecoder::finish()
{
    if (m_process) {
        m_process->finish(m_end, m_isCut);
        return {};
    }
    if (m_sawCommand) {
        return refuse("This is the incoming capture file, which holds only the commands sent to Arm NN. Open the "
                      "file named by m_OutgoingCaptureFile (in ExecuteNetwork, --outgoing-capture-file).");
    }
    return refuse("This Arm NN stream is cut short or damaged before its first whole packet. Record it again.");
}

inline ProcessDecoder &StreamDecoder::process()
{
    if (!m_process) [[unlikely]]
        m_process = std::make_unique<ProcessDecoder>(m_builder);
    return *m_process;
}

void StreamDecoder::takeMetadata(const Digest::OtherPacket &packet)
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

void StreamDecoder::takePacket(const Digest::OtherPacket &packet)
{
    switch (packet.kind) {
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
        m_sawCommand = m_sawCommand || isCommand(packet.kind);
        if (!nameOf(packet.kind) && !std::exchange(m_sawUnknown, true))
            m_builder.addNote("Packets of a kind that Layerline does not know were skipped.");
    }
}

} // namespace layerline::armnn
