#pragma once

#include "decoder/armnn/abridged.h"
#include "decoder/armnn/framer.h"

namespace layerline::armnn {

// The first stage of reading a stream: from bytes to a digest. It needs nothing that the second has learnt.
class StreamScanner : private PacketSink, private MessageSink
{
public:
    Digest feed(Bytes bytes) { return feed(Abridged{.content = bytes}); }
    // The same as for its restored bytes, which sound packets are spared.
    Digest feed(const Abridged &stream);
    // What is held back only in case more follows.
    Digest flush();
    Digest finish();

private:
    // Every packet but an inference's last ends in the middle of a run, which its thread's next packet completes.
    struct Beginning {
        ByteOffset offset = 0;
        std::size_t size = 0;
        std::array<std::uint8_t, ExecutionMessages::mostBytes> bytes{};
    };

    void takePacket(const Packet &packet) override;
    ParseEnd takeMessages(const Packet &packet) override;
    void takeProblem(std::string_view kind, ByteOffset offset, const std::string &message) override;

    void take(const LabelMessage &message, Extent) override;
    void take(const EntityMessage &message, Extent) override { add(message); }
    void take(const EventClassMessage &message, Extent) override { add(message); }
    void take(const RelationshipMessage &message, Extent) override { add(message); }
    void take(const EventMessage &message, Extent) override;
    std::size_t takeExecutions(Bytes rest, const Dialect &dialect) override;

    template <typename Entry>
    [[gnu::flatten]] void add(const Entry &entry)
    {
        m_digest.entries.emplace_back(entry);
    }
    template <typename Entry>
    void addRare(Entry entry)
    {
        m_digest.rareOnes.emplace_back(std::move(entry));
        add(Digest::Rare());
    }
    void beginPacket(ByteOffset offset);
    void endPacket(std::size_t bodyBytes);
    // Takes the packet that has these groups, and at most the content before `limit`. Returns how far it came.
    std::size_t takeAbridged(const Abridged &stream, std::span<const Abridged::Group> groups, std::size_t limit);
    ParseEnd takeAbridgedBody(const Abridged &stream, std::span<const Abridged::Group> groups, std::size_t first,
                              std::size_t end, const Dialect &dialect);
    void prepareForRuns(const Dialect &dialect);
    Digest::Runs &openRuns(Guid inference, Tid thread);
    std::optional<ExecutionMessages> runAt(Bytes rest, const ExecutionWords &words) const;
    [[gnu::noinline]] void addUnusualRun(Bytes rest);
    // These return how many bytes they took.
    template <typename ThreadId>
    std::size_t takeRuns(Bytes rest);
    std::size_t takeWholeRuns(Bytes rest);
    std::size_t completeBeginning(Bytes packet);
    bool holdIfBeginning(Bytes rest, bool followsRun);
    // Passes on those from before `offset` as single messages.
    void releaseBeginnings(ByteOffset offset = std::numeric_limits<ByteOffset>::max());
    Digest takeDigest();

    Framer m_framer{*this};
    Digest m_digest;
    ByteOffset m_offset = 0;
    std::optional<std::pair<Tid, Nanoseconds>> m_lastEvent; // Of this packet.
    ExecutionWords m_words;
    std::size_t m_threadIdBytes = 0;
    std::vector<Beginning> m_beginnings;
    bool m_isReleasing = false;
    bool m_areCutRunsNext = false; // So what is being parsed does not end its packet.
    Buffer m_restored;
};

} // namespace layerline::armnn
