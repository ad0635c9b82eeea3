#include "model/analysis/explanation.h"
#include "model/analysis/summary.h"
#include "model/base/parsing.h"
#include "model/document/joining.h"
#include "model/tables/excess_table.h"
#include "support/disturbed_run.h"
#include "support/files.h"
#include "support/soundness.h"

#include <QTest>

using namespace layerline;
using namespace layerline::test;

namespace {

tl::expected<TracePtr, Refusal> join(const DisturbedRun &run)
{
    return joinSystemTrace(*load(run.stream), *load(asBytes(run.text)));
}

// With the stream's own record of the machine, which `write` makes from each inference's time.
Summary withMachine(const std::function<void(MachineWriter &, InferenceId, TimeRange)> &write)
{
    auto trace = std::make_shared<Trace>(*load(DisturbedRun().stream));
    MachineWriter machine;
    for (const InferenceId id : idsBetween<InferenceId>(0, trace->networks[0].inferences.size()))
        write(machine, id, trace->spans.time(trace->networks[0][id].span));
    machine.knowUntil(trace->extent.end);
    trace->machine = machine.snapshot();
    return Summary::of(Costs::of(trace, {}));
}

std::string messageOf(const Summary &summary, std::string_view kind)
{
    const auto found = std::ranges::find(summary.findings, kind, &Finding::kind);
    return found == summary.findings.end() ? "" : found->message();
}

constexpr Tid worker{4242};

} // namespace

