// Columns, spans, lanes, counters, eviction and statistics, each against the obvious way to do the same.

#include "model/statistics/decimation.h"
#include "model/statistics/statistics.h"
#include "model/storage/sorting.h"
#include "model/trace/trace_builder.h"
#include "support/printing.h"
#include "support/soundness.h"

#include <QTest>

#include <numeric>
#include <random>

using namespace layerline;
using namespace layerline::test;

namespace {

struct OneTrack : TraceBuilder {
    ProcessId process = addProcess({});
    TrackId track = addTrack({.process = process});
    SiteId site = addSite({});

    SpanId add(TimeRange time) { return addSpan({time, site, track}); }
};

// Networks of three layers that take turns, a few inferences at a time.
struct Inferences : OneTrack {
    std::map<std::pair<std::size_t, std::size_t>, std::vector<Nanoseconds>> durations; // By network and layer.

    Inferences(std::size_t networks, std::size_t count)
    {
        std::vector<std::vector<SiteId>> sites(networks);
        for (std::vector<SiteId> &own : sites) {
            const NetworkId network = addNetwork({.process = process});
            for (int layer = 0; layer < 3; ++layer)
                own.push_back(
                    addSite({.role = SiteRole::Execution, .network = network, .layer = addLayer(network, {})}));
            own.push_back(addSite({.role = SiteRole::Inference, .network = network}));
        }
        std::minstd_rand random(2);
        for (std::size_t index = 0, network = 0; index < count; ++index) {
            network = random() % 6 == 0 ? random() % networks : network;
            const auto start = static_cast<Nanoseconds>(index) * 10'000;
            const auto latency = static_cast<Nanoseconds>(9000 + random() % 1000);
            const SpanId inference = addSpan({{start, start + latency}, sites[network][3], track});
            for (std::size_t layer = 0; layer < 3; ++layer) {
                const Nanoseconds begin = start + static_cast<Nanoseconds>(layer) * 3000;
                const Nanoseconds duration = durations[{network, layer}].emplace_back(random() % 3000);
                addSpan({{begin, begin + duration}, sites[network][layer], track});
            }
            closeInference(toId<NetworkId>(network), inference, latency);
        }
    }
};

std::vector<std::vector<SpanId>> lanesByBruteForce(const SpanTable &spans)
{
    std::vector<SpanId> order = toVector(spans.ids());
    std::ranges::stable_sort(order, {},
                             [&](SpanId id) { return std::pair(spans.time(id).begin, -spans.time(id).end); });
    std::vector<std::vector<SpanId>> lanes;
    for (const SpanId id : order) {
        const auto free = std::ranges::find_if(
            lanes, [&](const auto &lane) { return spans.time(lane.back()).end <= spans.time(id).begin; });
        (free == lanes.end() ? lanes.emplace_back() : *free).push_back(id);
    }
    return lanes;
}

void compareWithSort(const std::optional<Distribution> &found, std::vector<Nanoseconds> values)
{
    QCOMPARE(found.has_value(), !values.empty());
    if (!found)
        return;
    std::sort(values.begin(), values.end());
    const auto count = static_cast<double>(values.size());
    const auto percentile = [&](double percent) {
        return values[static_cast<std::size_t>(std::ceil(percent * count / 100)) - 1];
    };
    const Nanoseconds total = std::accumulate(values.begin(), values.end(), Nanoseconds{}, saturatingAdd);
    QCOMPARE((std::array{*found->min, *found->median, *found->p95, *found->p99, *found->max, found->total}),
             (std::array{values.front(), percentile(50), percentile(95), percentile(99), values.back(), total}));
    QCOMPARE(found->count, values.size());

    const long double mean = std::accumulate(values.begin(), values.end(), 0.0L) / count;
    long double squares = 0;
    Histogram histogram{.low = values.front(), .binWidth = found->histogram.binWidth};
    for (const Nanoseconds value : values) {
        squares += (value - mean) * (value - mean);
        const auto bin = static_cast<std::size_t>((value - histogram.low) / histogram.binWidth);
        ++(bin < Histogram::binCount ? histogram.bins[bin] : histogram.beyond);
    }
    QVERIFY(std::abs(found->mean - mean) <= 1e-9 * mean);
    QVERIFY(std::abs(*found->deviation - std::sqrt(squares / std::max(count - 1, 1.0))) <= 1e-9 * mean);
    QCOMPARE(found->histogram, histogram);
    QVERIFY(found->p95 < histogram.high());
}

} // namespace

