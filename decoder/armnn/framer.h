#pragma once

#include "decoder/armnn/messages.h"
#include "decoder/io/reader.h"

namespace layerline::armnn {

struct Packet {
    PacketHeader header;
    ByteOffset offset = 0;
    Bytes body; // Of a damaged packet of timeline messages, only the sound part.
    const Dialect &dialect;

    Cursor cursor() const { return Cursor(body, dialect.order); }
    ByteOffset bodyOffset() const { return offset + header.headerBytes; }
};

class PacketSink
{
public:
    virtual ~PacketSink() = default;
    virtual void takePacket(const Packet &) {}
    // Takes a packet of timeline messages, and says how far they made sense.
    virtual ParseEnd takeMessages(const Packet &) { return {}; }
    virtual void takeProblem(std::string_view /*kind*/, ByteOffset, const std::string & /*message*/) {}
};

// Cuts a stream into packets, and finds the next sound one after damage. The stream has no checksums, so a packet is
// trusted when another header follows it and is examined when none does. Whenever a decision needs bytes that have
// not come yet it waits for them, which is why the cuts between calls make no difference.
class Framer
{
public:
    explicit Framer(PacketSink &sink) : m_sink(sink) {}

    void feed(Bytes bytes);
    // Trusts a last packet that ends exactly where the bytes do.
    void flush() { runOnHeld(Tail::Paused); }
    void finish() { runOnHeld(Tail::Ended); }
    ByteOffset bytesFed() const { return m_bufferOffset + m_held.size(); }

    // For a caller that has a sound packet next, and would read it by itself. Null if it has to be fed after all.
    const Dialect *settle();
    // Says how far the caller read it, and whether damage begins there.
    void passOver(std::size_t bytes, bool isDamageNext);

    // Whether a packet that is sound beyond doubt starts anywhere in `bytes`.
    static bool findsSoundPacket(Bytes bytes);

private:
    enum class Tail : std::uint8_t { MoreFollows, Paused, Ended };
    enum class Verdict : std::uint8_t { Yes, No, NeedsMore };
    struct Search {
        Verdict verdict = Verdict::No;
        std::size_t position = 0; // Of the packet found, or of where to go on.
    };

    // Returns the number of bytes that it is done with.
    std::size_t run(Bytes bytes, Tail tail);
    void runOnHeld(Tail tail);
    // These three return false when they need more bytes.
    bool step();
    bool examine(const PacketHeader &header);
    bool skipDamage();

    void deliver(const PacketHeader &header, std::size_t bodyBytes);
    void beginDamage(std::size_t position, std::size_t searchFrom);
    void reportCut();

    std::optional<PacketHeader> headerAt(std::size_t position) const;

    Verdict lacksBytes() const { return m_tail == Tail::Ended ? Verdict::No : Verdict::NeedsMore; }
    Verdict isBoundary(std::size_t position) const;
    Search tryCandidate(std::size_t position) const;
    Search findSoundPacket(std::size_t from, std::size_t end) const;
    const Dialect &dialectFor(Bytes messages) const;

    PacketSink &m_sink;
    std::vector<std::uint8_t> m_held; // What earlier calls left undecided.
    Bytes m_buffer;                   // During a run: those bytes, or the caller's own.
    ByteOffset m_bufferOffset = 0;
    std::size_t m_position = 0;
    Tail m_tail = Tail::MoreFollows;
    std::optional<ByteOffset> m_damageStart;
    ByteOffset m_examinedUntil = 0; // While examine() waits for more bytes.
    std::endian m_order = std::endian::little;
    std::optional<Dialect> m_dialect;
    std::vector<Dialect> m_guesses = Dialect::released(m_order); // For a stream whose directory was lost.
};

} // namespace layerline::armnn
