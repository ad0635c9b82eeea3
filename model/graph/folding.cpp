#include "model/graph/folding.h"

#include <fmt/format.h>

#include <map>

namespace layerline {
namespace {

constexpr std::size_t largestUnfoldedGraph = 300;
constexpr std::size_t deepestScope = 6;
constexpr std::size_t longestPeriod = 64;

GroupId addGroup(Folding &folding, std::string name, std::optional<GroupId> parent, std::size_t layerCount)
{
    folding.groups.push_back({std::move(name), parent, layerCount});
    return toId<GroupId>(folding.groups.size() - 1);
}

// The modules "a" and "a/b" of a layer in "a/b". A dot parts them too, as in "layers.3.mlp", also in the name of a
// layer that has no module.
std::vector<std::string_view> scopesOf(const Layer &layer)
{
    const std::string_view name = layer.module.empty() ? layer.name : layer.module;
    std::vector<std::string_view> scopes;
    // A copy is named after both its ends, and a container's group comes first.
    if (layer.role == LayerRole::Copy || layer.role == LayerRole::Container || layer.parent)
        return scopes;
    for (std::size_t end = name.find_first_of("/.", 1); end != std::string_view::npos && scopes.size() < deepestScope;
         end = name.find_first_of("/.", end + 1))
        scopes.push_back(name.substr(0, end));
    if (!layer.module.empty() && scopes.size() < deepestScope)
        scopes.push_back(name);
    return scopes;
}

// Only the outermost, which leaves no order among groups to keep.
void addContainers(const Graph &graph, Folding &folding)
{
    for (const LayerId layer : graph.ids()) {
        const LayerId container = graph.outermostOver(layer);
        if (container == layer)
            continue;
        std::optional<GroupId> &group = folding.groupOfLayer[raw(container)];
        group = folding.groupOfLayer[raw(layer)] = group ? *group : addGroup(folding, graph[container].name, {}, 1);
        ++folding[*group].layerCount;
    }
}

void addScopes(const Graph &graph, Folding &folding)
{
    std::map<std::string_view, std::pair<std::size_t, std::optional<GroupId>>> scopes;
    for (const Layer &layer : graph.layers) {
        for (const std::string_view scope : scopesOf(layer))
            ++scopes[scope].first;
    }
    for (const LayerId layer : graph.ids()) {
        std::optional<GroupId> &group = folding.groupOfLayer[raw(layer)];
        for (const std::string_view scope : scopesOf(graph[layer])) {
            auto &[count, id] = scopes[scope];
            // A scope that holds nearly all of the one around it, as "model/" does, would only add a click.
            const std::size_t around = group ? folding[*group].layerCount : graph.layers.size();
            if (count < 2 || count * 10 > around * 9)
                continue;
            if (!id)
                id = addGroup(folding, std::string(scope), group, count);
            group = id;
        }
    }
}

// Layers are alike when their names agree but for numbers and their inputs lie equally far back.
std::size_t likenessOf(const Graph &graph, LayerId id)
{
    std::string text = graph[id].name;
    std::erase_if(text, [](char character) { return character >= '0' && character <= '9'; });
    for (const LayerId input : graph[id].inputs) {
        if (const std::size_t distance = raw(id) - raw(input); distance <= longestPeriod)
            text += fmt::format(" {}", distance);
    }
    return std::hash<std::string>()(text);
}

// Finds runs of one pattern of layers, among those that no scope holds.
void addRepeats(const Graph &graph, Folding &folding)
{
    constexpr std::size_t shortestRun = 8;
    const std::size_t count = graph.layers.size();
    std::vector<std::size_t> likeness;
    for (const LayerId id : graph.ids())
        likeness.push_back(likenessOf(graph, id));
    const auto isFree = [&](std::size_t layer) { return layer < count && !folding.groupOfLayer[layer]; };

    for (std::size_t first = 0; first < count;) {
        std::size_t bestPeriod = 1;
        std::size_t bestLength = 0;
        for (std::size_t period = 1; period <= longestPeriod && isFree(first + period - 1); ++period) {
            std::size_t end = first + period;
            while (isFree(end) && likeness[end] == likeness[end - period])
                ++end;
            // The shortest period that explains a run is the block; its multiples explain about as much.
            if (const std::size_t length = (end - first) / period * period;
                length >= 2 * period && length > bestLength + bestLength / 4) {
                bestPeriod = period;
                bestLength = length;
            }
        }
        if (bestLength < shortestRun) {
            ++first;
            continue;
        }
        const std::string &name = graph.layers[first].name;
        const GroupId run =
            addGroup(folding, fmt::format("{} × from {}", bestLength / bestPeriod, name), {}, bestLength);
        for (const std::size_t end = first + bestLength; first < end; first += bestPeriod) {
            const GroupId block =
                bestPeriod > 1 ? addGroup(folding, "from " + graph.layers[first].name, run, bestPeriod) : run;
            std::fill_n(folding.groupOfLayer.begin() + static_cast<std::ptrdiff_t>(first), bestPeriod, block);
        }
    }
}

} // namespace

Folding Folding::of(const Graph &graph)
{
    Folding folding{.groupOfLayer = std::vector<std::optional<GroupId>>(graph.layers.size())};
    addContainers(graph, folding);
    addScopes(graph, folding);
    addRepeats(graph, folding);
    folding.foldAll(graph.layers.size() > largestUnfoldedGraph);
    return folding;
}

std::optional<GroupId> Folding::groupOf(LayerId layer) const
{
    return raw(layer) < groupOfLayer.size() ? groupOfLayer[raw(layer)] : std::nullopt;
}

std::optional<GroupId> Folding::foldOver(LayerId layer) const
{
    std::optional<GroupId> outermost;
    for (auto group = groupOf(layer); group; group = (*this)[*group].parent)
        outermost = (*this)[*group].isFolded ? group : outermost;
    return outermost;
}

void Folding::reveal(LayerId layer)
{
    for (auto group = groupOf(layer); group; group = (*this)[*group].parent)
        (*this)[*group].isFolded = false;
}

void Folding::foldAll(bool isFolded)
{
    for (LayerGroup &group : groups)
        group.isFolded = isFolded;
}

} // namespace layerline
