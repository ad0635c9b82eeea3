#pragma once

#include "decoder/armnn/dialect.h"

namespace layerline::armnn {

struct LabelMessage {
    Guid guid{};
    std::string_view text;
};

struct EntityMessage {
    Guid guid{};
};

struct EventClassMessage {
    Guid guid{};
    std::optional<Guid> name;
};

struct RelationshipMessage {
    RelationshipType type{};
    Guid guid{};
    Guid head{};
    Guid tail{};
    std::optional<Guid> attribute; // Empty in a dialect that has none; 0 where this link has none.
};

struct EventMessage {
    Nanoseconds time = 0;
    Tid thread{};
    Guid guid{};
};

// Where a message lies in its packet's body.
struct Extent {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
};

// Takes the messages of a packet.
class MessageSink
{
public:
    virtual ~MessageSink() = default;
    virtual void take(const LabelMessage &, Extent) {}
    virtual void take(const EntityMessage &, Extent) {}
    virtual void take(const EventClassMessage &, Extent) {}
    virtual void take(const RelationshipMessage &, Extent) {}
    virtual void take(const EventMessage &, Extent) {}
    virtual void takeOther(const MessageLayout &, Extent) {}
    // A short cut, offered in the usual dialect at a packet's start and before each entity. It is given the rest of the
    // packet, and returns how many bytes of whole messages it took.
    virtual std::size_t takeExecutions(Bytes /*rest*/, const Dialect &) { return 0; }
};

struct ParseEnd {
    enum class Reason : std::uint8_t { Done, CutShort, Nonsense };

    Reason reason = Reason::Done;
    std::size_t soundBytes = 0;
};

ParseEnd parseMessages(Bytes body, const Dialect &dialect, MessageSink &sink);
ParseEnd checkMessages(Bytes body, const Dialect &dialect);

} // namespace layerline::armnn
