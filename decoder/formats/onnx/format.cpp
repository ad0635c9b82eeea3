#include "decoder/formats/formats.h"

#include "decoder/formats/onnx/shapes.h"
#include "decoder/io/bounded_arena.h"
#include "decoder/model_files/node_list.h"
#include "decoder/text/onnx_names.h"
#include "model/operators/macs.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <google/protobuf/stubs/common.h>
#include <onnx/onnx_pb.h>

#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <set>

namespace layerline {
namespace {

using namespace models;

struct ElementType {
    const char *name;
    std::uint64_t bits;
};

// By number. The later ones are newer than the schema that this is built with.
constexpr std::array<ElementType, 24> elementTypes{{
    {"", 0},
    {"float32", 32},
    {"uint8", 8},
    {"int8", 8},
    {"uint16", 16},
    {"int16", 16},
    {"int32", 32},
    {"int64", 64},
    {"string", 0},
    {"bool", 8},
    {"float16", 16},
    {"float64", 64},
    {"uint32", 32},
    {"uint64", 64},
    {"complex64", 64},
    {"complex128", 128},
    {"bfloat16", 16},
    {"float8_e4m3fn", 8},
    {"float8_e4m3fnuz", 8},
    {"float8_e5m2", 8},
    {"float8_e5m2fnuz", 8},
    {"uint4", 4},
    {"int4", 4},
    {"float4_e2m1", 4},
}};

ElementType elementType(int number)
{
    return elementTypes[number >= 0 && number < std::ssize(elementTypes) ? number : 0];
}

struct Value {
    std::optional<Shape> shape;
    std::string type;
    std::optional<std::size_t> producer;
    const onnx::TensorProto *constant = nullptr;
    std::uint64_t weightBytes = 0;

    TensorInfo info() const { return {shape.value_or(Shape{-1}), type}; }
};

std::optional<Shape> shortList(const onnx::TensorProto *tensor)
{
    constexpr std::size_t longest = 32;
    if (!tensor || tensor->data_type() != onnx::TensorProto::INT64 || tensor->dims_size() != 1 ||
        static_cast<std::size_t>(tensor->dims(0)) > longest)
        return std::nullopt;
    Shape values(tensor->dims(0));
    if (tensor->int64_data_size() == std::ssize(values))
        std::ranges::copy(tensor->int64_data(), values.begin());
    else if (!values.empty() && tensor->raw_data().size() == values.size() * sizeof(std::int64_t))
        std::memcpy(values.data(), tensor->raw_data().data(), tensor->raw_data().size());
    else
        return std::nullopt;
    return values;
}

// A graph's tensors by name, in the order they were met, which is also the order they are used in.
class Values
{
public:
    explicit Values(const onnx::GraphProto &graph) : m_index((graph.initializer_size() + graph.node_size()) * 5 / 4) {}
    Values() = default;

    // `name` must be one that the graph declares, or that a node writes. References stay valid.
    Value &operator[](std::string_view name)
    {
        Value *&value = m_index[name];
        if (!value)
            value = &m_values.emplace_back();
        return *value;
    }

    const Value &read(std::string_view name) const
    {
        const auto known = m_index.find(name);
        return known == m_index.end() ? m_unknown : *known->second;
    }

    // A large model's table does not fit in the processor's cache, so names are announced a little before their use.
    void announce(std::string_view name) const { m_index.prefetch(name); }

    void announce(const onnx::NodeProto &node) const
    {
        for (const auto *names : {&node.input(), &node.output()}) {
            for (const std::string &name : *names)
                announce(name);
        }
    }

private:
    Value m_unknown;
    std::deque<Value> m_values;
    absl::flat_hash_map<std::string_view, Value *> m_index;
};

// The graph itself, or one call of a function.
struct Scope {
    Values values;
    std::string path;       // Of the calls that lead here, as "block1/attention/".
    std::string namePrefix; // What ONNX Runtime puts before the names of the nodes that it inlines from this call.
    std::map<std::string_view, const onnx::AttributeProto *> arguments;
    int depth = 0;

    // Null if it refers to an argument that the call left out.
    const onnx::AttributeProto *resolve(const onnx::AttributeProto &attribute) const
    {
        if (attribute.ref_attr_name().empty())
            return &attribute;
        const auto argument = arguments.find(attribute.ref_attr_name());
        return argument == arguments.end() ? nullptr : argument->second;
    }
};

class GraphReader
{
public:
    explicit GraphReader(const onnx::ModelProto &model) : m_graph(model.graph()), m_top{Values(m_graph)}
    {
        for (const onnx::FunctionProto &function : model.functions())
            m_functions.try_emplace({function.domain(), function.name()}, &function);
    }

