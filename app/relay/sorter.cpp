#include "app/relay/sorter.h"

#include <random>
#include <utility>

namespace layerline::relay {
namespace {

using armnn::MessageKind;
using armnn::RelationshipType;

// What nothing has mentioned for this many messages, some 17 MB, has lost the rest of its packets.
constexpr std::size_t messagesPerSweep = std::size_t{1} << 19;

std::optional<MessageKind> kindOf(std::uint32_t id, std::string_view name)
{
    constexpr std::array<std::string_view, 5> names{"declareLabel", "declareEntity", "declareEventClass",
                                                    "declareRelationship", "declareEvent"};
    const auto named = std::ranges::find(names, name);
    const auto index = named != names.end() ? static_cast<std::uint32_t>(named - names.begin()) : id;
    return index < names.size() ? std::optional(MessageKind{index}) : std::nullopt;
}

void extend(std::vector<Part> &parts, Part part)
{
    if (!parts.empty() && parts.back().packet == part.packet && parts.back().end == part.begin)
        parts.back().end = part.end;
    else
        parts.push_back(part);
}

} // namespace

std::size_t Sorter::GuidHash::operator()(std::uint64_t guid) const noexcept
{
    static const std::uint64_t secret = [] {
        std::random_device random("/dev/urandom");
        return std::uniform_int_distribution<std::uint64_t>()(random) | 1;
    }();
    return static_cast<std::size_t>(guid * secret >> 32);
}

void Sorter::takeDirectory(Bytes body)
{
    constexpr std::uint32_t maxLayouts = 256;
    constexpr std::size_t maxArguments = 64;
    Fields fields(body, 2);
    const auto threadIdBytes = fields.read<std::uint8_t>();
    const auto count = fields.read<std::uint32_t>();
    if ((threadIdBytes != 4 && threadIdBytes != 8) || count > maxLayouts)
        return;
    m_layouts.clear();
    for (std::uint32_t index = 0; index < count && !fields.ranOut(); ++index) {
        const auto id = fields.read<std::uint32_t>();
        Layout layout{.kind = kindOf(id, fields.readString())};
        fields.readString();
        const std::string_view types = fields.readString();
        if (fields.ranOut() || types.size() > maxArguments)
            return;
        for (const char type : types) {
            const bool isNarrow = type == 'I' || type == 'i' || type == 'F';
            layout.argumentBytes.push_back(type == 's' ? 0 : type == 't' ? threadIdBytes : isNarrow ? 4 : 8);
        }
        if (layout.kind == MessageKind::Relationship)
            m_is2002 = !types.starts_with("Ipppp");
        m_layouts[id] = std::move(layout);
        fields.readString(); // Arm NN leaves the last word off the last one.
    }
}

void Sorter::takeMessages(std::uint64_t packet, Bytes body)
{
    Fields fields(body);
    const auto position = [&] { return static_cast<std::uint32_t>(body.size() - fields.rest().size()); };
    m_lastReceiver.reset();
    while (!fields.rest().empty()) {
        Message message{.part = {packet, position()}};
        const auto layout = m_layouts.find(fields.read<std::uint32_t>());
        if (layout == m_layouts.end())
            break;
        std::size_t count = 0;
        for (const std::uint8_t bytes : layout->second.argumentBytes) {
            if (bytes == 0) {
                message.text = fields.readString();
                continue;
            }
            const std::uint64_t number = bytes == 4 ? fields.read<std::uint32_t>() : fields.read<std::uint64_t>();
            if (count < message.numbers.size())
                message.numbers[count++] = number;
        }
        if (fields.ranOut())
            break;
        message.part.end = position();
        if (layout->second.kind)
            take(*layout->second.kind, message);
        else
            m_bundles.push_back({{message.part}});
        ++m_messagesSinceSweep;
    }
    if (m_messagesSinceSweep >= messagesPerSweep)
        sweep();
}

void Sorter::take(MessageKind kind, const Message &message)
{
    const auto &numbers = message.numbers;
    switch (kind) {
    case MessageKind::Label:
        takeLabel(message);
        break;
    case MessageKind::Entity:
        give(declare(numbers[0], Role::Entity), message.part);
        break;
    case MessageKind::EventClass:
        // In 20.02 classes have no names, and the second is the end of life.
        m_firstClass = m_firstClass.value_or(numbers[0]);
        if (m_is2002 ? numbers[0] != m_firstClass && !std::exchange(m_hasSecondClass, true)
                     : wordOf(numbers[1]) == Word::EndOfLife)
            m_words[numbers[0]] = Word::EndOfLife;
        break;
    case MessageKind::Relationship:
        takeRelationship(message);
        break;
    case MessageKind::Event:
        give(declare(numbers[2], Role::Event), message.part);
        break;
    }
}

void Sorter::takeLabel(const Message &message)
{
    constexpr std::array<std::pair<std::string_view, Word>, 7> words{{{"type", Word::Type},
                                                                      {"end_of_life", Word::EndOfLife},
                                                                      {"network", Word::Network},
                                                                      {"layer", Word::Layer},
                                                                      {"workload", Word::Workload},
                                                                      {"inference", Word::Inference},
                                                                      {"workload_execution", Word::Execution}}};
    if (m_labels.insert(message.numbers[0]).second) {
        for (const auto &[text, word] : words) {
            if (text == message.text)
                m_words[message.numbers[0]] = word;
        }
        return;
    }
    // Nothing needs a repeat, so it goes wherever keeps its packet in one piece.
    if (Node *neighbour = m_lastReceiver ? find(*m_lastReceiver) : nullptr)
        give(*neighbour, message.part);
    else
        m_bundles.push_back({{message.part}});
}

void Sorter::takeRelationship(const Message &message)
{
    const auto &[number, guid, headGuid, tailGuid, attribute] = message.numbers;
    const auto type = static_cast<RelationshipType>(number);
    Node *head = find(headGuid);
    if (type == RelationshipType::Label) {
        if (head)
            takeLabelLink(message, *head);
        return;
    }
    Node *tail = find(tailGuid);
    // Events that adopted events could pass a growing list of members along a chain.
    const bool isEventLink = type == RelationshipType::Execution && tail && tail->role == Role::Event &&
                             (!head || head->role == Role::Entity);
    if (isEventLink)
        tail->subject = headGuid;
    if (Node *receiver = tail && !tail->isDeclaration ? tail : head)
        give(*receiver, message.part);
    if (!head)
        return;

    const Node *ended = nullptr;
    if (isEventLink) {
        adopt(*head, *tail);
        ended = !m_is2002 && head->type == Word::Inference && wordOf(attribute) == Word::EndOfLife ? head : nullptr;
    } else if (type == RelationshipType::Data && head->role == Role::Event) {
        ended = wordOf(tailGuid) == Word::EndOfLife ? find(head->subject) : nullptr;
    } else if (type == RelationshipType::Retention && tail) {
        takeRetention(*head, *tail);
    }
    if (ended && ended == &head->root() && ended->type == Word::Inference)
        close(head->root(), message.part.packet);
}

// In 20.02 one link gives an entity a value, and a second gives that link its key.
void Sorter::takeLabelLink(const Message &message, Node &head)
{
    const auto &[number, guid, headGuid, tailGuid, attribute] = message.numbers;
    give(head, message.part);
    if (!m_is2002) {
        if (wordOf(attribute) == Word::Type)
            setType(head, wordOf(tailGuid));
    } else if (head.role == Role::LabelLink) {
        if (Node *entity = find(head.subject); entity && wordOf(tailGuid) == Word::Type)
            setType(*entity, head.type);
    } else if (!head.isDeclaration && !find(guid)) {
        Node &link = declare(guid, Role::LabelLink);
        link.subject = headGuid;
        link.type = wordOf(tailGuid);
        adopt(head, link);
    }
}

void Sorter::setType(Node &entity, Word type)
{
    if (entity.role != Role::Entity || entity.type != Word::None || entity.owner || entity.isDeclaration)
        return;
    entity.type = type;
    if (type == Word::Network || type == Word::Layer)
        keep(entity);
}

void Sorter::takeRetention(Node &head, Node &tail)
{
    if (head.type == Word::Network && tail.type == Word::Layer) {
        tail.subject = head.guid;
    } else if (head.type == Word::Network && tail.type == Word::Inference) {
        head.hasRun = true;
    } else if (head.type == Word::Layer && tail.type == Word::Layer) {
        head.hasConsumers = tail.hasInputs = true;
    } else if (head.type == Word::Layer && tail.type == Word::Workload) {
        // A constant layer has no inputs either, and a late activation gives it many workloads, but all before the
        // network's first inference.
        const Node *network = find(head.subject);
        tail.isPassing = std::exchange(head.hasWorkload, true) && !(head.hasInputs && head.hasConsumers) && network &&
                         network->hasRun && !tail.isDeclaration;
        if (!tail.isPassing)
            keep(tail);
    } else if (head.isPassing && tail.type == Word::Execution) {
        adopt(tail, head);
    } else if (head.root().type == Word::Inference && tail.type != Word::Inference) {
        adopt(head, tail);
    }
}

Sorter::Node *Sorter::find(std::uint64_t guid)
{
    const auto found = m_nodes.find(guid);
    return found == m_nodes.end() ? nullptr : &found->second;
}

Sorter::Node &Sorter::declare(std::uint64_t guid, Role role)
{
    if (m_spareNodes.empty())
        return m_nodes.try_emplace(guid, Node{.guid = guid, .role = role}).first->second;
    Nodes::node_type spare = std::move(m_spareNodes.back());
    m_spareNodes.pop_back();
    Node &node = spare.mapped();
    node = {.guid = guid, .role = role, .parts = std::move(node.parts), .members = std::move(node.members)};
    spare.key() = guid;
    return m_nodes.insert(std::move(spare)).position->second;
}

Sorter::Word Sorter::wordOf(std::uint64_t label) const
{
    const auto found = m_words.find(label);
    return found == m_words.end() ? Word::None : found->second;
}

void Sorter::give(Node &node, Part part)
{
    Node &root = node.root();
    m_lastReceiver = root.guid;
    root.wasTouched = true;
    if (!root.isDeclaration)
        extend(root.parts, part);
}

// A declaration needs no record of its members, so adopting for one ends the child's life.
void Sorter::adopt(Node &parent, Node &child)
{
    Node &root = parent.root();
    if (child.owner || child.isDeclaration || &root == &child)
        return;
    for (const Part &part : child.parts)
        give(root, part);
    for (const std::uint64_t member : child.members) {
        find(member)->owner = &root;
        root.members.push_back(member);
    }
    child.parts.clear();
    child.members.clear();
    child.owner = &root;
    root.members.push_back(child.guid);
    if (root.isDeclaration)
        forgetMembers(root);
}

void Sorter::keep(Node &node)
{
    if (node.owner)
        return;
    node.isDeclaration = true;
    node.parts = std::vector<Part>();
    forgetMembers(node);
}

void Sorter::close(Node &root, std::optional<std::uint64_t> endPacket)
{
    m_bundles.push_back({std::move(root.parts), endPacket});
    forgetMembers(root);
    forget(root.guid);
}

void Sorter::forget(std::uint64_t guid)
{
    constexpr std::size_t mostSpareNodes = 4096;
    constexpr std::size_t largestSpareList = 16;
    Nodes::node_type spare = m_nodes.extract(guid);
    Node &node = spare.mapped();
    if (m_spareNodes.size() < mostSpareNodes && node.parts.capacity() + node.members.capacity() <= largestSpareList) {
        node.parts.clear();
        m_spareNodes.push_back(std::move(spare));
    }
}

void Sorter::forgetMembers(Node &root)
{
    for (const std::uint64_t member : std::exchange(root.members, {}))
        forget(member);
}

void Sorter::sweep()
{
    m_messagesSinceSweep = 0;
    std::vector<std::uint64_t> stale;
    for (auto &[guid, node] : m_nodes) {
        if (!node.owner && !node.isDeclaration && !std::exchange(node.wasTouched, false))
            stale.push_back(guid);
    }
    std::ranges::sort(stale);
    for (const std::uint64_t guid : stale) {
        Node &node = *find(guid);
        if (node.role == Role::Event || node.type == Word::Inference || node.type == Word::Execution || node.isPassing)
            close(node, std::nullopt);
        else
            keep(node);
    }
}

void Sorter::finish()
{
    sweep();
    sweep();
}

std::size_t Sorter::memoryBytes() const
{
    constexpr std::size_t hashEntryBytes = 40;
    return m_nodes.size() * (sizeof(Node) + hashEntryBytes) + m_labels.size() * hashEntryBytes;
}

} // namespace layerline::relay
