// What views ask of a trace: text, the event list, navigation, the entity index, and the graph's layout and folding.

#include "model/base/text.h"
#include "model/graph/layout.h"
#include "model/trace/entity_index.h"
#include "model/trace/event_list.h"
#include "model/trace/navigation.h"
#include "model/trace/search.h"
#include "support/printing.h"
#include "support/stream_generator.h"

#include <QTest>
#include <fmt/format.h>

#include <random>
#include <set>

using namespace layerline;
using namespace layerline::test;

namespace {

// Two inferences of the diamond on two threads, the second ending on the first's, and a backend's own entity.
TracePtr smallTrace()
{
    StreamWriter writer;
    const WrittenNetwork network = writer.begin({{.uid = 1, .name = "Left cycles"}}).loadNetwork(diamondLayers());
    writer.counterSample(1500, {{1, 5}});
    writer.switchThread(9);
    writer.inference(network, 2000, std::vector<Nanoseconds>(6, 100));
    writer.switchThread(7);
    const std::vector<Guid> workloads = writer.workloadsForInference(network);
    const Guid inference = writer.beginInference(network, 3000);
    for (Nanoseconds layer = 0; layer < 6; ++layer)
        writer.execution(inference, workloads[layer], {3010 + layer * 50, 3050 + layer * 50});
    const Guid job = writer.entity("dma_job");
    writer.attribute(job, "name", "upload");
    writer.link(*network.workloads[1], job, "child");
    writer.eventClass("stall");
    writer.event(job, "stall", 3070);
    writer.commit();
    writer.switchThread(9);
    writer.event(inference, "end_of_life", 3400);
    return load(writer.take());
}

std::vector<EventRef> eventsByBruteForce(const EventList &list, const EventQuery &query)
{
    const Trace &trace = list.trace();
    std::vector<EventRef> events;
    for (const std::size_t row : trace.facts.events.rows())
        events.push_back({static_cast<std::uint32_t>(row), EventRef::Source::Fact});
    for (const SpanId span : trace.spans.ids()) {
        if (trace.spans.extras(span).guids->startEvent)
            events.insert(events.end(),
                          {{raw(span), EventRef::Source::SpanStart}, {raw(span), EventRef::Source::SpanEnd}});
    }
    std::erase_if(events, [&](EventRef event) {
        const std::string text =
            fmt::format("{}|{}|{}", list.classOf(event), list.entityOf(event), trace.title(list.trackOf(event)));
        return !containsText(text, query.filter) ||
               (query.window && !query.window->contains({list.timeOf(event), list.timeOf(event)}));
    });
    std::ranges::sort(events, {}, [&](EventRef event) {
        using Order = EventQuery::Order;
        return std::tuple(query.order == Order::Class    ? list.classOf(event)
                          : query.order == Order::Entity ? list.entityOf(event)
                                                         : "",
                          query.order == Order::Thread
                              ? std::pair(trace[list.trackOf(event)].info.thread, list.trackOf(event))
                              : std::pair<std::optional<Tid>, TrackId>(),
                          list.timeOf(event), event);
    });
    if (query.isDescending)
        std::ranges::reverse(events);
    return events;
}

Graph graphOf(const std::vector<LayerSpec> &specs)
{
    Graph graph;
    for (const LayerSpec &spec : specs)
        graph.layers.push_back(
            {.name = spec.name, .inputs = toVector(spec.inputs | std::views::transform(toId<LayerId>))});
    return graph;
}

void checkLayout(const Graph &graph, const Folding &folding, const GraphLayout &layout)
{
    std::map<double, std::vector<double>> leftsByRow;
    for (const LayoutNode &node : layout.nodes) {
        QVERIFY(node.topLeft.x >= -1 && node.topLeft.x + GraphLayout::nodeWidth <= layout.width + 1);
        QVERIFY(node.topLeft.y >= 0 && node.topLeft.y + layout.nodeHeight() <= layout.height);
        for (const double left : leftsByRow[node.topLeft.y])
            QVERIFY(std::abs(left - node.topLeft.x) > GraphLayout::nodeWidth);
        leftsByRow[node.topLeft.y].push_back(node.topLeft.x);
    }
    QVERIFY(std::ranges::is_sorted(layout.nodes, {}, [](const LayoutNode &node) { return node.topLeft.y; }));

    std::set<std::pair<std::size_t, std::size_t>> expected;
    for (const LayerId layer : graph.ids()) {
        const std::size_t node = layout.nodeOfLayer.at(raw(layer));
        QCOMPARE(std::ranges::count(layout.nodes[node].layers, layer), 1);
        QCOMPARE(layout.nodes[node].group, folding.foldOver(layer));
        for (const LayerId input : graph[layer].inputs) {
            if (layout.nodeOfLayer[raw(input)] != node)
                expected.emplace(layout.nodeOfLayer[raw(input)], node);
        }
    }
    for (const LayoutEdge &edge : layout.edges) {
        QCOMPARE(expected.erase({edge.from, edge.to}), 1U);
        QCOMPARE(edge.points.front().y, layout.nodes[edge.from].topLeft.y + layout.nodeHeight());
        QCOMPARE(edge.points.back().y, layout.nodes[edge.to].topLeft.y);
        QVERIFY(edge.isStub ? edge.points.size() == 2 : std::ranges::is_sorted(edge.points, {}, &LayoutPoint::y));
        for (std::size_t at = 1; at + 1 < edge.points.size(); at += 2) {
            for (const double left : leftsByRow[edge.points[at].y])
                QVERIFY(edge.points[at].x < left || edge.points[at].x > left + GraphLayout::nodeWidth);
        }
    }
    QVERIFY(expected.empty());
}

} // namespace

