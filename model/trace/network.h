#pragma once

#include "model/trace/spans.h"

namespace layerline {

struct TensorInfo {
    std::vector<std::int64_t> shape; // A negative extent is one that is not known.
    std::string type;

    bool operator==(const TensorInfo &) const = default;
};

// What a layer computes, as far as the profile or a model file tells.
struct Operation {
    std::string type;
    std::string modelName;
    std::vector<TensorInfo> inputs;
    std::vector<TensorInfo> outputs;
    std::optional<std::uint64_t> weightBytes;
    std::optional<std::uint64_t> macs;

    bool operator==(const Operation &) const = default;
};

struct Layer {
    std::string name;
    std::optional<std::string> backend;
    std::vector<LayerId> inputs; // In slot order, so a layer can appear twice. A damaged file can make a cycle.
    std::optional<Guid> guid;
    std::optional<Operation> operation;
    std::vector<Attribute> attributes;

    bool operator==(const Layer &) const = default;
};

enum class GraphKind : std::uint8_t {
    DataFlow,       // `inputs` are the network's edges.
    ExecutionOrder, // The format has no edges: `inputs` are empty, and layers stand in the order they ran.
    None,           // The layers are only the names of spans, kept for their statistics.
};

// The part of a network that does not grow with the capture. Snapshots share it until it changes.
struct Graph {
    GraphKind kind = GraphKind::DataFlow;
    std::vector<Layer> layers;

    const Layer &operator[](LayerId id) const { return layers[raw(id)]; }
    auto ids() const { return idsBetween<LayerId>(0, layers.size()); }
    bool operator==(const Graph &) const = default;
};

// An inference's members are the spans that follow its own in the span table.
struct Inference {
    Nanoseconds latency = 0;
    SpanId span{};
    std::uint32_t memberCount = 0;

    auto members() const
    {
        const std::size_t first = std::size_t{raw(span)} + 1;
        return idsBetween<SpanId>(first, first + memberCount);
    }
};

struct NetworkInfo {
    ProcessId process{};
    std::optional<Guid> guid;
    std::string name; // Often empty: see Trace::title().
    std::optional<Nanoseconds> loadedAt;
    std::optional<Nanoseconds> unloadedAt;
};

// The rows [first, end) of the span table.
struct SpanGap {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
};

struct Network {
    NetworkInfo info;
    std::shared_ptr<const Graph> graph;
    ColumnView<Inference> inferences; // The completed ones; a row is an InferenceId.
    // Every span of this network lies in the rows [firstSpanRow, endSpanRow) of the span table.
    std::size_t firstSpanRow = 0;
    std::size_t endSpanRow = 0;
    ColumnView<SpanGap> gaps; // Long stretches among those rows that hold none of its spans, in order.

    const Inference &operator[](InferenceId id) const { return inferences[raw(id)]; }
    bool contains(InferenceId id) const { return inferences.hasRow(raw(id)); }
};

} // namespace layerline
