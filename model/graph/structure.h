#pragma once

#include "model/trace/network.h"

namespace layerline {

// Each layer after its inputs. Layers on or below a cycle, which only damage makes, are left out.
std::vector<LayerId> topologicalOrder(const Graph &graph);

struct CriticalPath {
    std::vector<LayerId> layers; // From an input to an output.
    Nanoseconds time = 0;
};

// The costliest chain of dependent layers. Empty unless the graph's edges are known and make no cycle. A
// container's parts cannot be moved apart, so there is none then either.
std::optional<CriticalPath> findCriticalPath(const Graph &graph, std::span<const Nanoseconds> costs);

} // namespace layerline
