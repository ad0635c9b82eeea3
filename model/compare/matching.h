#pragma once

#include "model/operators/family.h"
#include "model/trace/trace.h"

namespace layerline {

// One side is empty for what was added or removed.
template <typename Id>
struct Match {
    std::optional<Id> base;
    std::optional<Id> changed;

    bool operator==(const Match &) const = default;
};

struct LayerMatch : Match<LayerId> {
    // Further layers that did the work of the one on the other side, which was split from them or fuses them.
    std::vector<LayerId> baseParts;
    std::vector<LayerId> changedParts;
    bool isByPlaceAlone = false; // Their names have nothing to do with each other.
};

// Every layer of both graphs, once: those of `changed` in order, then the removed ones. The costs, by layer, decide
// only where names and edges cannot, as in a chain of unnamed layers with one more on one side.
std::vector<LayerMatch> matchLayers(const Graph &base, std::span<const Nanoseconds> baseCosts, const Graph &changed,
                                    std::span<const Nanoseconds> changedCosts);

// Whether most of their layers have the same names.
bool isRerun(const Graph &one, const Graph &other);
// What it computes, in words that runtimes share.
Family familyOfWork(const Layer &layer);

// Likewise for networks: those with the same layers, then those with most in common, then in order.
std::vector<Match<NetworkId>> matchNetworks(const Trace &base, const Trace &changed);

} // namespace layerline
