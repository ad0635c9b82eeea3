#include "decoder/formats/formats.h"
#include "decoder/loader.h"
#include "decoder/model_loader.h"
#include "model/base/parsing.h"
#include "model/operators/attach.h"
#include "support/files.h"
#include "support/litert_writer.h"
#include "support/model_writer.h"
#include "support/soundness.h"

#include <QTest>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

using namespace layerline;
using namespace layerline::test;

class LiteRtTest : public QObject
{
    Q_OBJECT

private slots:
    void everyLayoutGivesTheSameLayers();
    void latencyComesFromTheBestLine();
    void loggersPastesAndCutsChangeNothing();
    void missingRowsAreReported();
    void runsAreKeptApart();
    void subgraphsAreNetworksOfTheirOwn();
    void rowsThatRunInSomeInferencesCountInPart();
    void internalRowsAreNeverCountedTwice();
    void fallbacksAreThoseBelowTheBestDelegate();
    void namesAreShortAndDistinct();
    void refusesWithTheCause();
    void damageDoesNoHarm();
    void limitsAreNamed();
    void samplesAreReadAndNoOthersClaimed();
    void partitionRowsHoldTheirOperators();
    void kernelsAreMatchedOnlyWhereCertain();
    void wrongModelsAreRefused();
    void realModelsKeepTheirMacsHoweverTheyAreCut();
};

namespace {

const std::string igemm = "Convolution (NHWC, F32) IGEMM";
const LiteRtRows mixed{
    {"QUANTIZE", "[in]:0", 400},
    {"TfLiteNnapiDelegate", "[a/b, c]:9", 6000},
    {"RESIZE_BILINEAR", "[net/up/Resize;net/other]:5", 2600},
    liteRtKernel("Convolution (NHWC, QD8, F32, QC8W) IGEMM", 0, 250, 2),
    liteRtKernel("convolution_2d 1 -> relu 2", 1, 500),
};

TracePtr read(const std::string &content)
{
    return load(asBytes(content));
}

// "name microseconds" for each layer, with its calls, "^parent", "<inputs", and "!" if it fell back.
std::string outline(const Graph &graph)
{
    std::vector<std::string> lines;
    for (const Layer &layer : graph.layers) {
        std::string &line = lines.emplace_back(layer.name);
        if (layer.reported)
            line += fmt::format(" {:g}", layer.reported->mean / 1000);
        if (layer.reported && layer.reported->calls != 1)
            line += fmt::format("x{:.3g}", layer.reported->calls);
        if (layer.parent)
            line += fmt::format(" ^{}", raw(*layer.parent));
        if (!layer.inputs.empty())
            line += fmt::format(" <{}", fmt::join(layer.inputs | std::views::transform(raw<LayerId>), ","));
        line += layer.fallbackReason ? "!" : "";
    }
    return fmt::format("{}", fmt::join(lines, "; "));
}

std::string outline(const std::string &content, std::size_t network = 0)
{
    return outline(*read(content)->networks.at(network).graph);
}

std::string withPrefix(const std::string &text, const std::string &before, const std::string &after = "")
{
    return before + absl::StrReplaceAll(text, {{"\n", after + "\n" + before}}) + after + "\n";
}

Result<Graph> withModel(const std::string &content, const ModelFile &model)
{
    const TracePtr trace = read(content);
    return Attachment::make(*trace, model).map([&](const Attachment &attachment) {
        return *attachment.applyTo(*trace)->networks[0].graph;
    });
}

std::string outlineWithModel(const LiteRtRows &rows, const std::string &model)
{
    const Result<Graph> graph = withModel(liteRtBlock(rows), readModel(asBytes(model)).value());
    return graph ? outline(*graph) : graph.error().message;
}

} // namespace