    ModelFile read()
    {
        m_nodes.expect(m_graph.node_size() + 2);
        for (const auto *declarations : {&m_graph.input(), &m_graph.value_info(), &m_graph.output()}) {
            for (const onnx::ValueInfoProto &declaration : *declarations)
                declare(declaration);
        }
        const auto &weights = m_graph.initializer();
        for (int at = 0; at < weights.size(); ++at) {
            constexpr int ahead = 8;
            if (at + ahead < weights.size())
                m_top.values.announce(weights[at + ahead].name());
            define(m_top.values[weights[at].name()], weights[at]);
        }
        for (const onnx::ValueInfoProto &input : m_graph.input()) {
            // Old models list their weights among the inputs.
            if (Value &value = m_top.values[input.name()]; !value.constant)
                value.producer = m_nodes.addEnd(NodeKind::Input, input.name(), value.info(), 0);
        }
        readNodes(m_graph.node(), m_top);
        for (const onnx::ValueInfoProto &output : m_graph.output()) {
            const Value &value = m_top.values[output.name()];
            m_nodes.addEnd(NodeKind::Output, output.name(), value.info(), 0, value.producer);
        }
        return m_nodes.take();
    }

private:
    void declare(const onnx::ValueInfoProto &declaration)
    {
        const auto &tensor = declaration.type().tensor_type();
        Value &value = m_top.values[declaration.name()];
        value.type = elementType(tensor.elem_type()).name;
        if (!tensor.has_shape())
            return;
        value.shape.emplace();
        for (const auto &axis : tensor.shape().dim())
            value.shape->push_back(axis.has_dim_value() ? std::max<std::int64_t>(axis.dim_value(), -1) : -1);
    }

    static void define(Value &value, const onnx::TensorProto &tensor)
    {
        Shape shape(tensor.dims().begin(), tensor.dims().end());
        const ElementType type = elementType(tensor.data_type());
        // From the shape, since the bytes themselves may be in another file.
        const std::uint64_t bits = checkedProduct(elementCount(shape), type.bits).value_or(0);
        value = {.shape = std::move(shape), .type = type.name, .constant = &tensor, .weightBytes = (bits + 7) / 8};
    }

    void readNodes(const google::protobuf::RepeatedPtrField<onnx::NodeProto> &nodes, Scope &scope)
    {
        constexpr int deepestCall = 32;
        // ONNX Runtime turns constants into weights before it numbers the nodes.
        int index = 0;
        for (int at = 0; at < nodes.size(); ++at) {
            if (at + 1 < nodes.size())
                scope.values.announce(nodes[at + 1]);
            const onnx::NodeProto &node = nodes[at];
            const auto function =
                m_functions.empty() ? m_functions.end() : m_functions.find({node.domain(), node.op_type()});
            if (scope.depth > 0)
                m_nodes.charge(sizeof(Scope) + node.ByteSizeLong()); // A few calls can expand to any number.
            if (function != m_functions.end() && scope.depth < deepestCall)
                readCall(node, index++, *function->second, scope);
            else if (node.op_type() != "Constant" || node.output_size() != 1)
                readNode(node, index++, scope);
            else if (node.attribute_size() == 1 && node.attribute(0).has_t())
                define(scope.values[node.output(0)], node.attribute(0).t());
        }
    }

    // ONNX Runtime's name for a node that has none.
    static std::string nameOf(const onnx::NodeProto &node, int index)
    {
        return node.name().empty() ? fmt::format("{}_{}", node.op_type(), index) : node.name();
    }

    void readCall(const onnx::NodeProto &call, int index, const onnx::FunctionProto &function, Scope &caller)
    {
        Scope scope{.path = caller.path + nameOf(call, index) + '/',
                    .namePrefix = inlinedCallName("_inlfunc_" + function.name(), m_callCounts[function.name()]++) + '_',
                    .depth = caller.depth + 1};
        m_nodes.charge(scope.path.size() + scope.namePrefix.size());
        for (const onnx::AttributeProto &attribute : call.attribute())
            scope.arguments[attribute.name()] = caller.resolve(attribute);
        const auto pass = [this](const Value &from, Value &to) {
            m_nodes.charged(from.info());
            to = from;
        };
        for (int slot = 0; slot < std::min(call.input_size(), function.input_size()); ++slot)
            pass(caller.values.read(call.input(slot)), scope.values[function.input(slot)]);
        readNodes(function.node(), scope);
        for (int slot = 0; slot < std::min(call.output_size(), function.output_size()); ++slot) {
            const Value &result = scope.values.read(function.output(slot));
            if (call.output(slot).empty())
                continue;
            if (Value &output = caller.values[call.output(slot)]; output.shape)
                output.producer = result.producer;
            else
                pass(result, output);
        }
    }

    // The body of an If or a Loop reads the tensors around it by name, without their being its inputs.
    static void addCaptured(const onnx::NodeProto &container, const Scope &scope, std::set<std::size_t> &producers)
    {
        for (const onnx::AttributeProto &attribute : container.attribute()) {
            for (const onnx::NodeProto &node : attribute.g().node()) {
                for (const std::string &input : node.input()) {
                    if (const auto producer = scope.values.read(input).producer)
                        producers.insert(*producer);
                }
                addCaptured(node, scope, producers);
            }
        }
    }