class CausesTest : public QObject
{
    Q_OBJECT

private slots:
    void eachCauseGetsItsOwnTime()
    {
        for (const Nanoseconds lead : {Nanoseconds{0}, Nanoseconds{37'411'000'000}}) {
            const TracePtr trace = join(DisturbedRun(lead)).value();
            QCOMPARE(findUnsoundness(*trace), "");
            const Summary summary = Summary::of(Costs::of(trace, {}));

            const Explanation lost = explainInference(summary, DisturbedRun::preempted);
            QCOMPARE(describeCause(*trace, lost),
                     "It lost the CPU for 9.00 ms, to backup 99. The layers that were running are not at fault.");
            QCOMPARE(lost.machine->offCpu, 9'000'000);
            QCOMPARE(lost.layers.front().excess(), 0);

            const Explanation slow = explainInference(summary, DisturbedRun::halfClock);
            QCOMPARE(describeCause(*trace, slow), "It ran at 1.00 GHz instead of 2.00 GHz, which cost 6.00 ms.");

            const Explanation stalled = explainInference(summary, DisturbedRun::blocked);
            QCOMPARE(stalled.cause, Cause::OneLayer);
            QVERIFY(stalled.machine->offCpu == 8'000'000 && stalled.layers.front().excess() == 8'000'000);

            for (const Explanation &why : {lost, slow, stalled}) {
                const Table table = excessTable(summary.graph(), why);
                Nanoseconds sum = 0;
                for (std::size_t row = 0; row < table.rowCount; ++row)
                    sum += std::get<Nanoseconds>(*table.columns.back().cell(row));
                QCOMPARE(sum, why.excess());
            }
            QCOMPARE(messageOf(summary, finding::preempted),
                     "1 of 30 inferences lost the CPU for 9.00 ms. Without that, p99 is 14.0 ms, not 15.0 ms. Most of "
                     "it went to backup 99.");
            QVERIFY(contains(messageOf(summary, finding::frequency), "In inference 10 the thread ran at 1.00 GHz"));
        }
    }

    void theSystemsSpansShareTheTimelineAndTheCaptureKeepsItsIds()
    {
        const DisturbedRun run(5'000'000'000);
        const TracePtr alone = load(run.stream);
        const TracePtr joined = join(run).value();
        QCOMPARE(joined->spans.size(), alone->spans.size() + 1);
        for (const SpanId span : alone->spans.ids())
            QVERIFY(joined->spans[span] == alone->spans[span] &&
                    joined->spans.extras(span).guids == alone->spans.extras(span).guids &&
                    joined->nameOf(span) == alone->nameOf(span));
        const auto added = toId<SpanId>(alone->spans.size());
        QCOMPARE(joined->nameOf(added), "setUp");
        QCOMPARE(joined->spans.time(added).begin, 100'000'000'000);
    }

    void clocksAreNeverGuessed()
    {
        QVERIFY(join(DisturbedRun(0, false)));
        QVERIFY(contains(join(DisturbedRun(4'000'000, false)).error().message, "off the CPU while it writes events"));
        QVERIFY(contains(join(DisturbedRun(60'000'000'000, false)).error().message, "share no stretch of time"));
        const TracePtr other = load(asBytes(R"([{"ph":"X","name":"a","ts":1,"dur":2,"pid":1,"tid":4242}])"));
        QVERIFY(contains(joinSystemTrace(*other, *load(asBytes(DisturbedRun().text))).error().message,
                         "no clock of the system"));

        const Summary shifted = withMachine([](MachineWriter &machine, InferenceId, TimeRange time) {
            machine.setLeaving(worker, time.begin - 2'000'000, {}, ThreadState::Preempted);
            machine.setRunning(worker, time.end, {});
        });
        QVERIFY(!messageOf(shifted, finding::unrelatedClocks).empty() &&
                messageOf(shifted, finding::preempted).empty());
        QVERIFY(!explainInference(shifted, DisturbedRun::preempted).machine);
    }

    void aLittleCoreAndHeatAreNamed()
    {
        const Summary summary = withMachine([](MachineWriter &machine, InferenceId id, TimeRange time) {
            const bool isSlow = id == DisturbedRun::halfClock;
            machine.describeCpu(CpuId{0}, 512, {});
            machine.describeCpu(CpuId{4}, 1024, {});
            machine.setRunning(worker, time.begin - 1000, isSlow ? CpuId{0} : CpuId{4});
            machine.addSample(GaugeKind::Temperature, 0, {time.begin - 1000, isSlow ? 91.0 : 60.0}, "soc");
            machine.addSample(GaugeKind::Throttling, 0, {time.begin - 1000, isSlow ? 2.0 : 0.0}, "cpufreq");
        });
        QCOMPARE(describeCause(*summary.trace, explainInference(summary, DisturbedRun::halfClock)),
                 "It ran on CPU 0, a slower core than CPU 4, which cost 6.00 ms. The device was throttled, and soc was "
                 "at 91 °C.");
    }

    void sampledWaitsAreTakenFromTheLayerThatHeldThem()
    {
        Nanoseconds waited = 0;
        const Summary summary = withMachine([&](MachineWriter &machine, InferenceId id, TimeRange time) {
            machine.addWaits(worker, {time.begin - 1'000'000, waited});
            waited += id == DisturbedRun::preempted ? 9'000'000 : 0;
            machine.addWaits(worker, {time.end + 1'000'000, waited});
        });
        const Explanation lost = explainInference(summary, DisturbedRun::preempted);
        QVERIFY(lost.cause == Cause::Preempted && lost.machine->offCpu == 9'000'000 &&
                lost.layers.front().excess() == 0);
        QCOMPARE(explainInference(summary, DisturbedRun::blocked).cause, Cause::OneLayer);
        QVERIFY(!messageOf(summary, finding::preempted).empty());
    }

    void theMachineOfAVersion1RecordingStaysReadable()
    {
        const TracePtr trace = load(sourcePath("tests/fixtures/llcap/version1-machine.llcap"));
        QVERIFY(trace->problems.empty());
        QCOMPARE(messageOf(Summary::of(Costs::of(trace, {})), finding::preempted),
                 "1 of 5 inferences lost the CPU for 1.86 ms. Without that, p99 is 386 µs, not 2.22 ms.");
    }

    void aTailWithAnotherCauseIsNotPromisedAway()
    {
        const Summary summary = withMachine([](MachineWriter &machine, InferenceId id, TimeRange time) {
            machine.setRunning(worker, time.begin - 1000, {});
            if (id == DisturbedRun::blocked) {
                machine.setLeaving(worker, time.begin + 2'500'000, {}, ThreadState::Preempted);
                machine.setRunning(worker, time.begin + 10'500'000, {});
            }
        });
        QVERIFY(contains(messageOf(summary, finding::preempted), "The slowest inferences have another cause."));
    }

    void lostSwitchesLeaveTheTimeOffTheCpuUnknown()
    {
        const Summary summary = withMachine([](MachineWriter &machine, InferenceId id, TimeRange time) {
            machine.setRunning(worker, time.begin - 1000, {});
            if (id == DisturbedRun::preempted) {
                machine.setLeaving(worker, time.begin + 2'500'000, {}, ThreadState::Preempted);
                machine.forgetStates();
            }
        });
        QVERIFY(!explainInference(summary, DisturbedRun::preempted).machine);
        QCOMPARE(explainInference(summary, DisturbedRun::blocked).machine->offCpu, 0);
    }
};

QTEST_GUILESS_MAIN(CausesTest)
#include "tst_causes.moc"
