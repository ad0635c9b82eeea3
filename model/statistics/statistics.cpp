#include "model/statistics/statistics.h"

#include "model/base/percentile.h"
#include "model/base/text.h"
#include "model/statistics/inference_times.h"
#include "model/storage/halves.h"

#include <bit>
#include <cmath>
#include <fmt/format.h>
#include <numeric>
#include <unordered_map>

namespace layerline {
namespace {

// Four bytes hold nearly every duration, which halves the memory that statistics take.
struct LayerDurations {
    std::vector<std::uint32_t> usual;
    std::vector<Nanoseconds> others;
    Nanoseconds longest = -1;
    SpanId slowest{};

    void add(SpanId span, Nanoseconds duration)
    {
        if (duration <= std::numeric_limits<std::uint32_t>::max()) [[likely]]
            usual.push_back(static_cast<std::uint32_t>(duration));
        else
            others.push_back(duration);
        if (duration > longest) {
            longest = duration;
            slowest = span;
        }
    }
};

using DurationsByHalf = std::array<std::vector<LayerDurations>, 2>;

// Empties the lists of that layer, which keep their room.
void sumUpLayer(DurationsByHalf &halves, std::size_t index, LayerStatistics &taken, std::vector<Nanoseconds> &all)
{
    all.clear();
    Nanoseconds longest = -1;
    for (std::vector<LayerDurations> &half : halves) {
        if (half.empty())
            continue;
        LayerDurations &layer = half[index];
        all.insert(all.end(), layer.usual.begin(), layer.usual.end());
        all.insert(all.end(), layer.others.begin(), layer.others.end());
        if (layer.longest > longest)
            std::tie(longest, taken.slowest) = std::pair(layer.longest, layer.slowest);
        layer.usual.clear();
        layer.others.clear();
        layer.longest = -1;
    }
    taken.durations = Distribution::of(all);
    taken.self = taken.total();
}

// Each of two threads collects the durations of half of the spans, and then sums up half of the layers. A huge range
// does that for a third of its layers at a time: a pass costs little more than fresh memory would.
void takeLayers(const Trace &trace, NetworkStatistics &result, std::size_t inferenceCount, const std::stop_token &stop)
{
    constexpr std::size_t fewestSpansForRounds = std::size_t{1} << 22;
    const auto stretches = spanStretches(trace[result.network], result.range);
    const std::size_t spanCount = spanCountOf(stretches);
    const bool isLarge = spanCount >= fewestSpansForTwoThreads;
    const std::size_t layerCount = result.layers.size();
    const std::size_t layersInRound = spanCount < fewestSpansForRounds ? layerCount : layerCount / 3 + 1;

    DurationsByHalf halves;
    for (std::size_t firstLayer = 0; firstLayer < layerCount; firstLayer += layersInRound) {
        inHalves(stretches.size(), isLarge, [&](std::size_t first, std::size_t end) {
            const auto own = std::span(stretches).subspan(first, end - first);
            // Most layers run once in each inference, which sizes their lists without a pass to count.
            const std::size_t spans = spanCountOf(own);
            const std::size_t expected = std::min(inferenceCount * spans / (spanCount + 1), spans / (layerCount + 1));
            halves[first == 0 ? 0 : 1].resize(layersInRound);
            const std::span layers(halves[first == 0 ? 0 : 1]);
            for (LayerDurations &layer : layers)
                layer.usual.reserve(expected + expected / 16 + 4);
            forEachExecutionIn(trace, result.network, own, stop, [=](LayerId layer, SpanId span, Nanoseconds duration) {
                if (const std::size_t index = raw(layer) - firstLayer; index < layers.size())
                    layers[index].add(span, duration);
            });
        });
        inHalves(std::min(layersInRound, layerCount - firstLayer), isLarge, [&](std::size_t first, std::size_t end) {
            std::vector<Nanoseconds> all;
            for (std::size_t index = first; index < end && !stop.stop_requested(); ++index)
                sumUpLayer(halves, index, result.layers[firstLayer + index], all);
        });
    }
}

void takeReported(const Network &network, NetworkStatistics &result)
{
    const Graph &graph = *network.graph;
    if (network.info.reportedLatency)
        result.latency = Distribution{*network.info.reportedLatency};
    const auto runs = static_cast<double>(std::max<std::uint64_t>(network.info.reportedInferences(), 1));
    for (const LayerId id : graph.ids()) {
        const Boxed<ReportedCost> &cost = graph[id].reported;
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
    return std::views::iota(firstRow, std::clamp<std::size_t>(raw(end), firstRow, endRow));
}

void NetworkStatistics::sumUp(const Graph &graph)
{
    layerTotal = 0;
    for (const LayerId id : graph.ids()) {
        Nanoseconds &self = layers[raw(id)].self;
        self = graph[id].role == LayerRole::Wait ? 0 : self;
        layerTotal = saturatingAdd(layerTotal, self);
    }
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
        return {};
    const auto rowAfter = [](const Inference &last) { return std::size_t{raw(last.span)} + 1 + last.memberCount; };
    return std::views::iota(fromStart && toEnd ? network.firstSpanRow
                                               : std::size_t{raw(network.inferences[rows.front()].span)},
                            toEnd ? network.endSpanRow : rowAfter(network.inferences[rows.back()]));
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

    takeLayers(trace, result, latencies.size(), stop);
    if (!network.graph->hasTimeline)
        takeReported(network, result);
    else if (!network.graph->hasLayers ||
             std::ranges::count(network.graph->layers, LayerRole::Container, &Layer::role) > 0)
        takeSelfTimes(trace, result, stop);
    if (network.info.hasKernels)
        takeKernels(trace, result);
    result.sumUp(*network.graph);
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
    if (network.inferences.firstRow() > raw(range.first))
        return "the latest " + count;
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
