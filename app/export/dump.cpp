#include "app/export/stream_text.h"

#include "decoder/armnn/framer.h"
#include "decoder/armnn/packets.h"
#include "decoder/armnn/vocabulary.h"
#include "decoder/formats/formats.h"
#include "decoder/formats/llcap/blocks.h"
#include "decoder/formats/llcap/player.h"
#include "decoder/loader.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline::armnn {
namespace {

std::string inQuotes(std::string_view text)
{
    return fmt::format("\"{}\"", printable(text));
}

std::string number(Guid guid)
{
    return raw(guid) >> 63 ? fmt::format("{:#x}", raw(guid)) : std::to_string(raw(guid));
}

std::string describeBody(const Packet &packet)
{
    std::string text;
    switch (packet.header.kind) {
    case PacketKind::Metadata:
        if (const auto metadata = parseMetadata(packet.cursor())) {
            text = fmt::format(" pid={} process={} software={}", raw(metadata->pid),
                               inQuotes(metadata->processName.value_or("")),
                               inQuotes(metadata->softwareVersion.value_or("")));
        }
        break;
    case PacketKind::CounterDirectory:
        for (const auto &counter : parseCounterDirectory(packet.cursor()).value_or(std::vector<CounterDeclaration>()))
            text += fmt::format(" {}={}", *counter.info.uid, inQuotes(counter.info.name));
        break;
    case PacketKind::CounterSelection: {
        Cursor cursor = packet.cursor();
        text = fmt::format(" period-us={}", cursor.read<std::uint32_t>());
        while (cursor.rest().size() >= 2)
            text += fmt::format(" {}", cursor.read<std::uint16_t>());
        break;
    }
    case PacketKind::TimelineDirectory:
        text = fmt::format(" thread-id-bytes={}", packet.dialect.threadIdBytes);
        for (const MessageLayout &layout : packet.dialect.layouts)
            text += fmt::format(" {}={}({})", layout.id, printable(layout.name), layout.argumentTypes);
        break;
    case PacketKind::CounterCapture:
    case PacketKind::CountersBeforeJob:
    case PacketKind::CountersAfterJob:
        if (const auto capture = parseCounterCapture(packet.header.kind, packet.cursor())) {
            text = fmt::format(" time={}{}", capture->time, capture->job ? " entity=" + number(*capture->job) : "");
            for (const auto &[uid, value] : capture->values)
                text += fmt::format(" {}={}", uid, value);
        }
        break;
    default:
        break;
    }
    return text;
}

class Dumper : public PacketSink, private MessageSink
{
public:
    explicit Dumper(std::ostream &out) : m_out(out) {}

    TraceBuilder builder; // Holds the labels' texts and the problems.

    void takePacket(const Packet &packet) override
    {
        line(packet.offset,
             fmt::format("packet {} header={:#010x} length={}{}", nameOf(packet.header.kind).value_or("unknown"),
                         raw(packet.header.kind), packet.header.bodyBytes, describeBody(packet)));
    }

    ParseEnd takeMessages(const Packet &packet) override
    {
        takePacket(packet);
        m_bodyOffset = packet.bodyOffset();
        return parseMessages(packet.body, packet.dialect, *this);
    }

    void takeProblem(std::string_view kind, ByteOffset offset, const std::string &message) override
    {
        line(offset, fmt::format("problem {}: {}", kind, message));
        builder.problems().report(kind, offset, message);
    }

private:
    void line(ByteOffset offset, const std::string &text) { m_out << fmt::format("{:<9} {}\n", offset, text); }
    void message(Extent extent, const std::string &text) { line(m_bodyOffset + extent.begin, "  " + text); }

    // A label or a class by its text, anything else by its number.
    std::string name(Guid guid)
    {
        const std::optional<StringId> text = m_vocabulary.find(guid);
        return text ? inQuotes(builder.text(*text)) : number(guid);
    }

    void take(const LabelMessage &label, Extent extent) override
    {
        m_vocabulary.declareLabel(label.guid, label.text);
        message(extent, fmt::format("label guid={} text={}", number(label.guid), inQuotes(label.text)));
    }

    void take(const EntityMessage &entity, Extent extent) override
    {
        message(extent, fmt::format("entity guid={}", number(entity.guid)));
    }

    void take(const EventClassMessage &eventClass, Extent extent) override
    {
        m_vocabulary.declareClass(eventClass.guid,
                                  eventClass.name ? m_vocabulary.find(*eventClass.name) : std::nullopt);
        message(extent, fmt::format("event-class guid={}{}", number(eventClass.guid),
                                    eventClass.name ? " name=" + name(*eventClass.name) : ""));
    }

