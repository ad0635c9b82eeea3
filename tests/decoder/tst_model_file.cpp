#include "decoder/models/model_loader.h"
#include "model/operators/attach.h"
#include "support/files.h"

#include <QTest>
#include <flatbuffers/flatbuffers.h>
#include <fmt/format.h>

#include <random>

using namespace layerline;
using namespace layerline::test;

class ModelFileTest : public QObject
{
    Q_OBJECT

private slots:
    void onnxShapesAndMacsAreWorkedOut();
    void ortProfileGainsEdgesAndWeights();
    void tfliteMatchesParserAndDelegateNames();
    void branchesInAnUnknownOrderAreLeftUnmatched();
    void contradictionsAreRefused();
    void damagedFilesAreRefusedOrRead();
    void offersTheNearestNameFirst();
    void sampleMacTotalsComeOut();
    void unnamedProfileMatchesAsItsStreamDoes();
    void wrongSampleModelsAreRefused();
};

namespace {

using Numbers = std::vector<int>;

// Protobuf's wire format.
std::string varint(std::uint64_t number)
{
    const auto low = static_cast<char>(number & 0x7F);
    return number < 0x80 ? std::string(1, low) : static_cast<char>(low | 0x80) + varint(number >> 7);
}

std::string field(int number, std::int64_t value)
{
    return varint(number << 3) + varint(value);
}

std::string field(int number, const std::string &bytes)
{
    return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}

template <typename T>
std::string fields(int number, const std::vector<T> &values)
{
    std::string bytes;
    for (const T &value : values)
        bytes += field(number, value);
    return bytes;
}

// A convolution and its activation, a residual sum, a pooling and a classifier, with no shapes between them.
std::string onnxModel()
{
    const auto node = [](const std::string &name, const std::string &type, const std::vector<std::string> &inputs,
                         const std::string &attributes = "") {
        return field(1, fields(1, inputs) + field(2, name + "_out") + field(3, name) + field(4, type) + attributes);
    };
    const auto list = [](const std::string &name, const Numbers &values) {
        return field(5, field(1, name) + fields(8, values));
    };
    const auto weights = [](const std::string &name, const Numbers &shape) {
        return field(5, fields(1, shape) + field(2, 1) + field(8, name));
    };
    const std::vector<std::string> axes{field(1, 1), field(1, 3), field(1, 16), field(1, 16)};
    const std::string input = field(1, "x") + field(2, field(1, field(1, 1) + field(2, fields(1, axes))));
    return field(1, 8) +
           field(7, node("conv", "Conv", {"x", "w"}, list("strides", {2, 2}) + list("pads", {1, 1, 1, 1})) +
                        node("relu", "Relu", {"conv_out"}) + node("mix", "Conv", {"relu_out", "v"}) +
                        node("sum", "Add", {"mix_out", "relu_out"}) +
                        node("pool", "MaxPool", {"sum_out"}, list("kernel_shape", {4, 4}) + list("strides", {4, 4})) +
                        node("flat", "Flatten", {"pool_out"}) + node("fc", "Gemm", {"flat_out", "u"}) +
                        weights("w", {8, 3, 3, 3}) + weights("v", {8, 8, 1, 1}) + weights("u", {32, 10}) +
                        field(11, input) + field(12, field(1, "fc_out")));
}

// Two convolutions of one input, the first with a fused RELU, and their sum.
std::string tfliteModel()
{
    flatbuffers::FlatBufferBuilder builder;
    using Table = flatbuffers::Offset<void>;
    const auto table = [&](const std::map<int, Table> &offsets, const std::map<int, int> &numbers = {}) {
        const auto start = builder.StartTable();
        for (const auto &[slot, offset] : offsets)
            builder.AddOffset(static_cast<flatbuffers::voffset_t>(4 + 2 * slot), offset);
        for (const auto &[slot, number] : numbers)
            builder.AddElement(static_cast<flatbuffers::voffset_t>(4 + 2 * slot), number, 0);
        return Table(builder.EndTable(start));
    };
    const auto numbers = [&](const Numbers &values) { return builder.CreateVector(values).Union(); };
    const auto tables = [&](const std::vector<Table> &values) { return builder.CreateVector(values).Union(); };
    const auto tensor = [&](const char *name, const Numbers &shape, int buffer = 0) {
        return table({{0, numbers(shape)}, {3, builder.CreateString(name).Union()}}, {{2, buffer}});
    };
    const Table tensors =
        tables({tensor("x", {1, 8, 8, 2}), tensor("w", {4, 3, 3, 2}, 1), tensor("v", {4, 1, 1, 2}),
                tensor("wide", {1, 8, 8, 4}), tensor("narrow", {1, 8, 8, 4}), tensor("y", {1, 8, 8, 4})});
    const Table operators = tables(
        {table({{1, numbers({0, 1, -1})}, {2, numbers({3})}, {4, table({}, {{3, 1}})}}, {{3, 1}}),
         table({{1, numbers({0, 2})}, {2, numbers({4})}}), table({{1, numbers({3, 4})}, {2, numbers({5})}}, {{0, 1}})});
    const Table subgraph = table({{0, tensors}, {1, numbers({0})}, {2, numbers({5})}, {3, operators}});
    const Table buffers = tables({table({}), table({{0, builder.CreateVector(Buffer(288)).Union()}})});
    builder.Finish(table({{1, tables({table({}, {{0, 3}}), table({})})}, {2, tables({subgraph})}, {4, buffers}}),
                   "TFL3");
    return std::string(asText({builder.GetBufferPointer(), builder.GetSize()}));
}

TracePtr traceOf(const std::vector<Layer> &layers, GraphKind kind = GraphKind::ExecutionOrder)
{
    TraceBuilder builder;
    const NetworkId network = builder.addNetwork({.process = builder.addProcess({})}, kind);
    for (const Layer &layer : layers)
        builder.addLayer(network, layer);
    return builder.finish();
}

Layer typed(const char *name, const char *type, const char *backend = "CpuRef")
{
    return {.name = name, .backend = backend, .operation = Operation{.type = type}, .attributes = {{"workload", type}}};
}

Result<Attachment> attach(const TracePtr &trace, const std::string &model)
{
    return Attachment::make(*trace, readModel(asBytes(model)).value());
}

Graph described(const TracePtr &trace, const ModelFile &model)
{
    const Result<Attachment> attachment = Attachment::make(*trace, model);
    if (!attachment)
        throw std::runtime_error(attachment.error().message);
    return *attachment->applyTo(*trace)->networks[0].graph;
}

// "type macs <inputs" for each layer.
std::string outline(const TracePtr &trace, const std::string &model)
{
    std::vector<std::string> lines;
    for (const Layer &layer : described(trace, readModel(asBytes(model)).value()).layers) {
        const Operation operation = layer.operation.value_or(Operation{.type = "-"});
        lines.push_back(fmt::format("{} {} <{}", operation.type, operation.macs.value_or(0),
                                    fmt::join(layer.inputs | std::views::transform(raw<LayerId>), ",")));
    }
    return fmt::format("{}", fmt::join(lines, "; "));
}

Graph describedSample(const std::string &capture, const std::string &model)
{
    return described(load(samplePath("armnn/" + capture)), loadModel(samplePath("armnn/" + model)).value());
}

} // namespace

