#include "decoder/formats/formats.h"

#include "decoder/model_files/node_list.h"
#include "model/operators/macs.h"

#include <fmt/format.h>
#include <tflite_generated.h>

#include <array>

namespace layerline {
namespace {

using namespace models;

constexpr std::array tensorTypes{"float32",  "float16",  "int32",     "uint8",         "int64",      "string",
                                 "bool",     "int16",    "complex64", "int8",          "float64",    "complex128",
                                 "uint64",   "resource", "variant",   "uint32",        "uint16",     "int4",
                                 "bfloat16", "int2",     "uint4",     "float8_e4m3fn", "float8_e5m2"};

template <typename T>
std::uint32_t sizeOf(const flatbuffers::Vector<T> *vector)
{
    return vector ? vector->size() : 0;
}

std::vector<std::int64_t> numbersOf(const flatbuffers::Vector<std::int32_t> *vector)
{
    return vector ? std::vector<std::int64_t>(vector->begin(), vector->end()) : std::vector<std::int64_t>();
}

std::string typeOf(const tflite::OperatorCode &code)
{
    const auto builtin = std::max(code.code(), tflite::Builtin{code.old_code()});
    if (builtin == tflite::Builtin::CUSTOM && code.custom_code())
        return code.custom_code()->str();
    const std::string name = tflite::EnumNameBuiltin(builtin);
    return name.empty() ? fmt::format("BUILTIN_{}", raw(builtin)) : name;
}

// Empty if it has none.
std::string fusedActivationOf(const tflite::Operator &op)
{
    tflite::Activation activation = tflite::Activation::NONE;
    const auto take = [&](const auto *...options) {
        ((activation = options ? options->activation() : activation), ...);
    };
    take(op.options_as_Conv(), op.options_as_Depthwise(), op.options_as_Pool(), op.options_as_FullyConnected(),
         op.options_as_Concatenation(), op.options_as_Add(), op.options_as_Mul(), op.options_as_Sub(),
         op.options_as_Div());
    return activation == tflite::Activation::NONE ? "" : tflite::EnumNameActivation(activation);
}

class SubgraphReader
{
public:
    SubgraphReader(const tflite::Model &model, std::uint32_t number, NodeList &nodes)
        : m_model(model),
          m_graph(*model.subgraphs()->Get(number)),
          m_number(number),
          m_nodes(nodes),
          m_producers(sizeOf(m_graph.tensors())),
          m_weightBytes(m_producers.size())
    {
        for (std::uint32_t at = 0; at < m_weightBytes.size(); ++at) {
            if (const std::uint32_t index = tensor(at).buffer(); index < sizeOf(model.buffers())) {
                const tflite::Buffer &buffer = *model.buffers()->Get(index);
                m_weightBytes[at] = sizeOf(buffer.data()) > 0 ? sizeOf(buffer.data()) : buffer.size();
            }
        }
    }

