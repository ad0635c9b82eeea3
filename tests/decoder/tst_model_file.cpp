#include "decoder/armnn/layer_facts.h"
#include "decoder/model_loader.h"
#include "model/graph/wording.h"
#include "model/operators/attach.h"
#include "model/operators/macs.h"
#include "support/files.h"
#include "support/model_writer.h"

#include <QTest>
#include <fmt/format.h>
#include <fmt/ranges.h>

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
    void blockedLayoutMayOnlyPadItsChannels();
    void macsAreTheModelsWorkOnTheShapesThatRan();
    void productsMayBeTransposedOrBroadcast();
    void functionsAreInlinedAndBodiesHaveInputs();
    void delegateNamesFitAnySubgraphAndDepthwiseConvolutions();
    void damagedFilesAreRefusedOrRead();
    void offersTheNearestNameFirst();
    void sampleMacTotalsComeOut();
    void unnamedProfileMatchesAsItsStreamDoes();
    void wrongSampleModelsAreRefused();
};

namespace {

// Names are read as Arm NN's, and layers that all have a backend as those of its profiler.
TracePtr traceOf(std::vector<Layer> layers)
{
    TraceBuilder builder;
    const bool isProfile = std::ranges::all_of(layers, [](const Layer &layer) { return layer.backend.has_value(); });
    const NetworkId network =
        builder.addNetwork({.process = builder.addProcess({})}, {.hasEdges = false, .runsByDepth = isProfile});
    for (Layer &layer : layers) {
        if (layer.sourceName.empty())
            armnn::setName(layer, std::string(layer.name));
        builder.addLayer(network, layer);
    }
    return builder.finish();
}

Layer typed(const char *name, const char *type, const char *backend = "CpuRef")
{
    Layer layer{.name = name, .operation = Operation{.type = type}};
    armnn::setBackend(layer, backend);
    return layer;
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
        const Operation operation = layer.operation ? *layer.operation : Operation{.type = "-"};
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
    QCOMPARE(model.nodes[1].index, 0U); // After a Constant, which ONNX Runtime does not count.
    QCOMPARE(model.nodes[1].operation.outputs.at(0), (TensorInfo{{1, 8, 8, 8}, "float32"}));
    QCOMPARE(model.nodes[1].operation.macs, 8U * 8 * 8 * 27);
    QCOMPARE(model.nodes[1].operation.weightBytes, 8U * 27 * 4);
    QCOMPARE(model.nodes[7].operation.outputs.at(0), (TensorInfo{{1, 10}, "float32"}));
    QCOMPARE(model.nodes[7].operation.macs, 320U);
}

void ModelFileTest::ortProfileGainsEdgesAndWeights()
{
    Layer batched{.name = "fc", .operation = Operation{.type = "Gemm", .outputs = {{{5, 10}, "float32"}}}};
    const TracePtr trace =
        traceOf({{.name = "relu_out_nchwc", .operation = Operation{.type = "Conv"}, .sourceName = "relu_out"},
                 {.name = "mix/ScaleFusion/", .sourceName = "mix"},
                 {.name = "sum"},
                 {.name = "ReorderOutput"},
                 {.name = "pool"},
                 batched});
    QCOMPARE(outline(trace, onnxModel()), "Conv 13824 <; Conv 4096 <0; Add 0 <1,0; - 0 <2; MaxPool 0 <3; Gemm 1600 <4");
    const Attachment attachment = attach(trace, onnxModel()).value();
    QCOMPARE(attachment.report(),
             " matches 5 of 6 layers. It has 2 operators without a layer: fused, folded away or not recorded.");
    const Graph graph = *attachment.applyTo(*trace)->networks[0].graph;
    QVERIFY(graph.hasEdges && !graph.hasCertainEdges);
    QCOMPARE(graph.layers[0].name, "conv");
    QCOMPARE(operatorsOf(graph.layers[0]), "Conv + Relu");
    QVERIFY(graph.layers[1].fused.empty() && graph.layers[2].fused.empty());
    QCOMPARE(graph.layers[0].attributes.at(0).value, "relu_out_nchwc");
    const TracePtr changed = traceOf({batched});
    QCOMPARE(attachment.applyTo(*changed)->networks[0].graph, changed->networks[0].graph);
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
    QCOMPARE(outline(traceOf(layers), tfliteModel()), "Convolution2d 0 <; Convolution2d 0 <0; ADD 0 <1");
    layers[0].operation->outputs = {{{1, 8, 8, 4}, ""}};
    layers[0].operation->inputs = {{{1, 8, 8, 2}, ""}, {{4, 1, 1, 2}, ""}};
    QCOMPARE(outline(traceOf(layers), tfliteModel()), "CONV_2D 512 <; Convolution2d 0 <0; ADD 0 <1");
}

void ModelFileTest::contradictionsAreRefused()
{
    Layer wider = typed("Conv2D:0:0", "Convolution2d");
    wider.operation->outputs = {{{1, 8, 8, 16}, ""}};
    const Layer convolution = typed("c", "Convolution2d");
    const std::vector<std::pair<TracePtr, std::string>> cases{
        {traceOf({{"Conv2D:0:0"}, {"Conv2D:0:2"}}), "which in the model is ADD"},
        {traceOf({{"Conv2D:0:0"}, {"Conv2D:0:7"}}), "which the model does not have"},
        {traceOf({{"Conv2D:0:1"}, {"Conv2D:0:1:RELU"}}), "operator 1, which in the model is CONV_2D"},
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

void ModelFileTest::blockedLayoutMayOnlyPadItsChannels()
{
    const auto fits = [](const std::vector<std::int64_t> &shape) {
        const Operation seen{.type = "Conv", .outputs = {{shape, "float32"}}, .hasPaddedChannels = true};
        return attach(traceOf({{.name = "relu_out_nchwc", .operation = seen, .sourceName = "relu_out"}}), onnxModel())
            .has_value();
    };
    QVERIFY(fits({1, 8, 8, 8}) && fits({1, 16, 8, 8}));
    QVERIFY(!fits({1, 32, 8, 8}) && !fits({1, 8, 4, 4}));
}

void ModelFileTest::macsAreTheModelsWorkOnTheShapesThatRan()
{
    ModelFile model = readModel(asBytes(onnxModel())).value();
    const auto convolution = [&](const Operation &seen) {
        return *described(traceOf({{.name = "made", .operation = seen, .sourceName = "conv"}}), model)
                    .layers[0]
                    .operation;
    };
    Operation padded{.type = "Conv",
                     .inputs = {{{2, 3, 16, 16}}, {{16, 3, 3, 3}}},
                     .outputs = {{{2, 16, 8, 8}}},
                     .hasPaddedChannels = true};
    padded.macs = countMacs(padded);
    QCOMPARE(convolution(padded).macs, 2U * 8 * 8 * 8 * 27);
    QCOMPARE(formatShape(convolution(padded).outputs[0].shape), "2x8x8x8");

    // The model leaves its image open. The runtime has packed the weights, moved the channels last, and run several
    // sizes.
    model.nodes[1].operation.outputs[0].shape = {-1};
    QCOMPARE(convolution(padded).macs, 2U * 8 * 8 * 8 * 27);
    QCOMPARE(convolution({.type = "QLinearConv",
                          .inputs = {{{1, -1, -1, 3}}},
                          .outputs = {{{1, -1, -1, 8}}},
                          .typicalOutput = {1, 5, 5, 8}})
                 .macs,
             5U * 5 * 8 * 27);
}

void ModelFileTest::productsMayBeTransposedOrBroadcast()
{
    const auto summed = [](const std::vector<std::int64_t> &first, const std::vector<std::int64_t> &output) {
        return macsPerOutput({.type = "FusedMatMul", .inputs = {{first}}, .outputs = {{output}}});
    };
    QCOMPARE(summed({4, 32, 7}, {4, 32, 24}), 7U);
    QCOMPARE(summed({4, 7, 32}, {4, 32, 24}), 7U);
    QCOMPARE(summed({32, 4, 7}, {4, 32, 24}), 7U);
    QCOMPARE(summed({32, 4, 32}, {4, 32, 24}), 32U);
    QCOMPARE(summed({7, 4, 32}, {4, 32, 24}), 7U);
    QCOMPARE(summed({1, 32, 4}, {4, 32, 24}), 4U);
    QCOMPARE(summed({32, 7}, {4, 32, 24}), 7U);
}

void ModelFileTest::functionsAreInlinedAndBodiesHaveInputs()
{
    const auto inlined = [](const char *source) {
        return Layer{.name = "made", .operation = Operation{.type = "MatMul"}, .sourceName = source};
    };
    const TracePtr trace = traceOf(
        {inlined("_inlfunc_F_up"), inlined("_inlfunc_F#1_up"), {"choose"}, {.name = "choose", .parent = LayerId{2}}});
    QCOMPARE(outline(trace, onnxWithFunctions()), "MatMul 3072 <; MatMul 384 <0; If 0 <1; - 0 <");
    QCOMPARE(described(trace, readModel(asBytes(onnxWithFunctions())).value()).layers[1].name, "second/up");
    QVERIFY(readModel(asBytes(onnxWithEndlessFunction())).error().message.find("limit") != std::string::npos);
}

void ModelFileTest::delegateNamesFitAnySubgraphAndDepthwiseConvolutions()
{
    const auto node = [](const char *type, std::uint32_t subgraph, std::uint32_t index) {
        return ModelNode{.operation = {.type = type}, .subgraph = subgraph, .index = index};
    };
    const ModelFile model{
        .nodes = {node("WHILE", 0, 0), node("LESS", 1, 0), node("CONV_3D", 2, 0), node("DEPTHWISE_CONV_2D", 2, 1)}};
    const Graph graph = described(traceOf({{"Convolution3d:0"}, {"fused-BoundedReLu:1-into-Convolution3d:1"}}), model);
    QCOMPARE(graph.layers[0].type(), "CONV_3D");
    QCOMPARE(graph.layers[1].type(), "DEPTHWISE_CONV_2D");
    QCOMPARE(outline(traceOf({{"Convolution2d:0"}, {"BoundedReLu:0"}}), tfliteModel()), "CONV_2D 4608 <; RELU 0 <0");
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