void ModelFileTest::onnxShapesAndMacsAreWorkedOut()
{
    const ModelFile model = readModel(asBytes(onnxModel())).value();
    QCOMPARE(model.nodes.size(), 9U);
    QCOMPARE(model.nodes[1].operation.outputs.at(0), (TensorInfo{{1, 8, 8, 8}, "float32"}));
    QCOMPARE(model.nodes[1].operation.macs, 8U * 8 * 8 * 27);
    QCOMPARE(model.nodes[1].operation.weightBytes, 8U * 27 * 4);
    QCOMPARE(model.nodes[7].operation.outputs.at(0), (TensorInfo{{1, 10}, "float32"}));
    QCOMPARE(model.nodes[7].operation.macs, 320U);
}

void ModelFileTest::ortProfileGainsEdgesAndWeights()
{
    Layer batched{.name = "fc", .operation = Operation{.type = "Gemm", .outputs = {{{5, 10}, "float32"}}}};
    const TracePtr trace = traceOf({{.name = "relu_out_nchwc", .operation = Operation{.type = "Conv"}},
                                    {.name = "mix"},
                                    {.name = "sum"},
                                    {.name = "ReorderOutput"},
                                    {.name = "pool"},
                                    batched});
    QCOMPARE(outline(trace, onnxModel()), "Conv 13824 <; Conv 4096 <0; Add 0 <1,0; - 0 <; MaxPool 0 <2; Gemm 1600 <4");
    const Attachment attachment = attach(trace, onnxModel()).value();
    QCOMPARE(attachment.report(), " matches 5 of 6 layers. No layer was found for 2 operators of the model.");
    QCOMPARE(attachment.applyTo(*trace)->networks[0].graph->kind, GraphKind::DataFlow);
    QVERIFY(attachment.fits(*trace));
    QVERIFY(!attachment.fits(*traceOf({batched})));
}

