#include "model/nnapi/tags.h"
#include "support/atrace_writer.h"

#include <QTest>
#include <fmt/format.h>

#include <random>

using namespace layerline;
using namespace layerline::nnapi;
using namespace layerline::test;

namespace {

const std::string runtime = "[NN_LR_PE]ANeuralNetworks";

// The layers that have time, as "LR total/self" in microseconds.
std::string cells(const PhaseGrid &table, Phase phase)
{
    std::string text;
    for (const StackLayer layer : tableLayers) {
        if (const Nanoseconds total = table[phase].at(Measure::Total, layer).value_or(0)) {
            text += fmt::format("{}{} {}/{}", text.empty() ? "" : ", ", codeOf(layer), total / 1000,
                                *table[phase].at(Measure::Self, layer) / 1000);
        }
    }
    return text;
}

std::string cells(const AtraceWriter &writer, Phase phase, const Rules &rules = defaultRules)
{
    return cells(account(*writer.load(), rules).runs.at(0).whole, phase);
}

// Any tags in any nesting, with many marks at the same time.
void addRandomCalls(AtraceWriter &writer, std::mt19937 &random, bool withCalls)
{
    const auto pick = [&](std::initializer_list<const char *> choices) {
        return choices.begin()[random() % choices.size()];
    };
    std::int64_t time = 0;
    int depth = 0;
    for (int step = 0; step < 60 || depth > 0; ++step, time += static_cast<std::int64_t>(random() % 4)) {
        if (depth > 0 && (step >= 60 || random() % 5 < 2)) {
            writer.end(time);
            --depth;
            continue;
        }
        std::string name = pick({"", "", "", "[SW]", "[SUB]"});
        name += fmt::format("[NN_{}", pick({"LA", "LR", "LR", "LI", "LD", "LC", "LU"}));
        name +=
            fmt::format("_{}]f", pick({"PI", "PP", "PC", "PE", "PE", "PT", "PIO", "PCO", "PR", "PU", "PWU", "PBM"}));
        if (withCalls && random() % 3 == 0) {
            name = pick({"[NN_LA_PO]run", "[NN_LR_PO]run", "[NN_LR_PE]ANeuralNetworksExecution_compute",
                         "[NN_LR_PE]ANeuralNetworksExecution_startCompute", "[NN_LR_PE]ANeuralNetworksEvent_wait",
                         "HIDL::IPreparedModel::execute::server", "HIDL::IExecutionCallback::notify::client", "plain"});
        }
        writer.begin(time, name);
        ++depth;
    }
    writer.span(time, time + 1, "[NN_LR_PT]last");
}

} // namespace

class NnapiTest : public QObject
{
    Q_OBJECT

private slots:
    void readsNames()
    {
        const auto tag = [](std::string_view name) {
            const Meaning meaning = meaningOf(name);
            return meaning.layer ? fmt::format("{}_{}", codeOf(*meaning.layer), codeOf(meaning.phase)) : "none";
        };
        QCOMPARE(tag("[SW][NN_LC_PCO]conv"), "LC_PCO");
        QCOMPARE(tag("[NN_LR_PT]ANeuralNetworksEvent_free"), "LR_PE");
        QCOMPARE(tag("[NN_LR_PC]getSupportedExtensions"), "LR_PI");
        QCOMPARE(tag("HIDL::IAllocator::allocate::client"), "LI_PU");
        QCOMPARE(tag("AIDL::cpp::IDevice::prepareModel::cppServer"), "LD_PC");
        for (const char *name : {"[NN_LX_PE]f", "[NN_LR_PEO]f", "[NN_LR", "[NN_]_", "HIDL::IFoo::notify::client", ""})
            QCOMPARE(tag(name), "none");
        QVERIFY(!meaningOf("[SW][NN_LA_PR]executeWithCompilation").switches);
        QVERIFY(!hasMarks(*AtraceWriter().span(0, 1, "HIDL::IDevice::setMicMute::server").load()));
    }