    void take(const RelationshipMessage &link, Extent extent) override
    {
        constexpr std::array types{"retention", "execution", "data", "label"};
        message(extent, fmt::format("relationship {} guid={} head={} tail={}{}", types[raw(link.type)],
                                    number(link.guid), name(link.head), name(link.tail),
                                    link.attribute ? " attribute=" + name(*link.attribute) : ""));
    }

    void take(const EventMessage &event, Extent extent) override
    {
        message(extent,
                fmt::format("event guid={} time={} thread={}", number(event.guid), event.time, raw(event.thread)));
    }

    void takeOther(const MessageLayout &layout, Extent extent) override
    {
        message(extent, fmt::format("other id={} name={}", layout.id, inQuotes(layout.name)));
    }

    std::ostream &m_out;
    Vocabulary m_vocabulary{builder};
    ByteOffset m_bodyOffset = 0;
};

// A recording holds a stream for each process, in pieces. Offsets count within each stream.
class RecordingDumper
{
public:
    explicit RecordingDumper(std::ostream &out) : m_out(out) {}

    Result<std::vector<Problem>> run(FileSource &source, Bytes block)
    try {
        llcap::BlockReader blocks(
            [this](const llcap::Record &record) { std::visit([this](const auto &each) { take(each); }, record); },
            [this](const Problem &found) { m_problems.report(found.kind, found.offset, found.message); });
        Status status;
        for (; !block.empty() && m_out && status; block = source.next())
            status = blocks.feed(block);
        if (!m_out)
            return std::vector<Problem>();
        status = status.and_then([&] { return blocks.finish(); });
        while (!m_streams.empty())
            take(llcap::End{m_streams.begin()->first});
        if (const std::optional<Problem> &failure = source.failure())
            m_problems.report(failure->kind, failure->offset, failure->message);
        return status.map([this] { return m_problems.all(); });
    } catch (const LimitExceeded &limit) {
        return refuse(limit.what());
    }

private:
    struct Stream {
        explicit Stream(std::ostream &out) : dumper(out) {}

        Dumper dumper;
        Framer framer{dumper};
    };

    Stream &enter(llcap::StreamId id)
    {
        if (m_streams.size() > llcap::maxOpenStreams)
            throw LimitExceeded(llcap::maxOpenStreams, "processes connected at once");
        if (std::exchange(m_current, id) != id)
            m_out << fmt::format("stream {}\n", raw(id));
        return m_streams.try_emplace(id, m_out).first->second;
    }

    void take(const llcap::Data &data) { enter(data.stream).framer.feed(data.bytes); }
    void take(const llcap::Pause &) {}
    void take(const llcap::MachineData &) {}

    void take(const llcap::Gap &gap)
    {
        enter(gap.stream);
        m_out << fmt::format("gap bytes={} inferences={}\n", gap.bytes, gap.inferences);
        m_problems.report(problem::lostData, std::nullopt, "The relay's buffer was full, so it dropped data.");
    }

    void take(const llcap::End &end)
    {
        Stream &stream = enter(end.stream);
        stream.framer.finish();
        for (const Problem &found : stream.dumper.builder.problems().all())
            m_problems.report(found.kind, found.offset, found.message, found.count);
        m_streams.erase(end.stream);
    }

    void take(const llcap::ProblemRecord &record)
    {
        m_out << fmt::format("problem {}: {}\n", printable(record.kind), printable(record.message));
    }

    std::ostream &m_out;
    ProblemList m_problems;
    std::map<llcap::StreamId, Stream> m_streams;
    std::optional<llcap::StreamId> m_current;
};

} // namespace

Result<std::vector<Problem>> dump(FileSource &source, std::ostream &out)
{
    Dumper dumper(out);
    Bytes block = source.next();
    if (llcapFormat().recognises(block))
        return RecordingDumper(out).run(source, block);
    if (!armNnStreamFormat().recognises(block)) {
        const auto reader = makeReader(block, dumper.builder);
        const Refusal otherFormat{
            "Only an Arm NN profiling stream, or a recording of one, has packets to dump. Try `layerline summary`."};
        return tl::unexpected(reader ? otherFormat : reader.error());
    }
    Framer framer(dumper);
    for (; !block.empty() && out; block = source.next())
        framer.feed(block);
    if (!out)
        return std::vector<Problem>();
    framer.finish();
    if (const std::optional<Problem> &failure = source.failure())
        dumper.takeProblem(failure->kind, *failure->offset, failure->message);
    return dumper.builder.problems().all();
}

} // namespace layerline::armnn