    // False if it refers to something that is not there.
    bool read()
    {
        const auto inputs = tensorsAt(m_graph.inputs());
        const auto outputs = tensorsAt(m_graph.outputs());
        if (!inputs || !outputs)
            return false;
        for (const std::uint32_t input : *inputs)
            m_producers[input] = m_nodes.addEnd(NodeKind::Input, nameOf(input), describe(input), m_number);
        for (std::uint32_t index = 0; index < sizeOf(m_graph.operators()); ++index) {
            if (!readOperator(index))
                return false;
        }
        for (const std::uint32_t output : *outputs)
            m_nodes.addEnd(NodeKind::Output, nameOf(output), describe(output), m_number, m_producers[output]);
        return true;
    }

private:
    bool readOperator(std::uint32_t index)
    {
        const tflite::Operator &op = *m_graph.operators()->Get(index);
        const auto inputs = tensorsAt(op.inputs());
        const auto outputs = tensorsAt(op.outputs());
        if (!inputs || !outputs || op.opcode_index() >= sizeOf(m_model.operator_codes()))
            return false;

        ModelNode node{.operation = {.type = typeOf(*m_model.operator_codes()->Get(op.opcode_index()))},
                       .subgraph = m_number,
                       .index = index};
        Operation &operation = node.operation;
        std::uint64_t weightBytes = 0;
        operation.inputs.reserve(inputs->size());
        for (const std::uint32_t input : *inputs) {
            operation.inputs.push_back(describe(input));
            weightBytes += m_weightBytes[input];
            if (m_producers[input])
                node.producers.push_back(*m_producers[input]);
        }
        for (const std::uint32_t output : *outputs)
            operation.outputs.push_back(describe(output));
        if (!outputs->empty())
            operation.modelName = nameOf(outputs->front());
        for (const std::uint32_t output : *outputs) {
            if (std::string name = nameOf(output); !name.empty())
                m_nodes.charge(node.names.emplace_back(std::move(name)).size());
        }
        operation.macs = countMacs(operation);
        // A float16 model's weights reach their operator through a DEQUANTIZE.
        if (operation.type == "DEQUANTIZE" && node.producers.empty() && !outputs->empty())
            m_weightBytes[outputs->front()] = weightBytes;
        else if (weightBytes > 0)
            operation.weightBytes = weightBytes;

        std::optional<Operation> activation;
        if (std::string type = fusedActivationOf(op); !type.empty())
            activation = {std::move(type), operation.modelName, operation.outputs, operation.outputs};
        std::size_t last = m_nodes.add(std::move(node));
        if (activation) {
            last = m_nodes.add({.kind = NodeKind::FusedActivation,
                                .operation = std::move(*activation),
                                .subgraph = m_number,
                                .index = index,
                                .producers = {last}});
        }
        for (const std::uint32_t output : *outputs)
            m_producers[output] = last;
        return true;
    }

    // Without the optional inputs that are absent.
    std::optional<std::vector<std::uint32_t>> tensorsAt(const flatbuffers::Vector<std::int32_t> *indexes)
    {
        m_nodes.charge(sizeOf(indexes) * sizeof(std::int64_t));
        std::vector<std::uint32_t> tensors;
        tensors.reserve(sizeOf(indexes));
        for (std::uint32_t at = 0; at < sizeOf(indexes); ++at) {
            const std::int32_t index = indexes->Get(at);
            if (index < -1 || index >= std::ssize(m_producers))
                return std::nullopt;
            if (index != -1)
                tensors.push_back(static_cast<std::uint32_t>(index));
        }
        return tensors;
    }

    const tflite::Tensor &tensor(std::uint32_t index) const { return *m_graph.tensors()->Get(index); }
    std::string nameOf(std::uint32_t index) const { return flatbuffers::GetString(tensor(index).name()); }

    TensorInfo describe(std::uint32_t index)
    {
        const auto type = static_cast<std::uint8_t>(tensor(index).type());
        return m_nodes.charged(
            {numbersOf(tensor(index).shape()), type < tensorTypes.size() ? tensorTypes[type] : "unknown"});
    }

    const tflite::Model &m_model;
    const tflite::SubGraph &m_graph;
    std::uint32_t m_number;
    NodeList &m_nodes;
    std::vector<std::optional<std::size_t>> m_producers; // By tensor, as is the next.
    std::vector<std::uint64_t> m_weightBytes;
};

} // namespace

bool isTflite(Bytes head)
{
    return head.size() >= 8 && asText(head).substr(4, 4) == tflite::ModelIdentifier();
}

Result<ModelFile> readTflite(Bytes content)
{
    constexpr flatbuffers::uoffset_t maxDepth = 16;
    constexpr flatbuffers::uoffset_t maxTables = 20'000'000;
    flatbuffers::Verifier verifier(content.data(), content.size(), maxDepth, maxTables);
    if (!tflite::VerifyModelBuffer(verifier))
        return refuse("The TFLite model is cut short or damaged. Copy the file again.");
    const tflite::Model &model = *tflite::GetModel(content.data());
    NodeList nodes;
    // Room that is never written costs nothing, so each operator may as well have an activation.
    if (sizeOf(model.subgraphs()) > 0)
        nodes.expect(2 * std::size_t{sizeOf(model.subgraphs()->Get(0)->operators())});
    for (std::uint32_t number = 0; number < sizeOf(model.subgraphs()); ++number) {
        if (!SubgraphReader(model, number, nodes).read())
            return refuse("The TFLite model refers to a tensor or an operator that it lacks. Copy the file again.");
    }
    return nodes.take();
}

} // namespace layerline
