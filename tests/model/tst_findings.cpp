#include "model/analysis/summary.h"
#include "model/graph/structure.h"
#include "model/statistics/latency.h"
#include "support/files.h"
#include "support/simulation.h"

#include <QTest>

using namespace layerline;
using namespace layerline::test;

namespace {

constexpr NetworkId first{};

std::vector<Finding> findingsOf(const TracePtr &trace, InferenceRange range = {})
{
    return Summary::of(Costs::of(trace, first, range)).findings;
}

std::optional<Finding> find(const TracePtr &trace, std::string_view kind, InferenceRange range = {})
{
    const std::vector<Finding> all = findingsOf(trace, range);
    const auto found = std::ranges::find(all, kind, &Finding::kind);
    return found == all.end() ? std::nullopt : std::optional(*found);
}

std::vector<LayerId> layers(std::initializer_list<std::size_t> positions)
{
    return toVector(positions | std::views::transform(toId<LayerId>));
}

Simulation even(std::size_t inferences = 100)
{
    Simulation simulation = Simulation::chain(std::vector<Nanoseconds>(12, 100'000));
    simulation.inferenceCount = inferences;
    simulation.noise = 0.05;
    return simulation;
}

} // namespace

class FindingsTest : public QObject
{
    Q_OBJECT

private slots:
    void healthyCapturesGetNothingInvented()
    {
        int withAny = 0;
        for (std::uint32_t seed = 0; seed < 100; ++seed) {
            Simulation simulation = even(20 + 3 * seed);
            simulation.seed = seed;
            simulation.noise = 0.15;
            simulation.sharedNoise = 0.08;
            simulation.gap = 2000;
            withAny += findingsOf(simulation.run()).empty() ? 0 : 1;
        }
        QVERIFY2(withAny <= 2, qPrintable(QString::number(withAny)));
    }

    void hotLayersAreTheFewThatHoldMostOfTheTime()
    {
        const auto found = find(Simulation::convolutional().run(), finding::hotLayers);
        QCOMPARE(found->layers, layers({0, 1, 2}));
        QCOMPARE(found->atStake, 50 * 900'000);
        QCOMPARE(found->headline, "3 of 20 layers take 52.7% of the time");
    }

    void smallAndLargeNetworksHaveHotLayersToo()
    {
        QCOMPARE(find(Simulation::chain({5, 90, 5}).run(), finding::hotLayers)->layers, layers({1}));
        QCOMPARE(find(Simulation::chain({2, 45, 2, 45, 2, 2}).run(), finding::hotLayers)->layers, layers({1, 3}));
        QVERIFY(!find(Simulation::chain({55, 45}).run(), finding::hotLayers));
        std::vector<Nanoseconds> times(15, 1000);
        times.resize(400, 30);
        QCOMPARE(find(Simulation::chain(times).run(), finding::hotLayers)->layers.size(), 15U);
    }

    void aStallDoesNotMakeALayerHot()
    {
        Simulation simulation = even();
        simulation.factor = [](std::size_t inference, std::size_t layer) {
            return inference == 40 && layer == 3 ? 5000 : 1;
        };
        QVERIFY(!find(simulation.run(), finding::hotLayers));
    }

    void warmUpIsCountedAndCanBeLeftOut()
    {
        Simulation simulation = even();
        simulation.factor = [](std::size_t inference, std::size_t) {
            return inference == 0 ? 6 : inference < 3 ? 1.5 : 1;
        };
        const TracePtr trace = simulation.run();
        QCOMPARE(find(trace, finding::warmUp)->inferences, InferenceRange{.end = InferenceId{3}});
        QCOMPARE(findingsOf(trace).size(), 1U);
        QVERIFY(findingsOf(trace, {.first = InferenceId{3}}).empty());
    }

    void aCommonStallIsNotWarmUp()
    {
        Simulation simulation = even();
        simulation.factor = [](std::size_t inference, std::size_t) {
            return inference == 0 ? 2.5 : inference % 7 == 0 ? 3 : 1;
        };
        QVERIFY(!find(simulation.run(), finding::warmUp));
    }

    void aLiveCaptureThatLostItsStartHasNoWarmUp()
    {
        Simulation simulation = even();
        simulation.factor = [](std::size_t inference, std::size_t) { return inference == 10 ? 20 : 1; };
        TraceBuilder builder;
        simulation.addTo(builder);
        builder.evictOldest(130);
        const TracePtr trace = builder.snapshot();
        QCOMPARE((*trace)[first].inferences.firstRow(), 10U);
        QVERIFY(!find(trace, finding::warmUp));
        QCOMPARE(find(trace, finding::outliers)->inferences, InferenceRange::only(InferenceId{10}));
    }

    void layersOffTheMainBackendAreFallbacks()
    {
        Simulation simulation = even();
        QVERIFY(!find(simulation.run(), finding::fallback));
        simulation.layers[4].backend = "CpuRef";
        simulation.layers[4].fallbackReason = "Dilation is not supported";
        simulation.layers[7].backend.reset();
        const auto found = find(simulation.run(), finding::fallback);
        QCOMPARE(found->layers, layers({4}));
        QCOMPARE(found->headline, "1 layer runs on CpuRef instead of CpuAcc");
        QVERIFY(found->evidence.ends_with("Dilation is not supported"));
        QVERIFY(!find(simulation.run(), finding::referenceBackend));
    }

    void theAcceleratorIsTheMainBackendEvenWhenMostFellOffIt()
    {
        Simulation simulation = even();
        simulation.layers[0].backend = "GpuAcc";
        QCOMPARE(find(simulation.run(), finding::fallback)->layers.size(), 11U);
    }

    void aNetworkWhollyOnCpuRefIsToldSo()
    {
        Simulation simulation = even();
        for (Layer &layer : simulation.layers)
            layer.backend = "CpuRef";
        QCOMPARE(find(simulation.run(), finding::referenceBackend)->layers.size(), 12U);
        QVERIFY(!find(simulation.run(), finding::fallback));
    }

    void insertedCopiesAndConversionsAreCosted()
    {
        Simulation simulation = Simulation::chain({100, 7, 100, 5, 100});
        simulation.layers[0].name = "[input]";
        simulation.layers[2].name = "convert_image";
        QVERIFY(!find(simulation.run(), finding::backendCopies));
        simulation.layers[1].name = "[ a (0) -> b (1) ]";
        simulation.layers[3].name = "convert_fp16_to_fp32-0-b";
        const auto found = find(simulation.run(), finding::backendCopies);
        QCOMPARE(found->layers, layers({1, 3}));
        QCOMPARE(found->atStake, 50 * 12);
    }

    void timeInNoLayerIsReportedWhenItIsLarge()
    {
        Simulation simulation = even();
        simulation.gap = 5000;
        QVERIFY(!find(simulation.run(), finding::gaps));
        simulation.gap = 40'000;
        QCOMPARE(find(simulation.run(), finding::gaps)->atStake, 100 * 12 * 40'000);
    }

    void aLastingChangeIsDated_data()
    {
        QTest::addColumn<int>("count");
        QTest::addColumn<int>("from");
        QTest::addColumn<double>("ratio");
        QTest::newRow("throttled") << 100 << 60 << 1.4;
        QTest::newRow("late") << 200 << 185 << 1.3;
        QTest::newRow("faster") << 60 << 30 << 0.5;
        QTest::newRow("long") << 20'000 << 12'345 << 1.2;
    }

    void aLastingChangeIsDated()
    {
        QFETCH(int, count);
        QFETCH(int, from);
        QFETCH(double, ratio);
        Simulation simulation = even(count);
        simulation.factor = [&](std::size_t inference, std::size_t) {
            return std::cmp_less(inference, from) ? 1 : ratio;
        };
        const std::vector<Finding> all = findingsOf(simulation.run());
        QCOMPARE(all.size(), 1U);
        QCOMPARE(all[0].kind, finding::speedChange);
        QCOMPARE(all[0].inferences->first, toId<InferenceId>(from));
    }

    void aSlopeIsDatedFromItsFoot()
    {
        Simulation simulation = even(600);
        simulation.factor = [](std::size_t at, std::size_t) {
            return 1 + std::clamp(static_cast<double>(at) - 200, 0.0, 300.0) / 500;
        };
        const auto change = LatencyPattern::of((*simulation.run())[first], {}).speedChange;
        QVERIFY(change->isGradual);
        QVERIFY2(raw(change->first) >= 180 && raw(change->first) <= 250,
                 qPrintable(QString::number(raw(change->first))));
    }

    void anEpisodeIsNotALastingChange()
    {
        for (const std::size_t end : {120, 188}) {
            Simulation simulation = even(200);
            simulation.factor = [&](std::size_t at, std::size_t) { return at >= 80 && at < end ? 1.5 : 1; };
            QVERIFY(!find(simulation.run(), finding::speedChange));
        }
    }

    void theLastFewInferencesAreNotALastingChange()
    {
        Simulation simulation = even(20);
        simulation.noise = 0;
        simulation.factor = [](std::size_t at, std::size_t) {
            return (at < 15 ? 1 : 1.2) + 0.001 * static_cast<double>(at);
        };
        QVERIFY(!find(simulation.run(), finding::speedChange));
    }

    void aLayerFarBelowTheRateOfItsKindIsNamed()
    {
        Simulation simulation = even();
        for (Layer &layer : simulation.layers)
            layer.operation = Operation{.type = "CONV_2D", .macs = 1'000'000};
        simulation.layers[2].operation = Operation{.type = "DEPTHWISE_CONV_2D", .macs = 50'000};
        simulation.layers[3].operation->macs = 10;
        simulation.times[3] = 500;
        QVERIFY(!find(simulation.run(), finding::lowRate));
        simulation.layers[5].operation->macs = 100'000;
        QCOMPARE(find(simulation.run(), finding::lowRate)->layers, layers({5}));
    }

    void depthwiseConvolutionsAreAKindOfTheirOwn()
    {
        Simulation simulation = even();
        for (Layer &layer : simulation.layers)
            layer.operation = Operation{.type = "Conv", .inputs = {{{1, 32, 8, 8}}, {{32, 32, 3, 3}}}, .macs = 32'000};
        simulation.layers[5].operation =
            Operation{.type = "Conv", .inputs = {{{1, 32, 8, 8}}, {{32, 1, 3, 3}}}, .macs = 1000, .isDepthwise = true};
        QVERIFY(!find(simulation.run(), finding::lowRate));
    }

    void aSpanAroundAllOthersIsNotHot()
    {
        TraceBuilder builder;
        const ProcessId process = builder.addProcess({});
        builder.addTrack({.process = process});
        builder.addNetwork({.process = process}, spansByName);
        for (const TimeRange time : {TimeRange{0, 100}, {5, 95}, {10, 80}, {80, 90}}) {
            const LayerId layer = builder.addLayer(first, {});
            builder.addSpan({time, builder.addSite({.role = SiteRole::Execution, .network = first, .layer = layer})});
        }
        const auto found = find(builder.finish(), finding::hotLayers);
        QCOMPARE(found->layers, layers({2}));
        QCOMPARE(found->headline, "1 of 4 span names takes 70.0% of the time");
    }

    void theCriticalPathBoundsTheGainOfParallelBranches()
    {
        QVERIFY(!find(even().run(), finding::criticalPath));
        Simulation simulation;
        const LayerId input = simulation.add("input", 10, {});
        const LayerId light = simulation.add("light", 30, {input});
        const LayerId heavy = simulation.add("heavy", 50, {input});
        const LayerId join = simulation.add("join", 10, {light, heavy});
        const auto found = find(simulation.run(), finding::criticalPath);
        QCOMPARE(found->layers, (std::vector{input, heavy, join}));
        QCOMPARE(found->atStake, 50 * 30);

        simulation.layers[0].inputs = {join};
        QVERIFY(!find(simulation.run(), finding::criticalPath));
        simulation.capabilities = layersInOrder;
        QVERIFY(!find(simulation.run(), finding::criticalPath));
    }

    void findingsAreRankedByTheTimeAtStake()
    {
        Simulation simulation = Simulation::convolutional();
        simulation.layers[19].backend = "CpuRef";
        simulation.gap = 100'000;
        const std::vector<Finding> all = findingsOf(simulation.run());
        const auto kinds = toVector(all | std::views::transform(&Finding::kind));
        QCOMPARE(kinds, (std::vector{finding::gaps, finding::hotLayers, finding::fallback}));
    }

    void outliersDoNotHideEachOther()
    {
        Simulation simulation = even();
        simulation.factor = [](std::size_t at, std::size_t) { return at == 7 ? 1000 : at % 10 == 5 ? 1.5 : 1; };
        QCOMPARE(Summary::of(Costs::of(simulation.run(), first)).outliers.size(), 11U);
        simulation.noise = 0;
        simulation.factor = [](std::size_t at, std::size_t) { return at == 7 ? 1.01 : 1; };
        QVERIFY(Summary::of(Costs::of(simulation.run(), first)).outliers.empty());
    }

    void outliersAreAFindingOnlyWhenTheyCost()
    {
        Simulation simulation = even();
        simulation.factor = [](std::size_t at, std::size_t) { return at == 50 ? 2 : 1; };
        QVERIFY(!find(simulation.run(), finding::outliers));
        simulation.factor = [](std::size_t at, std::size_t layer) {
            return at == 0 ? 9 : at == 50 && layer == 4 ? 99 : 1;
        };
        const auto found = find(simulation.run(), finding::outliers);
        QCOMPARE(found->headline, "1 of 100 inferences is far slower than the rest");
        QCOMPARE(found->layers, layers({4}));
        QCOMPARE(Summary::of(Costs::of(simulation.run(), first)).outliers, std::vector{InferenceId{50}});
    }

    void realCapturesGetTheFindingsTheyShould()
    {
        SKIP_WITHOUT_SAMPLES();
        const TracePtr mixed = load(samplePath("armnn/two-backends.bin"));
        QCOMPARE(find(mixed, finding::backendCopies)->layers, layers({3, 6, 8, 11, 12, 15, 17, 20, 21, 24, 26, 29}));
        QCOMPARE(find(mixed, finding::fallback)->layers.size(), 12U);
        const TracePtr plain = load(samplePath("armnn/branchy.bin"));
        for (const std::string_view kind : {finding::backendCopies, finding::fallback, finding::lowRate})
            QVERIFY(!find(plain, kind));
    }
};

QTEST_GUILESS_MAIN(FindingsTest)
#include "tst_findings.moc"
