#include "model/compare/comparison.h"
#include "model/statistics/robust.h"
#include "model/tables/change_table.h"
#include "support/files.h"
#include "support/simulation.h"

#include <QTest>

#include <bit>
#include <numeric>

using namespace layerline;
using namespace layerline::test;

namespace {

Comparison compareTraces(TracePtr base, TracePtr changed)
{
    return compare(Costs::of(std::move(base), {}), Costs::of(std::move(changed), {}));
}

Comparison compareRuns(const Simulation &base, Simulation changed)
{
    changed.seed = base.seed + 1'000'000;
    return compareTraces(base.run(), changed.run());
}

std::size_t flaggedCount(const Comparison &result)
{
    return result.count(Change::Slower) + result.count(Change::Faster);
}

// The same network on a device whose clock has changed: by up to twice, unevenly over a band of a tenth for heavy
// layers, as real captures show, and of six tenths for tiny ones.
Simulation drifted(Simulation simulation)
{
    std::mt19937 random(simulation.seed);
    std::uniform_real_distribution<double> spread(-1, 1);
    const double drift = std::pow(2, spread(random));
    for (Nanoseconds &time : simulation.times)
        time = scaledTime(time, drift * (1 + spread(random) * (time > 50'000 ? 0.05 : 0.3)));
    return simulation;
}

// For each layer of the changed graph, its position in the base, or "+".
std::string partners(const Comparison &result)
{
    std::vector<std::string> cells(result.changed.graph().layers.size());
    for (const LayerChange &row : result.layers) {
        if (row.layer.changed)
            cells[raw(*row.layer.changed)] = row.layer.base ? std::to_string(raw(*row.layer.base)) + " " : "+ ";
    }
    return std::accumulate(cells.begin(), cells.end(), std::string());
}

Simulation named(Simulation simulation, const std::vector<std::string> &names)
{
    for (std::size_t at = 0; at < simulation.layers.size(); ++at)
        simulation.layers[at].name = names[at % names.size()];
    return simulation;
}

Simulation unnamed(Simulation simulation)
{
    return named(std::move(simulation), {"<Unnamed>"});
}

} // namespace

class CompareTest : public QObject
{
    Q_OBJECT

private slots:
    void errorRatesHold_data()
    {
        QTest::addColumn<double>("noise");
        QTest::addColumn<double>("sharedNoise");
        QTest::addColumn<double>("stallChance");
        QTest::newRow("quiet") << 0.02 << 0.0 << 0.0;
        QTest::newRow("noisy layers") << 0.15 << 0.0 << 0.02;
        QTest::newRow("unsteady clock") << 0.08 << 0.3 << 0.05;
    }

    void errorRatesHold()
    {
        QFETCH(double, noise);
        QFETCH(double, sharedNoise);
        QFETCH(double, stallChance);
        constexpr std::uint32_t pairCount = 400;
        std::uint32_t falseAlarms = 0;
        std::ptrdiff_t found = 0;
        for (std::uint32_t seed = 0; seed < pairCount; ++seed) {
            Simulation base = Simulation::convolutional();
            std::tie(base.noise, base.sharedNoise, base.stallChance, base.seed) =
                std::tuple(noise, sharedNoise, stallChance, seed);
            Simulation changed = drifted(base);
            falseAlarms += flaggedCount(compareRuns(base, changed)) > 0 ? 1 : 0;
            const std::size_t slowed = seed % 8;
            changed.times[slowed] = scaledTime(changed.times[slowed], 1.25);
            const Comparison result = compareRuns(base, changed);
            found += std::ranges::count_if(result.layersSlowerBy(0), [&](const LayerChange *row) {
                return row->layer.base == toId<LayerId>(slowed);
            });
        }
        qInfo("Of %u pairs, %u unchanged ones were flagged and %td slowdowns found.", pairCount, falseAlarms, found);
        QVERIFY(falseAlarms <= pairCount * 5 / 100);
        QVERIFY(found >= pairCount * 95 / 100);
    }

    void significanceHoldsWhereNoiseDwarfsTheThreshold()
    {
        int falseAlarms = 0;
        for (std::uint32_t seed = 0; seed < 200; ++seed) {
            Simulation base = Simulation::chain(std::vector<Nanoseconds>(30, 100'000));
            std::tie(base.noise, base.inferenceCount, base.seed) = std::tuple(0.6, 15, seed);
            falseAlarms += flaggedCount(compareRuns(base, base)) > 0 ? 1 : 0;
        }
        QVERIFY2(falseAlarms <= 10, qPrintable(QString::number(falseAlarms)));
    }

    void theRankTestAgreesWithCountingEveryOrdering()
    {
        constexpr int size = 11;
        std::vector<std::pair<int, double>> results;
        for (unsigned members = 0; members < 1U << size; ++members) {
            if (std::popcount(members) != 4)
                continue;
            std::array<std::vector<double>, 2> samples;
            int inversions = 0;
            for (int value = 0; value < size; ++value) {
                samples[members >> value & 1].push_back(value);
                inversions += (members >> value & 1) != 0 ? static_cast<int>(samples[0].size()) : 0;
            }
            results.emplace_back(std::abs(2 * inversions - 4 * 7), RankTest(samples[0], samples[1]).pValue(0));
        }
        for (const auto &result : results) {
            const auto asFar =
                std::ranges::count_if(results, [&](const auto &other) { return other.first >= result.first; });
            QVERIFY(std::abs(result.second - ratioOf(asFar, std::ssize(results))) < 1e-9);
        }
    }

    void aSlowdownOfEverythingIsDriftAndFailsTheGate()
    {
        Simulation base = Simulation::convolutional();
        base.noise = 0.05;
        Simulation changed = base;
        changed.factor = [](std::size_t, std::size_t) { return 1.3; };
        const Comparison result = compareRuns(base, changed);
        QVERIFY(std::abs(*result.driftRatio - 1.3) < 0.02);
        QCOMPARE(flaggedCount(result), 0U);
        QVERIFY(result.isLatencySlowerBy(20));
        QVERIFY(!result.isLatencySlowerBy(40));
        QVERIFY(!compareRuns(changed, base).isLatencySlowerBy(0));
    }

    void aDominantLayerIsNotMistakenForDrift()
    {
        Simulation base = Simulation::chain({700'000, 100'000, 100'000, 100'000});
        base.noise = 0.05;
        Simulation changed = base;
        changed.times[0] *= 2;
        const Comparison result = compareRuns(base, changed);
        QVERIFY(std::abs(*result.driftRatio - 1) < 0.03);
        QCOMPARE(result.layers.front().change, Change::Slower);
        QCOMPARE(flaggedCount(result), 1U);
    }

    void theCostliestSlowdownComesFirst()
    {
        const Simulation base = Simulation::convolutional();
        Simulation changed = base;
        changed.times[7] *= 3;
        changed.times[1] *= 2;
        changed.times[4] /= 4;
        const Comparison result = compareRuns(base, changed);
        const Table table = changeTableForPeople(std::make_shared<Comparison>(result));
        QCOMPARE(toVector(table.columns | std::views::transform([](const TableColumn &of) { return of.text(0); })),
                 (std::vector<std::string>{"layer1", "slower", "300 µs", "600 µs", "2.00×", "2.00×", "+300 µs"}));
        QCOMPARE(result.labelOf(result.layers[1]), "layer7");
        QCOMPARE(result.layers[2].change, Change::Faster);
    }

    void oneInferenceCannotJudgeNoise()
    {
        Simulation base = Simulation::convolutional();
        base.inferenceCount = 2000;
        Simulation changed = base;
        changed.inferenceCount = 1;
        changed.times[0] *= 5;
        const Comparison result = compareRuns(base, changed);
        QVERIFY(!result.canJudgeNoise());
        QCOMPARE(flaggedCount(result), 0U);
        QVERIFY(!result.isLatencySlowerBy(0));
        QCOMPARE(result.layers.front().ratio(), 5.0);
        QVERIFY(describe(result).back().find("noise cannot be judged") != std::string::npos);
    }

    void twoRangesOfOneCaptureCompare()
    {
        Simulation simulation = Simulation::convolutional();
        simulation.noise = 0.05;
        simulation.factor = [](std::size_t at, std::size_t layer) { return at >= 25 && layer == 4 ? 1.5 : 1; };
        const TracePtr trace = simulation.run();
        const Comparison result =
            compare(Costs::of(trace, {}, {.end = InferenceId{25}}), Costs::of(trace, {}, {.first = InferenceId{25}}));
        QCOMPARE(flaggedCount(result), 1U);
        QCOMPARE(result.layers.front().layer.changed, LayerId{4});
    }

    void unnamedBranchesMatchInWhicheverOrderTheyAreDeclared()
    {
        const auto diamond = [](bool leftFirst) {
            Simulation simulation;
            const LayerId input = simulation.add("", 10, {});
            const std::array branches{simulation.add("", 10, {input}), simulation.add("", 10, {input})};
            simulation.add("", 10, {branches[leftFirst ? 0 : 1], branches[leftFirst ? 1 : 0]});
            return simulation;
        };
        QCOMPARE(partners(compareRuns(diamond(true), diamond(false))), "0 2 1 3 ");
    }

    void anInsertedLayerShiftsNoOther()
    {
        const Simulation base = Simulation::chain({10, 500, 20, 900, 30});
        const Simulation changed = Simulation::chain({10, 500, 20, 150, 900, 30});
        QCOMPARE(partners(compareRuns(unnamed(base), unnamed(changed))), "0 1 2 + 3 4 ");
        QCOMPARE(partners(compareRuns(unnamed(changed), unnamed(base))), "0 1 2 4 5 ");
        QCOMPARE(partners(compareRuns(named(base, {"a", "conv", "b", "conv", "c"}),
                                      named(changed, {"a", "conv", "conv", "b", "conv", "c"})))
                     .substr(6),
                 "2 3 4 ");
    }

    void insertedCopiesAreSeenThrough()
    {
        Simulation changed = unnamed(Simulation::chain({10, 10, 10, 10, 10}));
        changed.layers[1].name = changed.layers[3].name = "[ <Unnamed> (0) -> <Unnamed> (0) ]";
        QCOMPARE(partners(compareRuns(unnamed(Simulation::chain({10, 10, 10})), changed)), "0 + 1 + 2 ");
    }

    void aRenamedLayerMatchesUnlessItsOperationDiffers()
    {
        Simulation base = Simulation::chain({10, 20, 30});
        Simulation changed = base;
        changed.layers[1].name = "renamed";
        QCOMPARE(partners(compareRuns(base, changed)), "0 1 2 ");
        base.layers[1].operation = Operation{.type = "Conv"};
        changed.layers[1].operation = Operation{.type = "Pool"};
        QCOMPARE(partners(compareRuns(base, changed)), "0 + 2 ");
        QCOMPARE(compareRuns(base, changed).count(Change::Removed), 1U);
    }

    void quantisedLayersMatchTheirOriginals()
    {
        Simulation base = named(Simulation::chain({90, 50}), {"a/Conv", "b/Gemm"});
        Simulation changed =
            named(Simulation::chain({9, 40, 9, 9, 20, 9}), {"x_QuantizeLinear", "a/Conv_quant", "a/Conv_quant_mul",
                                                            "a/Conv_cast", "b/Gemm_MatMul_quant", "b/Gemm_Add"});
        changed.layers[1].sourceName = "a/Conv";
        changed.layers[4].sourceName = "b/Gemm_MatMul";
        base.capabilities = changed.capabilities = layersInOrder;
        QCOMPARE(partners(compareRuns(base, changed)), "+ 0 + + 1 + ");
        QCOMPARE(partners(compareRuns(changed, base)), "1 4 ");
    }

    void aLongUnnamedChainAlignsAroundAnInsertion()
    {
        std::mt19937 random(3);
        std::vector<Nanoseconds> times(3000);
        std::ranges::generate(times, [&] { return 1000 + random() % 50'000; });
        Simulation base = unnamed(Simulation::chain(times));
        times.insert(times.begin() + 1200, 30, 100);
        Simulation changed = unnamed(Simulation::chain(times));
        base.inferenceCount = changed.inferenceCount = 1;
        for (const LayerChange &row : compareRuns(base, changed).layers)
            QCOMPARE(row.baseMedian.value_or(100), *row.changedMedian);
    }

    void networksMatchByTheirLayersNotTheirOrder()
    {
        const Simulation one = named(Simulation::chain({1, 2, 3}), {"a", "b", "c"});
        const auto capture = [](const std::vector<Simulation> &networks) {
            TraceBuilder builder;
            for (const Simulation &network : networks)
                network.addTo(builder);
            return builder.finish();
        };
        const TracePtr base = capture({one, named(one, {"x", "y", "z"})});
        const TracePtr changed = capture({named(one, {"p", "q", "r"}), named(one, {"x", "y", "w"}), one});
        const std::vector<Match<NetworkId>> expected{
            {{}, NetworkId{0}}, {NetworkId{1}, NetworkId{1}}, {NetworkId{0}, NetworkId{2}}};
        QCOMPARE(matchNetworks(*base, *changed), expected);
    }

    void aQuantisedModelIsHeldAgainstItsOriginal()
    {
        SKIP_WITHOUT_SAMPLES();
        const TracePtr original = load(samplePath("other/ort/pi5-mobilenetv2-fp32-a.json"));
        const Comparison repeat = compareTraces(original, load(samplePath("other/ort/pi5-mobilenetv2-fp32-b.json")));
        QCOMPARE(repeat.count(Change::Same), 55U);
        const Comparison quantised = compareTraces(original, load(samplePath("other/ort/pi5-mobilenetv2-quant.json")));
        QVERIFY(quantised.count(Change::Same) >= 50);
        QVERIFY(quantised.count(Change::Added) >= 300);
        QVERIFY(*quantised.latencyRatio > 1);
        QVERIFY(!quantised.canJudgeNoise());
        QVERIFY(describe(quantised)[1].starts_with("Layers changed unevenly"));
    }

    void theRealRegressionIsFoundUnderDrift()
    {
        SKIP_WITHOUT_SAMPLES();
        const Comparison result =
            compareTraces(load(samplePath("armnn/branchy.bin")), load(samplePath("armnn/branchy-slower.bin")));
        QVERIFY(std::abs(*result.driftRatio - 0.5) < 0.02);
        QCOMPARE(flaggedCount(result), 1U);
        QCOMPARE(result.labelOf(result.layers.front()), "block2/conv3x3");
        QVERIFY(std::abs(*result.layers.front().ownRatio - 2.2) < 0.1);
    }

    void realRunsOfOneNetworkDoNotDiffer()
    {
        SKIP_WITHOUT_SAMPLES();
        std::vector<TracePtr> runs;
        for (const std::string name : {"branchy", "dropped", "killed", "late-activation", "live-counters", "unnamed"})
            runs.push_back(load(samplePath("armnn/" + name + ".bin")));
        for (const TracePtr &base : runs) {
            for (const TracePtr &changed : runs)
                QCOMPARE(compareTraces(base, changed).count(Change::Same), 20U);
        }
        const TracePtr mixed = load(samplePath("armnn/two-backends.bin"));
        for (const TracePtr &base : {runs.front(), runs.back()}) {
            const Comparison result = compareTraces(base, mixed);
            QCOMPARE(result.count(Change::Added), 12U);
            QCOMPARE(result.count(Change::Removed) + result.count(Change::Slower), 0U);
        }
    }
};

QTEST_GUILESS_MAIN(CompareTest)
#include "tst_compare.moc"
