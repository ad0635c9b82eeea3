#include "model/analysis/summary.h"
#include "model/base/parsing.h"
#include "support/files.h"
#include "support/onnx_profile_writer.h"
#include "support/profile_writer.h"
#include "support/soundness.h"

#include <QTest>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>
#include <set>

using namespace layerline;
using namespace layerline::test;

class OnnxRuntimeTest : public QObject
{
    Q_OBJECT

private slots:
    void kernelsCountForTheNodeThatLaunchedThem();
    void withoutKernelsAGpuHasOnlyLaunchTimes();
    void bodiesAreNestedAndKeptApart();
    void runsAreGroupedByTheirInputsAlone();
    void changingShapesHaveTheMedianMacs();
    void partOfARunIsNoInference();
    void profileWithoutRunsSaysSo();
    void recordingTinyNodesIsNoGap();
    void rolesAndSourceNamesAreRead();
    void plantedLayerComesFirstAndNothingIsInvented();
};

namespace {

TracePtr readText(const std::string &text)
{
    return load(asBytes(withQuotes(text)));
}

TracePtr read(const std::vector<OnnxRun> &runs, OnnxLayout layout = {})
{
    return readText(chromeList(onnxEvents(runs, layout)));
}

Summary summaryOf(const TracePtr &trace)
{
    return Summary::of(Costs::of(trace, NetworkId{0}));
}

// "name self" for each layer, in microseconds, with "^parent".
std::string selfTimes(const TracePtr &trace)
{
    const Summary summary = summaryOf(trace);
    std::vector<std::string> lines;
    for (const LayerId id : summary.graph().ids()) {
        const Layer &layer = summary.graph()[id];
        lines.push_back(fmt::format("{} {}{}", layer.name, summary.statistics[id].self / 1000,
                                    layer.parent ? fmt::format(" ^{}", raw(*layer.parent)) : ""));
    }
    return fmt::format("{}", fmt::join(lines, "; "));
}

OnnxStep onGpu(const std::string &name, int launch, const std::vector<int> &kernels,
               const std::string &provider = "CUDA")
{
    return {.name = name, .duration = launch, .provider = provider, .kernels = kernels};
}

OnnxRun gpuRun(const std::string &provider)
{
    OnnxStep copy = onGpu("copy", 30, {20}, provider);
    copy.type = "MemcpyToHost";
    return {onGpu("stem", 150, {200}, provider),
            onGpu("view", 5, {}, provider),
            onGpu("neck", 20, {100, 2000}, provider),
            copy,
            {"post", "Abs", 40}};
}

std::string shapeGroupsOf(const std::vector<OnnxRun> &runs)
{
    const TracePtr trace = read(runs);
    std::vector<std::string_view> names;
    for (const Inference &inference : trace->networks[0].inferences.values())
        names.push_back(trace->strings[inference.shapes]);
    return fmt::format("{}", fmt::join(names, " | "));
}

// A network of equal layers but one, steady within each of its input shapes.
struct Planted {
    std::vector<OnnxRun> runs;
    OnnxLayout layout;
    std::set<std::string> fallbacks;
    std::size_t shapeCount = 1;

    explicit Planted(unsigned seed)
    {
        std::mt19937 random(seed);
        const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
        const std::string provider = std::array{"CPU", "CUDA", "ROCM", "WebGpu", "QNN"}[seed % 5];
        const bool isGpu = provider != "CPU" && provider != "QNN";
        const int depth = static_cast<int>(seed / 5 % 3);
        shapeCount = 1 + seed / 15 % 2;
        layout.isByStart = below(2) == 0;
        const int count = 5 + below(6);
        const int plantedAt = below(count);
        const int leftAt = provider != "CPU" && below(2) == 0 ? (plantedAt + 1) % count : -1;
        if (leftAt >= 0)
            fallbacks = {fmt::format("node{}", leftAt)};

        for (int run = 0; run < 30; ++run) {
            const int batch = shapeCount == 2 && (seed % 2 == 0 ? run >= 15 : run % 10 == 0) ? 8 : 1;
            const auto step = [&](const std::string &name, int work, bool isLeft) {
                const int time = work * batch * (995 + below(10)) / 1000;
                OnnxStep made{name, "Abs", time, isLeft ? "CPU" : provider, {batch, 64}, {batch, 64}};
                // On a GPU the planted layer is the quickest to launch.
                if (isGpu && !isLeft) {
                    made.duration = name == "planted" ? 5 : 60;
                    made.kernels = {time / 4, time - time / 4};
                }
                return made;
            };
            // In a body, one execution of it takes less than any other layer's.
            OnnxStep planted = step("planted", depth == 0 ? 4000 : 500, false);
            for (int level = 0; level < depth; ++level) {
                planted = {fmt::format("container{}", level),
                           level == 0 ? "Loop" : "If",
                           10,
                           provider,
                           {batch, 64},
                           {batch, 64},
                           {},
                           {planted},
                           level == 0 ? 8 : 1};
            }
            OnnxRun &steps = runs.emplace_back();
            for (int at = 0; at < count; ++at)
                steps.push_back(at == plantedAt ? planted : step(fmt::format("node{}", at), 1000, at == leftAt));
        }
    }
};

} // namespace

