#include "model/statistics/statistics.h"

#include "model/base/percentile.h"
#include "model/base/text.h"
#include "model/statistics/inference_times.h"
#include "model/storage/halves.h"

#include <bit>
#include <cmath>
#include <fmt/core.h>
#include <numeric>
#include <unordered_map>

namespace layerline {
namespace {

struct LayerDurations {
    std::vector<Nanoseconds> all;
    Nanoseconds longest = -1;
    std::optional<SpanId> slowest;

    void add(SpanId span, Nanoseconds duration)
    {
        all.push_back(duration);
        if (duration > longest) {
            longest = duration;
            slowest = span;
        }
    }
};

using Ranks = std::array<std::size_t, 3>; // Ascending.

// The values that would stand at those places if they were sorted. Reorders them.
std::array<Nanoseconds, 3> selectPlainly(std::span<Nanoseconds> values, const Ranks &ranks)
{
    // Each selection leaves the larger values to its right, where the next one looks.
    std::array<Nanoseconds, 3> found{};
    auto from = values.begin();
    for (std::size_t index = 0; index < ranks.size(); ++index) {
        const auto nth = values.begin() + static_cast<std::ptrdiff_t>(ranks[index]);
        std::nth_element(from, nth, values.end());
        found[index] = *(from = nth);
    }
    return found;
}

// The same, several times faster for many values: counts them into buckets, and selects only among those of the three
// buckets that hold the ranks. Buckets widen with the distance from the minimum, so outliers do not crowd the rest.
std::array<Nanoseconds, 3> selectByBuckets(std::span<Nanoseconds> values, Nanoseconds min, Ranks ranks)
{
    constexpr int fineBits = 6;
    const auto bucketOf = [min](Nanoseconds value) {
        const auto distance = static_cast<std::uint64_t>(value - min);
        const auto shift = std::bit_width(distance >> fineBits | 1) - 1;
        return (std::size_t{1} << fineBits) * shift + (distance >> shift);
    };
    std::array<std::uint32_t, 64 << fineBits> counts{};
    for (const Nanoseconds value : values)
        ++counts[bucketOf(value)];

    std::array<bool, counts.size()> isWanted{};
    for (std::size_t bucket = 0, next = 0, passed = 0, leftOut = 0; next < ranks.size(); ++bucket) {
        for (passed += counts[bucket]; next < ranks.size() && ranks[next] < passed; ++next) {
            isWanted[bucket] = true;
            ranks[next] -= leftOut;
        }
        leftOut += isWanted[bucket] ? 0 : counts[bucket];
    }
    std::size_t wanted = 0;
    for (Nanoseconds &value : values) {
        if (isWanted[bucketOf(value)])
            std::swap(value, values[wanted++]);
    }
    return selectPlainly(values.first(wanted), ranks);
}

void takeReported(const Network &network, NetworkStatistics &result)
{
    const Graph &graph = *network.graph;
    if (network.info.reportedLatency)
        result.latency = Distribution{*network.info.reportedLatency};
    const auto runs = static_cast<double>(std::max<std::uint64_t>(network.info.reportedInferences(), 1));
    for (const LayerId id : graph.ids()) {
        const std::optional<ReportedCost> &cost = graph[id].reported;
        if (!cost)
            continue;
        const Nanoseconds total = scaledTime(1, cost->mean * cost->calls * runs);
        result.layers[raw(id)].durations = {{.count = static_cast<std::uint64_t>(scaledTime(1, cost->calls * runs)),
                                             .total = total,
                                             .mean = cost->mean,
                                             .min = cost->min,
                                             .median = cost->median,
                                             .max = cost->max,
                                             .deviation = cost->deviation}};
        result.layers[raw(id)].self = total;
    }
    for (const LayerId id : graph.ids()) {
        if (const std::optional<LayerId> parent = graph[id].parent) {
            Nanoseconds &self = result.layers[raw(*parent)].self;
            self -= std::min(self, result[id].total());
        }
    }
    if (graph.isEstimate && graph.costUnit == CostUnit::Time) {
        const double sum =
            std::transform_reduce(graph.layers.begin(), graph.layers.end(), 0.0, std::plus(),
                                  [](const Layer &layer) { return layer.reported ? layer.reported->mean : 0; });
        result.latency = Distribution{{.mean = sum}};
    }
}

void takeKernels(const Trace &trace, NetworkStatistics &result)
{
    std::vector<SiteId> sites;
    std::unordered_map<SiteId, Nanoseconds> totals;
    for (const auto &[first, end] : spanStretches(trace[result.network], result.range)) {
        trace.spans.forEach(first, end, [&](SpanId, const Span &span) {
            const Site &site = trace[span.site];
            if (site.role != SiteRole::Kernel || site.network != result.network || !site.layer ||
                !hasDuration(span.state))
                return;
            const auto [total, isNew] = totals.try_emplace(span.site);
            total->second = saturatingAdd(total->second, span.time.duration());
            if (isNew)
                sites.push_back(span.site);
        });
    }
    for (const SiteId site : sites)
        result.layers[raw(*trace[site].layer)].kernels.emplace_back(trace[site].name, totals[site]);
}

void takeSelfTimes(const Trace &trace, NetworkStatistics &result, const std::stop_token &stop)
{
    const Network &network = trace[result.network];
    for (LayerStatistics &layer : result.layers)
        layer.self = 0;
    const auto add = [&](LayerId layer, Nanoseconds time) {
        result.layers[raw(layer)].self = saturatingAdd(result.layers[raw(layer)].self, time);
    };
    // A trace of a whole system has much in it that is no part of an inference's cost.
    if (!network.graph->hasLayers && !network.inferences.empty()) {
        InferenceSplitter splitter(trace, result.network);
        for (const std::size_t row : result.range.rowsIn(network)) {
            for (const InferenceTimes::Part &part : splitter.split(toId<InferenceId>(row)).layers)
                add(part.layer, part.time);
        }
        return;
    }
    std::vector<Execution> executions;
    forEachExecution(trace, result.network, result.range, stop, [&](LayerId layer, SpanId span, Nanoseconds) {
        executions.push_back(Execution::of(span, trace.spans[span], layer));
    });
    takeOutNested(executions, *network.graph);
    for (const Execution &execution : executions)
        add(execution.layer, execution.own);
}

} // namespace

std::ranges::iota_view<std::size_t, std::size_t> InferenceRange::rowsIn(const Network &network) const
{
    const std::size_t endRow = network.inferences.endRow();
    const std::size_t firstRow = std::clamp<std::size_t>(raw(first), network.inferences.firstRow(), endRow);
    return {firstRow, std::clamp<std::size_t>(raw(end), firstRow, endRow)};
}

void Histogram::add(Nanoseconds value)
{
    const auto bin = static_cast<std::size_t>((value - low) / binWidth);
    ++(bin < binCount ? bins[bin] : beyond);
}

std::optional<Distribution> Distribution::of(std::span<Nanoseconds> values)
{
    if (values.empty())
        return std::nullopt;
    Distribution result{{.count = values.size(), .deviation = 0}};
    Nanoseconds min = values.front();
    Nanoseconds max = min;
    double sum = 0;
    for (const Nanoseconds value : values) {
        result.total = saturatingAdd(result.total, value);
        min = std::min(min, value);
        max = std::max(max, value);
        sum += static_cast<double>(value);
    }
    result.mean = sum / static_cast<double>(values.size());

    constexpr std::size_t fewestForBuckets = 1000;
    const Ranks ranks{nearestRank(50, values.size()), nearestRank(95, values.size()), nearestRank(99, values.size())};
    const auto found =
        values.size() < fewestForBuckets ? selectPlainly(values, ranks) : selectByBuckets(values, min, ranks);
    std::tie(result.min, result.median, result.p95, result.p99, result.max) =
        std::tuple(min, found[0], found[1], found[2], max);

    const Nanoseconds bulk = *result.p95 - min;
    const Nanoseconds shown = std::min(max - min, saturatingAdd(bulk, bulk / 2));
    // On a coarse clock, bins that held unequal numbers of its ticks would show peaks that are not there.
    Nanoseconds tick = 0;
    for (std::size_t at = 0; at < values.size() && tick % 1000 == 0; ++at)
        tick = std::gcd(tick, values[at] - min);
    tick = tick % 1000 == 0 && tick > 0 ? 1000 : 1;
    result.histogram = {.low = min, .binWidth = (shown / tick / Nanoseconds{Histogram::binCount} + 1) * tick};
    double squares = 0;
    for (const Nanoseconds value : values) {
        const double difference = static_cast<double>(value) - result.mean;
        squares += difference * difference;
        result.histogram.add(value);
    }
    if (values.size() > 1)
        result.deviation = std::sqrt(squares / static_cast<double>(values.size() - 1));
    return result;
}

const LayerStatistics &NetworkStatistics::operator[](LayerId id) const
{
    static const LayerStatistics none;
    return raw(id) < layers.size() ? layers[raw(id)] : none;
}

double NetworkStatistics::share(LayerId id) const
{
    return layerTotal > 0 ? static_cast<double>((*this)[id].self) / static_cast<double>(layerTotal) : 0;
}

std::ranges::iota_view<std::size_t, std::size_t> spanRows(const Network &network, InferenceRange range)
{
    const auto rows = range.rowsIn(network);
    const bool fromStart = range.first == InferenceId{};
    const bool toEnd = range.end == InferenceRange::open;
    if (rows.empty() && !(fromStart && toEnd))
        return {0, 0};
    const auto rowAfter = [](const Inference &last) { return std::size_t{raw(last.span)} + 1 + last.memberCount; };
    return {fromStart && toEnd ? network.firstSpanRow : std::size_t{raw(network.inferences[rows.front()].span)},
            toEnd ? network.endSpanRow : rowAfter(network.inferences[rows.back()])};
}

std::vector<std::pair<std::size_t, std::size_t>> spanStretches(const Network &network, InferenceRange range)
{
    constexpr std::size_t longest = 1 << 16;
    const auto rows = spanRows(network, range);
    std::vector<std::pair<std::size_t, std::size_t>> stretches;
    std::size_t row = *rows.begin();
    const auto takeUpTo = [&](std::size_t end) {
        for (; row < end; row = stretches.back().second)
            stretches.emplace_back(row, std::min(end, row + longest));
    };
    const std::size_t endRow = row + rows.size();
    for (std::size_t gap = network.gaps.partitionPoint([&](const SpanGap &each) { return each.end <= row; });
         gap < network.gaps.endRow() && network.gaps[gap].first < endRow; ++gap) {
        takeUpTo(network.gaps[gap].first);
        row = network.gaps[gap].end;
    }
    takeUpTo(endRow);
    return stretches;
}

std::size_t spanCountOf(std::span<const std::pair<std::size_t, std::size_t>> stretches)
{
    std::size_t count = 0;
    for (const auto &[first, end] : stretches)
        count += end - first;
    return count;
}

NetworkStatistics computeStatistics(const Trace &trace, NetworkId networkId, InferenceRange range,
                                    const std::stop_token &stop)
{
    const Network &network = trace[networkId];
    const std::size_t layerCount = network.graph->layers.size();
    NetworkStatistics result{.network = networkId, .range = range, .layers = std::vector<LayerStatistics>(layerCount)};

    std::vector<Nanoseconds> latencies;
    latencies.reserve(range.rowsIn(network).size());
    for (const std::size_t row : range.rowsIn(network))
        latencies.push_back(network.inferences[row].latency);
    result.latency = Distribution::of(latencies);

    const std::size_t spanCount = spanCountOf(spanStretches(network, range));
    const auto takeLayers = [&](std::size_t firstLayer, std::size_t endLayer) {
        // Most layers run once in each inference, which sizes their lists without a pass to count.
        std::vector<LayerDurations> layers(endLayer - firstLayer);
        for (LayerDurations &layer : layers)
            layer.all.reserve(std::min(latencies.size(), spanCount / (layerCount + 1)) + 2);
        forEachExecution(trace, networkId, range, stop, [&](LayerId layer, SpanId span, Nanoseconds duration) {
            if (const std::size_t index = raw(layer) - firstLayer; index < layers.size())
                layers[index].add(span, duration);
        });
        for (std::size_t index = 0; index < layers.size() && !stop.stop_requested(); ++index) {
            LayerDurations layer = std::move(layers[index]);
            LayerStatistics &taken = result.layers[firstLayer + index] = {Distribution::of(layer.all), layer.slowest};
            taken.self = taken.total();
        }
    };

    inHalves(layerCount, spanCount >= fewestSpansForTwoThreads, takeLayers);
    if (!network.graph->hasTimeline)
        takeReported(network, result);
    else if (!network.graph->hasLayers ||
             std::ranges::count(network.graph->layers, LayerRole::Container, &Layer::role) > 0)
        takeSelfTimes(trace, result, stop);
    if (network.info.hasKernels)
        takeKernels(trace, result);
    for (const LayerId id : network.graph->ids()) {
        Nanoseconds &self = result.layers[raw(id)].self;
        self = (*network.graph)[id].role == LayerRole::Wait ? 0 : self;
        result.layerTotal = saturatingAdd(result.layerTotal, self);
    }
    return result;
}

std::optional<InferenceId> typicalInference(const Network &network)
{
    if (network.inferences.empty())
        return std::nullopt;
    std::vector<std::pair<Nanoseconds, std::size_t>> byLatency;
    for (const std::size_t row : network.inferences.rows())
        byLatency.emplace_back(network.inferences[row].latency, row);
    return toId<InferenceId>(medianOf(byLatency).second);
}

std::optional<InferenceId> slowestInference(const Network &network, InferenceRange range)
{
    const auto rows = range.rowsIn(network);
    if (rows.empty())
        return std::nullopt;
    return toId<InferenceId>(
        std::ranges::max(rows, {}, [&](std::size_t row) { return network.inferences[row].latency; }));
}

std::string describeRange(const Network &network, InferenceRange range)
{
    if (network.graph->isEstimate)
        return "the compiler's estimate of one inference";
    if (const std::uint64_t count = network.info.reportedInferences(); count > 0)
        return count == 1 ? "the report of 1 inference" : "the reported averages of " + formatCount(count, "inference");
    if (!network.graph->hasTimes)
        return "the model";
    if (network.inferences.empty())
        return network.graph->hasTimeline ? "the whole capture" : "the reported averages";
    if (range == InferenceRange::only(range.first))
        return fmt::format("inference {}", raw(range.first));
    if (range.end != InferenceRange::open)
        return fmt::format("inferences {} to {}", raw(range.first), raw(range.end) - 1);
    const std::string count = formatCount(range.rowsIn(network).size(), "inference");
    return raw(range.first) > 0 ? fmt::format("{} after the first {}", count, formatCount(raw(range.first))) : count;
}

std::optional<double> macRate(const Graph &graph, LayerId id, const LayerStatistics &statistics)
{
    const Layer &layer = graph[id];
    if (graph.costUnit != CostUnit::Time || !layer.operation || layer.operation->macs.value_or(0) == 0 ||
        !statistics.durations || statistics.durations->typical() == 0)
        return std::nullopt;
    return static_cast<double>(*layer.operation->macs) * 1e9 / static_cast<double>(statistics.durations->typical());
}

} // namespace layerline
