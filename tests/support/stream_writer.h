#pragma once

#include "decoder/armnn/wire.h"
#include "support/files.h"

#include <bit>
#include <map>

namespace layerline::test {

struct StreamOptions {
    std::uint32_t pid = 4242;
    bool is2002 = false;
    std::size_t threadIdBytes = 4;
    std::endian order = std::endian::little;
    std::uint64_t hashSalt = 0; // Anything but 0 gives the labels the GUIDs of another standard library.
    std::size_t packetBytes = 4096;
    bool hasSequenceNumbers = false;
    bool declaresWellKnownLabels = true;
};

struct LayerSpec {
    std::string name;
    std::vector<std::size_t> inputs;
    std::string backend = "CpuRef";
};

struct CounterSpec {
    std::uint16_t uid = 0;
    std::string name;
    std::string units;
    std::uint16_t cores = 1;
    double multiplier = 1;
    bool isAbsolute = false;
};

struct WrittenNetwork {
    Guid guid{};
    std::vector<LayerSpec> specs;
    std::vector<Guid> layers;
    std::vector<std::optional<Guid>> workloads; // Input and output layers get theirs in each inference.
};

// Writes an Arm NN stream, message for message as the runtime does. Each thread fills packets of its own.
class StreamWriter
{
public:
    explicit StreamWriter(const StreamOptions &options = {}) : m_options(options) {}

    // The metadata, both directories and the well-known labels.
    StreamWriter &begin(const std::vector<CounterSpec> &counters = {});
    void metadata();
    void counterDirectory(const std::vector<CounterSpec> &counters);
    void activate();
    void counterSample(Nanoseconds time, const std::vector<std::pair<std::uint16_t, std::uint32_t>> &values,
                       std::optional<Guid> job = std::nullopt);
    void packet(std::uint32_t header, Bytes body);

    WrittenNetwork loadNetwork(const std::vector<LayerSpec> &layers, Nanoseconds time = 1000);
    // As when the timeline is switched on after loading: every workload under every layer, or under the first few.
    WrittenNetwork reportNetworkLate(const std::vector<LayerSpec> &layers, std::size_t layersReported = SIZE_MAX);
    // Runs the layers in order, `gap` apart, each for its duration. Returns the time at which the inference ends.
    Nanoseconds inference(const WrittenNetwork &network, Nanoseconds start, std::span<const Nanoseconds> durations,
                          Nanoseconds gap = 10);
    // The same in steps, so that threads can interleave.
    // Input and output layers get a new workload each time.
    std::vector<Guid> workloadsForInference(const WrittenNetwork &network);
    Guid beginInference(const WrittenNetwork &network, Nanoseconds time);
    Guid beginExecution(Guid inference, Guid workload, Nanoseconds time);
    Guid execution(Guid inference, Guid workload, TimeRange time);
    Guid workload(Guid layer, std::string_view backend);

    void switchThread(std::uint64_t thread) { m_thread = thread; }
    Guid nextGuid() { return Guid{m_nextGuid++}; }
    void skipGuids(std::uint64_t count) { m_nextGuid += count; }
    Guid entity(std::string_view type, std::optional<Guid> guid = std::nullopt);
    // Declares the value's label, and the key's if it is not a well-known one.
    void attribute(Guid entity, std::string_view key, std::string_view value);
    void link(Guid head, Guid tail, std::string_view meaning);
    void event(Guid entity, std::string_view eventClass, Nanoseconds time);
    void label(std::string_view text);
    void eventClass(std::string_view name);
    // One bare message each, for streams that no runtime writes.
    void declareEntity(Guid guid);
    Guid relationship(armnn::RelationshipType type, Guid head, Guid tail, Guid attribute);
    Guid hashOf(std::string_view text) const;
    // Sends this thread's packet.
    void commit();

    // What has been sent since the last call, after committing this thread's packet.
    Buffer take();
    Buffer takeWithoutCommitting();
    std::size_t bytesSent() const { return m_bytes.size(); }

private:
    Guid classOf(std::string_view name) const;
    template <typename... Numbers>
    void put(Buffer &buffer, Numbers... numbers) const;
    void putString(Buffer &buffer, std::string_view text) const;
    Buffer &message(armnn::MessageKind kind, std::size_t bytes);
    void mark(Guid subject, std::string_view key, std::string_view value);
    WrittenNetwork buildNetwork(const std::vector<LayerSpec> &layers);
    void declareLayer(const WrittenNetwork &network, std::size_t index);

    StreamOptions m_options;
    Buffer m_bytes;
    std::uint64_t m_thread = m_options.pid;
    std::map<std::uint64_t, Buffer> m_packets;
    std::uint64_t m_nextGuid = 0;
    std::uint32_t m_sequenceNumber = 0;
};

// input, conv, then left and right side by side, add, output.
std::vector<LayerSpec> diamondLayers();

// A stream's packets, each with its header.
std::vector<Buffer> splitPackets(Bytes stream);
Buffer joined(const std::vector<Buffer> &parts);

} // namespace layerline::test