void OnnxRuntimeTest::kernelsCountForTheNodeThatLaunchedThem()
{
    for (const char *provider : {"CUDA", "ROCM", "WebGpu"}) {
        for (const bool isByStart : {false, true}) {
            // More than the reader holds at a time.
            const TracePtr trace = read(std::vector(3000, gpuRun(provider)), {isByStart});
            QCOMPARE(selfTimes(trace), "stem 600000; view 0; neck 6300000; copy 60000; post 120000");
            QCOMPARE(trace->networks[0].info.timing, Timing::Device);
            QCOMPARE(trace->networks[0].inferences.size(), 3000U);
            QCOMPARE(trace->processes.size(), 1U);
            QCOMPARE(problemKinds(*trace), "");
        }
    }
    QCOMPARE(selfTimes(read(std::vector(2, OnnxRun{onGpu("only", 5, {10, 30}, "WebGpu")}))), "only 80");
    const std::string node = "'op_name':'Conv','provider':'CUDAExecutionProvider'";
    QCOMPARE(selfTimes(readText(chromeList({chromeSlice("Node", "a_kernel_time", 1, 1, 2, node),
                                            chromeSlice("Kernel", "k", -1, 2, 70, "'op_name':'Conv'"),
                                            chromeSlice("Kernel", "unlaunched", -1, 72, 5),
                                            chromeSlice("Session", "model_run", 1, 0, 80)}))),
             "a 70");
}

void OnnxRuntimeTest::withoutKernelsAGpuHasOnlyLaunchTimes()
{
    const TracePtr trace = read(std::vector(12, gpuRun("CUDA")), {.hasKernels = false});
    QCOMPARE(trace->networks[0].info.timing, Timing::Launch);
    QCOMPARE(trace->networks[0].graph->layers[3].role, LayerRole::Wait);
    const Summary summary = summaryOf(trace);
    QVERIFY(std::ranges::any_of(
        summary.findings, [](const Finding &found) { return contains(found.evidence, "--enable_cuda_profiling"); }));

    const auto timingOf = [](const OnnxStep &step) {
        return read({{step}}, {.hasKernels = false})->networks[0].info.timing;
    };
    QCOMPARE(timingOf(onGpu("engine", 70, {3000}, "Tensorrt")), Timing::Launch);
    QCOMPARE(timingOf(onGpu("engine", 3010, {3000}, "Tensorrt")), Timing::Execution);
}

void OnnxRuntimeTest::bodiesAreNestedAndKeptApart()
{
    const auto container = [](const char *name, const char *type, const OnnxStep &inside, int passes) {
        return OnnxStep{.name = name, .type = type, .duration = 9, .body = {inside}, .passes = passes};
    };
    const OnnxRun run{container("left", "If", {"proj", "MatMul", 100}, 1),
                      {"instant", "Shape", 0},
                      container("right", "If", container("loop", "Loop", {"proj", "MatMul", 30}, 4), 1)};
    for (const bool isByStart : {false, true}) {
        QCOMPARE(selfTimes(read({run, run}, {isByStart})),
                 "left 20; left/proj 200 ^0; instant 0; right 20; loop 26 ^3; loop/proj 240 ^4");
    }
    QCOMPARE(selfTimes(read({{container("loop", "Loop", onGpu("cell", 5, {300}), 4)}})), "loop 0; cell 1200 ^0");
}

void OnnxRuntimeTest::runsAreGroupedByTheirInputsAlone()
{
    const auto run = [](int tokens, int past, int found) {
        return OnnxRun{{"embed", "MatMul", 9, "CPU", {1, tokens}},
                       {"attend", "Concat", 9, "CPU", {1, past}},
                       {"select", "NonZero", 9},
                       {"gather", "Gather", 9, "CPU", {found}}};
    };
    QCOMPARE(shapeGroupsOf({run(48, 0, 1), run(1, 0, 2), run(1, 0, 3), run(1, 7, 4), run(48, 0, 5)}),
             "1x48 | 1x1 | 1x1 | 1x1, with 1x7 at attend | 1x48");
    const auto branch = [](const char *name) {
        return OnnxRun{{.name = "if", .type = "If", .duration = 2, .body = {{name, "Abs", 9}}}};
    };
    QCOMPARE(shapeGroupsOf({branch("prefill"), branch("step"), branch("step")}), "1x64 | 1x64, set 2 | 1x64, set 2");
}

