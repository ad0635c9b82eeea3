#include "model/statistics/whole_run.h"

#include "model/statistics/latency.h"
#include "model/trace/trace_builder.h"

namespace layerline {

namespace {

EvictedTimes noTimesYet(const Network &network)
{
    EvictedTimes times;
    if (const std::optional<WarmUp> warmUp = findWarmUp(network))
        times.afterWarmUp = {InferenceId{warmUp->count}, raw(network.inferences[warmUp->count].span)};
    return times;
}

} // namespace

void RunTallies::add(const Trace &trace, NetworkId network, std::size_t endSpanRow, const std::stop_token &stop)
{
    for (const std::size_t row : InferenceRange{first}.rowsIn(trace[network])) {
        const Inference &inference = trace[network].inferences[row];
        if (raw(inference.span) >= endSpanRow)
            break;
        latency.add(inference.latency);
    }
    auto stretches = spanStretches(trace[network], {});
    for (auto &[from, to] : stretches) {
        from = std::max(from, firstSpanRow);
        to = std::max(from, std::min(to, endSpanRow));
    }
    layers.resize(trace[network].graph->layers.size());
    forEachExecutionIn(trace, network, stretches, stop,
                       [&](LayerId layer, SpanId, Nanoseconds duration) { layers[raw(layer)].add(duration); });
}

void evictKeepingTimes(TraceBuilder &builder, std::size_t count)
{
    const TracePtr before = builder.snapshot();
    builder.evictOldest(count);
    const std::size_t firstKept = before->spans.endRow() - builder.spanCount();
    for (const NetworkId id : before->networkIds()) {
        const Network &network = (*before)[id];
        if (network.firstSpanRow >= std::min(firstKept, network.endSpanRow))
            continue;
        auto times = std::make_shared<EvictedTimes>(network.info.evicted ? *network.info.evicted : noTimesYet(network));
        times->all.add(*before, id, firstKept);
        if (times->afterWarmUp)
            times->afterWarmUp->add(*before, id, firstKept);
        builder.edit(id).evicted = std::move(times);
    }
}

CostsPtr costsOfWholeRun(const Costs &latest, bool leavesOutWarmUp, const std::stop_token &stop)
{
    const EvictedTimes *evicted = latest.network().info.evicted.get();
    if (!evicted)
        return nullptr;
    RunTallies tallies = leavesOutWarmUp && evicted->afterWarmUp ? *evicted->afterWarmUp : evicted->all;
    tallies.add(*latest.trace, latest.statistics.network, latest.trace->spans.endRow(), stop);

    auto whole = std::make_shared<Costs>(latest);
    NetworkStatistics &statistics = whole->statistics;
    statistics.coversEvicted = true;
    statistics.range = {tallies.first};
    statistics.latency = tallies.latency.distribution();
    // Only Arm NN is live, whose layers do not nest.
    for (const LayerId id : latest.graph().ids()) {
        LayerStatistics &layer = statistics.layers[raw(id)];
        layer.durations = tallies.layers[raw(id)].distribution();
        layer.self = layer.total();
        if (layer.slowest &&
            (!layer.durations || latest.trace->spans.time(*layer.slowest).duration() != layer.durations->max))
            layer.slowest.reset();
    }
    statistics.sumUp(latest.graph());
    return whole;
}

} // namespace layerline
