#include "decoder/armnn/messages.h"

namespace layerline::armnn {
namespace {

// Arguments beyond those that the known messages use are read and dropped.
struct Arguments {
    std::array<std::uint64_t, 5> numbers{};
    std::optional<std::string_view> text;
};

bool readArguments(Cursor &cursor, const MessageLayout &layout, const Dialect &dialect, Arguments &arguments)
{
    // Most messages are these.
    if (layout.kind == MessageKind::Relationship && dialect.isUsual) {
        arguments.numbers = {cursor.read<std::uint32_t>(), cursor.read<std::uint64_t>(), cursor.read<std::uint64_t>(),
                             cursor.read<std::uint64_t>(), cursor.read<std::uint64_t>()};
        return !cursor.ranOut();
    }
    std::size_t index = 0;
    for (const char type : layout.argumentTypes) {
        if (type == 's') {
            const auto text = cursor.readString();
            if (!text)
                return false;
            arguments.text = arguments.text.value_or(*text);
            continue;
        }
        const bool isNarrow = type == 'I' || type == 'i' || type == 'F' || (type == 't' && dialect.threadIdBytes == 4);
        const std::uint64_t number = isNarrow ? cursor.read<std::uint32_t>() : cursor.read<std::uint64_t>();
        if (index < arguments.numbers.size())
            arguments.numbers[index++] = number;
    }
    return !cursor.ranOut();
}

// Where damage begins, the message that spans the seam parses, with wrong values. Only what follows gives it away.
bool mayStartMessage(Cursor cursor, const Dialect &dialect)
{
    const auto id = cursor.read<std::uint32_t>();
    if (cursor.ranOut())
        return true;
    // Zeros would read as the start of a label.
    const bool isZeros =
        id == 0 && cursor.read<std::uint64_t>() == 0 && cursor.read<std::uint32_t>() == 0 && !cursor.ranOut();
    return dialect.find(id) && !isZeros;
}

// Returns false for values that no sender produces.
bool deliver(MessageKind kind, const Arguments &arguments, const Dialect &dialect, MessageSink &sink, Extent extent)
{
    const auto &[first, second, third, fourth, fifth] = arguments.numbers;
    const auto guidIf = [](bool present, std::uint64_t number) {
        return present ? std::optional(Guid{number}) : std::nullopt;
    };
    switch (kind) {
    case MessageKind::Label:
        sink.take(LabelMessage{Guid{first}, *arguments.text}, extent);
        break;
    case MessageKind::Entity:
        sink.take(EntityMessage{Guid{first}}, extent);
        break;
    case MessageKind::EventClass:
        sink.take(EventClassMessage{Guid{first}, guidIf(dialect.classesHaveNames, second)}, extent);
        break;
    case MessageKind::Relationship:
        if (first > raw(RelationshipType::Label))
            return false;
        sink.take(RelationshipMessage{toId<RelationshipType>(first), Guid{second}, Guid{third}, Guid{fourth},
                                      guidIf(dialect.linksHaveAttributes, fifth)},
                  extent);
        break;
    case MessageKind::Event:
        if (first > std::uint64_t{maxTime})
            return false;
        sink.take(EventMessage{static_cast<Nanoseconds>(first), Tid{second}, Guid{third}}, extent);
        break;
    }
    return true;
}

} // namespace

ParseEnd parseMessages(Bytes body, const Dialect &dialect, MessageSink &sink)
{
    ParseEnd end;
    Cursor cursor(body, dialect.order);
    while (!cursor.rest().empty()) {
        const std::size_t position = cursor.position();
        const MessageLayout *layout = dialect.find(cursor.read<std::uint32_t>());
        if (dialect.isUsual && layout && (position == 0 || layout->kind == MessageKind::Entity)) {
            if (const std::size_t taken = sink.takeExecutions(body.subspan(position), dialect)) {
                cursor = cursor.at(position + taken);
                end.soundBytes = cursor.position();
                continue;
            }
        }
        const auto extent = [&] {
            return Extent{static_cast<std::uint32_t>(position), static_cast<std::uint32_t>(cursor.position())};
        };
        Arguments arguments;
        if (!layout || cursor.ranOut() || !readArguments(cursor, *layout, dialect, arguments) ||
            !mayStartMessage(cursor, dialect) ||
            (layout->kind && !deliver(*layout->kind, arguments, dialect, sink, extent()))) {
            end.reason = cursor.ranOut() ? ParseEnd::Reason::CutShort : ParseEnd::Reason::Nonsense;
            break;
        }
        if (!layout->kind)
            sink.takeOther(*layout, extent());
        end.soundBytes = cursor.position();
    }
    return end;
}

ParseEnd checkMessages(Bytes body, const Dialect &dialect)
{
    MessageSink ignoreAll;
    return parseMessages(body, dialect, ignoreAll);
}

} // namespace layerline::armnn
