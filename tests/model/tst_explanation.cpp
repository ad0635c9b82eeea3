#include "model/analysis/explanation.h"
#include "model/analysis/heat_map.h"
#include "model/analysis/summary.h"
#include "model/statistics/robust.h"
#include "support/atrace_writer.h"
#include "support/files.h"
#include "support/simulation.h"

#include <QTest>

using namespace layerline;
using namespace layerline::test;

namespace {

constexpr NetworkId first{};

UsualTimes usualOf(const TracePtr &trace)
{
    return usualTimes(*trace, computeStatistics(*trace, first));
}

Explanation explain(const TracePtr &trace, std::uint32_t inference)
{
    return explainInference(Summary::of(Costs::of(trace, first)), InferenceId{inference});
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
        m_builder.addNetwork({.process = process}, layersInOrder);
        for (std::uint32_t at = 0; at < 4; ++at) {
            m_builder.addTrack({.process = process, .thread = Tid{at}});
            m_builder.addSite(
                {.role = SiteRole::Execution,
                 .network = first,
                 .layer = m_builder.addLayer(first, {.name = std::to_string(at),
                                                     .role = at == 0 ? LayerRole::Container : LayerRole::Compute})});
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

class ExplanationTest : public QObject
{
    Q_OBJECT

private slots:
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

    void gapsAreAFindingWhenManyInferencesHaveThem()
    {
        const auto hasFinding = [](int period) {
            Placement placement;
            for (int count = 1; count <= 60; ++count)
                placement.add(count % period == 0 ? 1000 : 100, {{0, {0, 100}}});
            const TracePtr trace = placement.finish();
            const auto all = Summary::of(Costs::of(trace, first)).findings;
            return std::ranges::count(all, finding::gaps, &Finding::kind) > 0;
        };
        QVERIFY(hasFinding(3));
        QVERIFY(!hasFinding(20));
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
        const TracePtr trace = placement.finish();
        const std::vector<Finding> all = Summary::of(Costs::of(trace, first)).findings;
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

    void aDominantLayerThatStallsIsNotEverything()
    {
        Simulation simulation = Simulation::chain({100, 8000, 300, 600});
        simulation.factor = [](std::size_t at, std::size_t layer) {
            return at == 9 || (at == 5 && layer == 1) ? 2 : 1;
        };
        QCOMPARE(explain(simulation.run(), 5).cause, Cause::OneLayer);
        QCOMPARE(explain(simulation.run(), 9).cause, Cause::Everything);
    }

    void aThreadThatAlwaysWaitsIsNoSuspect()
    {
        AtraceWriter writer;
        for (const std::int64_t at : {0, 1, 2, 3, 4}) {
            const std::int64_t start = 10'000 * (at + 1);
            writer.on(100, 100).span(start, start + (at == 1 ? 6000 : 2000),
                                     "[NN_LR_PE]ANeuralNetworksExecution_compute");
        }
        writer.on(200, 200).span(0, 90'000, "poll").on(300, 300).span(21'000, 25'000, "rival");
        const TracePtr trace = writer.load();
        const Explanation why = explain(trace, 1);
        QCOMPARE(why.meanwhile.size(), 1U);
        QCOMPARE(trace->nameOf(why.meanwhile[0].mainSpan), "rival");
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

    void theHeatMapShowsWhatTheSplitGives()
    {
        SKIP_WITHOUT_SAMPLES();
        for (const char *name :
             {"armnn/branchy.bin", "armnn/dropped.bin", "runtimes/executorch/made-up-twenty-runs.etdp",
              "other/ort/language-model-no-fences.json", "nnapi/omr1.ctrace"}) {
            const TracePtr trace = load(samplePath(name));
            const UsualTimes usual = usualOf(trace);
            const HeatMap map = computeHeatMap(*trace, usual, {});
            QVERIFY2(map.columnCount > 0, name);
            const auto isLevel = [](HeatMap::Level level, Nanoseconds time, Nanoseconds median) {
                const double exact = (logOf(time) - logOf(median)) / std::log(2) * HeatMap::levelsPerDoubling;
                return std::abs(level - std::clamp(exact, -127.0, 127.0)) < 0.501;
            };
            InferenceSplitter splitter(*trace, {});
            for (std::size_t column = 0; column < map.columnCount; ++column) {
                const InferenceTimes &times = splitter.split(toId<InferenceId>(column));
                const Nanoseconds negligible = usual.latency / 200;
                QVERIFY2(isLevel(map.gaps[column], std::max(times.gap, negligible), std::max(usual.gap, negligible)),
                         name);
                for (const InferenceTimes::Part &part : times.layers) {
                    const std::size_t row = std::ranges::find(map.layers, part.layer) - map.layers.begin();
                    QVERIFY2(row == map.layers.size() ||
                                 isLevel(map.at(row, column), part.time, usual.medians[raw(part.layer)]),
                             name);
                }
            }
        }
    }

    void theSplitAddsUpInARealCapture()
    {
        SKIP_WITHOUT_SAMPLES();
        const TracePtr plain = load(samplePath("armnn/branchy.bin"));
        for (std::uint32_t inference = 0; inference < 60; ++inference)
            QCOMPARE(sumOfParts(explain(plain, inference)), explain(plain, inference).excess());
    }
};

QTEST_GUILESS_MAIN(ExplanationTest)
#include "tst_explanation.moc"