    void readNode(const onnx::NodeProto &proto, int index, Scope &scope)
    {
        const std::string name = nameOf(proto, index);
        ModelNode node{.operation = {.type = proto.op_type(), .modelName = scope.path + name},

                       .index = static_cast<std::uint32_t>(index)};
        node.names.reserve(2);
        m_nodes.charge(node.names.emplace_back(scope.namePrefix + name).size());
        Operation &operation = node.operation;
        ShapeQuestion question{.type = proto.op_type()};
        std::uint64_t weightBytes = 0;
        operation.inputs.reserve(proto.input_size());
        question.inputs.reserve(proto.input_size());
        for (const std::string &input : proto.input()) {
            const Value &value = scope.values.read(input);
            operation.inputs.push_back(m_nodes.charged(value.info()));
            if (question.inputs.size() == 1)
                question.secondInputValues = shortList(value.constant);
            question.inputs.push_back(value.shape);
            weightBytes += value.weightBytes;
            if (value.producer)
                node.producers.push_back(*value.producer);
        }
        std::set<std::size_t> captured;
        addCaptured(proto, scope, captured);
        node.producers.insert(node.producers.end(), captured.begin(), captured.end());
        inferOutput(proto, question, scope);
        for (const std::string &output : proto.output()) {
            operation.outputs.push_back(m_nodes.charged(scope.values[output].info()));
            if (node.names.size() == 1 && !output.empty() && scope.depth == 0)
                node.names.push_back(output);
        }
        // A profile's names lose the quantiser's suffix, so that they fit the model from before it too.
        if (name.ends_with("_quant"))
            node.names.push_back(scope.namePrefix + std::string(onnxSourceName(name)));
        operation.macs = countMacs(operation);
        // A quantised model's weights reach their operator through a DequantizeLinear.
        if (operation.type == "DequantizeLinear" && node.producers.empty() && proto.output_size() == 1)
            scope.values[proto.output(0)].weightBytes = weightBytes;
        else if (weightBytes > 0)
            operation.weightBytes = weightBytes;

        const std::size_t added = m_nodes.add(std::move(node));
        for (const std::string &output : proto.output()) {
            if (!output.empty())
                scope.values[output].producer = added;
        }
    }

    static void inferOutput(const onnx::NodeProto &proto, ShapeQuestion &question, Scope &scope)
    {
        if (proto.output_size() == 0 || proto.output(0).empty() || proto.input_size() == 0)
            return;
        Value &output = scope.values[proto.output(0)];
        if (output.shape)
            return;
        for (const onnx::AttributeProto &written : proto.attribute()) {
            const onnx::AttributeProto *attribute = scope.resolve(written);
            if (!attribute)
                continue;
            if (written.name() == "auto_pad")
                question.autoPad = attribute->s();
            else if (attribute->has_i())
                question.attributes[written.name()] = {attribute->i()};
            else
                question.attributes[written.name()].assign(attribute->ints().begin(), attribute->ints().end());
        }
        // ONNX Runtime saves optimised models with operators of the usual names that have their channels last.
        if (proto.domain().ends_with("nhwc") || question.attributes["channels_last"] == Shape{1})
            return;
        output.shape = inferShape(question);
        const std::string &type = proto.op_type();
        const bool changesType = type == "Cast" || type.ends_with("uantizeLinear") || type.ends_with("Integer");
        if (output.shape && output.type.empty() && !changesType)
            output.type = scope.values.read(proto.input(0)).type;
    }

    const onnx::GraphProto &m_graph;
    Scope m_top;
    absl::flat_hash_map<std::pair<std::string_view, std::string_view>, const onnx::FunctionProto *> m_functions;
    absl::flat_hash_map<std::string_view, std::uint32_t> m_callCounts;
    NodeList m_nodes;
};

} // namespace

bool mayBeOnnx(Bytes head)
{
    constexpr std::uint8_t irVersionTag = 0x08;
    return !head.empty() && head[0] == irVersionTag;
}

Result<ModelFile> readOnnx(Bytes content)
try {

#if GOOGLE_PROTOBUF_VERSION < 4022000
    const google::protobuf::LogSilencer silencer;
#endif

    BoundedArena arena(maxDescriptionBytes + 2 * content.size()); // Its weights do not count.
    auto &model = arena.make<onnx::ModelProto>();
    if (!model.ParseFromArray(content.data(), static_cast<int>(content.size())) || !model.has_graph())
        return refuse("This is no ONNX model, or one that is cut short or damaged. Copy the file again.");
    ModelFile file = GraphReader(model).read();
    file.namesOperators = true;
    return file;
} catch (const ArenaFull &) {
    throw ModelTooLarge();
}

} // namespace layerline
