#include "support/model_writer.h"

#include "support/files.h"
#include "support/proto_writer.h"

#include <flatbuffers/flatbuffers.h>

#include <map>

namespace layerline::test {
namespace {

using Numbers = std::vector<int>;

std::string field(int number, std::int64_t value)
{
    return proto::number(number, value);
}

std::string field(int number, const std::string &bytes)
{
    return proto::nested(number, bytes);
}

template <typename T>
std::string fields(int number, const std::vector<T> &values)
{
    std::string bytes;
    for (const T &value : values)
        bytes += field(number, value);
    return bytes;
}

std::string node(const std::string &name, const std::string &type, const std::vector<std::string> &inputs,
                 const std::string &attributes = "")
{
    return field(1, fields(1, inputs) + field(2, name + "_out") + field(3, name) + field(4, type) + attributes);
}

std::string weights(const std::string &name, const Numbers &shape)
{
    return field(5, fields(1, shape) + field(2, 1) + field(8, name));
}

// With the input "x", of 1x3x16x16.
std::string modelOf(const std::string &nodesAndWeights, const std::string &output)
{
    const std::vector<std::string> axes{field(1, 1), field(1, 3), field(1, 16), field(1, 16)};
    const std::string input = field(1, "x") + field(2, field(1, field(1, 1) + field(2, fields(1, axes))));
    return field(1, 8) + field(7, nodesAndWeights + field(11, input) + field(12, field(1, output)));
}

class TfliteWriter
{
public:
    using Table = flatbuffers::Offset<void>;

    Table table(const std::map<int, Table> &offsets, const std::map<int, int> &values = {})
    {
        const auto start = m_builder.StartTable();
        for (const auto &[slot, offset] : offsets)
            m_builder.AddOffset(static_cast<flatbuffers::voffset_t>(4 + 2 * slot), offset);
        for (const auto &[slot, number] : values)
            m_builder.AddElement(static_cast<flatbuffers::voffset_t>(4 + 2 * slot), number, 0);
        return {m_builder.EndTable(start)};
    }

    Table numbers(const Numbers &values) { return m_builder.CreateVector(values).Union(); }

    Table tensor(const std::string &name, const Numbers &shape, int buffer = 0)
    {
        return table({{0, numbers(shape)}, {3, m_builder.CreateString(name).Union()}}, {{2, buffer}});
    }

    // The first tensor is the input and the last the output. Operator 0 is CONV_2D and 1 is ADD; buffer 1 has weights.
    std::string finish(const std::vector<Table> &tensors, const std::vector<Table> &operators)
    {
        const Table subgraph = table({{0, tables(tensors)},
                                      {1, numbers({0})},
                                      {2, numbers({static_cast<int>(tensors.size()) - 1})},
                                      {3, tables(operators)}});
        const Table buffers = tables({table({}), table({{0, m_builder.CreateVector(Buffer(288)).Union()}})});
        m_builder.Finish(table({{1, tables({table({}, {{0, 3}}), table({})})}, {2, tables({subgraph})}, {4, buffers}}),
                         "TFL3");
        return std::string(asText({m_builder.GetBufferPointer(), m_builder.GetSize()}));
    }

private:
    Table tables(const std::vector<Table> &values) { return m_builder.CreateVector(values).Union(); }

    flatbuffers::FlatBufferBuilder m_builder;
};

} // namespace

std::string onnxModel()
{
    const auto list = [](const std::string &name, const Numbers &values) {
        return field(5, field(1, name) + fields(8, values));
    };
    return modelOf(node("unused", "Constant", {}) +
                       node("conv", "Conv", {"x", "w"}, list("strides", {2, 2}) + list("pads", {1, 1, 1, 1})) +
                       node("relu", "Relu", {"conv_out"}) + node("mix", "Conv", {"relu_out", "v"}) +
                       node("sum", "Add", {"mix_out", "relu_out"}) +
                       node("pool", "MaxPool", {"sum_out"}, list("kernel_shape", {4, 4}) + list("strides", {4, 4})) +
                       node("flat", "Flatten", {"pool_out"}) + node("fc", "Gemm", {"flat_out", "u"}) +
                       weights("w", {8, 3, 3, 3}) + weights("v", {8, 8, 1, 1}) + weights("u", {32, 10}),
                   "fc_out");
}

std::string onnxWithFunctions()
{
    const std::string function =
        field(1, "F") + fields<std::string>(4, {"in", "w"}) + field(5, "up_out") +
        field(7, fields<std::string>(1, {"in", "w"}) + field(2, "up_out") + field(3, "up") + field(4, "MatMul"));
    const std::string body = field(5, field(1, "then_branch") + field(6, node("inner", "Relu", {"second_out"})));
    return modelOf(node("first", "F", {"x", "u"}) + node("second", "F", {"first_out", "v"}) +
                       node("choose", "If", {"flag"}, body) + weights("u", {16, 4}) + weights("v", {4, 2}),
                   "choose_out") +
           field(25, function);
}

std::string onnxWithEndlessFunction()
{
    const std::string call =
        field(7, field(1, "in") + field(2, "out") + field(3, std::string(100'000, 'n')) + field(4, "F"));
    return modelOf(node("first", "F", {"x"}), "first_out") +
           field(25, field(1, "F") + field(4, "in") + field(5, "out") + call + call);
}

std::string onnxChain(int length)
{
    std::string nodes;
    std::string last = "x";
    for (int at = 0; at < length; ++at) {
        const std::string name = "conv" + std::to_string(at);
        nodes += node(name, "Conv", {last, name + "_w"}) + weights(name + "_w", {3, 3, 1, 1});
        last = name + "_out";
    }
    return modelOf(nodes, last);
}

std::string tfliteModel()
{
    TfliteWriter writer;
    return writer.finish(
        {writer.tensor("x", {1, 8, 8, 2}), writer.tensor("w", {4, 3, 3, 2}, 1), writer.tensor("v", {4, 1, 1, 2}),
         writer.tensor("wide", {1, 8, 8, 4}), writer.tensor("narrow", {1, 8, 8, 4}), writer.tensor("y", {1, 8, 8, 4})},
        {writer.table({{1, writer.numbers({0, 1, -1})}, {2, writer.numbers({3})}, {4, writer.table({}, {{3, 1}})}},
                      {{3, 1}}),
         writer.table({{1, writer.numbers({0, 2})}, {2, writer.numbers({4})}}),
         writer.table({{1, writer.numbers({3, 4})}, {2, writer.numbers({5})}}, {{0, 1}})});
}

std::string tfliteChain(int length)
{
    TfliteWriter writer;
    std::vector tensors{writer.tensor("x", {1, 8, 8, 4})};
    std::vector<TfliteWriter::Table> operators;
    for (int at = 0; at < length; ++at) {
        const std::string name = "conv" + std::to_string(at);
        tensors.push_back(writer.tensor(name + "_w", {4, 3, 3, 4}, 1));
        tensors.push_back(writer.tensor(name, {1, 8, 8, 4}));
        operators.push_back(
            writer.table({{1, writer.numbers({2 * at, 2 * at + 1})}, {2, writer.numbers({2 * at + 2})}}));
    }
    return writer.finish(tensors, operators);
}

} // namespace layerline::test
