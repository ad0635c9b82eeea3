#pragma once

#include "model/trace/trace.h"

namespace layerline {

// One side is empty for what was added or removed.
template <typename Id>
struct Match {
    std::optional<Id> base;
    std::optional<Id> changed;

    bool operator==(const Match &) const = default;
};

// Every layer of both graphs, once: those of `changed` in order, then the removed ones. The costs, by layer, decide
// only where names and edges cannot, as in a chain of unnamed layers with one more on one side.
std::vector<Match<LayerId>> matchLayers(const Graph &base, std::span<const Nanoseconds> baseCosts, const Graph &changed,
                                        std::span<const Nanoseconds> changedCosts);

// Likewise for networks: those with the same layers, then those with most in common, then in order.
std::vector<Match<NetworkId>> matchNetworks(const Trace &base, const Trace &changed);

} // namespace layerline
