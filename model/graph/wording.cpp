#include "model/graph/wording.h"

#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline {

std::string labelOf(const Graph &graph, LayerId id)
{
    return graph[id].isNamed ? graph[id].name : mention(graph, id);
}

std::string operatorsOf(const Layer &layer)
{
    std::string text(layer.type());
    for (const std::string &fused : layer.fused) {
        if (layer.type().find(fused) == std::string_view::npos)
            text += (text.empty() ? "+ " : " + ") + fused;
    }
    return text;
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

std::string distinguished(std::string_view name, std::span<const std::string_view> neighbours, std::size_t room)
{
    constexpr std::string_view dividers = "/.:_-; ";
    if (name.size() <= room)
        return std::string(name);
    // The most similar neighbour is the one to tell it from.
    std::size_t head = 0;
    std::size_t tail = 0;
    for (const std::string_view other : neighbours) {
        const auto front = static_cast<std::size_t>(std::ranges::mismatch(name, other).in1 - name.begin());
        const auto back = static_cast<std::size_t>(
            std::mismatch(name.rbegin(), name.rend(), other.rbegin(), other.rend()).first - name.rbegin());
        if (other != name && front + back > head + tail)
            std::tie(head, tail) = std::pair(front, back);
    }
    const std::size_t differs = head == 0 ? 0 : name.find_last_of(dividers, head - 1) + 1;
    std::size_t start = 0;
    while (start < differs && name.size() - start >= room)
        start = name.find_first_of(dividers, start) + 1;
    const std::size_t alike = name.find_first_of(dividers, std::max(name.size() - tail, head));
    const std::size_t end = name.size() - start >= room && alike != name.npos
                                ? std::max(alike, name.find_last_of(dividers, start + room - 2) + 1)
                                : name.size();
    return fmt::format("{}{}{}", start > 0 ? "…" : "", name.substr(start, end - start), end < name.size() ? "…" : "");
}

std::string mention(InferenceId id)
{
    return fmt::format("inference {}", raw(id));
}

std::string formatRatio(double ratio)
{
    return fmt::format("{:.{}f}×", ratio, ratio >= 99.95 ? 0 : ratio >= 9.995 ? 1 : ratio >= 0.095 ? 2 : 3);
}

std::string formatChange(Nanoseconds change, CostUnit unit)
{
    return (change > 0 ? "+" : "") + formatCost(change, unit);
}

} // namespace layerline
