// The statistics of a live run that has let go of its oldest spans, against those of one that kept them all.

#include "model/analysis/summary.h"
#include "model/statistics/whole_run.h"
#include "support/printing.h"
#include "support/simulation.h"

#include <QTest>

using namespace layerline;
using namespace layerline::test;

namespace {

void compareFigures(const Distribution &found, const Distribution &exact)
{
    QCOMPARE(found.count, exact.count);
    QCOMPARE(found.total, exact.total);
    QCOMPARE(found.min, exact.min);
    QCOMPARE(found.max, exact.max);
    QVERIFY(std::abs(found.mean - exact.mean) <= exact.mean * 1e-9);
    QVERIFY(std::abs(*found.deviation - *exact.deviation) <= *exact.deviation * 1e-6);
    for (const auto percentile : {&Figures::median, &Figures::p95, &Figures::p99})
        QVERIFY(std::abs(*(found.*percentile) - *(exact.*percentile)) <= *(exact.*percentile) / 250);
    QCOMPARE(std::accumulate(found.histogram.bins.begin(), found.histogram.bins.end(), found.histogram.beyond),
             exact.count);
}

// It starts with a warm-up, and slows down half-way, so that its end alone is not like the whole.
Simulation longRun()
{
    Simulation simulation = Simulation::chain({40'000, 900'000, 5'000'000'000, 70});
    simulation.inferenceCount = 2000;
    simulation.noise = 0.03;
    simulation.factor = [](std::size_t inference, std::size_t layer) {
        return inference < 3 ? 4.0 : inference >= 1500 && layer == 1 ? 3.0 : 1.0;
    };
    return simulation;
}

} // namespace

class WholeRunTest : public QObject
{
    Q_OBJECT

private slots:
    void aTallyHasTheFiguresOfItsValues()
    {
        std::mt19937_64 random(1);
        for (int round = 0; round < 60; ++round) {
            Tally tally;
            std::vector<Nanoseconds> values(1 + random() % 3000);
            const std::uint64_t least = random() >> (16 + round % 48);
            for (Nanoseconds &value : values)
                tally.add(value = static_cast<Nanoseconds>(least + (random() >> (16 + random() % 48))));
            compareFigures(*tally.distribution(), *Distribution::of(values));
        }
        QVERIFY(!Tally().distribution());
    }

    void evictionLosesNothingOfTheStatistics_data()
    {
        QTest::addColumn<bool>("leavesOutWarmUp");
        QTest::addColumn<QString>("coverage");
        QTest::newRow("all") << false << "all 2,000 inferences";
        QTest::newRow("without warm-up") << true << "all 1,997 inferences after the first 3";
    }

    void evictionLosesNothingOfTheStatistics()
    {
        QFETCH(const bool, leavesOutWarmUp);
        QFETCH(const QString, coverage);
        const auto summaryOf = [&](const TracePtr &trace) {
            Document document(trace);
            document.coverage.leavesOutWarmUp = leavesOutWarmUp;
            return summarise(document).at(0);
        };
        TraceBuilder builder;
        longRun().addTo(builder);
        const SummaryPtr exact = summaryOf(builder.snapshot());
        QVERIFY(!exact->wholeRun);
        // The first ends within the warm-up.
        for (const std::size_t count : {4, 3001, 4995})
            evictKeepingTimes(builder, count);
        const SummaryPtr latest = summaryOf(builder.finish());
        QCOMPARE(latest->coverage(), "the latest 399 inferences");

        const Costs &whole = *latest->wholeRun;
        QCOMPARE(QString::fromStdString(whole.coverage()), coverage);
        compareFigures(*whole.statistics.latency, *exact->statistics.latency);
        for (const LayerId id : whole.graph().ids()) {
            compareFigures(*whole.statistics[id].durations, *exact->statistics[id].durations);
            QCOMPARE(whole.statistics.share(id), exact->statistics.share(id));
            const std::optional<SpanId> slowest = exact->statistics[id].slowest;
            QVERIFY(whole.statistics[id].slowest == (whole.trace->spans.contains(*slowest) ? slowest : std::nullopt));
        }
        QVERIFY(*latest->statistics[LayerId{1}].durations->median >
                2 * *whole.statistics[LayerId{1}].durations->median);
    }
};

QTEST_GUILESS_MAIN(WholeRunTest)
#include "tst_whole_run.moc"
