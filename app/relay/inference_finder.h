#pragma once

#include "decoder/armnn/messages.h"

#include <unordered_map>
#include <unordered_set>

namespace layerline::relay {

// A run of whole messages.
struct Part {
    std::uint64_t packet = 0; // Its packet's offset in the stream.
    std::uint32_t begin = 0;  // Within that packet's body.
    std::uint32_t end = 0;
};

// Parts that may be dropped, but only together, and to which nothing else refers.
struct DropUnit {
    std::vector<Part> parts;
    std::optional<std::uint64_t> endPacket; // Set for a whole inference: the packet that ends it.
};

// Finds the inferences in one process's timeline. An inference's unit has its executions, their events, and the
// workloads that its input and output layers got for it alone. What is never handed out in a unit is a declaration:
// that is also the verdict on whatever is not understood.
class InferenceFinder : private armnn::MessageSink
{
public:
    void takeDirectory(Bytes body);
    void takeMessages(std::uint64_t packet, Bytes body);
    // Gives up on all that is unfinished.
    void finish();

    std::vector<DropUnit> takeUnits() { return std::move(m_units); }
    std::size_t memoryBytes() const;
    std::optional<std::int64_t> latestEventTime() const { return m_latestEventTime; }

private:
    // A label's meaning, and so also the type of an entity.
    enum class Word : std::uint8_t { None, Type, EndOfLife, Network, Layer, Workload, Inference, Execution };
    enum class Role : std::uint8_t { Entity, Event, LabelLink };

    // With a secret, so that a sender cannot choose GUIDs that collide.
    struct GuidHash {
        std::size_t operator()(Guid guid) const noexcept;
    };

    struct Node {
        Guid guid{};
        Role role = Role::Entity;
        Word type = Word::None; // Of a label link, its value.
        Guid subject{};         // The entity of an event or a label link; the network of a layer.
        Node *owner = nullptr;  // The node that holds its parts; never one that has an owner itself.
        bool isDeclaration = false;
        bool wasTouched = true;
        bool isPassing = false; // A workload made for one inference.
        bool hasRun = false;
        bool hasWorkload = false;
        bool hasInputs = false;
        bool hasConsumers = false;
        std::vector<Part> parts;
        std::vector<Guid> members;

        Node &root() { return owner ? *owner : *this; }
    };

    using Nodes = std::unordered_map<Guid, Node, GuidHash>;

    void take(const armnn::LabelMessage &label, armnn::Extent extent) override;
    void take(const armnn::EntityMessage &entity, armnn::Extent extent) override;
    void take(const armnn::EventClassMessage &eventClass, armnn::Extent extent) override;
    void take(const armnn::RelationshipMessage &link, armnn::Extent extent) override;
    void take(const armnn::EventMessage &event, armnn::Extent extent) override;
    void takeOther(const armnn::MessageLayout &, armnn::Extent extent) override;
    Part partOf(armnn::Extent extent);
    void takeLabelLink(const armnn::RelationshipMessage &link, Node &head);
    void takeRetention(Node &head, Node &tail);
    void setType(Node &entity, Word type);

    Node *find(Guid guid) { return findIn(m_nodes, guid); }
    Node &declare(Guid guid, Role role);
    Word wordOf(Guid label) const;
    void give(Node &node, Part part);
    void adopt(Node &parent, Node &child);
    void keep(Node &node);
    void close(Node &root, std::optional<std::uint64_t> endPacket);
    void forget(Guid guid);
    void forgetMembers(Node &root);
    void sweep();

    std::optional<armnn::Dialect> m_dialect;
    std::uint64_t m_packet = 0; // The one being parsed.
    // A stream that declares no labels has those of 64-bit libstdc++.
    std::unordered_map<Guid, Word, GuidHash> m_words{
        {Guid{0xc5031b33ccac0e68}, Word::Type},      {Guid{0xea0290c68091f947}, Word::Network},
        {Guid{0xccdad13e4a72da0d}, Word::Layer},     {Guid{0xd9f0b6a9af97c96e}, Word::Workload},
        {Guid{0xd0893523889c4742}, Word::Inference}, {Guid{0x8d2ac15ccaa455b3}, Word::Execution},
        {Guid{0x960c28b8cccdcd90}, Word::EndOfLife}};
    std::unordered_set<Guid, GuidHash> m_labels;
    std::optional<Guid> m_firstClass;
    bool m_hasSecondClass = false;
    Nodes m_nodes;
    std::vector<Nodes::node_type> m_spareNodes; // Allocating each anew takes a third of the relay's time.
    std::optional<Guid> m_lastReceiver;         // Of the message before, in this packet.
    std::size_t m_messagesSinceSweep = 0;
    std::optional<std::int64_t> m_latestEventTime;
    std::vector<DropUnit> m_units;
};

} // namespace layerline::relay
