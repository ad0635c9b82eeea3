#include "model/base/parsing.h"
#include "model/compare/comparison.h"
#include "model/compare/trend.h"
#include "model/compare/verdict.h"
#include "model/statistics/robust.h"
#include "model/tables/change_table.h"
#include "support/files.h"
#include "support/gate_rates.h"
#include "support/simulation.h"

#include <QTest>
#include <fmt/format.h>

#include <numeric>

using namespace layerline;
using namespace layerline::test;

namespace {

Comparison compareTraces(const TracePtr &base, const TracePtr &changed)
{
    return compare(Side::of(Costs::of(base, {})), Side::of(Costs::of(changed, {})));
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

Side rerunsOf(const Simulation &simulation, std::uint32_t firstSeed, std::uint32_t count, bool isBusy = true)
{
    Side side;
    for (std::uint32_t seed = firstSeed; seed < firstSeed + count; ++seed) {
        Simulation run = isBusy ? simulation.rerun(seed) : simulation;
        std::tie(run.seed, run.noise) = std::tuple(seed, std::max(run.noise, 0.03));
        for (Nanoseconds &time : run.times)
            time = scaledTime(time, isBusy ? 1 : 1 + 0.02 * std::sin(seed));
        side.add(Costs::of(run.run(), {}));
    }
    return side;
}

// As the command's.
int exitCodeOf(const Comparison &result, double percent = 10)
{
    const Gate gate = Gate::of({{std::make_shared<Comparison>(result)}}, percent);
    return !gate.exceeded.empty() ? 1 : gate.unjudged.empty() ? 0 : 2;
}

void expectRatesToHold(const Side &same, const Side &slower, std::string_view layer)
{
    QVERIFY(GateRates::of(same, nullptr, 1).flagged <= 0.05);
    QVERIFY(GateRates::of(same, &slower, 1, layer).found >= 0.95);
    QVERIFY(GateRates::of(same, nullptr, 5).flagged <= 0.02);
    QVERIFY(GateRates::of(same, &slower, 5, layer).found >= 0.99);
}

// For each layer of the changed graph, its position in the base, or "+".
std::string partners(const Comparison &result)
{
    std::vector<std::string> cells(result.changed.graph().layers.size());
    for (const LayerChange &row : result.layers) {
        if (row.layer.changed)
            cells[raw(*row.layer.changed)] = row.layer.base ? std::to_string(raw(*row.layer.base)) + " " : "+ ";
        for (const LayerId part : row.layer.changedParts)
            cells[raw(part)] = "(" + std::to_string(raw(*row.layer.base)) + ") ";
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
    void errorRatesHoldOnASimulatedBusyMachine()
    {
        const Simulation base = Simulation::convolutional();
        Simulation changed = base;
        changed.times[4] *= 2;
        expectRatesToHold(rerunsOf(base, 0, 60), rerunsOf(changed, 100, 30), "layer4");
    }

    void errorRatesHoldOnRealRepeats()
    {
        SKIP_WITHOUT_SAMPLES();
        for (const auto &[folder, layer] : {std::pair<std::string, const char *>("repeats/armnn", "block2/conv3x3"),
                                            {"repeats/onnxruntime", "/blocks.2/dw"}})
            expectRatesToHold(sideOfFolder(samplePath(folder + "/same")), sideOfFolder(samplePath(folder + "/slower")),
                              layer);
    }

    void aThreadWithHalfACpuIsJudgedByItsWholeExecutions()
    {
        const auto runsOf = [](Nanoseconds third, std::uint32_t firstSeed) {
            Side side;
            for (std::uint32_t seed = firstSeed; seed < firstSeed + 10; ++seed) {
                Simulation run =
                    Simulation::chain({3'000'000, 2'000'000, third, 2'000'000, 1'700'000, 1'300'000, 1'000'000});
                for (int light = 0; light < 10; ++light)
                    run.add("light" + std::to_string(light), 50'000, {toId<LayerId>(run.layers.size() - 1)});
                std::tie(run.seed, run.inferenceCount, run.noise) = std::tuple(seed, 30, 0.02);
                // It has turns of 4 ms, and waits as long between them.
                run.factor = [times = run.times, random = std::mt19937(seed)](std::size_t, std::size_t layer) mutable {
                    const double turns = static_cast<double>(times[layer]) / 4e6;
                    return std::bernoulli_distribution(turns)(random) ? 1 + 1 / turns : 1;
                };
                side.add(Costs::of(run.run(), {}));
            }
            return side;
        };
        expectRatesToHold(runsOf(600'000, 1), runsOf(2'400'000, 11), "layer2");
    }

    void aLayerThatIsOftenSlowOfItselfIsNotTakenForACrowdedCpu()
    {
        Simulation changed = Simulation::convolutional();
        changed.factor = [](std::size_t inference, std::size_t layer) {
            return layer == 1 && inference % 4 > 0 ? 8 : 1;
        };
        QCOMPARE(exitCodeOf(compareRuns(Simulation::convolutional(), changed)), 1);
    }

    void steadyRepeatsShowSmallChanges()
    {
        const Side runs = rerunsOf(Simulation::convolutional(), 0, 20, false);
        QCOMPARE(GateRates::of(runs, nullptr, 5, {}, [](Side &side) { slowDown(side, 1.2); }).failed, 1.0);
        QCOMPARE(GateRates::of(runs, nullptr, 5, "layer1", [](Side &side) { slowDown(side, 1.25, LayerId{1}); }).found,
                 1.0);
    }

    void studentsTailAgreesWithItsTable()
    {
        for (const auto &[t, degrees, tail] :
             {std::tuple(3.182, 3, 0.05), {4.604, 4, 0.01}, {4.501, 8, 0.002}, {2.821, 9, 0.02}})
            QVERIFY(std::abs(studentTail(t, degrees) / tail - 1) < 0.002);
    }

    void aChangeOfEverythingFailsOnlyBeyondTheMachineOrWithItsCause()
    {
        Simulation base = Simulation::convolutional();
        base.noise = 0.05;
        Simulation changed = base;
        changed.factor = [](std::size_t, std::size_t) { return 1.6; };
        const Comparison result = compareRuns(base, changed);
        QVERIFY(std::abs(result.driftRatio() - 1.6) < 0.03 && flaggedCount(result) == 0);
        QCOMPARE(exitCodeOf(result), 0);
        QVERIFY(contains(describe(result)[1], "five interleaved runs"));

        for (Layer &layer : changed.layers)
            layer.backend = "CpuRef";
        QCOMPARE(exitCodeOf(compareRuns(base, changed)), 1);
        QCOMPARE(exitCodeOf(compareRuns(changed, base)), 0);

        changed = base;
        changed.add("extra", 400'000, {LayerId{19}});
        QCOMPARE(exitCodeOf(compareRuns(base, changed)), 1);
        changed = base;
        changed.gap = 50'000;
        QCOMPARE(exitCodeOf(compareRuns(base, changed)), 1);
    }

    void theGateNeverPassesForLackOfInferences()
    {
        for (const std::size_t count : {1, 2, 3}) {
            Simulation base = Simulation::convolutional();
            base.inferenceCount = count;
            for (const auto &[ratio, slowed, code] :
                 {std::tuple(10.0, 20U, 1), {10.0, 1U, 1}, {1.5, 20U, 2}, {1.02, 20U, 0}}) {
                Simulation changed = base;
                changed.factor = [by = ratio, end = slowed](std::size_t, std::size_t layer) {
                    return layer < end ? by : 1;
                };
                QCOMPARE(exitCodeOf(compareRuns(base, changed)), code);
            }
        }
        const auto spans = [](int duration) {
            return load(asBytes(fmt::format(R"([{{"ph":"X","name":"work","ts":0,"dur":{}}}])", duration)));
        };
        QCOMPARE(exitCodeOf(compareTraces(spans(100), spans(1000))), 1);
        QCOMPARE(exitCodeOf(compareRuns(named(Simulation::chain({50, 60}), {"a", "b"}),
                                        named(Simulation::chain({50, 60}), {"x", "y"}))),
                 2);
    }

    void aTailThatIsAlwaysWorseFailsTheGate()
    {
        Simulation changed = Simulation::convolutional();
        changed.factor = [](std::size_t at, std::size_t layer) { return at % 10 == 5 && layer == 0 ? 15 : 1; };
        const Comparison result =
            compare(rerunsOf(Simulation::convolutional(), 0, 5, false), rerunsOf(changed, 5, 5, false));
        QVERIFY(result.tail->low > 3 && std::abs(result.latency->ratio - 1) < 0.05);
        QCOMPARE(exitCodeOf(result), 1);
        QVERIFY(verdictOf(result).starts_with("Slower in the tail"));
    }

    void manySmallLayersAddUp()
    {
        const Simulation base = Simulation::chain(std::vector<Nanoseconds>(100, 100'000));
        Simulation changed = base;
        changed.factor = [](std::size_t, std::size_t layer) { return layer % 3 == 0 ? 2 : 1; };
        QCOMPARE(exitCodeOf(compareRuns(base, changed)), 1);
        QCOMPARE(exitCodeOf(compareRuns(changed, base)), 0);
    }

    void aTrendNamesLastingChangesAndNoSpike()
    {
        std::vector<Build> builds;
        for (std::uint32_t at = 0; at < 16; ++at) {
            Simulation build = Simulation::convolutional();
            build.times[1] *= at >= 5 ? 2 : 1;
            build.times[2] *= at == 8 ? 3 : 1;
            for (Nanoseconds &time : build.times)
                time *= at >= 12 ? 4 : 1;
            builds.emplace_back(Build{.name = std::to_string(at)}).add(Document(build.rerun(at).run()));
        }
        const Trend trend = Trend::of(builds).at(0);
        QCOMPARE(trend.changes.size(), 2U);
        QVERIFY(trend.changes[0].build == 5 && trend.layers[trend.changes[0].layer.value()].name == "layer1");
        QVERIFY(std::abs(*trend.changes[0].ratio - 2) < 0.2);
        QVERIFY(trend.changes[1].build == 12 && !trend.changes[1].layer);
    }

    void aDominantLayerIsNotMistakenForDrift()
    {
        Simulation base = Simulation::chain({700'000, 100'000, 100'000, 100'000});
        base.noise = 0.05;
        Simulation changed = base;
        changed.times[0] *= 2;
        const Comparison result = compareRuns(base, changed);
        QVERIFY(std::abs(result.driftRatio() - 1) < 0.03);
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
                 (std::vector<std::string>{"layer1", "slower", "300 µs", "600 µs", "2.00×", "2.00×", "1.74 to 2.30",
                                           "+300 µs", "1.20×"}));
        QCOMPARE(result.labelOf(result.layers[1]), "layer7");
        QCOMPARE(result.layers[2].change, Change::Faster);
    }

    void twoRangesOfOneCaptureCompare()
    {
        Simulation simulation = Simulation::convolutional();
        simulation.noise = 0.05;
        simulation.factor = [](std::size_t at, std::size_t layer) { return at >= 25 && layer == 4 ? 1.8 : 1; };
        const TracePtr trace = simulation.run();
        const Comparison result = compare(Side::of(Costs::of(trace, {}, {.end = InferenceId{25}})),
                                          Side::of(Costs::of(trace, {}, {.first = InferenceId{25}})));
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
        changed.layers[1].operation = Operation{.type = "MaxPool"};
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
        QCOMPARE(partners(compareRuns(base, changed)), "+ 0 (0) (0) 1 (1) ");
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
        QVERIFY(quantised.count(Change::Added) < 100 && quantised.latency->ratio > 1 && !quantised.canJudgeNoise());
        QVERIFY2(contains(describe(quantised)[1], "convolution 7.76 ms faster"), describe(quantised)[1].c_str());
    }

    void theRealRegressionIsFoundUnderDrift()
    {
        SKIP_WITHOUT_SAMPLES();
        const Comparison result =
            compareTraces(load(samplePath("armnn/branchy.bin")), load(samplePath("armnn/branchy-slower.bin")));
        QVERIFY(std::abs(result.driftRatio() - 0.5) < 0.02);
        QCOMPARE(flaggedCount(result), 1U);
        QCOMPARE(result.labelOf(result.layers.front()), "block2/conv3x3");
        QVERIFY(std::abs(result.layers.front().own->ratio - 2.2) < 0.1);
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
