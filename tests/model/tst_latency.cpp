#include "model/analysis/explanation.h"
#include "support/simulation.h"

#include <QTest>

using namespace layerline;
using namespace layerline::test;

namespace {

Simulation even(std::size_t inferences, std::uint32_t seed = 1)
{
    Simulation simulation = Simulation::chain(std::vector<Nanoseconds>(6, 100'000));
    simulation.inferenceCount = inferences;
    simulation.noise = 0.03;
    simulation.seed = seed;
    return simulation;
}

Summary summaryOf(const Simulation &simulation)
{
    return Summary::of(Costs::of(simulation.run(), {}));
}

} // namespace

class LatencyTest : public QObject
{
    Q_OBJECT

private slots:
    void otherShapesAreNeitherOutliersNorWarmUpNorASlowerDevice()
    {
        for (std::uint32_t seed = 1; seed <= 40; ++seed) {
            const std::size_t period = 5 + seed % 9;
            const auto isLong = [=](std::size_t at) { return seed % 2 == 0 ? at % period == 0 : at >= 2 * period; };
            Simulation simulation = even(60, seed);
            simulation.factor = [&](std::size_t at, std::size_t) { return isLong(at) ? 8 : 1; };
            QVERIFY(!summaryOf(simulation).findings.empty());
            simulation.shapes = [&](std::size_t at) { return isLong(at) ? "1x48" : "1x1"; };
            const Summary summary = summaryOf(simulation);
            QCOMPARE(summary.shapeGroups.size(), 2U);
            QVERIFY2(summary.findings.empty(), qPrintable(QString::number(seed)));
        }
    }

    void aStallIsFoundAmongItsOwnShapes()
    {
        Simulation simulation = even(60);
        simulation.shapes = [](std::size_t at) { return at % 3 == 0 ? "1x48" : "1x1"; };
        simulation.factor = [](std::size_t at, std::size_t layer) {
            return at % 3 == 0 ? 8 : at == 31 && layer == 2 ? 10 : 1;
        };
        const Summary summary = summaryOf(simulation);
        QCOMPARE(summary.outliers, std::vector{InferenceId{31}});
        const Explanation stalled = explainInference(summary, InferenceId{31});
        QCOMPARE(stalled.cause, Cause::OneLayer);
        QCOMPARE(stalled.layers[0].layer, LayerId{2});
        QCOMPARE(describeCause(*summary.trace, explainInference(summary, InferenceId{30})),
                 "It did more work, on inputs of 1x48.");
    }

    void aShortRunThatStartsFastIsAChangeOfSpeed()
    {
        for (std::uint32_t seed = 1; seed <= 40; ++seed) {
            Simulation simulation = even(14 + seed % 10, seed);
            QVERIFY(!summaryOf(simulation).speedChange);
            const std::uint32_t from = 3 + seed % 5;
            simulation.factor = [=](std::size_t at, std::size_t) { return at < from ? 1 : 1.6; };
            const Summary summary = summaryOf(simulation);
            QCOMPARE(summary.speedChange->first, InferenceId{from});
            QVERIFY(summary.outliers.empty());
        }
    }

    void aHeavyTailIsAFindingHoweverWideTheSpread()
    {
        Simulation simulation = even(2443);
        simulation.sharedNoise = 0.6;
        const Summary summary = summaryOf(simulation);
        QVERIFY(std::ranges::binary_search(summary.outliers, *slowestInference(summary.network(), {})));
        const auto found = std::ranges::find(summary.findings, finding::outliers, &Finding::kind);
        QVERIFY(found != summary.findings.end());
        QVERIFY(found->evidence.find("The tail is heavy") != std::string::npos);
    }
};

QTEST_GUILESS_MAIN(LatencyTest)
#include "tst_latency.moc"
