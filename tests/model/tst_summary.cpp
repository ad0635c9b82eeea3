#include "model/analysis/summary.h"
#include "model/compare/comparison.h"
#include "model/graph/picture.h"
#include "model/tables/layer_table.h"
#include "support/simulation.h"

#include <QTest>
#include <fmt/format.h>

using namespace layerline;
using namespace layerline::test;

namespace {

Layer reported(const std::string &name, double mean, double calls = 1)
{
    return {.name = name,
            .backend = "CPU",
            .operation = Operation{.type = name.substr(0, 3)},
            .module = moduleOfPath(name),
            .reported = ReportedCost{mean, calls}};
}

TracePtr averages(const std::vector<Layer> &layers, std::optional<Figures> latency = {},
                  std::optional<std::uint32_t> partitions = {})
{
    TraceBuilder builder;
    const NetworkId network = builder.addNetwork(
        {.process = builder.addProcess({}), .reportedLatency = latency, .partitions = partitions}, reportedLayers);
    for (const Layer &layer : layers)
        builder.addLayer(network, layer);
    return builder.finish();
}

SummaryPtr summaryOf(const TracePtr &trace)
{
    return summarise(Document(trace)).at(0);
}

std::vector<Nanoseconds> selfTimes(const Costs &costs)
{
    return toVector(costs.statistics.layers | std::views::transform(&LayerStatistics::self));
}

// A partition of 600 with two parts, beside a layer of 100 that is called four times.
std::vector<Layer> delegated()
{
    std::vector<Layer> layers{reported("partition", 600), reported("a/conv", 300), reported("a/add", 250),
                              reported("resize", 100, 4)};
    layers[0].role = LayerRole::Container;
    layers[1].parent = layers[2].parent = LayerId{0};
    for (Layer &layer : std::span(layers).first(3)) {
        layer.backend = "DSP";
        layer.backendClass = BackendClass::Accelerator;
    }
    layers[3].fallbackReason = "";
    return layers;
}

} // namespace

class SummaryTest : public QObject
{
    Q_OBJECT

private slots:
    void reportedCostsAreTheMeanTimesTheCalls()
    {
        const SummaryPtr summary =
            summaryOf(averages(delegated(), Figures{.count = 10, .total = 10'100, .mean = 1010}, 1));
        QCOMPARE(selfTimes(*summary), (std::vector<Nanoseconds>{500, 3000, 2500, 4000}));
        QCOMPARE(summary->statistics.share(LayerId{3}), 0.4);
        const Figures &resize = *summary->statistics[LayerId{3}].durations;
        QCOMPARE(resize.count, 40U);
        QVERIFY(!resize.median && !resize.max && !summary->statistics.latency->median && !summary->typical);
        const auto fallback = std::ranges::find(summary->findings, finding::fallback, &Finding::kind);
        QCOMPARE(fallback->message(),
                 "1 layer runs on CPU instead of DSP. resize: 400 ns of the 1.00 µs that layers take in a typical "
                 "inference (40.0%). The rest of the graph runs as 1 delegated partition.");
    }

    void groupsAddUpSelfTimes()
    {
        const SummaryPtr summary = summaryOf(averages(delegated()));
        const auto sums = [&](Grouping grouping) {
            std::string text;
            for (const CostGroup &group : summary->groups(grouping))
                text += fmt::format("{}={} ", group.name, group.totals.self);
            return text;
        };
        QCOMPARE(sums(Grouping::Backend), "DSP=600 CPU=400 ");
        QCOMPARE(sums(Grouping::Module), "a=550 No module=450 ");
        QCOMPARE(sums(Grouping::Operator), "res=400 a/c=300 a/a=250 par=50 ");
    }

    void peopleSeeOnlyColumnsThatSaySomething()
    {
        const auto keys = [](const TracePtr &trace) {
            std::string text;
            for (const TableColumn &column : layerTableForPeople(summaryOf(trace)).columns)
                text.append(column.key) += ' ';
            return text;
        };
        QCOMPARE(keys(averages(delegated())), "name backend op share mean_ns self_ns total_ns count ");
        QCOMPARE(keys(Simulation::chain({5}).run()),
                 "name backend share total_ns count min_ns median_ns mean_ns p95_ns p99_ns max_ns deviation_ns ");
    }

    void aContainerFoldsWithItsParts()
    {
        const SummaryPtr summary = summaryOf(averages(delegated()));
        Folding folding = Folding::of(summary->graph());
        folding.foldAll(true);
        QCOMPARE(layOutGraph(summary->graph(), folding).nodeOfLayer, (std::vector<std::size_t>{0, 0, 0, 1}));
    }

    void averagesCompareByTheirDeviations()
    {
        const auto side = [](double mean, double deviation) {
            std::vector<Layer> layers{reported("conv", mean), reported("a", 1000), reported("b", 1000)};
            layers[0].reported->deviation = deviation;
            return Side::of(Costs::of(averages(layers, Figures{.count = 50, .mean = mean + 2000}), {}));
        };
        QCOMPARE(compare(side(1000, 1500), side(1500, 1500)).count(Change::Same), 3U);
        const Comparison slower = compare(side(1000, 100), side(1500, 100));
        QVERIFY(slower.latencyChange == Change::Slower && slower.layers[0].change == Change::Slower);
        QCOMPARE(slower.layers[0].ratio(), 1.5);
    }

    void eachMomentBelongsToTheSpanThatBeganLast()
    {
        std::mt19937 random(5);
        for (int round = 0; round < 200; ++round) {
            TraceBuilder builder;
            const ProcessId process = builder.addProcess({});
            const NetworkId network = builder.addNetwork({.process = process}, spansByName);
            const std::array tracks{builder.addTrack({.process = process}), builder.addTrack({.process = process})};
            std::vector<Span> spans;
            for (int at = 0; at < 12; ++at) {
                const auto begin = static_cast<Nanoseconds>(random() % 40);
                const SiteId site = builder.addSite(
                    {.role = SiteRole::Execution, .network = network, .layer = builder.addLayer(network, {})});
                builder.addSpan(spans.emplace_back(
                    Span{{begin, begin + static_cast<Nanoseconds>(random() % 20)}, site, tracks[random() % 2]}));
            }
            std::vector<Nanoseconds> expected(spans.size());
            for (const TrackId track : tracks) {
                for (Nanoseconds now = 0; now < 60; ++now) {
                    auto running = spans | std::views::filter([&](const Span &span) {
                                       return span.track == track && span.time.begin <= now && now < span.time.end;
                                   });
                    const auto depth = [](const Span &span) {
                        return std::tuple(span.time.begin, -span.time.end, span.site);
                    };
                    if (!running.empty())
                        ++expected[raw(std::ranges::max(running, {}, depth).site)];
                }
            }
            QCOMPARE(selfTimes(*summaryOf(builder.finish())), expected);
        }
    }

    void theDocumentDecidesWhichInferencesCount()
    {
        Simulation simulation = Simulation::convolutional();
        simulation.factor = [](std::size_t at, std::size_t) { return at < 3 ? 5 : 1; };
        Document document(simulation.run());
        const auto counted = [&] { return summarise(document)[0]->statistics.latency->count; };
        QCOMPARE(counted(), 50U);
        document.coverage.leavesOutWarmUp = true;
        QCOMPARE(counted(), 47U);
        document.coverage.skip = 10;
        QCOMPARE(counted(), 40U);
    }
};

QTEST_GUILESS_MAIN(SummaryTest)
#include "tst_summary.moc"
