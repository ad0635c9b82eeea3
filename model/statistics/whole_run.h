#pragma once

#include "model/statistics/costs.h"

namespace layerline {

class TraceBuilder;

// A live capture lets go of its oldest spans, and keeps what they add to the statistics.

struct RunTallies {
    InferenceId first{};
    std::size_t firstSpanRow = 0;
    Tally latency;
    std::vector<Tally> layers;

    // Takes what the trace has of the network, from the two firsts up to that row of the span table.
    void add(const Trace &trace, NetworkId network, std::size_t endSpanRow, const std::stop_token &stop = {});
};

struct EvictedTimes {
    RunTallies all;
    std::optional<RunTallies> afterWarmUp; // If there was one.
};

// Lets go of about the `count` oldest spans.
void evictKeepingTimes(TraceBuilder &builder, std::size_t count);

// `latest` is of all that a network still has. Null if that is all that it ever had.
CostsPtr costsOfWholeRun(const Costs &latest, bool leavesOutWarmUp, const std::stop_token &stop = {});

} // namespace layerline