class StorageTest : public QObject
{
    Q_OBJECT

private slots:
    void aColumnAndItsOldViewsMatchVectors()
    {
        std::minstd_rand random(1);
        Column<int> column;
        std::vector<int> plain;
        std::vector<std::pair<ColumnView<int>, std::vector<int>>> views;
        std::size_t first = 0;
        for (int step = 0; step < 150; ++step) {
            // Often exactly at a chunk's edge.
            const std::size_t amount = random() % 3 == 0 ? 16384 - plain.size() % 16384 : random() % (2U << step % 14);
            if (const auto action = random() % 6; action == 0) {
                plain.resize(std::max(first, plain.size() - std::min(plain.size(), amount)));
                column.truncate(plain.size());
            } else if (action == 1) {
                first = std::min(plain.size(), first + 4 * amount);
                column.dropBefore(first);
            } else {
                std::vector<int> added(amount + 1);
                std::iota(added.begin(), added.end(), step << 20);
                plain.insert(plain.end(), added.begin(), added.end());
                column.append(added[0]);
                column.appendAll(std::span(added).subspan(1));
            }
            QCOMPARE(std::pair(column.firstRow(), column.endRow()), std::pair(first, plain.size()));
            views.emplace_back(column.view(),
                               std::vector(plain.begin() + static_cast<std::ptrdiff_t>(first), plain.end()));
        }
        for (const auto &[view, expected] : views) {
            std::vector<int> found;
            while (found.size() < view.size()) {
                const std::span<const int> stretch = view.stretchAt(view.firstRow() + found.size(), view.endRow());
                found.insert(found.end(), stretch.begin(), stretch.end());
            }
            QVERIFY(found == expected);
        }
    }