void OnnxRuntimeTest::changingShapesHaveTheMedianMacs()
{
    std::vector<OnnxRun> runs;
    for (const int tokens : {48, 2, 3, 2, 2})
        runs.push_back({{"product", "MatMul", 9, "CPU", {tokens, 8}, {tokens, 4}}});
    const Operation operation = *read(runs)->networks[0].graph->layers[0].operation;
    QCOMPARE(operation.outputs[0].shape, (std::vector<std::int64_t>{-1, 4}));
    QCOMPARE(operation.macs, 2U * 8 * 4);
}

void OnnxRuntimeTest::partOfARunIsNoInference()
{
    const std::vector runs(3, OnnxRun{{"a", "Abs", 100}, {"b", "Abs", 100}});
    const auto outcome = [&](bool isByStart, std::ptrdiff_t withoutFirst, std::ptrdiff_t withoutLast) {
        const std::vector<std::string> events = onnxEvents(runs, {isByStart});
        const TracePtr trace =
            readText(fmt::format("[{}", fmt::join(events.begin() + withoutFirst, events.end() - withoutLast, ",\n")));
        return trace->networks[0].inferences.size();
    };
    for (const bool isByStart : {false, true}) {
        QCOMPARE(outcome(isByStart, 0, 0), 3U);
        QCOMPARE(outcome(isByStart, 1, 0), 3U);
        for (const int lost : {1, 2, 3}) {
            QCOMPARE(outcome(isByStart, 0, lost), 2U);
            QCOMPARE(outcome(isByStart, 1 + lost, 0), 2U);
        }
    }
}

void OnnxRuntimeTest::profileWithoutRunsSaysSo()
{
    QVERIFY(contains(read({})->notes.at(0), "end_profiling() after run()"));
}

void OnnxRuntimeTest::recordingTinyNodesIsNoGap()
{
    const Summary summary = summaryOf(read(std::vector(12, OnnxRun{{"a", "Abs", 1}, {"b", "Abs", 1}})));
    QCOMPARE(std::ranges::count(summary.findings, finding::gaps, &Finding::kind), 0);
}

void OnnxRuntimeTest::rolesAndSourceNamesAreRead()
{
    const Graph graph = *read({{{"Transpose_token_7", "Transpose"},
                                {"/attn/Transpose", "Transpose"},
                                {"/net/conv_quant_token_1", "QLinearConv"},
                                {"/a/MatMul/MatMulScaleFusion/", "FusedMatMul"},
                                {"_inlfunc_F_token_9_up"},
                                {"_inlfunc_F_token_4_up"},
                                {"relu_output_0_nchwc", "Conv"}}})
                             ->networks[0]
                             .graph;
    QCOMPARE(graph.layers[0].role, LayerRole::Conversion);
    QCOMPARE(graph.layers[1].role, LayerRole::Compute);
    QCOMPARE(fmt::format("{}", fmt::join(graph.layers | std::views::transform(&Layer::sourceName), " ")),
             "Transpose  /net/conv /a/MatMul _inlfunc_F#2_up _inlfunc_F#1_up relu_output_0");
    QCOMPARE(graph.layers[3].module, "a");
    QVERIFY(graph.layers[6].operation->hasPaddedChannels);
}

void OnnxRuntimeTest::plantedLayerComesFirstAndNothingIsInvented()
{
    for (unsigned seed = 0; seed < 120; ++seed) {
        const Planted planted(seed);
        const TracePtr trace = read(planted.runs, planted.layout);
        const Summary summary = summaryOf(trace);
        const std::string context = fmt::format("seed {}: ", seed);
        QCOMPARE(findUnsoundness(*trace) + problemKinds(*trace), "");
        QVERIFY2(summary.groups(Grouping::None).at(0).name == "planted", context.c_str());
        QVERIFY2(summary.shapeGroups.size() == planted.shapeCount, context.c_str());
        std::set<std::string> fallbacks;
        for (const Finding &found : summary.findings) {
            const std::string message = context + found.message();
            QVERIFY2(found.kind == finding::hotLayers || found.kind == finding::fallback, message.c_str());
            QVERIFY2(found.kind == finding::fallback || summary.graph()[found.layers.at(0)].name == "planted",
                     message.c_str());
            for (const LayerId id : found.kind == finding::fallback ? found.layers : std::vector<LayerId>())
                fallbacks.insert(summary.graph()[id].name);
        }
        QVERIFY2(fallbacks == planted.fallbacks, context.c_str());
    }
}

QTEST_APPLESS_MAIN(OnnxRuntimeTest)
#include "tst_onnx_runtime.moc"