class QueryTest : public QObject
{
    Q_OBJECT

private slots:
    void theBusyRangeLeavesOutStraySpans()
    {
        const auto withStrayAt = [](Nanoseconds stray) {
            TraceBuilder builder;
            const TrackId track = builder.addTrack({.process = builder.addProcess({})});
            const SiteId site = builder.addSite({});
            builder.addSpan({{stray, stray + 1}, site, track});
            for (Nanoseconds time = 100'000; time < 110'000; time += 2)
                builder.addSpan({{time, time + 1}, site, track});
            return busyRange(*builder.finish());
        };
        const TimeRange busy = withStrayAt(0);
        QVERIFY(busy.begin >= 100'000 && busy.duration() > 9'700);
        QCOMPARE(withStrayAt(90'000), (TimeRange{90'000, 109'999}));
    }

    void numbersAreWrittenForPeople()
    {
        const std::vector<std::pair<std::string, std::string>> cases{
            {formatDuration(Nanoseconds{0}), "0 ns"},
            {formatDuration(-0.2), "0 ns"},
            {formatDuration(Nanoseconds{999}), "999 ns"},
            {formatDuration(Nanoseconds{9996}), "10.0 µs"},
            {formatDuration(Nanoseconds{999'600}), "1.00 ms"},
            {formatDuration(Nanoseconds{-1'250'317}), "-1.25 ms"},
            {formatDuration(Nanoseconds{3'600'000'000'000}), "3600 s"},
            {formatExactTime(412), "412 ns"},
            {formatExactTime(-1'250'017), "-1.250 017 ms"},
            {formatExactTime(std::numeric_limits<Nanoseconds>::min()), "-9223372036.854 775 808 s"},
            {formatCount(12'001'032), "12,001,032"},
            {formatCount(1, "layer") + formatCount(2, "process"), "1 layer2 processes"},
            {formatPercent(0.125) + formatPercent(0.0001) + formatPercent(0), "12.5%<0.1%0.0%"},
            {formatQuantity(12) + "|" + formatQuantity(1.2e9, "B"), "12|1.20 GB"},
        };
        for (const auto &[found, expected] : cases)
            QCOMPARE(found, expected);
    }

    void aThreadsTitleHasItsNumberOnce()
    {
        TraceBuilder builder;
        for (const char *name : {"", "thread 24 (python)", "worker 245"})
            builder.addTrack({.thread = Tid{24}, .threadName = name});
        const TracePtr trace = builder.finish();
        QCOMPARE(trace->title(TrackId{0}), "Thread 24");
        QCOMPARE(trace->title(TrackId{1}), "thread 24 (python)");
        QCOMPARE(trace->title(TrackId{2}), "worker 245 24");
    }

    void textIsMeasuredAndCutByCharacters()
    {
        QCOMPARE(terminalWidth("µs 卷积e\u0301"), 8U);
        QCOMPARE(shortened("卷积层一二三", 6), "卷积层一二三");
        QCOMPARE(shortened("卷积层一二三", 5), "卷积…二三");
    }

    void printableTextCannotSteerATerminal()
    {
        QCOMPARE(printable(std::string("a\n\r\t\x1b[2J\x7f\0µ€", 15)), "a\\n\\r\\t\\x1b[2J\\x7f\\x00µ€");
        QCOMPARE(printable("\x9b \xc0\x9b \xed\xa0\x80 𝄞 \xe2\x82"), "\\x9b \\xc0\\x9b \\xed\\xa0\\x80 𝄞 \\xe2\\x82");
        QCOMPARE(printable("\xc2\x9b \xe2\x80\xae \xe2\x81\xa6"),
                 "\\u009b \\u202e \\u2066"); // NOLINT(misc-misleading-bidirectional)
    }

    void theEventListMatchesAPlainSort()
    {
        using Order = EventQuery::Order;
        for (const TracePtr &trace :
             {smallTrace(), load(generateStream({.layers = 12, .inferences = 8, .threads = 3}))}) {
            const TimeRange middle{trace->extent.begin + trace->extent.duration() / 2, trace->extent.end - 10};
            for (const Order order : {Order::Class, Order::Entity, Order::Thread, Order::Time}) {
                for (const EventQuery &base :
                     {EventQuery(), EventQuery{.filter = "END"}, EventQuery{.filter = "thread 9"},
                      EventQuery{.filter = "put", .limit = 3}, EventQuery{.window = middle, .limit = 5},
                      EventQuery{.limit = 0}}) {
                    for (const bool isDescending : {false, true}) {
                        const EventQuery query{base.filter, base.window, order, isDescending, base.limit};
                        const EventList list(trace, query);
                        const std::vector<EventRef> expected = eventsByBruteForce(list, query);
                        QCOMPARE(list.matchCount(), expected.size());
                        QCOMPARE(list.size(), std::min(query.limit, expected.size()));
                        for (std::size_t row = 0; row < expected.size(); ++row)
                            QCOMPARE(list.find(expected[row]), row < list.size() ? std::optional(row) : std::nullopt);
                    }
                }
            }
        }
    }

    void eachEventIsListedOnceWithItsOwnThread()
    {
        const TracePtr trace = smallTrace();
        const EventList list(trace, {});
        QCOMPARE(list.size(), 2U * 14 + 2);
        QCOMPARE(list.entityOf(list[0]), "Network 1");
        const EventRef last = list[list.size() - 1];
        QCOMPARE(list.classOf(last), "end_of_life");
        QCOMPARE(trace->title(list.trackOf(last)), "Thread 9");
        QCOMPARE(trace->title(trace->spans.track(*last.span())), "Thread 7");
        const EventList stalls(trace, {.filter = "stall"});
        QCOMPARE(stalls.size(), 1U);
        QCOMPARE(stalls.entityOf(stalls[0]), "upload");

        const std::stop_source stop;
        stop.request_stop();
        QCOMPARE(EventList(trace, {}, stop.get_token()).matchCount(), 0U);
    }

    void stepsFollowTheLanes()
    {
        const TracePtr trace = smallTrace();
        const SpanId inference = trace->networks[0].inferences[0].span;
        const auto member = [&](std::uint32_t index) { return std::optional(SpanId{raw(inference) + 1 + index}); };
        QCOMPARE(stepAcrossLanes(*trace, inference, Way::Forward), member(0));
        QCOMPARE(stepAcrossLanes(*trace, *member(3), Way::Back), inference);
        QCOMPARE(stepAlongLane(*trace, *member(3), Way::Forward), member(4));
        QCOMPARE(stepAlongLane(*trace, *member(3), Way::Back), member(2));
        QVERIFY(!stepAcrossLanes(*trace, inference, Way::Back) && !stepAcrossLanes(*trace, *member(0), Way::Forward));
        QVERIFY(!stepAlongLane(*trace, *member(0), Way::Back) && !stepAlongLane(*trace, *member(5), Way::Forward));
    }

    void searchFindsLayersBackendsThreadsCountersAndOtherSpans()
    {
        const TracePtr trace = smallTrace();
        const auto layer = [](std::uint32_t id) { return SearchMatch(std::pair(NetworkId{}, LayerId{id})); };
        QCOMPARE(search(*trace, "LEF").matches, (std::vector<SearchMatch>{layer(2), CounterId{}}));
        const std::vector<SearchMatch> exact = search(*trace, "LEFT").matches;
        QVERIFY(exact.front() == layer(2) && trace->nameOf(std::get<SpanId>(exact.at(1))) == "left");
        QCOMPARE(search(*trace, "gpuacc").matches, std::vector{layer(3)});
        QCOMPARE(trace->title(std::get<TrackId>(search(*trace, "thread 9").matches.at(0))), "Thread 9");
        QCOMPARE(trace->spans.time(std::get<SpanId>(search(*trace, "stall").matches.at(0))).begin, 3070);
        QCOMPARE(searchNames(*trace, "LEFT").matches, (std::vector<SearchMatch>{layer(2), CounterId{}}));
        QVERIFY(searchNames(*trace, "stall").matches.empty());
        QVERIFY(search(*trace, "").matches.empty() && search(*trace, "absent").matches.empty());
    }

    void theEntityTreeReachesEverythingWithOrWithoutTheSpanIndex()
    {
        EntityIndex index(smallTrace());
        for (int pass = 0; pass < 2; ++pass, index.indexSpans()) {
            std::map<std::string, std::set<Guid>> byType;
            std::vector<EntityRef> open = index.roots();
            QCOMPARE(open.size(), 1U);
            while (!open.empty()) {
                const EntityRef entity = open.back();
                open.pop_back();
                byType[std::string(findAttribute(index.attributesOf(entity), "type"))].insert(entity.key.guid);
                for (const EntityIndex::Related &related : index.below(entity))
                    open.push_back(related.entity);
            }
            std::string counts;
            for (const auto &[type, guids] : byType)
                counts += fmt::format("{} {}, ", guids.size(), type);
            QCOMPARE(counts, "1 dma_job, 2 inference, 6 layer, 1 network, 8 workload, 12 workload_execution, ");
        }
        const SpanId input{raw(index.trace().networks[0].inferences[1].span) + 1};
        QCOMPARE(index.layerOf(*index.workloadOf(input)), std::pair(NetworkId{}, LayerId{0}));
        QCOMPARE(findAttribute(index.attributesOf(*index.workloadOf(input)), "backendId"), "CpuRef");
        QCOMPARE(index.eventsOf(*index.entityOf(input)).at(1).time, 3050);
    }

    void layoutsHaveNoOverlapsEvenWithCycles()
    {
        for (unsigned seed = 1; seed <= 30; ++seed) {
            std::minstd_rand random(seed);
            Graph graph = graphOf(branchingLayers(std::size_t{6} * seed, seed));
            for (unsigned edge = 0; edge < (seed % 3) * seed; ++edge)
                graph.layers[random() % graph.layers.size()].inputs.push_back(
                    toId<LayerId>(random() % graph.layers.size()));
            Folding folding = Folding::of(graph);
            checkLayout(graph, folding, layOutGraph(graph, folding));
            for (LayerGroup &group : folding.groups)
                group.isFolded = random() % 2;
            checkLayout(graph, folding, layOutGraph(graph, folding));
        }
        QVERIFY(layOutGraph({}).nodes.empty());
    }

    void aLongNetworkDoesNotDriftAndItsLongEdgesAreStubs()
    {
        const Graph graph = graphOf(branchingLayers(2000));
        const GraphLayout layout = layOutGraph(graph);
        QVERIFY(layout.width < 7 * GraphLayout::nodeWidth);
        for (const LayoutEdge &edge : layout.edges) {
            const double rows =
                (layout.nodes[edge.to].topLeft.y - layout.nodes[edge.from].topLeft.y) / layout.rowPitch();
            QCOMPARE(edge.isStub, rows > GraphLayout::longestEdgeRows);
        }
        QVERIFY(std::ranges::any_of(layout.edges, &LayoutEdge::isStub));
    }

    void layersWithoutEdgesAreAChain()
    {
        Graph graph = graphOf({{"a/1"}, {"x"}, {"a/2"}, {"y"}});
        graph.hasEdges = false;
        QCOMPARE(layOutGraph(graph).edges.size(), 3U);
        Folding folding = Folding::of(graph);
        folding.foldAll(true);
        const GraphLayout layout = layOutGraph(graph, folding);
        QCOMPARE(layout.edges.size(), 2U);
        QCOMPARE(layout.width, GraphLayout::nodeWidth);
    }

    void looseLayersGoBelowTheRest()
    {
        std::vector<LayerSpec> layers = diamondLayers();
        layers.resize(6 + 9);
        const Graph graph = graphOf(layers);
        const GraphLayout layout = layOutGraph(graph);
        checkLayout(graph, {}, layout);
        QCOMPARE(layout.nodes[layout.nodeOfLayer[6]].topLeft.y, 5 * layout.rowPitch());
        QCOMPARE(layout.nodes[layout.nodeOfLayer[14]].topLeft.y, 7 * layout.rowPitch());
    }

    void scopesFoldAndRevealOneLayer()
    {
        const Graph graph = graphOf(branchingLayers(1000));
        Folding folding = Folding::of(graph);
        QVERIFY(layOutGraph(graph, folding).nodes.size() < 40);
        QCOMPARE(folding[*folding.foldOver(LayerId{1})].name, "stage0");
        folding.reveal(LayerId{1});
        QVERIFY(!folding.foldOver(LayerId{1}) && folding.foldOver(LayerId{900}));
        QVERIFY(!Folding::of(graphOf(branchingLayers(100))).foldOver(LayerId{1}));
    }

    void repeatedBlocksFoldWithoutScopes()
    {
        std::vector<LayerSpec> layers{{"input", {}}};
        for (std::size_t first = 1; first < 600; first += 3)
            layers.insert(
                layers.end(),
                {{fmt::format("Conv2D:0:{}", first), {first - 1}}, {"Relu", {first}}, {"Add", {first - 1, first + 1}}});
        const Graph graph = graphOf(layers);
        Folding folding = Folding::of(graph);
        QCOMPARE(layOutGraph(graph, folding).nodes.size(), 2U);
        LayerGroup &run = folding[*folding.foldOver(LayerId{1})];
        QCOMPARE(run.name, "200 × from Conv2D:0:1");
        run.isFolded = false;
        QCOMPARE(layOutGraph(graph, folding).nodes.size(), 201U);
    }
};

QTEST_GUILESS_MAIN(QueryTest)
#include "tst_queries.moc"
