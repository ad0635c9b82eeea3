#include "model/graph/wording.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace layerline {

std::string labelOf(const Graph &graph, LayerId id)
{
    return graph[id].isNamed ? graph[id].name : mention(graph, id);
}

std::string mention(const Graph &graph, LayerId id)
{
    constexpr std::size_t longestName = 60;
    const Layer &layer = graph[id];
    if (!layer.isNamed)
        return fmt::format("layer #{}", raw(id));
    const std::string name = shortened(layer.name, longestName);
    const auto looksAlike = [&](const Layer &other) {
        return other.name.size() > longestName ? shortened(other.name, longestName) == name : other.name == name;
    };
    const bool isRepeated = std::ranges::count_if(graph.layers, looksAlike) > 1;
    return isRepeated ? fmt::format("{} (#{})", name, raw(id)) : name;
}

std::string mention(const Graph &graph, std::span<const LayerId> layers)
{
    const std::size_t named = std::min<std::size_t>(layers.size(), 3);
    std::string text;
    for (std::size_t at = 0; at < named; ++at)
        text += (at == 0 ? "" : at + 1 == layers.size() ? " and " : ", ") + mention(graph, layers[at]);
    return named < layers.size() ? fmt::format("{} and {} more", text, formatCount(layers.size() - named)) : text;
}

std::string mention(InferenceId id)
{
    return fmt::format("inference {}", raw(id));
}

std::string formatRatio(double ratio)
{
    return fmt::format("{:.{}f}×", ratio, ratio >= 99.95 ? 0 : ratio >= 9.995 ? 1 : ratio >= 0.095 ? 2 : 3);
}

std::string formatChange(Nanoseconds change)
{
    return (change > 0 ? "+" : "") + formatDuration(change);
}

} // namespace layerline