    void synchronousExecutionCounts()
    {
        for (const char *call : {"Execution_compute", "Execution_burstCompute"}) {
            AtraceWriter writer;
            writer.span(0, 1, runtime + "Execution_create").span(2, 12, runtime + call).span(3, 11, "[NN_LC_PE]run");
            QCOMPARE(cells(writer, Phase::Execution), "LR 11/3, LC 8/8");
            QCOMPARE(cells(writer, Phase::Execution, aospRules), "LR 1/-7, LC 8/8");
        }
    }

    void anAidlServiceIsADriver()
    {
        AtraceWriter writer;
        writer.span(0, 10, "[NN_LR_PC]a").span(1, 9, "AIDL::ndk::IDevice::prepareModel::client");
        writer.on(200, 200).span(2, 8, "AIDL::ndk::IDevice::prepareModel::server").span(3, 7, "[NN_LD_PC]b");
        QCOMPARE(cells(writer, Phase::Compilation), "LR 10/2, LI 8/2, LD 6/6");
        QCOMPARE(cells(writer, Phase::Compilation, aospRules), "LR 10/2, LI 8/2, LC 6/6");
    }

    void subtractedTimeCountsOnce()
    {
        AtraceWriter writer;
        writer.span(0, 10, "[NN_LR_PC]a").span(1, 9, "[NN_LI_PC]b").span(3, 5, "[SUB][NN_LR_PC]c");
        QCOMPARE(cells(writer, Phase::Compilation), "LR 10/4, LI 6/6");
        QCOMPARE(cells(writer, Phase::Compilation, aospRules), "LR 12/6, LI 6/6");
    }

    void aDriverCanMixSynchronousAndAsynchronousCalls()
    {
        AtraceWriter writer;
        writer.on(200, 200).span(0, 1, "HIDL::IPreparedModel::execute::server");
        writer.span(20, 25, "HIDL::IPreparedModel::executeSynchronously::server");
        writer.on(200, 201).span(2, 9, "[NN_LC_PCO]conv").span(10, 11, "HIDL::IExecutionCallback::notify::client");
        QCOMPARE(cells(writer, Phase::Execution), "LD 15/15");
    }

    void warmUpAndBenchmarkStandApartAndDriverAndCpuSideBySide()
    {
        AtraceWriter writer;
        addNnapiBenchmark(writer, 0, 1);
        const TracePtr trace = writer.load();
        const Run run = account(*trace).runs.at(0);
        QCOMPARE(run.executions, (std::array<std::uint64_t, sectionCount>{0, 2, 1}));
        QCOMPARE(cells(run.benchmark.value(), Phase::Execution),
                 "LA 970/100, LR 870/170, LI 500/100, LD 400/400, LC 200/200");
        QCOMPARE(run.spansOf(StackLayer::Driver, Phase::Execution, Section::WarmUp).size(), 2U);
        QCOMPARE(run.spansOf(StackLayer::Runtime, Phase::Termination, Section::Other).size(), 1U);
        QCOMPARE(titleOf(*trace, run), "Run 1: mobilenet");
    }

