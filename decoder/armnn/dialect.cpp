#include "decoder/armnn/dialect.h"

namespace layerline::armnn {
namespace {

struct KnownMessage {
    std::string_view name;
    std::string_view types;
    std::string_view typesIn2002; // Always a prefix of `types`.
};

constexpr std::array<KnownMessage, 5> knownMessages{{
    {"declareLabel", "ps", "ps"},
    {"declareEntity", "p", "p"},
    {"declareEventClass", "pp", "p"},
    {"declareRelationship", "Ipppp", "Ippp"},
    {"declareEvent", "@tp", "@tp"},
}};

std::optional<MessageKind> kindOf(const MessageLayout &layout)
{
    const auto named = std::ranges::find(knownMessages, layout.name, &KnownMessage::name);
    const std::size_t index = named != knownMessages.end() ? named - knownMessages.begin() : layout.id;
    if (index < knownMessages.size() && layout.argumentTypes.starts_with(knownMessages[index].typesIn2002))
        return toId<MessageKind>(index);
    return std::nullopt;
}

// Empty if one of the five messages is missing.
std::optional<Dialect> classified(Dialect dialect)
{
    dialect.isUsual = dialect.order == std::endian::native;
    std::array<bool, knownMessages.size()> isPresent{};
    for (MessageLayout &layout : dialect.layouts) {
        layout.kind = kindOf(layout);
        if (!layout.kind)
            continue;
        const std::string_view usualTypes = knownMessages[raw(*layout.kind)].types;
        isPresent[raw(*layout.kind)] = true;
        dialect.isUsual = dialect.isUsual && layout.id == raw(*layout.kind) && layout.argumentTypes == usualTypes;
        if (layout.kind == MessageKind::EventClass)
            dialect.classesHaveNames = layout.argumentTypes.starts_with(usualTypes);
        if (layout.kind == MessageKind::Relationship)
            dialect.linksHaveAttributes = layout.argumentTypes.starts_with(usualTypes);
    }
    return std::ranges::count(isPresent, false) == 0 ? std::optional(std::move(dialect)) : std::nullopt;
}

} // namespace

std::optional<Dialect> Dialect::fromDirectory(Bytes body, std::endian order)
{
    constexpr std::uint32_t maxLayouts = 256;
    constexpr std::size_t maxText = 128;
    Cursor cursor(body, order);
    cursor.take(2); // The version and the pointer width: a GUID has 8 bytes on any device.
    Dialect dialect{.order = order, .threadIdBytes = cursor.read<std::uint8_t>()};
    const auto count = cursor.read<std::uint32_t>();
    if ((dialect.threadIdBytes != 4 && dialect.threadIdBytes != 8) || count > maxLayouts)
        return std::nullopt;
    for (std::uint32_t index = 0; index < count; ++index) {
        const auto id = cursor.read<std::uint32_t>();
        const auto name = cursor.readString();
        cursor.readString();
        const auto types = cursor.readString();
        cursor.readString(); // Not checked: Arm NN leaves the last word off the last one.
        if (!name || !types || name->size() > maxText || types->size() > maxText ||
            types->find_first_not_of("psI@tilLF") != std::string_view::npos)
            return std::nullopt;
        dialect.layouts.push_back({.id = id, .name = std::string(*name), .argumentTypes = std::string(*types)});
    }
    return classified(std::move(dialect));
}

std::vector<Dialect> Dialect::released(std::endian order)
{
    std::vector<Dialect> dialects;
    for (const auto types : {&KnownMessage::types, &KnownMessage::typesIn2002}) {
        for (const std::size_t threadIdBytes : {4, 8}) {
            Dialect dialect{.order = order, .threadIdBytes = threadIdBytes};
            for (const KnownMessage &message : knownMessages) {
                dialect.layouts.push_back({.id = static_cast<std::uint32_t>(dialect.layouts.size()),
                                           .name = std::string(message.name),
                                           .argumentTypes = std::string(message.*types)});
            }
            dialects.push_back(*classified(std::move(dialect)));
        }
    }
    return dialects;
}

} // namespace layerline::armnn