void LiteRtTest::everyLayoutGivesTheSameLayers()
{
    using enum LiteRtLayout;
    const TracePtr trace = read(liteRtLog(liteRtBlock(mixed)));
    QCOMPARE(trace->networks.size(), 1U);
    QCOMPARE(trace->drawnSpanCount(), 0U);
    QCOMPARE(problemKinds(*trace), "");
    QCOMPARE(trace->networks[0].info.name, "net.tflite");
    QCOMPARE(trace->networks[0].info.partitions, 3U);
    QCOMPARE(trace->processes[0].attributes.at(1).value, "70.0 ms");
    const Graph &graph = *trace->networks[0].graph;
    QCOMPARE(Capabilities(graph), reportedLayers);
    QCOMPARE(outline(graph), "in 400!; NNAPI partition 1 6000; net/up/Resize 2600!; "
                             "Convolution (NHWC, QD8, F32, QC8W) IGEMM:0 250x2!; convolution_2d 1 -> relu 2:1 500!");
    QCOMPARE(graph.layers[0].role, LayerRole::Conversion);
    QCOMPARE(graph.layers[1].role, LayerRole::Container);
    QCOMPARE(graph.layers[1].place->outputs, (std::vector<std::string>{"a/b", "c"}));
    QCOMPARE(graph.layers[2].module, "net/up");
    QCOMPARE(graph.layers[3].operation->precision, "int8");
    QCOMPARE(graph.layers[3].backendClass, BackendClass::CpuLibrary);
    QCOMPARE(graph.layers[4].backend, "GPU");
    for (const LiteRtLayout layout : {OldText, Csv, OldCsv})
        QVERIFY(*read(liteRtBlock(mixed, layout))->networks[0].graph == graph);
    QCOMPARE(outline(liteRtMessage(mixed)), outline(graph));
    for (const char *separator : {",", ";", "\t", "\",\""})
        QCOMPARE(outline(absl::StrReplaceAll(liteRtBlock(mixed, Csv), {{", ", separator}})), outline(graph));
}

