#include "model/analysis/heat_map.h"

#include "model/statistics/robust.h"
#include "model/storage/halves.h"

namespace layerline {
namespace {

HeatMap::Level levelOf(Nanoseconds time, Nanoseconds median)
{
    constexpr double furthest = std::numeric_limits<HeatMap::Level>::max();
    const double level = (logOf(time) - logOf(median)) / std::log(2) * HeatMap::levelsPerDoubling;
    return static_cast<HeatMap::Level>(std::lround(std::clamp(level, -furthest, furthest)));
}

} // namespace

InferenceRange HeatMap::inferencesIn(std::size_t first, std::size_t end) const
{
    const auto start = [this](std::size_t column) {
        return toId<InferenceId>(firstInference + (column * inferenceCount + columnCount - 1) / columnCount);
    };
    return {start(first), start(end)};
}

std::optional<std::size_t> HeatMap::columnOf(InferenceId id) const
{
    if (raw(id) < firstInference || raw(id) >= firstInference + inferenceCount)
        return std::nullopt;
    return (raw(id) - firstInference) * columnCount / inferenceCount;
}

HeatMap computeHeatMap(const Trace &trace, const UsualTimes &usual, InferenceRange range, const std::stop_token &stop)
{
    constexpr std::size_t mostColumns = 2048;
    constexpr std::size_t mostCells = 1 << 22;
    const auto rows = range.rowsIn(trace[usual.network]);
    HeatMap map{.network = usual.network};
    for (const LayerId id : idsBetween<LayerId>(0, usual.medians.size())) {
        if (usual.medians[raw(id)] > 0)
            map.layers.push_back(id);
    }
    if (rows.empty() || map.layers.empty())
        return map;
    map.firstInference = rows.front();
    map.inferenceCount = rows.size();
    map.columnCount = std::min({map.inferenceCount, mostColumns, mostCells / map.layers.size() + 1});
    map.levels.resize(map.layers.size() * map.columnCount);

    map.gaps.resize(map.columnCount);
    const auto fill = [&](std::size_t first, std::size_t end) {
        InferenceSplitter splitter(trace, usual.network);
        std::vector<Nanoseconds> longest;
        for (std::size_t column = first; column < end && !stop.stop_requested(); ++column) {
            longest.assign(trace[usual.network].graph->layers.size(), -1);
            // Gaps that are nothing to the latency can differ by any factor.
            const Nanoseconds negligible = usual.latency / 200;
            Nanoseconds gap = negligible;
            for (const std::size_t row : map.inferencesIn(column, column + 1).rowsIn(trace[usual.network])) {
                const InferenceTimes &times = splitter.split(toId<InferenceId>(row));
                gap = std::max(gap, times.gap);
                for (const InferenceTimes::Part &part : times.layers)
                    longest[raw(part.layer)] = std::max(longest[raw(part.layer)], part.time);
            }
            map.gaps[column] = levelOf(gap, std::max(usual.gap, negligible));
            for (std::size_t row = 0; row < map.layers.size(); ++row) {
                const auto layer = raw(map.layers[row]);
                map.levels[row * map.columnCount + column] =
                    longest[layer] < 0 ? HeatMap::absent : levelOf(longest[layer], usual.medians[layer]);
            }
        }
    };
    inHalves(map.columnCount, rows.size() * map.layers.size() >= fewestSpansForTwoThreads, fill);
    return map;
}

std::pair<InferenceId, Nanoseconds> longestGaps(const Trace &trace, NetworkId network, InferenceRange range)
{
    std::pair longest(range.first, Nanoseconds{0});
    InferenceSplitter splitter(trace, network);
    for (const std::size_t row : range.rowsIn(trace[network])) {
        if (const Nanoseconds gap = splitter.split(toId<InferenceId>(row)).gap; gap > longest.second)
            longest = {toId<InferenceId>(row), gap};
    }
    return longest;
}

std::optional<HeatCell> hottestCell(const Trace &trace, const UsualTimes &usual, InferenceRange range,
                                    std::span<const LayerId> layers)
{
    std::optional<HeatCell> hottest;
    InferenceSplitter splitter(trace, usual.network);
    for (const std::size_t row : range.rowsIn(trace[usual.network])) {
        for (const InferenceTimes::Part &part : splitter.split(toId<InferenceId>(row)).layers) {
            if (!std::ranges::binary_search(layers, part.layer))
                continue;
            const Nanoseconds median = usual.medians[raw(part.layer)];
            if (!hottest || ratioOf(part.time, median) > ratioOf(hottest->time, hottest->median))
                hottest = {toId<InferenceId>(row), part.layer, part.time, median};
        }
    }
    return hottest;
}

} // namespace layerline
