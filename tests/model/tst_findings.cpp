#include "model/analysis/explanation.h"
#include "model/analysis/findings.h"
#include "model/analysis/heat_map.h"
#include "model/analysis/latency.h"
#include "model/analysis/structure.h"
#include "support/files.h"
#include "support/simulation.h"

#include <QTest>

using namespace layerline;
using namespace layerline::test;

namespace {

constexpr NetworkId first{};

std::vector<Finding> findingsOf(const TracePtr &trace, InferenceRange range = {})
{
    const NetworkStatistics statistics = computeStatistics(*trace, first, range);
    return computeFindings(*trace, {&statistics, 1});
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

UsualTimes usualOf(const TracePtr &trace)
{
    return usualTimes(*trace, computeStatistics(*trace, first));
}

Explanation explain(const TracePtr &trace, std::uint32_t inference)
{
    return explainInference(*trace, usualOf(trace), InferenceId{inference});
}

Nanoseconds sumOfParts(const Explanation &why)
{
    Nanoseconds sum = why.gapExcess + why.overlapExcess + why.remainder;
    for (const LayerExcess &part : why.layers)
        sum += part.excess();
    return sum;
}

// Inferences whose executions are placed by hand, in times from each inference's start.
class Placement
{
public:
    struct Execution {
        std::size_t layer = 0;
        TimeRange time;
        std::size_t thread = 0;
        SpanState state = SpanState::Complete;
    };

    Placement()
    {
        const ProcessId process = m_builder.addProcess({});
        m_builder.addNetwork({.process = process}, GraphKind::ExecutionOrder);
        for (std::uint32_t at = 0; at < 4; ++at) {
            m_builder.addTrack({.process = process, .thread = Tid{at}});
            m_builder.addSite({.role = SiteRole::Execution,
                               .network = first,
                               .layer = m_builder.addLayer(first, {.name = std::to_string(at)})});
        }
        m_site = m_builder.addSite({.role = SiteRole::Inference, .network = first});
    }

    void add(Nanoseconds latency, const std::vector<Execution> &executions)
    {
        const SpanId span = m_builder.addSpan({{m_now, m_now + latency}, m_site});
        for (const Execution &each : executions) {
            m_builder.addSpan({{m_now + each.time.begin, m_now + each.time.end},
                               toId<SiteId>(each.layer),
                               toId<TrackId>(each.thread),
                               each.state});
        }
        m_builder.closeInference(first, span, latency);
        m_now += std::min<Nanoseconds>(latency, 1'000'000);
    }

    TracePtr finish() { return m_builder.finish(); }

private:
    TraceBuilder m_builder;
    SiteId m_site{};
    Nanoseconds m_now = 0;
};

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
        simulation.layers[4].attributes = {{"fallback", "Dilation is not supported"}};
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

    void copiesOfInputsAndOutputsAreNotInserted()
    {
        Simulation simulation = Simulation::chain({5, 100, 5, 100, 5});
        simulation.kind = GraphKind::ExecutionOrder;
        for (const std::size_t at : {0, 2, 4})
            simulation.layers[at].name = "CopyMemGeneric";
        QCOMPARE(find(simulation.run(), finding::backendCopies)->layers, layers({2}));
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
        const auto change = findSpeedChange((*simulation.run())[first], {});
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
            Operation{.type = "Conv", .inputs = {{{1, 32, 8, 8}}, {{32, 1, 3, 3}}}, .macs = 1000};
        QVERIFY(!find(simulation.run(), finding::lowRate));
    }

    void aSpanAroundAllOthersIsNotHot()
    {
        TraceBuilder builder;
        const ProcessId process = builder.addProcess({});
        builder.addTrack({.process = process});
        builder.addNetwork({.process = process}, GraphKind::None);
        for (const TimeRange time : {TimeRange{0, 100}, {5, 95}, {10, 80}, {80, 90}}) {
            const LayerId layer = builder.addLayer(first, {});
            builder.addSpan({time, builder.addSite({.role = SiteRole::Execution, .network = first, .layer = layer})});
        }
        const auto found = find(builder.finish(), finding::hotLayers);
        QCOMPARE(found->layers, layers({2}));
        QCOMPARE(found->headline, "1 of 4 layers takes 70.0% of the time");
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
        simulation.kind = GraphKind::ExecutionOrder;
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
        QCOMPARE(findOutliers((*simulation.run())[first]).size(), 11U);
        simulation.noise = 0;
        simulation.factor = [](std::size_t at, std::size_t) { return at == 7 ? 1.01 : 1; };
        QVERIFY(findOutliers((*simulation.run())[first]).empty());
    }

    void oneStalledLayerIsToldFromEverythingSlowing()
    {
        Simulation simulation = Simulation::convolutional();
        simulation.noise = 0.03;
        simulation.factor = [](std::size_t at, std::size_t layer) {
            return at == 10 && layer == 12 ? 100 : at == 20 ? 2 : at == 30 && (layer == 1 || layer == 3) ? 3 : 1;
        };
        const TracePtr trace = simulation.run();
        QCOMPARE(explain(trace, 5).cause, Cause::NotSlow);
        QCOMPARE(explain(trace, 10).cause, Cause::OneLayer);
        QCOMPARE(explain(trace, 10).layers.front().layer, LayerId{12});
        QCOMPARE(explain(trace, 20).cause, Cause::Everything);
        QCOMPARE(explain(trace, 30).cause, Cause::SeveralLayers);
    }

    void aPauseAndLostParallelismAreCausesToo()
    {
        Placement placement;
        for (int count = 0; count < 9; ++count)
            placement.add(100, {{0, {0, 100}}, {1, {0, 90}, 1}});
        placement.add(190, {{0, {0, 100}}, {1, {100, 190}, 1}});
        placement.add(600, {{0, {500, 600}}, {1, {500, 590}, 1}});
        const TracePtr trace = placement.finish();
        QCOMPARE(explain(trace, 9).cause, Cause::LessOverlap);
        QCOMPARE(
            describeCause(*trace, explain(trace, 10)),
            "The time went outside the layers: gaps took 500 ns instead of 0 ns. The longest was 500 ns, before 0.");
    }

    void nestedRepeatedAndUnplacedExecutionsCountOnce()
    {
        Placement placement;
        placement.add(200, {{1, {20, 40}}, {1, {50, 80}}, {0, {10, 110}}, {2, {0, 30}, 0, SpanState::Unplaced}});
        const Explanation why = explain(placement.finish(), 0);
        QCOMPARE(toVector(why.layers | std::views::transform(&LayerExcess::time)),
                 (std::vector<Nanoseconds>{50, 50, 30}));
        QCOMPARE(why.gap, 70);
    }

    void theSplitAddsUpHoweverExecutionsLie()
    {
        std::mt19937 random(7);
        const auto below = [&](std::size_t limit) { return static_cast<Nanoseconds>(random() % limit); };
        Placement placement;
        for (int inference = 0; inference < 60; ++inference) {
            std::vector<Placement::Execution> executions;
            for (Nanoseconds left = below(9); left > 0; --left) {
                const Nanoseconds begin = below(1100) - 50;
                executions.push_back(
                    {random() % 4, {begin, begin + below(400)}, random() % 2, toId<SpanState>(random() % 4)});
            }
            placement.add(500 + below(900), executions);
        }
        const TracePtr trace = placement.finish();
        for (std::uint32_t inference = 0; inference < 60; ++inference)
            QCOMPARE(sumOfParts(explain(trace, inference)), explain(trace, inference).excess());
    }

    void absurdDurationsDoNotOverflow()
    {
        Placement placement;
        constexpr Nanoseconds huge = maxTime - 100'000'000;
        for (int count = 0; count < 30; ++count)
            placement.add(count % 9 == 0 ? huge : 0, {{0, {-huge, huge}}, {1, {-huge, huge}, 1}, {2, {0, 0}}});
        const std::vector<Finding> all = findingsOf(placement.finish());
        QVERIFY(!all.empty());
        QVERIFY(std::ranges::all_of(all, [](const Finding &each) { return each.atStake > 0; }));
    }

    void whatRanOnAnotherThreadIsNamed()
    {
        Simulation simulation = Simulation::chain({100, 100, 100, 100});
        simulation.factor = [](std::size_t at, std::size_t layer) { return at == 5 && layer == 1 ? 11 : 1; };
        QCOMPARE(describeMeanwhile(*simulation.run(), explain(simulation.run(), 5)), "");
        Simulation other;
        other.add("early", 2100, {});
        other.add("rival", 550, {});
        other.inferenceCount = 1;
        TraceBuilder builder;
        simulation.addTo(builder);
        other.addTo(builder);
        const TracePtr trace = builder.finish();
        const Explanation why = explain(trace, 5);
        QCOMPARE(why.suspect, (TimeRange{2100, 3200}));
        QCOMPARE(why.meanwhile.size(), 1U);
        QCOMPARE(why.meanwhile[0].busy, 550);
        QCOMPARE(trace->nameOf(why.meanwhile[0].mainSpan), "rival");
        QVERIFY(explain(trace, 40).meanwhile.empty());
    }

    void theHeatMapKeepsOneStallAmongManyInferences()
    {
        Simulation simulation = Simulation::chain({1000, 50, 2000});
        simulation.inferenceCount = 10'007;
        simulation.factor = [](std::size_t at, std::size_t layer) { return at == 7777 && layer == 1 ? 4 : 1; };
        const TracePtr trace = simulation.run();
        const UsualTimes usual = usualOf(trace);
        const HeatMap map = computeHeatMap(*trace, usual, {});
        const std::size_t column = *map.columnOf(InferenceId{7777});
        QCOMPARE(map.at(1, column), 2 * HeatMap::levelsPerDoubling);
        QCOMPARE(std::ranges::count(map.levels, 0), std::ssize(map.levels) - 1);
        QCOMPARE(hottestCell(*trace, usual, map.inferencesIn(column, column + 1), map.layers)->inference,
                 InferenceId{7777});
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
        for (std::uint32_t inference = 0; inference < 60; ++inference)
            QCOMPARE(sumOfParts(explain(plain, inference)), explain(plain, inference).excess());
    }
};

QTEST_GUILESS_MAIN(FindingsTest)
#include "tst_findings.moc"