void ModelFileTest::tfliteMatchesParserAndDelegateNames()
{
    const std::string unfused = "CONV_2D 4608 <; CONV_2D 512 <; RELU 0 <0; ADD 0 <2,1";
    QCOMPARE(outline(traceOf({{"Conv2D:0:0"}, {"Conv2D:0:1"}, {"Conv2D:0:0:RELU"}, {"Add:0:2"}}), tfliteModel()),
             unfused);
    QCOMPARE(
        outline(traceOf({{"Convolution2d:0"}, {"Convolution2d:1"}, {"Activation:0"}, {"Addition:2"}}), tfliteModel()),
        unfused);
    QCOMPARE(outline(traceOf({typed("a", "Convolution2d"), typed("b", "Convolution2d"), typed("c", "Activation"),
                              typed("d", "Addition")}),
                     tfliteModel()),
             unfused);
    QCOMPARE(outline(traceOf({{"Conv2D:0:1"}, {"fused-Conv2D:0:0:RELU-into-Conv2D:0:0"}, {"Add:0:2"}}), tfliteModel()),
             "CONV_2D 512 <; CONV_2D 4608 <; ADD 0 <1,0");
    QCOMPARE(readModel(asBytes(tfliteModel()))->nodes.at(1).operation.weightBytes, 288U);
}

void ModelFileTest::branchesInAnUnknownOrderAreLeftUnmatched()
{
    std::vector layers{typed("a", "Convolution2d", "CpuAcc"), typed("b", "Convolution2d", "CpuAcc"),
                       typed("c", "Addition", "CpuAcc")};
    QCOMPARE(outline(traceOf(layers), tfliteModel()), "Convolution2d 0 <; Convolution2d 0 <; ADD 0 <");
    layers[0].operation->outputs = {{{1, 8, 8, 4}, ""}};
    layers[0].operation->inputs = {{{1, 8, 8, 2}, ""}, {{4, 1, 1, 2}, ""}};
    QCOMPARE(outline(traceOf(layers), tfliteModel()), "CONV_2D 512 <; Convolution2d 0 <; ADD 0 <0");
}

void ModelFileTest::contradictionsAreRefused()
{
    Layer wider = typed("Conv2D:0:0", "Convolution2d");
    wider.operation->outputs = {{{1, 8, 8, 16}, ""}};
    const Layer convolution = typed("c", "Convolution2d");
    const std::vector<std::pair<TracePtr, std::string>> cases{
        {traceOf({{"Conv2D:0:0"}, {"Conv2D:0:2"}}), "which in the model is ADD"},
        {traceOf({{"Conv2D:0:0"}, {"Conv2D:0:7"}}), "which the model does not have"},
        {traceOf({{"Conv2D:0:1"}, {"Conv2D:0:1:RELU"}}), "an activation that operator 1 does not have"},
        {traceOf({{"Conv2D:0:0"}, {"Add:0:2"}}), "operator 1 (CONV_2D) has no layer"},
        {traceOf({wider}), "gives 1x8x8x16 in the capture, but 1x8x8x4 in the model"},
        {traceOf({convolution}), "has 1 convolution layer, and the model 2"},
        {traceOf({convolution, typed("sum", "Addition"), convolution}), "sum ran before c"},
        {traceOf({{"other"}}), "none of the capture's layers"},
        {traceOf({}), "no layers"},
    };
    for (const auto &[trace, reason] : cases) {
        const Result<Attachment> attachment = attach(trace, tfliteModel());
        QVERIFY2(!attachment, reason.c_str());
        QVERIFY2(attachment.error().message.find(reason) != std::string::npos, attachment.error().message.c_str());
    }
}

