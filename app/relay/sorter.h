#pragma once

#include "app/relay/fields.h"
#include "decoder/armnn/wire.h"

#include <array>
#include <optional>
#include <string>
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
struct Bundle {
    std::vector<Part> parts;
    std::optional<std::uint64_t> endPacket; // Set for a whole inference: the packet that ends it.
};

// Finds the inferences in one process's timeline. An inference's bundle has its executions, their events, and the
// workloads that its input and output layers got for it alone. What is never handed out in a bundle is a declaration:
// that is also the verdict on whatever is not understood.
class Sorter
{
public:
    void takeDirectory(Bytes body);
    void takeMessages(std::uint64_t packet, Bytes body);
    // Gives up on all that is unfinished.
    void finish();

    std::vector<Bundle> takeBundles() { return std::move(m_bundles); }
    std::size_t memoryBytes() const;

private:
    // A label's meaning, and so also the type of an entity.
    enum class Word : std::uint8_t { None, Type, EndOfLife, Network, Layer, Workload, Inference, Execution };
    enum class Role : std::uint8_t { Entity, Event, LabelLink };

    // With a secret, so that a sender cannot choose GUIDs that collide.
    struct GuidHash {
        std::size_t operator()(std::uint64_t guid) const noexcept;
    };
    struct Layout {
        std::optional<armnn::MessageKind> kind;
        std::vector<std::uint8_t> argumentBytes; // 0 is a string.
    };
    struct Message {
        Part part;
        std::array<std::uint64_t, 5> numbers{};
        std::string_view text;
    };
    struct Node {
        std::uint64_t guid = 0;
        Role role = Role::Entity;
        Word type = Word::None;    // Of a label link, its value.
        std::uint64_t subject = 0; // The entity of an event or a label link; the network of a layer.
        Node *owner = nullptr;     // The node that holds its parts; never one that has an owner itself.
        bool isDeclaration = false;
        bool wasTouched = true;
        bool isPassing = false; // A workload made for one inference.
        bool hasRun = false;
        bool hasWorkload = false;
        bool hasInputs = false;
        bool hasConsumers = false;
        std::vector<Part> parts;
        std::vector<std::uint64_t> members;

        Node &root() { return owner ? *owner : *this; }
    };

    using Nodes = std::unordered_map<std::uint64_t, Node, GuidHash>;

    void take(armnn::MessageKind kind, const Message &message);
    void takeLabel(const Message &message);
    void takeRelationship(const Message &message);
    void takeLabelLink(const Message &message, Node &head);
    void takeRetention(Node &head, Node &tail);
    void setType(Node &entity, Word type);

    Node *find(std::uint64_t guid);
    Node &declare(std::uint64_t guid, Role role);
    Word wordOf(std::uint64_t label) const;
    void give(Node &node, Part part);
    void adopt(Node &parent, Node &child);
    void keep(Node &node);
    void close(Node &root, std::optional<std::uint64_t> endPacket);
    void forget(std::uint64_t guid);
    void forgetMembers(Node &root);
    void sweep();

    std::unordered_map<std::uint32_t, Layout> m_layouts;
    bool m_is2002 = false;
    // A stream that declares no labels has those of 64-bit libstdc++.
    std::unordered_map<std::uint64_t, Word, GuidHash> m_words{
        {0xc5031b33ccac0e68, Word::Type},      {0xea0290c68091f947, Word::Network},
        {0xccdad13e4a72da0d, Word::Layer},     {0xd9f0b6a9af97c96e, Word::Workload},
        {0xd0893523889c4742, Word::Inference}, {0x8d2ac15ccaa455b3, Word::Execution},
        {0x960c28b8cccdcd90, Word::EndOfLife}};
    std::unordered_set<std::uint64_t, GuidHash> m_labels;
    std::optional<std::uint64_t> m_firstClass;
    bool m_hasSecondClass = false;
    Nodes m_nodes;
    std::vector<Nodes::node_type> m_spareNodes;  // Allocating each anew takes a third of the relay's time.
    std::optional<std::uint64_t> m_lastReceiver; // Of the message before, in this packet.
    std::size_t m_messagesSinceSweep = 0;
    std::vector<Bundle> m_bundles;
};

} // namespace layerline::relay
