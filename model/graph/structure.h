#pragma once

#include "model/trace/network.h"

namespace layerline {

// By layer: whether the runtime put it in to move a tensor between backends or to change its precision.
std::vector<bool> insertedCopies(const Graph &graph);

// Each layer after its inputs. Layers on or below a cycle, which only damage makes, are left out.
std::vector<LayerId> topologicalOrder(const Graph &graph);

struct CriticalPath {
    std::vector<LayerId> layers; // From an input to an output.
    Nanoseconds time = 0;
};

// The costliest chain of dependent layers. Empty unless the graph's edges are known and make no cycle.
std::optional<CriticalPath> findCriticalPath(const Graph &graph, std::span<const Nanoseconds> costs);

bool isUnnamed(const Layer &layer);

} // namespace layerline