    void equalTextsShareAnIdThatOutlivesThePool()
    {
        auto pool = std::make_unique<StringPool>();
        const StringId conv = pool->intern("conv");
        for (int index = 0; index < 20'000; ++index)
            pool->intern(std::to_string(index));
        QCOMPARE(pool->intern("conv"), conv);
        QCOMPARE(pool->intern(""), StringId::Empty);
        const StringTable table = pool->table();
        pool.reset();
        QCOMPARE(table[conv], "conv");
    }

    void guidsAndAttributesComeBackInAnyOrder()
    {
        std::mt19937_64 random(1);
        const auto guid = [&] { return Guid{random() >> random() % 64}; };
        const auto maybe = [&](auto value) { return random() % 2 ? std::optional(value) : std::nullopt; };
        SpanWriter writer;
        std::uint64_t entity = 0;
        std::vector<std::pair<Span, SpanTable::Extras>> written;
        for (Nanoseconds row = 0; row < 5000; ++row) {
            // Of every size, so that some fit in a row and some are kept apart.
            const auto begin = static_cast<Nanoseconds>(random() >> (3 + random() % 61)) * (row % 2 ? 1 : -1);
            const Span span{{begin, begin + static_cast<Nanoseconds>(random() >> (3 + random() % 61))},
                            toId<SiteId>(random() % maxSites),
                            toId<TrackId>(random() % maxTracks),
                            toId<SpanState>(random() % 4)};
            SpanTable::Extras extras{
                maybe(SpanGuids{guid(), maybe(guid()), maybe(guid()), maybe(guid()), maybe(span.track)})};
            // As a stream has them: at steps that are small, and often the same.
            if (row % 100 < 60) {
                entity += random() % 4 == 0 ? random() % 20'000 : 8;
                extras.guids = {Guid{entity}, Guid{entity + 4}, Guid{entity + (random() % 4 == 0 ? random() % 300 : 6)},
                                maybe(guid())};
            }
            for (auto left = random() % 3; left > 0; --left)
                extras.attributes.emplace_back(toId<StringId>(random()), std::string(random() % 200, '\xff'));
            std::vector<SpanAttribute> attributes;
            attributes.reserve(extras.attributes.size());
            for (const auto &[key, value] : extras.attributes)
                attributes.push_back({key, value});
            writer.append(span, extras.guids ? &*extras.guids : nullptr, attributes);
            written.emplace_back(span, extras);
        }
        writer.dropBefore(SpanId{2333});
        const SpanTable table = writer.table();
        std::vector<SpanId> order = toVector(table.ids());
        QCOMPARE(order.size(), 2667U);
        std::shuffle(order.begin() + 300, order.end(), random);
        SpanTable::ExtrasCursor cursor(table);
        for (const SpanId id : order) {
            const auto &[span, extras] = written[raw(id)];
            QCOMPARE(table[id], span);
            QCOMPARE(cursor.read(id).guids, extras.guids);
            QCOMPARE(cursor.read(id).attributes, extras.attributes);
            QCOMPARE(table.hasEventsAmongFacts(id), extras.guids && !extras.guids->startEvent);
            QCOMPARE(table.endsOnAnotherTrack(id), extras.guids && extras.guids->endTrack);
        }
    }

    void aNearlySortedListIsSortedStablyHoweverFarFromIt()
    {
        std::minstd_rand random(1);
        for (const unsigned reach : {1, 3, 40, 5000}) {
            std::vector<std::pair<std::size_t, int>> items(2000);
            for (int at = 0; at < std::ssize(items); ++at)
                items[at] = {at / 2 + random() % reach, at};
            auto expected = items;
            std::ranges::sort(expected);
            sortNearlySorted(items, [](const auto &one, const auto &other) { return one.first < other.first; });
            QVERIFY(items == expected);
        }
    }

    void lanesDoNotDependOnArrivalOrSnapshots()
    {
        for (unsigned seed = 1; seed <= 20; ++seed) {
            std::minstd_rand random(seed);
            OneTrack builder;
            for (Nanoseconds index = 0; index < 600; ++index) {
                const Nanoseconds begin = index * 4 - static_cast<Nanoseconds>(random() % (4UL * seed * seed));
                builder.add({begin, begin + static_cast<Nanoseconds>(random() % (random() % 20 == 0 ? 400 : 6))});
                if (random() % 50 == 0)
                    builder.snapshot();
            }
            const TracePtr trace = builder.finish();
            std::vector<std::vector<SpanId>> lanes;
            for (const Lane &lane : trace->tracks[0]->lanes)
                lanes.push_back(toVector(lane.spans.values()));
            QCOMPARE(lanes, lanesByBruteForce(trace->spans));
            QCOMPARE(findUnsoundness(*trace), "");
        }
    }

    void blocksCoverExactlyTheVisibleSpansAndFollowThePixels()
    {
        std::minstd_rand random(1);
        OneTrack builder;
        Nanoseconds time = 0;
        for (int index = 0; index < 30'000; ++index) {
            const Nanoseconds begin = time + static_cast<Nanoseconds>(random() % 20);
            time = begin + 1 + static_cast<Nanoseconds>(random() % (random() % 500 == 0 ? 20'000 : 30));
            builder.add({begin, time});
            if (index == 9000)
                builder.snapshot();
            if (index == 12'000)
                builder.evictOldest(5001);
        }
        const TracePtr trace = builder.finish();
        const SpanTable &spans = trace->spans;
        for (int query = 0; query < 40; ++query) {
            const Nanoseconds begin = query == 0 ? 0 : static_cast<Nanoseconds>(random()) % time;
            const TimeRange range{begin, begin + (time >> query % 12)};
            const Nanoseconds pixel = range.duration() / 100;
            std::vector<SpanId> visible;
            std::ranges::copy_if(spans.ids(), std::back_inserter(visible),
                                 [&](SpanId id) { return spans.time(id).touches(range); });
            const std::vector<LaneBlock> blocks = trace->tracks[0]->lanes.at(0).blocks(spans, range, pixel);
            QVERIFY(blocks.size() <= 2 * 100 + 4);
            std::span<const SpanId> left = visible;
            for (const LaneBlock &block : blocks) {
                QVERIFY(block.count <= left.size() && (block.count == 1 || block.time.duration() <= pixel));
                const std::span<const SpanId> own = left.first(block.count);
                QCOMPARE(block.time, spans.time(own.front()).united(spans.time(own.back())));
                QCOMPARE(block.longest,
                         std::ranges::max(own, {}, [&](SpanId id) { return spans.time(id).duration(); }));
                left = left.subspan(block.count);
            }
            QVERIFY(left.empty());
        }
    }

    void spansTooDeepToDrawAreReported()
    {
        OneTrack builder;
        for (Nanoseconds depth = 0; depth < Nanoseconds{maxLanesPerTrack} + 5; ++depth)
            builder.add({depth, 10'000 - depth});
        const TracePtr trace = builder.finish();
        QCOMPARE(trace->tracks[0]->lanes.size(), maxLanesPerTrack);
        QCOMPARE(trace->problems.at(0).kind, problem::limit);
        QCOMPARE(trace->problems[0].count, 5U);
    }

    void counterRangesMatchAScanAfterLateSamplesAndEviction()
    {
        std::minstd_rand random(1);
        OneTrack builder;
        const CounterId id = builder.addCounter({});
        for (Nanoseconds index = 0; index < 6000; ++index) {
            builder.addSample(id,
                              {index + static_cast<Nanoseconds>(random() % 50), static_cast<double>(random()) - 1e9});
            if (index % 701 == 0)
                builder.snapshot();
        }
        builder.evictOldestSamples(0.25);
        QCOMPARE(builder.sampleCount(), 4500U);
        const TracePtr trace = builder.finish();
        QCOMPARE(findUnsoundness(*trace), "");
        const std::vector<Sample> samples = toVector((*trace)[id].samples.values());
        for (int query = 0; query < 100; ++query) {
            const std::size_t first = random() % samples.size();
            const std::size_t count = 1 + random() % (samples.size() - first);
            const auto [low, high] = std::ranges::minmax(std::span(samples).subspan(first, count), {}, &Sample::value);
            const ValueRange range = (*trace)[id].valueRange(1500 + first, 1500 + first + count);
            QCOMPARE(std::pair(range.low, range.high), std::pair(low.value, high.value));
        }
    }

    void distributionsMatchAPlainSort()
    {
        std::mt19937_64 random(1);
        const std::vector<std::function<std::uint64_t()>> shapes{
            [] { return 7; },
            [&] { return random() % 3; },
            [&] { return 1'000'000 + random() % 50'000; },
            [&] { return 1000 + random() % 100 + (random() % 200 == 0 ? 1'000'000'000 : 0); },
            [&] { return random() >> (2 + random() % 62); },
        };
        for (const std::size_t count : {0, 1, 2, 3, 19, 20, 21, 99, 100, 101, 1000, 20'001}) {
            for (const auto &shape : shapes) {
                std::vector<Nanoseconds> values(count);
                std::ranges::generate(values, shape);
                std::vector<Nanoseconds> reordered = values;
                compareWithSort(Distribution::of(reordered), values);
            }
        }
    }

    void statisticsOfInterleavedNetworksCoverExactlyTheRange()
    {
        Inferences builder(3, 3000);
        const TracePtr trace = builder.finish();
        for (const NetworkId network : trace->networkIds()) {
            QVERIFY(!(*trace)[network].gaps.empty());
            for (const InferenceRange range :
                 {InferenceRange(), InferenceRange{InferenceId{17}}, InferenceRange::only(InferenceId{0}),
                  InferenceRange{InferenceId{100}, InferenceId{400}}, InferenceRange{InferenceId{5000}}}) {
                const NetworkStatistics statistics = computeStatistics(*trace, network, range);
                std::vector<Nanoseconds> latencies;
                std::array<std::vector<Nanoseconds>, 3> durations;
                for (const std::size_t row : (*trace)[network].inferences.rows()) {
                    if (!range.contains(toId<InferenceId>(row)))
                        continue;
                    latencies.push_back((*trace)[network].inferences[row].latency);
                    for (std::size_t layer = 0; layer < 3; ++layer)
                        durations[layer].push_back(builder.durations[{raw(network), layer}][row]);
                }
                compareWithSort(statistics.latency, latencies);
                for (std::size_t layer = 0; layer < 3; ++layer) {
                    const LayerStatistics &found = statistics.layers[layer];
                    compareWithSort(found.durations, durations[layer]);
                    QVERIFY(!found.durations || trace->spans.time(*found.slowest).duration() == found.durations->max);
                }
            }
            const NetworkStatistics all = computeStatistics(*trace, network);
            QCOMPARE(all.share(LayerId{0}) + all.share(LayerId{1}) + all.share(LayerId{2}), 1.0);
            QCOMPARE((*trace)[network][*typicalInference((*trace)[network])].latency, all.latency->median);
        }
        const std::stop_source stop;
        stop.request_stop();
        QCOMPARE(computeStatistics(*trace, NetworkId{}, {}, stop.get_token()).layerTotal, 0);
    }

    void evictionTakesWholeInferencesAndKeepsIds()
    {
        Inferences builder(2, 10'000);
        const CounterId counter = builder.addCounter({});
        for (Nanoseconds index = 0; index < 10'000; ++index)
            builder.addSample(counter, {index * 10'000, 1});
        const TracePtr before = builder.snapshot();
        builder.evictOldest(20'001);
        const TracePtr after = builder.snapshot();
        QCOMPARE(findUnsoundness(*before) + findUnsoundness(*after), "");
        QCOMPARE(before->spans.size(), 40'000U);
        QCOMPARE(after->spans.firstRow(), 20'004U);
        QCOMPARE(after->extent.begin, 5001 * 10'000);
        QCOMPARE((*after)[counter].samples.front().time, after->extent.begin);
        QCOMPARE(after->inferenceOf(SpanId{30'001}), before->inferenceOf(SpanId{30'001}));
        const std::vector<Nanoseconds> &all = builder.durations[{1, 2}];
        compareWithSort(
            computeStatistics(*after, NetworkId{1}).layers[2].durations,
            {all.begin() + static_cast<std::ptrdiff_t>(after->networks[1].inferences.firstRow()), all.end()});

        builder.evictOldest(SIZE_MAX);
        builder.add({200'000'000, 200'000'001});
        QCOMPARE(findUnsoundness(*builder.snapshot()), "");
        QVERIFY(!computeStatistics(*builder.snapshot(), NetworkId{}).latency);
    }

    void decimationKeepsEveryOutlier()
    {
        TraceBuilder builder;
        const ProcessId process = builder.addProcess({});
        const NetworkId id = builder.addNetwork({.process = process});
        const Span span{.site = builder.addSite({}), .track = builder.addTrack({.process = process})};
        for (Nanoseconds row = 0; row < 10'007; ++row)
            builder.closeInference(id, builder.addSpan(span), row == 10'006 ? 900 : row == 5000 ? 1 : 100);
        const Network network = builder.finish()->networks[0];
        const std::vector<LatencyBucket> buckets = decimateLatencies(network, 7, 10'007, 64);
        QCOMPARE(buckets.size(), 64U);
        QCOMPARE(buckets.back().high, 900);
        QCOMPARE(std::ranges::count(buckets, 1, &LatencyBucket::low), 1);
        QCOMPARE(decimateLatencies(network, 0, 3, 64).size(), 3U);
    }

    void sortingInStepsIsAStableSort()
    {
        std::minstd_rand random(1);
        const auto byKey = [](int left, int right) { return left >> 20 < right >> 20; };
        std::vector<int> items(70'001);
        for (int index = 0; int &item : items) {
            item = (index / 100 + static_cast<int>(random() % 500)) << 20 | index;
            ++index;
        }
        std::vector<int> expected = items;
        std::sort(expected.begin(), expected.end());
        sortUnlessStopped(items, byKey, {});
        QVERIFY(items == expected);
    }

    void problemsStayFewHoweverManyAreReported()
    {
        ProblemList problems;
        for (ByteOffset offset = 0; offset < 1000; ++offset) {
            problems.report(problem::damaged, offset, std::to_string(offset));
            problems.report(problem::lostData, offset + 5, "the same");
        }
        QCOMPARE(problems.all().size(), 22U);
        QCOMPARE(problems.all()[1], (Problem{"lost-data", 1000, 5, "the same"}));
        QCOMPARE(problems.all().back().count, 980U);
    }
};

QTEST_GUILESS_MAIN(StorageTest)
#include "tst_storage.moc"
