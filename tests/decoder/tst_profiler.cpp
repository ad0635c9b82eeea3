#include "decoder/loader.h"
#include "model/statistics/statistics.h"
#include "support/files.h"
#include "support/profile_writer.h"

#include <QTest>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <random>

using namespace layerline;
using namespace layerline::test;

class ProfilerTest : public QObject
{
    Q_OBJECT

private slots:
    void rebuildsEachInference();
    void readsTheSameInAnyLogAndLayout();
    void keepsTheLastPrintOfEachNetwork();
    void readsLabelsThatBreakJson();
    void readsBrokenDetails();
    void readsTheLayoutWithRepeatedKeys();
    void putsShiftedKernelsRight();
    void unwrapsTheClock();
    void ranksGpuLayersByKernelTime();
    void keepsFallbackReasons();
    void everyTruncationIsNamed();
    void aPrintWithoutItsTopKeepsWhatIsLeft();
    void damagedValueCostsOnlyItsInference();
    void survivesRandomDamage();
    void refusesWithTheCause();
    void limitsAreNamed();
    void previewsShowTheStart();
    void samplesAgreeWithTheirFiles();
    void tableAgreesWithItsOwnStatistics();
    void profileAgreesWithTheStreamOfTheSameRun();
};

namespace {

using Json = nlohmann::ordered_json;

TracePtr read(const std::string &text)
{
    return load(asBytes(text));
}

// "name backend count total" for each layer.
std::string layersOf(const Trace &trace, NetworkId network = {})
{
    const NetworkStatistics statistics = computeStatistics(trace, network);
    const Graph &graph = *trace.networks.at(raw(network)).graph;
    std::vector<std::string> lines;
    for (const LayerId id : graph.ids()) {
        lines.push_back(fmt::format("{} {} {} {}", graph[id].name, graph[id].backend.value_or("-"),
                                    statistics[id].durations ? statistics[id].durations->count : 0,
                                    statistics[id].total()));
    }
    return fmt::format("{}", fmt::join(lines, "; "));
}

bool hasNote(const Trace &trace, std::string_view part)
{
    return std::ranges::any_of(trace.notes, [&](const std::string &note) { return note.find(part) != note.npos; });
}

template <typename Change>
std::string eachLine(const std::string &text, Change change)
{
    std::string changed;
    std::istringstream lines(text);
    int number = 0;
    for (std::string line; std::getline(lines, line);)
        changed += change(line, ++number);
    return changed;
}

std::string textOf(std::string_view sample)
{
    return std::string(asText(readFile(samplePath(sample))));
}

Nanoseconds totalOf(const Json &eventObject, std::string_view keyStart)
{
    Nanoseconds total = 0;
    for (const auto &[key, member] : eventObject.items()) {
        if (key.starts_with(keyStart)) {
            for (const double value : member["raw"])
                total += std::llround(value * 1000);
        }
    }
    return total;
}

const Json &memberOf(const Json &object, std::string_view keyStart)
{
    for (auto member = object.begin(); member != object.end(); ++member) {
        if (member.key().starts_with(keyStart))
            return *member;
    }
    throw std::runtime_error("No such member.");
}

} // namespace

void ProfilerTest::rebuildsEachInference()
{
    const TracePtr trace = read(twoLayerProfile({376550160100.594, 376550170000}));
    QCOMPARE(layersOf(*trace), "conv CpuAcc 2 40000; Addition #1 CpuRef 2 40000");
    QCOMPARE(problemKinds(*trace), "");
    const Network &network = trace->networks[0];
    QVERIFY(network.graph->hasLayers && !network.graph->hasEdges);
    QCOMPARE(network.graph->layers[0].operation->type, "Convolution2d");
    QCOMPARE(network.inferences.size(), 2U);
    QCOMPARE(trace->spans.time(network.inferences[0].span), (TimeRange{376550160100594, 376550160200594}));
    const SpanId kernel = network.inferences[0].members()[2];
    QCOMPARE(trace->nameOf(kernel), "NE/Gemm");
    QCOMPARE(trace->spans.state(kernel), SpanState::Unplaced);
    QCOMPARE(trace->siteOf(kernel).layer, LayerId{0});
}

