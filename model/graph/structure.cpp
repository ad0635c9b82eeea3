#include "model/graph/structure.h"

#include "model/statistics/robust.h"

namespace layerline {
namespace {

std::string_view typeOf(const Layer &layer)
{
    return layer.operation ? std::string_view(layer.operation->type) : std::string_view();
}

bool isNamedAsInserted(const Layer &layer)
{
    const std::string_view name = layer.name;
    if (name.starts_with("[ ") && name.ends_with(") ]") && name.find(") -> ") != std::string_view::npos)
        return true;
    for (const std::string_view prefix :
         {"convert_fp16_to_fp32-", "convert_fp32_to_fp16-", "convert_bf16_to_fp32-", "convert_fp32_to_bf16-"}) {
        if (name.starts_with(prefix))
            return true;
    }
    const std::string_view type = typeOf(layer);
    return type == "MemcpyFromHost" || type == "MemcpyToHost" || type.starts_with("ConvertFp") ||
           type.starts_with("ConvertBf");
}

// Arm NN's own profiler gives this name also to the copies of a network's inputs and outputs.
bool isGenericCopy(const Layer &layer)
{
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{"CopyMem", "ImportMem", "SyncMem"},
        [&](std::string_view prefix) { return layer.name.starts_with(prefix) || typeOf(layer).starts_with(prefix); });
}

} // namespace

std::vector<bool> insertedCopies(const Graph &graph)
{
    const auto computes = [](const Layer &layer) { return layer.backend && !isGenericCopy(layer); };
    const auto first = std::ranges::find_if(graph.layers, computes);
    const auto end = std::find_if(graph.layers.rbegin(), graph.layers.rend(), computes).base();
    std::vector<bool> isCopy;
    isCopy.reserve(graph.layers.size());
    for (auto layer = graph.layers.begin(); layer != graph.layers.end(); ++layer) {
        const bool isInside = !graph.hasEdges && first < layer && layer < end;
        isCopy.push_back(isNamedAsInserted(*layer) || (isInside && isGenericCopy(*layer)));
    }
    return isCopy;
}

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
    if (!graph.hasEdges || !hasEdges || costs.size() != graph.layers.size())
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

bool isUnnamed(const Layer &layer)
{
    return layer.name.empty() || layer.name == "<Unnamed>";
}

} // namespace layerline
