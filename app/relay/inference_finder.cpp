#include "app/relay/inference_finder.h"

#include <random>
#include <utility>

namespace layerline::relay {
namespace {

using namespace armnn;

// What nothing has mentioned for this many messages, some 17 MB, has lost the rest of its packets.
constexpr std::size_t messagesPerSweep = std::size_t{1} << 19;

void extend(std::vector<Part> &parts, Part part)
{
    if (!parts.empty() && parts.back().packet == part.packet && parts.back().end == part.begin)
        parts.back().end = part.end;
    else
        parts.push_back(part);
}

} // namespace

std::size_t InferenceFinder::GuidHash::operator()(Guid guid) const noexcept
{
    static const std::uint64_t secret = [] {
        std::random_device random("/dev/urandom");
        return std::uniform_int_distribution<std::uint64_t>()(random) | 1;
    }();
    return static_cast<std::size_t>(raw(guid) * secret >> 32);
}

void InferenceFinder::takeDirectory(Bytes body)
{
    if (auto dialect = Dialect::fromDirectory(body, std::endian::little))
        m_dialect = std::move(dialect);
}

void InferenceFinder::takeMessages(std::uint64_t packet, Bytes body)
{
    m_packet = packet;
    m_lastReceiver.reset();
    if (m_dialect)
        parseMessages(body, *m_dialect, *this);
    if (m_messagesSinceSweep >= messagesPerSweep)
        sweep();
}

Part InferenceFinder::partOf(Extent extent)
{
    ++m_messagesSinceSweep;
    return {m_packet, extent.begin, extent.end};
}

void InferenceFinder::take(const EntityMessage &entity, Extent extent)
{
    give(declare(entity.guid, Role::Entity), partOf(extent));
}

void InferenceFinder::take(const EventMessage &event, Extent extent)
{
    m_latestEventTime = event.time;
    give(declare(event.guid, Role::Event), partOf(extent));
}

void InferenceFinder::takeOther(const MessageLayout &, Extent extent)
{
    m_units.push_back({{partOf(extent)}});
}

void InferenceFinder::take(const EventClassMessage &eventClass, Extent)
{
    // In 20.02 classes have no names, and the second is the end of life.
    m_firstClass = m_firstClass.value_or(eventClass.guid);
    if (eventClass.name ? wordOf(*eventClass.name) == Word::EndOfLife
                        : eventClass.guid != m_firstClass && !std::exchange(m_hasSecondClass, true))
        m_words[eventClass.guid] = Word::EndOfLife;
}

void InferenceFinder::take(const LabelMessage &label, Extent extent)
{
    constexpr std::array<std::pair<std::string_view, Word>, 7> words{{{"type", Word::Type},
                                                                      {"end_of_life", Word::EndOfLife},
                                                                      {"network", Word::Network},
                                                                      {"layer", Word::Layer},
                                                                      {"workload", Word::Workload},
                                                                      {"inference", Word::Inference},
                                                                      {"workload_execution", Word::Execution}}};
    if (m_labels.insert(label.guid).second) {
        for (const auto &[text, word] : words) {
            if (text == label.text)
                m_words[label.guid] = word;
        }
        return;
    }
    // Nothing needs a repeat, so it goes wherever keeps its packet in one piece.
    if (Node *neighbour = m_lastReceiver ? find(*m_lastReceiver) : nullptr)
        give(*neighbour, partOf(extent));
    else
        m_units.push_back({{partOf(extent)}});
}

void InferenceFinder::take(const RelationshipMessage &link, Extent extent)
{
    const auto &[type, guid, headGuid, tailGuid, attribute] = link;
    Node *head = find(headGuid);
    if (type == RelationshipType::Label) {
        if (head) {
            give(*head, partOf(extent));
            takeLabelLink(link, *head);
        }
        return;
    }
    Node *tail = find(tailGuid);
    // Events that adopted events could pass a growing list of members along a chain.
    const bool isEventLink = type == RelationshipType::Execution && tail && tail->role == Role::Event &&
                             (!head || head->role == Role::Entity);
    if (isEventLink)
        tail->subject = headGuid;
    if (Node *receiver = tail && !tail->isDeclaration ? tail : head)
        give(*receiver, partOf(extent));
    if (!head)
        return;

    const Node *ended = nullptr;
    if (isEventLink) {
        adopt(*head, *tail);
        ended = attribute && head->type == Word::Inference && wordOf(*attribute) == Word::EndOfLife ? head : nullptr;
    } else if (type == RelationshipType::Data && head->role == Role::Event) {
        ended = wordOf(tailGuid) == Word::EndOfLife ? find(head->subject) : nullptr;
    } else if (type == RelationshipType::Retention && tail) {
        takeRetention(*head, *tail);
    }
    if (ended && ended == &head->root() && ended->type == Word::Inference)
        close(head->root(), m_packet);
}

// In 20.02 one link gives an entity a value, and a second gives that link its key.
void InferenceFinder::takeLabelLink(const RelationshipMessage &link, Node &head)
{
    if (link.attribute) {
        if (wordOf(*link.attribute) == Word::Type)
            setType(head, wordOf(link.tail));
    } else if (head.role == Role::LabelLink) {
        if (Node *entity = find(head.subject); entity && wordOf(link.tail) == Word::Type)
            setType(*entity, head.type);
    } else if (!head.isDeclaration && !find(link.guid)) {
        Node &first = declare(link.guid, Role::LabelLink);
        first.subject = link.head;
        first.type = wordOf(link.tail);
        adopt(head, first);
    }
}

void InferenceFinder::setType(Node &entity, Word type)
{
    if (entity.role != Role::Entity || entity.type != Word::None || entity.owner || entity.isDeclaration)
        return;
    entity.type = type;
    if (type == Word::Network || type == Word::Layer)
        keep(entity);
}

void InferenceFinder::takeRetention(Node &head, Node &tail)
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

InferenceFinder::Node &InferenceFinder::declare(Guid guid, Role role)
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

InferenceFinder::Word InferenceFinder::wordOf(Guid label) const
{
    const auto found = m_words.find(label);
    return found == m_words.end() ? Word::None : found->second;
}

void InferenceFinder::give(Node &node, Part part)
{
    Node &root = node.root();
    m_lastReceiver = root.guid;
    root.wasTouched = true;
    if (!root.isDeclaration)
        extend(root.parts, part);
}

// A declaration needs no record of its members, so adopting for one ends the child's life.
void InferenceFinder::adopt(Node &parent, Node &child)
{
    Node &root = parent.root();
    if (child.owner || child.isDeclaration || &root == &child)
        return;
    for (const Part &part : child.parts)
        give(root, part);
    for (const Guid member : child.members) {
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

void InferenceFinder::keep(Node &node)
{
    if (node.owner)
        return;
    node.isDeclaration = true;
    node.parts = std::vector<Part>();
    forgetMembers(node);
}

void InferenceFinder::close(Node &root, std::optional<std::uint64_t> endPacket)
{
    m_units.push_back({std::move(root.parts), endPacket});
    forgetMembers(root);
    forget(root.guid);
}

void InferenceFinder::forget(Guid guid)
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

void InferenceFinder::forgetMembers(Node &root)
{
    for (const Guid member : std::exchange(root.members, {}))
        forget(member);
}

void InferenceFinder::sweep()
{
    m_messagesSinceSweep = 0;
    std::vector<Guid> stale;
    for (auto &[guid, node] : m_nodes) {
        if (!node.owner && !node.isDeclaration && !std::exchange(node.wasTouched, false))
            stale.push_back(guid);
    }
    std::ranges::sort(stale);
    for (const Guid guid : stale) {
        Node &node = *find(guid);
        if (node.role == Role::Event || node.type == Word::Inference || node.type == Word::Execution || node.isPassing)
            close(node, std::nullopt);
        else
            keep(node);
    }
}

void InferenceFinder::finish()
{
    sweep();
    sweep();
}

std::size_t InferenceFinder::memoryBytes() const
{
    constexpr std::size_t hashEntryBytes = 40;
    return m_nodes.size() * (sizeof(Node) + hashEntryBytes) + m_labels.size() * hashEntryBytes;
}

} // namespace layerline::relay
