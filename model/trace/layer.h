#pragma once

#include "model/base/boxed.h"
#include "model/trace/spans.h"

// What a reader knows of a layer. Only the reader knows its runtime, so later code asks these facts, never a name.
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
    std::optional<std::uint64_t> macs; // Where shapes change, of the median execution.
    std::string precision;             // The type that it computes in, as "int8". Empty if it is not known.
    bool isDepthwise = false;          // Where the type does not tell. Its rate is a fraction of other convolutions'.
    bool hasPaddedChannels = false;    // The runtime has rounded them up to whole blocks.
    std::vector<std::int64_t> typicalOutput; // Where shapes change: the first output's in the median execution.
    std::string usualType; // What a model calls it, where `type` is a kernel's name or stands for several operators.

    bool operator==(const Operation &) const = default;
};

enum class LayerRole : std::uint8_t {
    Compute,
    Boundary,   // It copies an input of the network in, or an output out.
    Copy,       // The runtime put it in, to hand a tensor to another backend in the form that that one takes.
    Conversion, // It quantises, casts or reorders.
    Container,  // Its time includes that of the layers whose parent it is: a loop, a branch, a delegate's partition.
    Wait,       // Its own time is the wait for a device, or for other threads.
};

// In rising order of preference: a runtime falls back from one class to those before it.
enum class BackendClass : std::uint8_t {
    Reference,  // Written to be correct, not fast.
    Cpu,        // The runtime's own kernels.
    CpuLibrary, // Tuned kernels that take over what they can, as XNNPACK does.
    Gpu,
    Accelerator, // An NPU, a DSP or a compiled engine. A backend that we do not know is probably one.
};

// A runtime's own averages for one layer, in its graph's unit. They stand in place of spans.
struct ReportedCost {
    double mean = 0;  // Of one call.
    double calls = 1; // In one inference.
    std::optional<double> deviation;
    std::optional<Nanoseconds> min;
    std::optional<Nanoseconds> max;
    std::optional<Nanoseconds> median;
    std::optional<double> cycles; // Where `mean` is a time that was worked out from them.

    bool operator==(const ReportedCost &) const = default;
};

// Where a layer stands in the model file, as far as its runtime tells.
struct ModelPlace {
    enum class Kind : std::uint8_t {
        Operator,
        Partition, // It runs the operators that lead to its outputs. Its index lies beyond the model's own.
        Kernel,    // A delegate's. Its index counts the kernels of its partition.
    };

    Kind kind = Kind::Operator;
    std::optional<std::uint32_t> subgraph;
    std::optional<std::uint32_t> index;
    std::string type; // Of the operator, in any framework's spelling. Empty for a kernel that stands for none.
    std::vector<std::string> outputs; // The names of the tensors that it writes.
    std::string otherType;            // If the runtime uses one name for two.

    bool operator==(const ModelPlace &) const = default;
};

struct Layer {
    std::string name;
    std::optional<std::string> backend;
    std::vector<LayerId> inputs; // In slot order, so a layer can appear twice. A damaged file can make a cycle.
    std::optional<Guid> guid;
    Boxed<Operation> operation;
    std::vector<Attribute> attributes; // For people only.
    LayerRole role = LayerRole::Compute;
    BackendClass backendClass = BackendClass::Cpu;
    std::string backendLabel; // A shorter name for its backend, if it has one.
    // Set if the file shows that a better backend did not take it. The text is empty if it does not say why.
    std::optional<std::string> fallbackReason;
    std::optional<LayerId> parent;  // A container, which is never among its own ancestors.
    std::string module;             // The scopes that it lies in, as "encoder/layer.3/attention".
    std::string sourceName;         // If the runtime renamed it: what it is called in the model.
    std::vector<std::string> fused; // The further operators that it computes in the same pass.
    bool isNamed = true;            // Otherwise `name` is a placeholder that others share.
    bool isNumbered = false;        // Its name holds its position, so in another build it may be another layer's.
    bool isNameCut = false;         // The file has only the start of it, and `name` ends in `cutMark`.
    Boxed<ReportedCost> reported;
    Boxed<ModelPlace> place;

    static constexpr std::string_view cutMark = "...";

    std::string_view type() const { return operation ? std::string_view(operation->type) : std::string_view(); }
    std::string_view usualType() const
    {
        return operation && !operation->usualType.empty() ? operation->usualType : type();
    }
    bool operator==(const Layer &) const = default;
};

// For runtimes that name a layer by its path: "/encoder/layer.3/MatMul" lies in "encoder/layer.3".
inline std::string moduleOfPath(std::string_view name)
{
    const std::size_t first = name.find_first_not_of('/');
    const std::size_t last = name.rfind('/');
    return std::string(last != name.npos && first < last ? name.substr(first, last - first) : "");
}

} // namespace layerline