void ModelFileTest::damagedFilesAreRefusedOrRead()
{
    std::mt19937 random(1);
    const TracePtr trace =
        traceOf({typed("a", "Convolution2d"), typed("b", "Convolution2d"), typed("sum", "Addition")});
    for (const std::string &sound : {onnxModel(), tfliteModel()}) {
        for (std::size_t length = 0; length < sound.size() - 8; ++length)
            QVERIFY(!readModel(asBytes(sound.substr(0, length))));
        for (int round = 0; round < 3000; ++round) {
            std::string damaged = sound;
            damaged[random() % damaged.size()] = static_cast<char>(round % 2 == 0 ? random() : random() % 8);
            const auto attachment = readModel(asBytes(damaged)).and_then([&](const ModelFile &model) {
                return Attachment::make(*trace, model);
            });
            QVERIFY(attachment ? attachment->matchedLayers() > 0 : !attachment.error().message.empty());
        }
    }
    QVERIFY(readModel(asBytes("version https://git-lfs.github.com/spec/v1")).error().message.find("LFS") !=
            std::string::npos);
}

void ModelFileTest::offersTheNearestNameFirst()
{
    const ScratchFolder folder;
    for (const char *name : {"a.onnx", "net.TFLITE", "net.txt"})
        folder.write(name, asBytes(tfliteModel()));
    QCOMPARE(modelsBeside(folder / "net.profiler.json"), (std::vector{folder / "net.TFLITE", folder / "a.onnx"}));
    QCOMPARE(loadModel(folder / "a.onnx")->nodes.at(1).operation.type, "CONV_2D");
}

void ModelFileTest::sampleMacTotalsComeOut()
{
    SKIP_WITHOUT_SAMPLES();
    for (const auto &[name, expected] : {std::pair{"resnet8", 12'501'632U}, {"mobilenet-v1", 13'570'304U}}) {
        std::uint64_t macs = 0;
        for (const Layer &layer : describedSample(fmt::format("{}.bin", name), fmt::format("{}.tflite", name)).layers) {
            QVERIFY2(layer.operation && !layer.operation->outputs.empty(), layer.name.c_str());
            macs += layer.operation->macs.value_or(0);
        }
        QCOMPARE(macs, expected);
    }
}

void ModelFileTest::unnamedProfileMatchesAsItsStreamDoes()
{
    SKIP_WITHOUT_SAMPLES();
    const Graph stream = describedSample("resnet8.bin", "resnet8.tflite");
    const Graph profile = describedSample("resnet8.profiler.json", "resnet8.tflite");
    QCOMPARE(profile.layers.size(), stream.layers.size());
    for (const LayerId id : stream.ids()) {
        QCOMPARE(profile[id].operation->modelName, stream[id].operation->modelName);
        QCOMPARE(profile[id].operation->macs, stream[id].operation->macs);
        QCOMPARE(profile[id].inputs, stream[id].inputs);
    }
}

void ModelFileTest::wrongSampleModelsAreRefused()
{
    SKIP_WITHOUT_SAMPLES();
    for (const std::string model : {"resnet8", "mobilenet-v1"}) {
        const ModelFile file = loadModel(samplePath("armnn/" + model + ".tflite")).value();
        for (const std::string capture :
             {"armnn/resnet8.bin", "armnn/resnet8.profiler.json", "armnn/mobilenet-v1.bin", "armnn/branchy.bin",
              "armnn/branchy.profiler.json", "armnn/release-23.08.profiler.json", "armnn/unnamed.bin",
              "other/armnn/executenetwork-21.05-gpuacc.log", "other/ort/pi5-mobilenetv2-fp32-a.json"}) {
            QCOMPARE(Attachment::make(*load(samplePath(capture)), file).has_value(),
                     capture.starts_with("armnn/" + model));
        }
    }
}

QTEST_APPLESS_MAIN(ModelFileTest)
#include "tst_model_file.moc"
