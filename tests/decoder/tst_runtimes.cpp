#include "decoder/formats/formats.h"
#include "decoder/loader.h"
#include "decoder/model_loader.h"
#include "model/analysis/answer.h"
#include "model/analysis/summary.h"
#include "model/base/parsing.h"
#include "model/compare/verdict.h"
#include "model/operators/attach.h"
#include "support/files.h"
#include "support/soundness.h"

#include <QTest>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

using namespace layerline;
using namespace layerline::test;

namespace {

// The fuzzers' seeds are small files with round numbers.
std::string input(std::string_view name)
{
    return std::string(asText(readFile(sourcePath("tests/fuzz/inputs") / name)));
}

Summary summaryOf(const TracePtr &trace, std::uint32_t network = 0)
{
    return Summary::of(Costs::of(trace, NetworkId{network}));
}

Summary summaryOf(const std::string &text, std::string_view companion = {})
{
    const TracePtr trace = load(asBytes(text));
    return summaryOf(
        companion.empty()
            ? trace
            : Attachment::make(*trace, readModel(asBytes(input(companion))).value()).value().applyTo(*trace));
}

// Each layer's own cost in one inference.
std::string costsOf(const Summary &summary)
{
    std::vector<std::string> costs;
    for (const LayerId id : summary.graph().ids())
        costs.push_back(fmt::format("{}={}", summary.graph()[id].name, summary.usual.cost(id)));
    return fmt::to_string(fmt::join(costs, "|"));
}

std::optional<std::vector<LayerId>> layersFound(const Summary &summary, std::string_view kind)
{
    const auto found = std::ranges::find(summary.findings, kind, &Finding::kind);
    return found == summary.findings.end() ? std::nullopt : std::optional(found->layers);
}

std::string refusalOf(std::string_view text)
{
    const Result<TracePtr> trace = loadBytes(asBytes(text));
    return trace ? "" : trace.error().message;
}

std::string replaced(const std::string &text, const char *from, const char *to)
{
    return absl::StrReplaceAll(text, {{from, to}});
}

std::vector<LayerId> ids(std::initializer_list<std::uint32_t> positions)
{
    return toVector(positions | std::views::transform(toId<LayerId>));
}

constexpr std::array textInputs{"tensorrt-json/profile.json",
                                "tensorrt/run.log",
                                "tensorrt/dla.log",
                                "openvino/counters.csv",
                                "openvino/run.log",
                                "openvino-json/counters.json",
                                "vela/layers.csv",
                                "vela/console.log",
                                "micro/serial.log",
                                "micro/sentences.log",
                                "qnn/profile.csv",
                                "qnn/profile.txt",
                                "rknn/perf.log",
                                "rknn/eval_perf.csv"};

} // namespace