void ProfilerTest::readsTheSameInAnyLogAndLayout()
{
    const std::string text = twoLayerProfile({1000, 2000});
    const std::string expected = fingerprint(*read(text));
    const auto prefixed = [&](const char *prefix) {
        return eachLine(text, [&](const std::string &line, int number) {
            return fmt::format(fmt::runtime(prefix), number * 37) + line +
                   (number % 5 == 0 ? "\r\n01-02 03:04:05.678   9   9 I other   : \"x\": {\r\n" : "\r\n");
        });
    };
    for (const std::string &saved :
         {"\xEF\xBB\xBF" + text, "Info: ArmNN v33.0.0\n" + text + "output: 0.1 0.2\n", Json::parse(text).dump(),
          Json::parse(text).dump(2), nlohmann::json::parse(text).dump(1), "log " + Json::parse(text).dump() + " done",
          prefixed("12-25 20:01:27.{:03}  1234  1240 I armnn   : "), prefixed("I/ArmnnDriver({:5}): "),
          eachLine(text, [](const std::string &line, int) { return line + '\r'; }), prefixed("[{:5}.000123] "),
          prefixed("2024-01-02T03:04:05.{}Z "),
          eachLine(text, [](const std::string &line, int) { return "\x1b[38;5;40m\u00a0" + line + "\x1b[0m \n"; }),
          eachLine(text, [](const std::string &line, int) { return line + "\nInfo: Execution time: 1 ms.\n"; })}) {
        for (const std::size_t piece : {1, 7, 100'000})
            QCOMPARE(fingerprint(*load(asBytes(saved), piece)), expected);
    }
    QCOMPARE(fingerprint(*read("output:" + std::string(2 * recognitionBytes, '0') + '\n' + text)), expected);
}

void ProfilerTest::keepsTheLastPrintOfEachNetwork()
{
    const TracePtr trace = read(twoLayerProfile({1000}) + twoLayerProfile({1500}) + twoLayerProfile({1000, 2000}) +
                                twoLayerProfile({1500, 2500}) + twoLayerProfile({1000, 2000, 3000}));
    QCOMPARE(trace->networks.size(), 2U);
    QCOMPARE(trace->networks[0].inferences.size(), 3U);
    QCOMPARE(trace->networks[1].inferences.size(), 2U);
}

void ProfilerTest::readsLabelsThatBreakJson()
{
    for (const std::string name : {"say \"hi", "a\", \"b\": {", "c:\\dir\\", "two\nlines", "x_#5", "\xff\xfe", "}"}) {
        const TracePtr trace = read(twoLayerProfile({1000}, name + "_RefPadWorkload_Execute"));
        QCOMPARE(layersOf(*trace), name + " CpuRef 1 20000; Addition #1 CpuRef 1 20000");
        QCOMPARE(problemKinds(*trace), "");
    }
}

void ProfilerTest::readsBrokenDetails()
{
    const std::string fields = "'GUID': '7',\n'Output 0': {\n'Shape': '[1,16,3]',\n'DataType': 'Float32'\n},\n";
    for (const std::string &details : {"'Name': 'RefPadWorkload_Construct' {\n" + fields + "},\n",
                                       "'Graph':[\n{\n'Name': 'RefPadWorkload_Construct',\n" + fields + "}\n],\n"}) {
        const TracePtr trace = read(profilerDocument(
            {0}, {profilerEvent("RefPadWorkload_Execute", 3, {"'GUID': '7'", profilerWallClock(3, {1}, {2})})},
            details + "'optimize_measurements_#0': {\n'type': 'Event'\n},\n"));
        QCOMPARE(problemKinds(*trace), "");
        QCOMPARE(trace->networks.at(0).graph->layers.at(0).operation->outputs.at(0),
                 (TensorInfo{{1, 16, 3}, "Float32"}));
    }
}

void ProfilerTest::readsTheLayoutWithRepeatedKeys()
{
    const TracePtr trace = read(withQuotes("{'ArmNN': {'inference_measurements': {'raw': [9, 8], 'unit': 'ms',\n"
                                           "'layer_measurements': {'raw': [8, 7], 'unit': 'ms',\n"
                                           "'NeonSoftmaxFloatWorkload_Execute': {'raw': [2, 3], 'unit': 'us',\n"
                                           "'NeonKernelTimer/0: \xb0': {'raw': [1, 1], 'unit': 'us'}},\n"
                                           "'NeonSoftmaxFloatWorkload_Execute': {'raw': [4, 5], 'unit': 'ns'}}}}}"));
    QCOMPARE(layersOf(*trace), "Softmax #1 CpuAcc 2 5000; Softmax #2 CpuAcc 2 9");
    QCOMPARE(trace->extent.duration(), 17'000'000);
    for (const SpanId span : trace->spans.ids())
        QCOMPARE(trace->spans.state(span), SpanState::Unplaced);
}

void ProfilerTest::putsShiftedKernelsRight()
{
    // The second inference ran one kernel of 7 µs, in a workload from 1010 to 1019.
    const std::string shifted = profilerEvent("NeonConvolution2dWorkload_Execute", 3,
                                              {profilerMeasurement("NeonKernelTimer/0: reshape", 3, {30, 7}),
                                               profilerMeasurement("NeonKernelTimer/1: gemm", 3, {8, 9}),
                                               profilerMeasurement("Wall clock time", 3, {40, 1010}),
                                               profilerMeasurement("Wall clock time (Start)", 3, {10, 1019}),
                                               profilerMeasurement("Wall clock time (Stop)", 3, {50})});
    const TracePtr trace = read(profilerDocument({0, 1000}, {shifted}));
    QCOMPARE(layersOf(*trace), "Convolution2d #1 CpuAcc 2 49000");
    QVERIFY(hasNote(*trace, "first inference"));

    const TracePtr uneven = read(
        profilerDocument({0, 1000}, {profilerEvent("RefPadWorkload_Execute", 3, {profilerWallClock(3, {1}, {2})})}));
    QCOMPARE(problemKinds(*uneven), "misaligned");
}

void ProfilerTest::unwrapsTheClock()
{
    // The clock passes 2^31 ns within the second inference's only workload.
    constexpr double period = 4294967.296;
    const Times starts{2147000, 2147400, 2147900 - period};
    const auto clock = [&](int number, double length) {
        return profilerWallClock(number, starts, {length, length - period, length});
    };
    const std::string execute =
        profilerEvent("Execute", 2, {clock(2, 99), profilerEvent("RefPadWorkload_Execute", 3, {clock(3, 90)})});
    const TracePtr trace =
        read(withQuotes("{'ArmNN': {\n" + profilerEvent("inference_measurements", 1, {clock(1, 100), execute}) + "}}"));
    QCOMPARE(layersOf(*trace), "Pad #1 CpuRef 3 270000");
    QCOMPARE(trace->extent, (TimeRange{2147000000, 2148000000}));
    QCOMPARE(problemKinds(*trace), "");
}

void ProfilerTest::ranksGpuLayersByKernelTime()
{
    const auto withKernel = [](double time) {
        return read(profilerDocument(
            {0},
            {profilerEvent("ClPadWorkload_Execute", 3,
                           {profilerMeasurement("OpenClKernelTimer/0: k", 3, {time}), profilerWallClock(3, {1}, {2})}),
             profilerEvent("CopyMemGeneric_Execute", 4,
                           {profilerWallClock(4, {5}, {90}),
                            profilerEvent("Synchronize buffers", 5, {profilerWallClock(5, {5}, {87})})})}));
    };
    QCOMPARE(layersOf(*withKernel(80)), "Pad #1 GpuAcc 1 80000; MemCopy #1 - 1 3000");
    QCOMPARE(withKernel(80)->networks.at(0).info.timing, Timing::Device);
    QCOMPARE(layersOf(*withKernel(0)), "Pad #1 GpuAcc 1 2000; MemCopy #1 - 1 90000");
    QCOMPARE(withKernel(0)->networks.at(0).info.timing, Timing::Launch);
}

void ProfilerTest::keepsFallbackReasons()
{
    const TracePtr trace = read("Warning: WARNING: Layer of type Addition is not supported on requested backend CpuAcc "
                                "for data type Signed64 (reason: in validate\nno such kernel), falling back to the "
                                "next backend.\n" +
                                twoLayerProfile({0}));
    QVERIFY(
        hasNote(*trace, "CpuAcc refused 1 layer of type Addition for data type Signed64 (reason: in validate no such"));
    const std::vector<Layer> &layers = trace->networks[0].graph->layers;
    QVERIFY(!layers[0].fallbackReason);
    QVERIFY(layers[1].fallbackReason);
}

void ProfilerTest::aPrintWithoutItsTopKeepsWhatIsLeft()
{
    const std::string text = twoLayerProfile({1000, 2000});
    const std::string layers = layersOf(*read(text));
    const TracePtr inferences = read(text.substr(text.find("\"inference_measurements")) + "Done.\n");
    QCOMPARE(layersOf(*inferences) + problemKinds(*inferences), layers + "truncated");
    QCOMPARE(inferences->networks.at(0).inferences[1].latency, 100'000);

    // The latencies went with the top, and none is made up.
    const TracePtr workloads = read(text.substr(text.find("\"conv_") - 30));
    QCOMPARE(layersOf(*workloads) + problemKinds(*workloads), layers + "truncated");
    QVERIFY(workloads->networks.at(0).inferences.empty());
    QCOMPARE(read(text.substr(text.find("\"conv_")) + text)->networks.size(), 1U);

    const TracePtr table = read("0 CpuRef\nEnqueueWorkload 9.0 1.0 10.0 Unknown\na_RefPadWorkload_Execute 2.0 2.0 4.0 "
                                "CpuRef\nEvent Stats - Name |\n");
    QCOMPARE(layersOf(*table) + problemKinds(*table), "a CpuRef 1 2000truncated");

    const TracePtr idle = read("Event Sequence - Name |\nOptimizer 9.0 1.0 10.0 Unknown\nEvent Stats - Name |\n");
    QVERIFY(idle->notes.at(0).starts_with("This profile holds no inference"));
}

void ProfilerTest::everyTruncationIsNamed()
{
    const std::string first = twoLayerProfile({1000});
    const std::string second = twoLayerProfile({1000, 2000});
    for (std::size_t length = second.find("inference"); length < second.size() - 3; ++length) {
        const TracePtr after = read(first + second.substr(0, length));
        QCOMPARE(problemKinds(*after), "truncated");
        QCOMPARE(after->networks.size(), 1U);
        QCOMPARE(layersOf(*after), layersOf(*read(first)));

        const Result<TracePtr> alone = loadBytes(asBytes(second).first(length));
        QVERIFY(alone ? problemKinds(**alone) == "truncated" : alone.error().message.find("cut short") != first.npos);
    }
}

void ProfilerTest::damagedValueCostsOnlyItsInference()
{
    for (const char *value : {"-nan", "null", "\"n/a\"", "1O0.0"}) {
        std::string text = twoLayerProfile({1000, 2000, 3000});
        const TracePtr trace = read(text.replace(text.find("100.000000"), 10, value));
        QCOMPARE(problemKinds(*trace), "damaged");
        QCOMPARE(trace->extent, (TimeRange{2'000'000, 3'100'000}));
    }
}

void ProfilerTest::survivesRandomDamage()
{
    std::mt19937 random(1);
    const std::string table = "Event Sequence - Name |\nEnqueueWorkload 9.0 1.0 10.0 Unknown\n"
                              "a b_RefPadWorkload_Execute 2.0 2.0 4.0 CpuRef\nEvent Stats - Name |\n";
    QCOMPARE(layersOf(*read(table)), "a b CpuRef 1 2000");
    constexpr std::string_view bytes = "{}[]\",:\\\n 9e-#";
    for (int round = 0; round < 3000; ++round) {
        std::string text = round % 3 == 0 ? table : twoLayerProfile({1000, 2000});
        scramble(text, bytes, random);
        QCOMPARE(outcomeOf(text, 1 + random() % 50), outcomeOf(text, text.size()));
    }
}

void ProfilerTest::refusesWithTheCause()
{
    for (const auto &[text, cause] : {std::pair{"Info: ArmNN v33.0.0\nInfo: Inference time: 1 ms\n", "with -e"},
                                      {"{'ArmNN': {'inference_measurements_#1': {'type': 'Event'}}}", "no events"}}) {
        const Result<TracePtr> trace = loadBytes(asBytes(withQuotes(text)));
        QVERIFY2(!trace && trace.error().message.find(cause) != std::string::npos, text);
    }
}

void ProfilerTest::limitsAreNamed()
{
    const std::string start = withQuotes("{'ArmNN': {'a': ");
    for (const auto &[text, limit] :
         {std::pair{start + repeated("{", 1'000'000), "100 levels of nesting"},
          {start + '[' + repeated("{}", 2'000'000), "2,000,000 members"},
          {start + withQuotes("{'raw': [") + repeated("1,", 1'000'001), "1,000,000 inferences"}}) {
        const Result<TracePtr> alone = loadBytes(asBytes(text));
        QVERIFY2(!alone && alone.error().message.find(limit) != std::string::npos, limit);
    }
    const TracePtr after = read(start + repeated("{", 200) + '\n' + twoLayerProfile({1000}));
    QCOMPARE(problemKinds(*after), "limit");
    QCOMPARE(after->networks.at(0).inferences.size(), 1U);
}

void ProfilerTest::previewsShowTheStart()
{
    Times starts(5000);
    std::string table = "Event Sequence - Name |\n";
    for (std::size_t at = 0; at < starts.size(); ++at) {
        starts[at] = 1000.0 * static_cast<double>(at);
        table += fmt::format("{:>300} 100 {} {} Unknown\n", "EnqueueWorkload", starts[at], starts[at] + 100);
    }
    const std::string print = twoLayerProfile(starts);
    const std::string padding(recognitionBytes - std::min(recognitionBytes, print.size() * 3 / 4), '\n');
    const std::string late = "ArmNN v33" + padding + print;
    table += "Event Stats - Name\n";
    const ScratchFolder folder;
    for (const std::string &text : {late, repeated(print, 2), table}) {
        TracePtr first;
        const auto onSnapshot = [&](const TracePtr &part) { first = first ? first : part; };
        const TracePtr whole = loadFile(folder.write("big.log", asBytes(text)), {.onSnapshot = onSnapshot}).value();
        QVERIFY(first && first->isPreview);
        QCOMPARE(first->networks.at(0).inferences[1].latency, 100'000);
        QCOMPARE(whole->networks.at(0).inferences.size(), starts.size());
        QCOMPARE(fingerprint(*whole), fingerprint(*read(text)));
    }
}

void ProfilerTest::samplesAgreeWithTheirFiles()
{
    SKIP_WITHOUT_SAMPLES();
    for (const char *name :
         {"armnn/resnet8.profiler.json", "armnn/branchy.profiler.json", "armnn/release-23.08.profiler.json",
          "other/armnn/recorded-23.08-details.json", "other/armnn/recorded-23.08-repeated.log",
          "other/armnn/executenetwork-21.05-gpuacc.log"}) {
        const std::string text = '\n' + textOf(name);
        const std::size_t start = text.rfind("\n{\n");
        const Json file = Json::parse(text.substr(start, text.rfind("\n}") + 2 - start));
        const Json &root = memberOf(file["ArmNN"], "inference_measurements");
        const TracePtr trace = load(samplePath(name));
        QCOMPARE(problemKinds(*trace), "");
        QCOMPARE(trace->networks.size(), 1U);
        const NetworkStatistics statistics = computeStatistics(*trace, NetworkId{0});
        QCOMPARE(statistics.latency->count, memberOf(root, "Wall clock time_")["raw"].size());
        QCOMPARE(statistics.latency->total, totalOf(root, "Wall clock time_"));

        std::size_t layer = 0;
        bool isGpuBusy = false;
        for (const auto &[key, workload] : memberOf(root, "Execute").items()) {
            if (key.find("_Execute_#") == std::string::npos)
                continue;
            const Nanoseconds kernels = totalOf(workload, "OpenClKernelTimer");
            const Nanoseconds total = statistics.layers.at(layer++).total();
            if (kernels == 0 && isGpuBusy)
                QCOMPARE(total, 45'750); // What follows "Synchronize buffers", of 544 ms.
            else
                QCOMPARE(total, kernels > 0 ? kernels : totalOf(workload, "Wall clock time_"));
            isGpuBusy = kernels > 0;
        }
        QCOMPARE(layer, statistics.layers.size());
    }
    const TracePtr details = load(samplePath("other/armnn/recorded-23.08-details-only.json"));
    QCOMPARE(details->networks.at(0).graph->layers.size(), 4U);
    QCOMPARE(details->networks[0].graph->layers[3].operation->outputs.at(0), (TensorInfo{{1, 8, 8, 10}, "Float32"}));
}

void ProfilerTest::tableAgreesWithItsOwnStatistics()
{
    SKIP_WITHOUT_SAMPLES();
    const std::string text = textOf("other/armnn/recorded-23.08-tables.txt");
    const TracePtr trace = read(text);
    QCOMPARE(problemKinds(*trace), "");
    QCOMPARE(trace->networks.size(), 1U);
    const NetworkStatistics statistics = computeStatistics(*trace, NetworkId{0});
    QCOMPARE(statistics.latency->count, 3U);
    int checked = 0;
    const Graph &graph = *trace->networks[0].graph;
    for (const LayerId id : graph.ids()) {
        // The statistics count constants again at loading, and both copies as one.
        if (graph[id].operation->type == "Constant" || graph[id].operation->type == "MemCopy")
            continue;
        std::istringstream row(text.substr(text.find(graph[id].name + "_Ref", text.find("Event Stats"))));
        std::string name;
        std::array<double, 4> figures{};
        row >> name >> figures[0] >> figures[1] >> figures[2] >> figures[3];
        // They have six significant digits.
        QVERIFY(std::abs(static_cast<double>(statistics[id].total()) / 1000 / figures[3] - 1) < 1e-5);
        ++checked;
    }
    QCOMPARE(checked, 8);
}

void ProfilerTest::profileAgreesWithTheStreamOfTheSameRun()
{
    SKIP_WITHOUT_SAMPLES();
    const auto convolutions = [](const char *sample) {
        const TracePtr trace = load(samplePath(sample));
        const NetworkStatistics statistics = computeStatistics(*trace, NetworkId{0});
        std::vector<double> totals;
        for (const LayerId id : trace->networks[0].graph->ids()) {
            const std::string &name = (*trace->networks[0].graph)[id].name;
            if (name.starts_with("Conv") && !name.ends_with("RELU"))
                totals.push_back(static_cast<double>(statistics[id].total()));
        }
        return totals;
    };
    const auto profile = convolutions("armnn/resnet8.profiler.json");
    const auto stream = convolutions("armnn/resnet8.bin");
    QCOMPARE(profile.size(), 9U);
    QCOMPARE(stream.size(), 9U);
    for (std::size_t at = 0; at < profile.size(); ++at)
        QVERIFY(std::abs(profile[at] / stream[at] - 1) < 0.02);
}

QTEST_APPLESS_MAIN(ProfilerTest)
#include "tst_profiler.moc"
