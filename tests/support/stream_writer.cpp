#include "support/stream_writer.h"

#include <array>
#include <cstring>
#include <utility>

namespace layerline::test {
namespace {

using armnn::MessageKind;
using armnn::PacketKind;
using armnn::RelationshipType;

constexpr std::array<std::string_view, 13> wellKnownLabels{
    "name",  "type",     "index",   "backendId",  "child",     "execution_of",      "processId",
    "layer", "workload", "network", "connection", "inference", "workload_execution"};

} // namespace

template <typename... Numbers>
void StreamWriter::put(Buffer &buffer, Numbers... numbers) const
{
    buffer.resize(buffer.size() + (sizeof(Numbers) + ...));
    std::uint8_t *next = buffer.data() + buffer.size() - (sizeof(Numbers) + ...);
    const auto putOne = [&](auto number) {
        std::memcpy(next, &number, sizeof(number));
        if (m_options.order != std::endian::native)
            std::reverse(next, next + sizeof(number));
        next += sizeof(number);
    };
    (putOne(numbers), ...);
}

void StreamWriter::putString(Buffer &buffer, std::string_view text) const
{
    put(buffer, static_cast<std::uint32_t>(text.size() + 1));
    buffer.insert(buffer.end(), text.begin(), text.end());
    buffer.resize(buffer.size() + 4 - text.size() % 4);
}

Guid StreamWriter::hashOf(std::string_view text) const
{
    return Guid{(std::hash<std::string_view>()(text) ^ m_options.hashSalt) | std::uint64_t{1} << 63};
}

Guid StreamWriter::classOf(std::string_view name) const
{
    if (m_options.hashSalt == 0 && (name == "start_of_life" || name == "end_of_life"))
        return Guid{name == "start_of_life" ? 0xee499457a86532ef : 0x960c28b8cccdcd90};
    return Guid{raw(hashOf(name)) ^ 0x5A5A};
}

void StreamWriter::packet(std::uint32_t header, Bytes body)
{
    const bool isNumbered = m_options.hasSequenceNumbers && header >> 26 == 1;
    put(m_bytes, header);
    put(m_bytes, static_cast<std::uint32_t>(body.size() | (isNumbered ? 1U << 24 : 0)));
    if (isNumbered)
        put(m_bytes, m_sequenceNumber++);
    m_bytes.insert(m_bytes.end(), body.begin(), body.end());
}

StreamWriter &StreamWriter::begin(const std::vector<CounterSpec> &counters)
{
    metadata();
    counterDirectory(counters);
    activate();
    return *this;
}

void StreamWriter::metadata()
{
    using namespace std::string_view_literals;
    constexpr std::string_view texts = "ArmNN\0\0Armnn 22.0\0writer\0"sv;
    Buffer body;
    for (const std::uint32_t word : {armnn::metadataMagic, 1U << 22, 4096U, m_options.pid, 40U, 46U, 47U, 58U, 65U, 0U})
        put(body, word);
    body.insert(body.end(), texts.begin(), texts.end());
    put(body, std::uint32_t{0});
    packet(raw(PacketKind::Metadata), body);
}

void StreamWriter::counterDirectory(const std::vector<CounterSpec> &counters)
{
    const auto size = [](const Buffer &buffer) { return static_cast<std::uint32_t>(buffer.size()); };
    const auto count = static_cast<std::uint32_t>(counters.size());
    Buffer table;
    Buffer records;
    for (const CounterSpec &counter : counters) {
        Buffer name;
        putString(name, counter.name);
        put(table, 4 * count + size(records));
        put(records, (counter.uid + counter.cores - 1U) << 16 | counter.uid);
        put(records, std::uint32_t{0});
        put(records, counter.isAbsolute ? 0x10001U : 0U);
        put(records, counter.multiplier);
        for (const std::uint32_t offset : {32U, 32U, counter.units.empty() ? 0 : 32 + size(name)})
            put(records, offset);
        putString(records, counter.name);
        putString(records, counter.units);
    }
    Buffer body;
    // No devices or sets, and one category: its table, its three words, and its name in 12 bytes.
    for (const std::uint32_t word : {0U, 24U, 0U, 24U, 1U << 16, 24U, 4U, count << 16, 24U, 12U})
        put(body, word);
    putString(body, "Runtime");
    packet(raw(PacketKind::CounterDirectory), joined({body, table, records}));
}

void StreamWriter::activate()
{
    const bool old = m_options.is2002;
    const std::array<std::pair<std::string_view, std::string_view>, 5> messages{
        {{"declareLabel", "ps"},
         {"declareEntity", "p"},
         {"declareEventClass", old ? "p" : "pp"},
         {"declareRelationship", old ? "Ippp" : "Ipppp"},
         {"declareEvent", "@tp"}}};
    Buffer body{4, 8, static_cast<std::uint8_t>(m_options.threadIdBytes)};
    put(body, std::uint32_t{5});
    for (std::uint32_t id = 0; id < messages.size(); ++id) {
        put(body, id);
        for (const std::string_view text : {messages[id].first, messages[id].first, messages[id].second, {"argument"}})
            putString(body, text);
    }
    body.resize(body.size() - 4); // As Arm NN does.
    packet(raw(PacketKind::TimelineDirectory), body);
    if (!m_options.declaresWellKnownLabels)
        return;
    for (const std::string_view text : wellKnownLabels)
        label(text);
    eventClass("start_of_life");
    eventClass("end_of_life");
    commit();
}

void StreamWriter::counterSample(Nanoseconds time, const std::vector<std::pair<std::uint16_t, std::uint32_t>> &values,
                                 std::optional<Guid> job)
{
    Buffer body;
    put(body, time);
    if (job)
        put(body, *job);
    for (const auto &[uid, value] : values) {
        put(body, uid);
        put(body, value);
    }
    packet(raw(job ? PacketKind::CountersAfterJob : PacketKind::CounterCapture), body);
}

void StreamWriter::commit()
{
    if (Buffer &body = m_packets[m_thread]; !body.empty()) {
        packet(raw(PacketKind::TimelineMessages), body);
        body.clear();
    }
}

Buffer StreamWriter::take()
{
    commit();
    return takeWithoutCommitting();
}

Buffer StreamWriter::takeWithoutCommitting()
{
    return std::exchange(m_bytes, {});
}

Buffer &StreamWriter::message(MessageKind kind, std::size_t bytes)
{
    Buffer &body = m_packets[m_thread];
    if (m_options.is2002 || armnn::packetHeaderBytes + body.size() + bytes > m_options.packetBytes)
        commit();
    put(body, kind);
    return body;
}

void StreamWriter::label(std::string_view text)
{
    Buffer &body = message(MessageKind::Label, 20 + text.size() / 4 * 4);
    put(body, hashOf(text));
    putString(body, text);
}

void StreamWriter::eventClass(std::string_view name)
{
    if (!m_options.is2002)
        label(name);
    Buffer &body = message(MessageKind::EventClass, 20);
    put(body, classOf(name));
    if (!m_options.is2002)
        put(body, hashOf(name));
}

Guid StreamWriter::relationship(RelationshipType type, Guid head, Guid tail, Guid attribute)
{
    const Guid guid = nextGuid();
    Buffer &body = message(MessageKind::Relationship, 40);
    if (m_options.is2002)
        put(body, type, guid, head, tail);
    else
        put(body, type, guid, head, tail, attribute);
    return guid;
}

void StreamWriter::mark(Guid subject, std::string_view key, std::string_view value)
{
    const Guid guid = relationship(RelationshipType::Label, subject, hashOf(value), hashOf(key));
    if (m_options.is2002)
        relationship(RelationshipType::Label, guid, hashOf(key), {});
}

void StreamWriter::declareEntity(Guid guid)
{
    put(message(MessageKind::Entity, 12), guid);
}

Guid StreamWriter::entity(std::string_view type, std::optional<Guid> guid)
{
    if (!guid)
        guid = nextGuid();
    declareEntity(*guid);
    if (std::ranges::count(wellKnownLabels, type) == 0)
        label(type);
    mark(*guid, "type", type);
    return *guid;
}

void StreamWriter::attribute(Guid entity, std::string_view key, std::string_view value)
{
    if (std::ranges::count(wellKnownLabels, key) == 0)
        label(key);
    label(value);
    mark(entity, key, value);
}

void StreamWriter::link(Guid head, Guid tail, std::string_view meaning)
{
    const Guid guid = relationship(RelationshipType::Retention, head, tail, meaning.empty() ? Guid{} : hashOf(meaning));
    if (m_options.is2002 && meaning == "connection")
        mark(guid, "type", meaning);
}

void StreamWriter::event(Guid entity, std::string_view eventClass, Nanoseconds time)
{
    const Guid guid = nextGuid();
    Buffer &body = message(MessageKind::Event, 20 + m_options.threadIdBytes);
    if (m_options.threadIdBytes == 4)
        put(body, time, static_cast<std::uint32_t>(m_thread), guid);
    else
        put(body, time, m_thread, guid);
    relationship(RelationshipType::Execution, entity, guid, classOf(eventClass));
    if (m_options.is2002)
        relationship(RelationshipType::Data, guid, classOf(eventClass), {});
}

WrittenNetwork StreamWriter::buildNetwork(const std::vector<LayerSpec> &layers)
{
    WrittenNetwork network{.specs = layers};
    std::vector<bool> isConsumed(layers.size());
    for (const LayerSpec &layer : layers) {
        network.layers.push_back(nextGuid());
        for (const std::size_t input : layer.inputs)
            isConsumed[input] = true;
    }
    skipGuids(layers.size()); // The optimiser's copies.
    network.guid = nextGuid();
    for (std::size_t index = 0; index < layers.size(); ++index)
        network.workloads.push_back(layers[index].inputs.empty() || !isConsumed[index] ? std::nullopt
                                                                                       : std::optional(Guid{}));
    return network;
}

void StreamWriter::declareLayer(const WrittenNetwork &network, std::size_t index)
{
    const Guid layer = entity("layer", network.layers[index]);
    attribute(layer, "name", network.specs[index].name);
    link(network.guid, layer, "child");
    for (const std::size_t input : network.specs[index].inputs)
        link(network.layers[input], layer, "connection");
}

Guid StreamWriter::workload(Guid layer, std::string_view backend)
{
    const Guid guid = entity("workload");
    attribute(guid, "backendId", backend);
    link(layer, guid, "child");
    return guid;
}

WrittenNetwork StreamWriter::loadNetwork(const std::vector<LayerSpec> &layers, Nanoseconds time)
{
    WrittenNetwork network = buildNetwork(layers);
    entity("network", network.guid);
    event(network.guid, "start_of_life", time);
    attribute(network.guid, "processId", std::to_string(m_options.pid));
    for (std::size_t index = 0; index < layers.size(); ++index) {
        declareLayer(network, index);
        if (network.workloads[index])
            network.workloads[index] = workload(network.layers[index], layers[index].backend);
    }
    commit();
    return network;
}

WrittenNetwork StreamWriter::reportNetworkLate(const std::vector<LayerSpec> &layers, std::size_t layersReported)
{
    WrittenNetwork network = buildNetwork(layers);
    for (std::optional<Guid> &workload : network.workloads) {
        if (workload)
            workload = nextGuid();
    }
    skipGuids(5000); // Inferences that ran with the timeline off.
    entity("network", network.guid);
    for (std::size_t index = 0; index < std::min(layers.size(), layersReported); ++index) {
        declareLayer(network, index);
        for (const std::optional<Guid> &workload : network.workloads) {
            if (!workload || !network.workloads[index])
                continue;
            entity("workload", workload);
            attribute(*workload, "backendId", layers[index].backend);
            link(network.layers[index], *workload, "child");
        }
    }
    commit();
    return network;
}

Guid StreamWriter::beginInference(const WrittenNetwork &network, Nanoseconds time)
{
    const Guid guid = entity("inference");
    link(network.guid, guid, "execution_of");
    event(guid, "start_of_life", time);
    return guid;
}

Guid StreamWriter::beginExecution(Guid inference, Guid workload, Nanoseconds time)
{
    const Guid guid = entity("workload_execution");
    link(inference, guid, "child");
    link(workload, guid, "execution_of");
    event(guid, "start_of_life", time);
    return guid;
}

Guid StreamWriter::execution(Guid inference, Guid workload, TimeRange time)
{
    const Guid guid = beginExecution(inference, workload, time.begin);
    event(guid, "end_of_life", time.end);
    return guid;
}

std::vector<Guid> StreamWriter::workloadsForInference(const WrittenNetwork &network)
{
    std::vector<Guid> workloads;
    for (std::size_t index = 0; index < network.workloads.size(); ++index) {
        const std::optional<Guid> lasting = network.workloads[index];
        workloads.push_back(lasting ? *lasting : workload(network.layers[index], network.specs[index].backend));
        if (!lasting)
            commit();
    }
    return workloads;
}

Nanoseconds StreamWriter::inference(const WrittenNetwork &network, Nanoseconds start,
                                    std::span<const Nanoseconds> durations, Nanoseconds gap)
{
    const std::vector<Guid> workloads = workloadsForInference(network);
    const Guid guid = beginInference(network, start);
    Nanoseconds time = start + gap;
    for (std::size_t index = 0; index < workloads.size(); ++index) {
        execution(guid, workloads[index], {time, time + durations[index]});
        time += durations[index] + gap;
    }
    event(guid, "end_of_life", time);
    commit();
    return time;
}

std::vector<LayerSpec> diamondLayers()
{
    return {{"input", {}}, {"conv", {0}}, {"left", {1}}, {"right", {1}, "GpuAcc"}, {"add", {2, 3}}, {"output", {4}}};
}

std::vector<Buffer> splitPackets(Bytes stream)
{
    std::vector<Buffer> packets;
    while (stream.size() >= armnn::packetHeaderBytes) {
        std::array<std::uint32_t, 2> words{};
        std::memcpy(words.data(), stream.data(), sizeof(words));
        const Bytes packet = stream.first(armnn::PacketHeader::of(words[0], words[1]).totalBytes());
        packets.emplace_back(packet.begin(), packet.end());
        stream = stream.subspan(packet.size());
    }
    return packets;
}

Buffer joined(const std::vector<Buffer> &parts)
{
    Buffer whole;
    for (const Buffer &part : parts)
        whole.insert(whole.end(), part.begin(), part.end());
    return whole;
}

} // namespace layerline::test