void LiteRtTest::latencyComesFromTheBestLine()
{
    const auto latency = [](const std::string &content) { return read(content)->networks[0].info.reportedLatency; };
    const std::string block = liteRtBlock(mixed);
    QVERIFY((latency(liteRtLog(block)) == Figures{50, 505'000'000, 10'100'000, 9'900'000, 10'050'000, 11'000'000,
                                                  std::nullopt, 12'000'000, 80'000}));
    QCOMPARE(latency(block)->mean, 10'000'000);
    QCOMPARE(latency(block)->median, std::nullopt);
    QCOMPARE(latency(liteRtLog(liteRtBlock(mixed, LiteRtLayout::Text, 7)))->count, 7U);
    QVERIFY(!latency(block.substr(0, block.find("Top by"))));
    QVERIFY(!latency(block.substr(0, block.find("avg=1") + 6)));
    QCOMPARE(latency(block.substr(0, block.find("count=")) + "count=4 curr=12(all same)\n")->total, 48'000);
    QVERIFY((latency(liteRtMessage(mixed)) == Figures{.count = 50, .total = 500'000'000, .mean = 10'000'000}));
    QCOMPARE(outline(liteRtMessage({{"ADD", "[y]:0", 0.34}})), "y 0.34");
}

void LiteRtTest::loggersPastesAndCutsChangeNothing()
{
    for (const LiteRtLayout layout : {LiteRtLayout::Text, LiteRtLayout::OldText, LiteRtLayout::Csv}) {
        const std::string clean = liteRtLog(liteRtBlock(mixed, layout));
        const std::string pasted = absl::StrReplaceAll(clean, {{"\t", "    "}});
        const TracePtr expected = read(clean);
        for (const std::string &text : {clean, pasted}) {
            for (const std::string &changed : {
                     withPrefix(text, "", "\r"),
                     absl::StrReplaceAll(text, {{"\n", "\r"}}),
                     absl::StrReplaceAll(text, {{"  ", "\u00A0 "}}),
                     withPrefix(text, "05-31 10:31:13.100 21767 21767 I tflite  : ",
                                "\n05-31 10:31:13.128  1412  1530 D Battery: count=3 level=81% 4% avg=4012"),
                     withPrefix(text, "I/tflite  (21767): "),
                     withPrefix(text, "05-31 10:31:13.100 I/tflite  ( 217): "),
                     withPrefix(text, "I(21767) ", "  (tflite)"),
                     withPrefix(text, "2025-05-31 10:31:13.100 217-217 tflite   org.tensorflow.lite.benchmark  I  "),
                     withPrefix(text, "[ 05-31 10:31:13.100 217: 217 I/tflite ]\n"),
                 }) {
                for (const std::size_t pieceBytes : {1, 61, 1 << 20}) {
                    const TracePtr trace = load(asBytes(changed), pieceBytes);
                    QCOMPARE(problemKinds(*trace), "");
                    QVERIFY2(*trace->networks.at(0).graph == *expected->networks[0].graph, changed.c_str());
                    QVERIFY(trace->networks[0].info.reportedLatency == expected->networks[0].info.reportedLatency);
                }
            }
        }
        for (const char *start : {"count=50", "AllocateTensors", "1 nodes observed", "Operator-wise", "QUANTIZE"}) {
            const TracePtr trace = read(clean.substr(clean.find(start)));
            QCOMPARE(trace->networks.size(), 1U);
            QCOMPARE(outline(*trace->networks[0].graph), outline(clean));
            QCOMPARE(problemKinds(*trace), "");
        }
    }
}

void LiteRtTest::missingRowsAreReported()
{
    const std::string block = liteRtBlock({{"ADD", "[a]:10", 100}, {"MUL", "[b]:11", 600}, {"SUB", "[c]:12", 300}});
    const auto outcome = [](const std::string &text) { return outline(text) + " " + problemKinds(*read(text)); };
    QCOMPARE(outcome(block.substr(0, block.find("[c]:12") + 6)), "a 100; b 600; c 300 ");
    QCOMPARE(outcome(block.substr(0, block.find("[b]:11") + 5)), "a 100 truncated");
    QCOMPARE(outcome(block.substr(block.find("[a]:10"))), "b 600; c 300 lost-data");
    QCOMPARE(outcome(block.substr(block.find("[c]:12"))), "b 600; c 300 lost-data");
    QCOMPARE(outcome(absl::StrReplaceAll(block, {{"0.100", "0.1x0"}})), "b 600; c 300 lost-data");
    QVERIFY(contains(read(block.substr(block.find("[a]:10")))->problems[0].message, "1 row, with 10.0%"));

    const std::string message = liteRtMessage(mixed);
    const TracePtr cut = read(message.substr(0, message.find("RESIZE")));
    QCOMPARE(outline(*cut->networks[0].graph), "in 400!; NNAPI partition 1 6000");
    QCOMPARE(problemKinds(*cut), "truncated");
    QVERIFY(!cut->networks[0].info.reportedLatency && !cut->networks[0].info.partitions);
}

void LiteRtTest::runsAreKeptApart()
{
    const std::string first = liteRtBlock({{"ADD", "[a]:0", 100}});
    const std::string second = liteRtBlock({{"ADD", "[a]:0", 200}});
    for (const std::string &text : {liteRtLog(first) + liteRtLog(second), first + second}) {
        QCOMPARE(read(text)->networks.size(), 2U);
        QCOMPARE(outline(text, 0) + ", " + outline(text, 1), "a 100, a 200");
    }
    QCOMPARE(read(liteRtLog(first) + liteRtLog(second))->networks[1].info.name, "net.tflite, run 2");
    QCOMPARE(read(liteRtLog(first) + second)->networks[1].info.reportedLatency->mean, 200'000);
    QCOMPARE(problemKinds(*read(liteRtLog(first) + liteRtLog(""))), "truncated");
}

void LiteRtTest::subgraphsAreNetworksOfTheirOwn()
{
    const std::string body = "Subgraph (index: 2, name: body) profile:\n" +
                             liteRtBlock({liteRtKernel(igemm, 0, 800, 10), {"LESS", "[more]:1", 10, 10}});
    const std::string log = liteRtLog("Primary graph (name: main) profile:\n" +
                                      liteRtBlock({{"WHILE", "[loop]:0", 9000}, {"ADD", "[y]:1", 1000}}) + body);
    QCOMPARE(outline(log, 0), "loop 9000; y 1000!");
    QCOMPARE(outline(log, 1), igemm + ":0 800x10; more 10x10!");
    const TracePtr trace = read(log);
    QCOMPARE(trace->networks[0].graph->layers[0].role, LayerRole::Container);
    QCOMPARE(trace->networks[1].info.name, "net.tflite, subgraph 2 (body)");
    QCOMPARE(trace->networks[1].info.reportedLatency->mean, 8'100'000);
    QCOMPARE(trace->networks[1].info.partitions, std::nullopt);
    // A signature other than the first leaves the primary graph empty.
    QCOMPARE(
        read(liteRtLog("Primary graph profile:\n" + liteRtBlock({}) + body))->networks[0].info.reportedLatency->mean,
        10'100'000);
}

void LiteRtTest::rowsThatRunInSomeInferencesCountInPart()
{
    const LiteRtRows rows{{"ADD", "[a]:0", 1000}, {"MUL", "[b]:1", 5000, 0.2}};
    QCOMPARE(outline(liteRtMessage(rows)), "a 1000; b 5000x0.2");
    QCOMPARE(read(liteRtMessage(rows))->networks[0].info.reportedLatency->count, 50U);
    QCOMPARE(outline(liteRtBlock(rows)), "a 1000; b 5000x0.2");
    QCOMPARE(outline("Subgraph (index: 1) profile:\n" + liteRtBlock({{"ADD", "[a]:0", 1000, 2.5}})), "a 1000x2.5");
}

void LiteRtTest::internalRowsAreNeverCountedTwice()
{
    const LiteRtRows inside{{"DelegateOpInvoke", "Delegate/Supernode:1", 3000}};
    const std::string internal = "Delegate internal: \n" + liteRtBlock(inside);
    LiteRtRows rows{{"TfLiteHexagonDelegate", "[a]:7", 4000}, {"ADD", "[b]:3", 500}};
    const std::string nested = "Hexagon partition 1 4000; b 500!; Supernode:1 3000 ^0";
    QCOMPARE(outline(liteRtBlock(rows) + internal), nested);
    QCOMPARE(outline(liteRtMessage(rows, inside)), nested);
    QCOMPARE(outline(liteRtBlock({rows[0], inside[0], rows[1]})), nested);
    QCOMPARE(read(liteRtBlock(rows) + internal)->networks[0].info.reportedLatency->mean, 4'500'000);

    rows.push_back({"TfLiteHexagonDelegate", "[c]:8", 1000});
    QCOMPARE(outline(liteRtBlock(rows) + internal), "Hexagon partition 1 ^3; b 500!; Hexagon partition 2 ^3; "
                                                    "Hexagon, all partitions 2500x2; Supernode:1 3000 ^3");
    const std::string tooLong = liteRtBlock({rows[2]}) + internal;
    QCOMPARE(outline(tooLong, 0), "Hexagon partition 1 1000");
    QCOMPARE(outline(tooLong, 1), "Supernode:1 3000");
}

void LiteRtTest::fallbacksAreThoseBelowTheBestDelegate()
{
    const LiteRtRow add{"ADD", "[a]:0", 100};
    QCOMPARE(outline(liteRtBlock({add})), "a 100");
    QCOMPARE(outline(liteRtBlock({add, {"TfLiteFlexDelegate", "[f]:2", 5}})), "a 100; Flex partition 1 5");
    QCOMPARE(outline(liteRtBlock({add, {"edgetpu-custom-op", "[t]:1", 5}})), "a 100!; t 5");
    QCOMPARE(outline(liteRtBlock({liteRtKernel(igemm, 0, 5), {"AllocateTensors", "AllocateTensors/0", 1}})),
             igemm + ":0 5; AllocateTensors/0 1");
    const std::string log =
        liteRtLog(liteRtBlock({add, {"Warp", "[w]:1", 5}, {"MUL", "[m]:2", 5}, {"Mine", "[y]:4", 900}}),
                  "ERROR: Following operations are not supported by GPU delegate:\nADD: Bad size: 5.\n"
                  "CUSTOM Warp: Unknown.\n1 operations will run on the GPU, and the remaining 3 on the CPU.\n"
                  "VERBOSE: Replacing 1 out of 4 node(s) with delegate (Mine) node, yielding 2 partitions.\n");
    for (const std::string &text : {log, withPrefix(log, "05-31 10:31:13.100 217 217 E tflite  : ")}) {
        const Graph graph = *read(text)->networks[0].graph;
        QCOMPARE(graph.layers[0].fallbackReason, "Not supported by the GPU delegate: Bad size: 5.");
        QCOMPARE(graph.layers[1].fallbackReason, "Not supported by the GPU delegate: Unknown.");
        QCOMPARE(graph.layers[2].fallbackReason, "");
        QCOMPARE(graph.layers[3].backendClass, BackendClass::Accelerator);
    }
}

void LiteRtTest::namesAreShortAndDistinct()
{
    QCOMPARE(outline(liteRtBlock(
                 {{"ADD", "[Unknown]:3", 1},
                  {"ADD", "[same;x]:4", 1},
                  {"ADD", "[;same;y]:5", 1},
                  {"ADD",
                   "[lib.export.converter.ExportableModuleWithANameThatIsFarTooLongToStandInATable/lib.layers.Block_27/"
                   "layers.3.Mix/torch.nn.Linear_w2;]:6",
                   1}})),
             "ADD:3 1; same:4 1; same:5 1; Block_27/layers.3.Mix/Linear_w2 1");
}

void LiteRtTest::refusesWithTheCause()
{
    const std::string log = liteRtLog("");
    const std::string plain = log.substr(0, log.find("INFO: Profiling"));
    for (const auto &[text, cause] :
         {std::pair{plain, "Run it with --enable_op_profiling=true"},
          {"CSV File to export profiling data to: [ops.csv]\n" + plain, "to ops.csv"},
          {log, "no row of times"},
          {log + "name, node type, first, avg_ms, %, cdf%, mem KB, times called\n", "columns"},
          {liteRtMessage({}), "only initialisation"}}) {
        const Result<TracePtr> trace = loadBytes(asBytes(text));
        QVERIFY2(!trace && contains(trace.error().message, cause), cause);
    }
}

void LiteRtTest::damageDoesNoHarm()
{
    std::mt19937 random(1);
    const ModelFile model = readModel(asBytes(tfliteChain(3))).value();
    const LiteRtRows rows{
        liteRtKernel(igemm, 0, 10), {"CONV_2D", "[conv1]:1", 5}, {"TfLiteGpuDelegate", "[conv2]:3", 9}};
    const LiteRtRows inside{{"DelegateOpInvoke", "Delegate/convolution_2d 1:0", 3}};
    for (const std::string &sound :
         {liteRtBlock(rows) + "Delegate internal: \n" + liteRtBlock(inside), liteRtMessage(rows, inside)}) {
        for (std::size_t round = 0; round < 1500; ++round) {
            std::string damaged = round % 3 == 0 ? sound.substr(0, 1 + random() % sound.size()) : sound;
            damaged[random() % damaged.size()] = static_cast<char>(round % 2 == 0 ? random() : '0' + random() % 10);
            const Result<TracePtr> trace = loadBytes(asBytes(damaged));
            if (!trace)
                continue;
            QCOMPARE(findUnsoundness(**trace), "");
            if (const Result<Attachment> attachment = Attachment::make(**trace, model))
                QCOMPARE(findUnsoundness(*attachment->applyTo(**trace)), "");
        }
    }
}

void LiteRtTest::limitsAreNamed()
{
    std::string text = "Operator-wise Profiling Info\n";
    for (int subgraph = 0; subgraph <= 10'000; ++subgraph)
        text += fmt::format("Subgraph (index: {}) profile:\nADD, 1, 1, 100%, 100%, 0, 1, [a]:0\n", subgraph);
    const TracePtr trace = read(text);
    QCOMPARE(trace->networks.size(), 10'000U);
    QCOMPARE(problemKinds(*trace), "limit");
}

void LiteRtTest::samplesAreReadAndNoOthersClaimed()
{
    SKIP_WITHOUT_SAMPLES();
    const std::map<std::string, std::pair<std::size_t, std::uint32_t>> layersAndPartitions{
        {"android-cpu.txt", {77, 0}},
        {"android-gpu.txt", {1, 1}},
        {"llama-subgraphs.csv", {321, 198}},
        {"made-up-delegate-internal.txt", {8, 1}},
        {"made-up-logcat.txt", {1, 1}},
        {"made-up-small-ops.pb", {19, 0}},
        {"mobileone-gpu.csv", {45, 1}},
        {"mobileone-xnnpack.csv", {45, 1}},
        {"nnapi-fallback.txt", {11, 3}},
        {"nnapi-table-only.txt", {8, 3}},
        {"old-start-column.csv", {19, 0}},
        {"pi5-mobilenetv2-fp32.txt", {65, 1}},
        {"pi5-mobilenetv2-quant.txt", {35, 16}},
        {"pi5-resnet50-quant.txt", {145, 1}}};
    for (const auto &entry : std::filesystem::recursive_directory_iterator(samplePath(""))) {
        const std::string name = entry.path().filename();
        if (!entry.is_regular_file() || name.ends_with(".md"))
            continue;
        const auto expected = layersAndPartitions.find(name);
        if (expected == layersAndPartitions.end()) {
            const Buffer content = readFile(entry.path());
            const Bytes head = Bytes(content).first(std::min(content.size(), recognitionBytes));
            QVERIFY2(!liteRtTextFormat().recognises(head) && !liteRtProtobufFormat().recognises(head), name.c_str());
            continue;
        }
        const TracePtr trace = load(entry.path());
        QVERIFY2(trace->networks.size() == 1 && trace->problems.empty(), name.c_str());
        QCOMPARE(trace->networks[0].graph->layers.size(), expected->second.first);
        QCOMPARE(trace->networks[0].info.partitions.value_or(0), expected->second.second);
    }
}

void LiteRtTest::partitionRowsHoldTheirOperators()
{
    const std::string expected = "NNAPI partition 1 70; conv2 20 <4!; NNAPI partition 2 30; conv0 ^0; conv1 ^0 <3; "
                                 "conv3 ^2 <1";
    for (const auto &[first, second] : {std::pair{"[conv1]:4", "[conv3]:5"}, {"[Unknown]:4", "[Unknown]:5"}}) {
        QCOMPARE(
            outlineWithModel(
                {{"TfLiteNnapiDelegate", first, 70}, {"CONV_2D", "[conv2]:2", 20}, {"TfLiteNnapiDelegate", second, 30}},
                tfliteChain(4)),
            expected);
    }
    const TracePtr trace = read(liteRtBlock({{"TfLiteGpuDelegateV2", "[y]:3", 70}}));
    const Attachment attachment = Attachment::make(*trace, readModel(asBytes(tfliteModel())).value()).value();
    QCOMPARE(attachment.report(), " matches 1 of 1 layer.");
    const Graph graph = *attachment.applyTo(*trace)->networks[0].graph;
    QCOMPARE(outline(graph), "GPU partition 1 70; wide ^0; narrow ^0; y ^0 <1,2");
    QCOMPARE(graph.layers[1].operation->macs, 4608U);
    QCOMPARE(graph.layers[1].backendClass, BackendClass::Gpu);
}

void LiteRtTest::kernelsAreMatchedOnlyWhereCertain()
{
    const std::string gemm = "Fully Connected (NC, F32) GEMM";
    const LiteRtRows whole{liteRtKernel(igemm, 0, 9), liteRtKernel("Convert (NC, F32, QD8)", 1, 1),
                           liteRtKernel(gemm, 2, 4), liteRtKernel("Add (ND, F32)", 3, 2)};
    QCOMPARE(outlineWithModel(whole, tfliteModel()), igemm + ":0 9 ^4; Convert (NC, F32, QD8):1 1 ^4; " + gemm +
                                                         ":2 4 ^4; Add (ND, F32):3 2 ^4 <0,2; "
                                                         "XNNPACK partition 1");
    const Graph graph = withModel(liteRtBlock(whole), readModel(asBytes(tfliteModel())).value()).value();
    QCOMPARE(graph.layers[2].type(), gemm);
    QCOMPARE(graph.layers[2].operation->macs, 512U);

    const LiteRtRow between{"CONV_2D", "[conv1]:1", 20};
    QCOMPARE(outlineWithModel({liteRtKernel(igemm, 0, 9), between, liteRtKernel(gemm, 0, 4)}, tfliteChain(3)),
             igemm + ":0 9 ^3; conv1 20 <0!; " + gemm + ":0 4 ^4 <1; XNNPACK partition 1; XNNPACK partition 2");
    QCOMPARE(outlineWithModel({liteRtKernel(igemm, 0, 9, 2), between}, tfliteChain(3)),
             igemm + ":0 9x2; conv1 20 <4!; XNNPACK partition 1; XNNPACK partition 2; conv0 ^2; conv2 ^3 <1");
}

void LiteRtTest::wrongModelsAreRefused()
{
    const std::vector<std::pair<LiteRtRows, std::string>> cases{
        {{{"CONV_2D", "[y]:2", 1}}, "which in the model is ADD"},
        {{{"CONV_2D", "[y]:3", 1}}, "which the model does not have"},
        {{{"CONV_2D", "[other]:0", 1}}, "writes other in the capture, but wide in the model"},
        {{{"TfLiteGpuDelegateV2", "[other]:3", 1}}, "writes other, which no operator"},
        {{{"TfLiteGpuDelegateV2", "[y]:77", 1}}, "has 77 operators, and this one 3"},
        {{liteRtKernel(igemm, 0, 1)}, "XNNPACK ran 1 convolutions"},
        {{liteRtKernel(igemm, 0, 1), liteRtKernel("Deconvolution (NHWC, F32)", 1, 1)}, "where the model has CONV_2D"},
    };
    for (const auto &[rows, reason] : cases)
        QVERIFY2(contains(outlineWithModel(rows, tfliteModel()), reason), reason.c_str());
}

void LiteRtTest::realModelsKeepTheirMacsHoweverTheyAreCut()
{
    SKIP_WITHOUT_SAMPLES();
    const std::map<std::string, std::string> kernels{{"CONV_2D", igemm},
                                                     {"DEPTHWISE_CONV_2D", "Convolution (NHWC, F32) DWConv"},
                                                     {"FULLY_CONNECTED", "Fully Connected (NC, F32) GEMM"},
                                                     {"ADD", "Binary Elementwise (ND)"},
                                                     {"SOFTMAX", "Softmax (NC, F32)"}};
    const ModelFile other = readModel(asBytes(tfliteChain(5))).value();
    for (const char *path : {"armnn/resnet8.tflite", "armnn/mobilenet-v1.tflite", "public/vww.tflite"}) {
        const ModelFile model = loadModel(samplePath(path)).value();
        std::vector<ModelNode> operators = model.nodes;
        std::erase_if(operators, [](const ModelNode &node) { return node.kind != NodeKind::Operator; });
        // The delegate leaves the pooling near the end. Each row takes as many microseconds as its operator's index.
        LiteRtRows byKernel;
        LiteRtRows byPartition;
        std::uint64_t macs = 0;
        int number = 0;
        std::size_t nextNode = operators.size();
        for (const ModelNode &node : operators) {
            const Operation &known = node.operation;
            macs += known.macs.value_or(0);
            const auto kernel = kernels.find(known.type);
            if (known.type == "AVERAGE_POOL_2D") {
                byKernel.push_back({known.type, fmt::format("[{}]:{}", known.modelName, node.index), 1.0 * node.index});
                byPartition.push_back(byKernel.back());
                number = 0;
                continue;
            }
            byKernel.push_back(
                liteRtKernel(kernel == kernels.end() ? "Copy (NC, X32)" : kernel->second, number++, node.index));
            if (node.index + 1 == operators.size() || operators[node.index + 1].operation.type == "AVERAGE_POOL_2D")
                byPartition.push_back({"TfLiteGpuDelegateV2", fmt::format("[{}]:{}", known.modelName, nextNode++), 5});
        }
        for (const LiteRtRows &rows : {byKernel, byPartition}) {
            const Result<Graph> graph = withModel(liteRtBlock(rows), model);
            QVERIFY2(graph, graph ? "" : graph.error().message.c_str());
            QVERIFY(!withModel(liteRtBlock(rows), other));
            QCOMPARE(std::ranges::count(graph->layers, LayerRole::Container, &Layer::role), 2);
            std::uint64_t found = 0;
            for (const Layer &layer : graph->layers) {
                QCOMPARE(layer.parent.has_value(), layer.role != LayerRole::Container && !layer.fallbackReason);
                if (!layer.operation || !layer.operation->macs)
                    continue;
                found += *layer.operation->macs;
                QCOMPARE(bool(layer.reported), rows.size() == byKernel.size());
                if (layer.reported)
                    QCOMPARE(layer.operation->modelName,
                             operators[std::lround(layer.reported->mean / 1000)].operation.modelName);
            }
            QCOMPARE(found, macs);
        }
    }
}

QTEST_APPLESS_MAIN(LiteRtTest)
#include "tst_litert.moc"