class RuntimesTest : public QObject
{
    Q_OBJECT

private slots:
    void tensorRtGraphGivesEdgesTacticsAndWork()
    {
        const Summary summary = summaryOf(input("tensorrt-json/profile.json"), "tensorrt-graph/layers.json");
        const Layer &convolution = summary.graph()[LayerId{1}];
        QCOMPARE(summary.usual.costs, (std::vector<Nanoseconds>{200'000, 700'000, 100'000}));
        QCOMPARE(summary.graph()[LayerId{2}].inputs, ids({1, 0}));
        QCOMPARE(convolution.operation->macs, 128U * 36);
        QCOMPARE(convolution.operation->weightBytes, 144U);
        QCOMPARE(convolution.operation->precision, "float16");
        QCOMPARE(convolution.fused, std::vector<std::string>{"Relu"});
        QVERIFY(std::ranges::count(convolution.attributes, Attribute{"tactic", "sm80_small"}) == 1);
        QCOMPARE(layersFound(summary, finding::conversions), ids({0}));
        QVERIFY(!Attachment::make(*load(asBytes(input("rknn/perf.log"))),
                                  *readModel(asBytes(input("tensorrt-graph/layers.json")))));
    }

    void tensorRtLogShowsWhatLayersLeaveOut()
    {
        const Summary summary = summaryOf(input("tensorrt/run.log"));
        QCOMPARE(costsOf(summary), "/a/Conv + /a/Relu=700000|{ForeignNode[b...c 2]}=300000");
        QCOMPARE(summary.statistics.latency->count, 500U);
        QCOMPARE(summary.statistics.latency->p95, std::nullopt);
        QCOMPARE(summary.statistics[LayerId{0}].durations->count, 200U);
        QCOMPARE(summary.unaccounted(), 500'000);
        QVERIFY(layersFound(summary, finding::gaps));
    }

    void theWaitForTheDlaIsNoConversion()
    {
        const Summary summary = summaryOf(input("tensorrt/dla.log"));
        QVERIFY(!layersFound(summary, finding::conversions));
        QCOMPARE(summary.graph()[LayerId{2}].backend, "DLA");
        QCOMPARE(layersFound(summary, finding::fallback), ids({3}));
    }

    void openVinoLayoutsAgreeAndCutNamesAreRestored()
    {
        for (const char *name : {"openvino/counters.csv", "openvino-json/counters.json", "openvino/run.log"}) {
            const Summary summary = summaryOf(input(name), "openvino-graph/exec.xml");
            QCOMPARE(costsOf(summary),
                     "/encoder/block.0/first/Conv=1200000|/encoder/block.0/second/Conv=600000|sum=200000");
            QCOMPARE(summary.graph()[LayerId{2}].inputs, ids({1, 0}));
            QCOMPARE(summary.graph()[LayerId{2}].type(), "Add");
            QCOMPARE(summary.graph()[LayerId{0}].fused, std::vector<std::string>{"Relu"});
            QCOMPARE(summary.graph()[LayerId{0}].operation->macs, 32U * 18);
        }
        const Summary alone = summaryOf(input("openvino/counters.csv"));
        QCOMPARE(alone.graph()[LayerId{1}].operation->precision, "int8");
        QVERIFY(alone.statistics.latency->count == 0 && !alone.statistics.latency->min);
        QCOMPARE(summaryOf(input("openvino/run.log")).unaccounted(), 2'000'000);
    }

    void execuTorchKeepsMethodsAndDelegatesApart()
    {
        const TracePtr trace = load(asBytes(input("executorch/methods.etdp")));
        QCOMPARE(findUnsoundness(*trace), "");
        QCOMPARE(trace->networks.size(), 2U);
        QCOMPARE(problemKinds(*trace), "truncated");
        const Summary summary = summaryOf(trace);
        QCOMPARE(summary.statistics.latency->count, 2U);
        QCOMPARE(costsOf(summary), "DELEGATE_CALL:0=1000|Convolution (NHWC, F32) IGEMM #1=3000|Add (ND) "
                                   "#1=2000|gelu:1=3000|DELEGATE_CALL:2=600|delegated operator 0=400");
        QCOMPARE(summary.statistics.layerTotal, 20'000);
        QCOMPARE(summary.usual.gap, 1000);
        QCOMPARE(layersFound(summary, finding::fallback), ids({3}));
        QCOMPARE(costsOf(summaryOf(trace, 1)), "add:0=90");
        QVERIFY(!layersFound(summaryOf(trace, 1), finding::fallback));
    }

    void velaHasTimesOnlyWithItsClock()
    {
        const Summary cycles = summaryOf(input("vela/layers.csv"));
        QCOMPARE(costsOf(cycles), "a/conv, a/bias=3000|a/floor=0|AvgPool:2=1000");
        QCOMPARE(Answer::of(cycles).latency, "estimated 4.00k cycles");
        QVERIFY(!cycles.statistics.latency && !cycles.totalsOf(ids({0})).macRate);
        QCOMPARE(layersFound(cycles, finding::fallback), ids({1}));

        const Summary timed = summaryOf(input("vela/layers.csv"), "vela-summary/summary.csv");
        QCOMPARE(Answer::of(timed).latency, "estimated 20.0 µs");
        QCOMPARE(timed.totalsOf(ids({0})).macRate, 4e9);
        const ModelFile another = *readModel(asBytes(replaced(input("vela-summary/summary.csv"), "2e-05", "3e-05")));
        QVERIFY(contains(Attachment::make(*cycles.trace, another).error().message, "another compilation"));

        const Summary console = summaryOf(input("vela/console.log"));
        QCOMPARE(costsOf(console), "a=8000|b=8000");
        QCOMPARE(layersFound(console, finding::fallback), ids({}));
    }

    void microFindsInferencesHoweverTheyArePrinted()
    {
        const auto pass = [](int ticks) {
            return fmt::format(
                "CONV_2D took {} ticks (0 ms).\nADD took 20 ticks (0 ms).\nSOFTMAX took 10 ticks (0 ms).\n", ticks);
        };
        const std::string apart = pass(100) + "done\n" + pass(110);
        const std::string uncleared = pass(100) + "done\n" + pass(100) + pass(110);
        const std::string wrapped =
            "invoke took 133 ticks (0 ms).\n" + pass(100) + "\ninvoke took 143 ticks (0 ms).\n" + pass(110);
        for (const std::string &log :
             {apart, pass(100) + pass(110), uncleared, wrapped, apart + "\nCONV_2D took 99 ticks (0 ms).\n"}) {
            const Summary summary = summaryOf(log);
            QCOMPARE(summary.trace->networks.size(), 1U);
            QCOMPARE(summary.network().info.reportedInferences(), 2U);
            QCOMPARE(costsOf(summary), "CONV_2D:0=105|ADD:1=20|SOFTMAX:2=10");
        }
        QCOMPARE(costsOf(summaryOf("ADD took -1 ticks (0 ms).\n")), "ADD:0=4294967295");
        QCOMPARE(costsOf(summaryOf(input("micro/sentences.log"))),
                 "CONV_2D:0=40000|WHILE:1=5000|ADD:2=20000|MUL:3=25000|SOFTMAX:4=10000");
        QCOMPARE(layersFound(summaryOf(input("micro/serial.log")), finding::fallback), ids({2, 0}));
    }

    void qnnKeepsCyclesAndTimeApart()
    {
        const Summary summary = summaryOf(input("qnn/profile.csv"));
        QCOMPARE(costsOf(summary), "Input=2000|_a_Conv=18000");
        QCOMPARE(summary.statistics.latency->mean, 2e6);
        QCOMPARE(summary.unaccounted(), 1'600'000);
        QCOMPARE(summary.findings.front().stake(), "3.20 ms");

        const Summary text = summaryOf(input("qnn/profile.txt"));
        QCOMPARE(costsOf(text), "_a_Conv=900");
        QCOMPARE(Answer::of(text).spread, "min 10.0 µs, max 40.0 µs");
        QCOMPARE(text.unaccounted(), std::nullopt);
    }

    void rknnAveragesItsTables()
    {
        const Summary summary = summaryOf(input("rknn/perf.log"));
        QCOMPARE(costsOf(summary), "x=10000|/a/Conv=60000|Resize:3=120000|y=10000");
        QCOMPARE(summary.statistics.latency->max, 300'000);
        QCOMPARE(summary.graph()[LayerId{1}].operation->macs, 32U * 18);
        QCOMPARE(layersFound(summary, finding::fallback), ids({2}));
        QCOMPARE(costsOf(summaryOf(input("rknn/eval_perf.csv"))), "x=4000|y=6000");
    }

    void savingAndLoggingChangeNothing()
    {
        for (const char *name : textInputs) {
            const std::string text = input(name);
            const TracePtr clean = load(asBytes(text));
            QVERIFY2(clean->problems.empty(), name);
            const std::string logged = "12:00:00.5 board: starting\n" +
                                       replaced('\n' + text.substr(0, text.size() - 1), "\n", "\n12:00:01.25 job 7: ") +
                                       "\nbye\n";
            const bool isJson = std::string_view(name).ends_with(".json");
            for (const std::string &saved : {replaced(text, "\n", "\r\n"), replaced(text, "\n", isJson ? "\n\n" : "\r"),
                                             text.substr(0, text.size() - 1), logged}) {
                const TracePtr trace = load(asBytes(saved), 7);
                QVERIFY2(trace->problems.empty() && costsOf(summaryOf(trace)) == costsOf(summaryOf(clean)),
                         saved.c_str());
            }
        }
    }

    void aCutFileNeverPassesForAWholeOne()
    {
        for (const char *name : {"tensorrt-json/profile.json", "tensorrt/dla.log", "vela/layers.csv",
                                 "openvino-json/counters.json", "rknn/eval_perf.csv"}) {
            const std::string text = input(name);
            const std::vector<Nanoseconds> whole = summaryOf(text).usual.costs;
            for (std::size_t length = 1; length < text.size(); ++length) {
                const Result<TracePtr> trace = loadBytes(asBytes(std::string_view(text).substr(0, length)));
                if (trace && (*trace)->problems.empty() && !(*trace)->networks.empty())
                    QVERIFY2(summaryOf(*trace).usual.costs == whole, text.substr(0, length).c_str());
            }
        }
        const std::string qnn = input("qnn/profile.csv");
        const Summary cut = summaryOf(qnn.substr(0, qnn.rfind("1,EXECUTE,9000")));
        QCOMPARE(problemKinds(*cut.trace), "truncated");
        QCOMPARE(costsOf(cut), "Input=3000|_a_Conv=27000");
    }

    void refusalsNameTheCause()
    {
        for (const auto &[text, cause] : std::initializer_list<std::pair<std::string, std::string_view>>{
                 {input("tensorrt-graph/layers.json"), "--exportProfile"},
                 {input("openvino-graph/exec.xml"), "--model"},
                 {input("vela-summary/summary.csv"), "--verbose-performance"},
                 {R"([{"startEnqMs": 1, "computeMs": 2}])", "--exportTimes"},
                 {"&&&& PASSED TensorRT.trtexec\n", "--dumpProfile"},
                 {"ADD took 0 ticks (0 ms).\n", "no timer"},
                 {"ID OpType DataType Target InputShape\n", "perf_debug"},
                 {input("executorch/methods.etdp").substr(0, 30), "cut short"}})
            QVERIFY2(contains(refusalOf(text), cause), refusalOf(text).c_str());

        std::string huge = "[{\"count\": 1}";
        for (int row = 0; row <= 200'000; ++row)
            huge += R"(,{"timeMs":1,"averageMs":1})";
        QVERIFY(contains(refusalOf(huge), "200,000 layers"));
    }

    void cyclesAreComparedOnlyWithCycles()
    {
        const auto gateOf = [](const std::string &base, const std::string &changed) {
            return Gate::of({.networks = {std::make_shared<Comparison>(
                                 compare(Side::of(summaryOf(base)), Side::of(summaryOf(changed))))}},
                            5);
        };
        // An estimate has no noise to hide in, even when everything changes alike.
        const std::string estimate = input("vela/layers.csv");
        const Gate slower = gateOf(estimate, replaced(replaced(estimate, "3000,75", "3300,75"), "1000,25", "1100,25"));
        QCOMPARE(slower.exceeded.size(), 3U);
        const Gate same = gateOf(estimate, estimate);
        QVERIFY(same.exceeded.empty() && same.unjudged.empty());
        const std::string fused =
            replaced(replaced(input("qnn/profile.txt"), "(cycles): 900 ", "(cycles): 0 "), "900 cycles", "0 cycles");
        const Comparison unfused = compare(Side::of(summaryOf(fused)), Side::of(summaryOf(input("qnn/profile.txt"))));
        QVERIFY(unfused.layers.at(0).change == Change::Added && unfused.layers[0].cost == 900);
        const Gate mixed = gateOf(input("qnn/profile.csv"), input("rknn/perf.log"));
        QVERIFY(mixed.exceeded.empty() && contains(mixed.unjudged.at(0), "different units"));
    }

    void noReaderClaimsAnothersFile()
    {
        SKIP_WITHOUT_SAMPLES();
        const std::initializer_list<std::pair<std::string_view, Format>> readers{{"executorch", execuTorchFormat()},
                                                                                 {"micro", liteRtMicroFormat()},
                                                                                 {"openvino", openVinoJsonFormat()},
                                                                                 {"openvino", openVinoTextFormat()},
                                                                                 {"qnn", qnnFormat()},
                                                                                 {"rknn", rknnFormat()},
                                                                                 {"tensorrt", tensorRtJsonFormat()},
                                                                                 {"tensorrt", tensorRtLogFormat()},
                                                                                 {"vela", velaFormat()}};
        int claimed = 0;
        for (const auto &entry : std::filesystem::recursive_directory_iterator(samplePath(""))) {
            if (!entry.is_regular_file() || entry.path().extension() == ".md" ||
                entry.path().filename() == "cases.json" || entry.path().parent_path().filename() == "public")
                continue;
            const Buffer content = readFile(entry.path());
            for (const auto &[folder, format] : readers) {
                const bool claims = format.recognises(Bytes(content).first(std::min(content.size(), recognitionBytes)));
                QVERIFY2(!claims || entry.path().parent_path().filename() == folder, entry.path().c_str());
                claimed += claims ? 1 : 0;
            }
        }
        QVERIFY(claimed > 25);
    }
};

QTEST_GUILESS_MAIN(RuntimesTest)
#include "tst_runtimes.moc"
