#include "model/graph/structure.h"

#include "model/statistics/robust.h"

namespace layerline {

std::vector<LayerId> topologicalOrder(const Graph &graph)
{
    std::vector<std::vector<LayerId>> consumers(graph.layers.size());
    std::vector<std::size_t> waitingFor;
    std::vector<LayerId> order;
    for (const LayerId id : graph.ids()) {
        for (const LayerId input : graph[id].inputs)
            consumers[raw(input)].push_back(id);
        waitingFor.push_back(graph[id].inputs.size());
        if (graph[id].inputs.empty())
            order.push_back(id);
    }
    for (std::size_t next = 0; next < order.size(); ++next) {
        for (const LayerId consumer : consumers[raw(order[next])]) {
            if (--waitingFor[raw(consumer)] == 0)
                order.push_back(consumer);
        }
    }
    return order;
}

std::optional<CriticalPath> findCriticalPath(const Graph &graph, std::span<const Nanoseconds> costs)
{
    const bool hasEdges = std::ranges::any_of(graph.layers, [](const Layer &each) { return !each.inputs.empty(); });
    if (!graph.hasEdges || !graph.hasCertainEdges || !hasEdges || costs.size() != graph.layers.size() ||
        std::ranges::count(graph.layers, LayerRole::Container, &Layer::role) > 0)
        return std::nullopt;
    const std::vector<LayerId> order = topologicalOrder(graph);
    if (order.size() < graph.layers.size())
        return std::nullopt;

    std::vector<Nanoseconds> finish(order.size());
    const auto finishOf = [&](LayerId id) { return finish[raw(id)]; };
    const auto latestInput = [&](LayerId id) { return *std::ranges::max_element(graph[id].inputs, {}, finishOf); };
    LayerId last = order.front();
    for (const LayerId id : order) {
        finish[raw(id)] = boundedSum(graph[id].inputs.empty() ? 0 : finishOf(latestInput(id)), costs[raw(id)]);
        if (finishOf(id) >= finishOf(last))
            last = id;
    }
    CriticalPath path{{last}, finishOf(last)};
    while (!graph[path.layers.back()].inputs.empty())
        path.layers.push_back(latestInput(path.layers.back()));
    std::ranges::reverse(path.layers);
    return path;
}

} // namespace layerline