    void aRunWithoutAnOverallSpanLastsAsLongAsItsPhases()
    {
        AtraceWriter writer;
        writer.span(0, 10, "[NN_LA_PE]run").span(1, 9, runtime + "Execution_compute");
        QCOMPARE(account(*writer.load()).runs.at(0).whole[Phase::Overall].allLayers, 10'000);
    }

    void marksAtTheSameTimeKeepTheirOrder()
    {
        AtraceWriter inside;
        inside.begin(0, "[NN_LR_PP]outer").begin(5, "[NN_LR_PP]a").begin(5, "[SW][NN_LR_PP]b").end(5).end(5).end(9);
        QCOMPARE(cells(inside, Phase::Preparation), "LR 9/9");

        AtraceWriter before;
        before.span(0, 5, "[NN_LA_PO]first").on(100, 101).span(5, 5, runtime + "Execution_compute");
        const Accounts accounts = account(*before.on(100, 100).span(5, 9, "[NN_LA_PO]second").load());
        QCOMPARE(accounts.runs.at(0).whole.executions, 1U);
        QCOMPARE(accounts.runs.at(1).whole.executions, 0U);
    }

    void anUnfinishedRunHasATableOnlyByDefault()
    {
        const TracePtr trace = AtraceWriter().begin(0, "[NN_LA_PO]run").span(1, 3, "[NN_LR_PP]a").load();
        QCOMPARE(cells(account(*trace).runs.at(0).whole, Phase::Overall), "LR 2/2");
        QVERIFY(account(*trace, aospRules).runs.empty());
        QCOMPARE(account(*trace, aospRules).problems.at(0).kind, "unfinished-run");
    }

    void aSpanIsTaggedByItsNameItsProcessAndItsCaller()
    {
        AtraceWriter writer;
        writer.span(0, 9, "[NN_LR_PC]a").span(1, 2, "HIDL::IAllocator::allocate::client").span(3, 4, "draw");
        writer.on(200, 200).span(5, 8, "HIDL::IDevice::prepareModel::server").span(6, 7, "[NN_LC_PTR]b");
        writer.on(300, 300)
            .span(10, 11, "HIDL::IAllocator::allocate::client")
            .begin(12, "HIDL::IPreparedModelCallback::notify::server");
        const TracePtr trace = writer.load();
        const Tags tags(*trace, account(*trace));
        std::map<Nanoseconds, std::string> found;
        for (const SpanId span : trace->spans.ids()) {
            const Tag tag = tags.of(*trace, span);
            found[trace->spans.time(span).begin] =
                tag.isNnapi ? fmt::format("{}_{}", codeOf(*tag.layer), codeOf(tag.phase)) : "other";
        }
        QCOMPARE(toVector(found | std::views::values),
                 (std::vector<std::string>{"LR_PC", "LI_PC", "other", "LD_PC", "LD_PTR", "other", "LI_PC"}));
    }

    void callsBeyondTheDepthLimitCountInTheirCallers()
    {
        AtraceWriter writer;
        constexpr std::int64_t depth = maxCallDepth + 5;
        for (std::int64_t level = 0; level < depth; ++level)
            writer.span(level, 2 * depth - level, "[NN_LR_PP]f");
        const Accounts accounts = account(*writer.load());
        QCOMPARE(cells(accounts.runs.at(0).whole, Phase::Preparation), fmt::format("LR {0}/{0}", 2 * depth));
        QCOMPARE(accounts.problems.at(0).count, 5U);
    }

    void noTimeIsNegativeAndSelfTimesFitInTheTotals()
    {
        std::mt19937 random(1);
        for (int round = 0; round < 400; ++round) {
            AtraceWriter writer;
            for (const int thread : {100, 101, 200})
                addRandomCalls(writer.on(thread / 100 * 100, thread), random, true);
            for (const Run &run : account(*writer.load()).runs) {
                for (const PhaseGrid &table :
                     {run.whole, run.warmUp.value_or(PhaseGrid()), run.benchmark.value_or(PhaseGrid())}) {
                    for (const PhaseTimes &column : table.columns) {
                        Nanoseconds selfSum = 0;
                        for (const StackLayer layer : tableLayers) {
                            const Nanoseconds self = column.at(Measure::Self, layer).value_or(0);
                            QVERIFY(0 <= self && self <= column.at(Measure::Total, layer).value_or(0));
                            selfSum += self;
                        }
                        QVERIFY(selfSum <= column.allLayers);
                    }
                }
            }
        }
    }

    void noLayerSpendsMoreThanItsThreadHad()
    {
        std::mt19937 random(2);
        for (int round = 0; round < 400; ++round) {
            AtraceWriter writer;
            addRandomCalls(writer, random, false);
            const TracePtr trace = writer.load();
            const PhaseGrid table = account(*trace).runs.at(0).whole;
            for (const StackLayer layer : tableLayers) {
                Nanoseconds sum = 0;
                for (const Phase phase : mainPhases)
                    sum += table[phase].at(Measure::Total, layer).value_or(0);
                QVERIFY(sum <= trace->extent.duration());
            }
        }
    }
};

QTEST_APPLESS_MAIN(NnapiTest)
#include "tst_nnapi.moc"
