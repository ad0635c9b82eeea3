#include "model/analysis/heat_map.h"

#include "model/statistics/robust.h"
#include "model/storage/halves.h"

namespace layerline {
namespace {

HeatMap::Level levelOf(Nanoseconds time, Nanoseconds median)
{
    constexpr double furthest = std::numeric_limits<HeatMap::Level>::max();
    const double level = std::log2(ratioOf(std::max<Nanoseconds>(time, 1), median)) * HeatMap::levelsPerDoubling;
    return static_cast<HeatMap::Level>(std::lround(std::clamp(level, -furthest, furthest)));
}

// The longest time of each layer, and the longest gap, in some inferences.
class ColumnMeter
{
public:
    ColumnMeter(const Trace &trace, NetworkId network)
        : m_trace(trace), m_network(network), m_splitter(trace, network), m_layers(trace[network].graph->layers.size())
    {
    }

    void measure(InferenceRange range)
    {
        std::ranges::fill(m_layers, LayerState());
        m_gap = 0;
        for (const std::size_t row : range.rowsIn(m_trace[m_network])) {
            if (!m_trace.machine && takeSequence(row))
                continue;
            const InferenceTimes &times = m_splitter.split(toId<InferenceId>(row));
            m_gap = std::max(m_gap, times.gap);
            for (const InferenceTimes::Part &part : times.layers)
                take(part.layer, part.time);
        }
    }

    // Negative if it never ran.
    Nanoseconds longest(LayerId layer) const { return m_layers[raw(layer)].longest; }
    Nanoseconds longestGap() const { return m_gap; }

private:
    struct LayerState {
        Nanoseconds longest = -1;
        std::size_t lastRow = SIZE_MAX;
    };

    void take(LayerId layer, Nanoseconds time) { m_layers[raw(layer)].longest = std::max(longest(layer), time); }

    // Nearly every inference runs different layers one after the other. Their times are then just their durations,
    // which takes a third as long to find. False for any other.
    [[gnu::flatten]] bool takeSequence(std::size_t row)
    {
        const Inference &inference = m_trace[m_network].inferences[row];
        const TimeRange whole = m_trace.spans.time(inference.span);
        m_sequence.resize(inference.memberCount);
        auto next = m_sequence.begin();
        Nanoseconds reached = whole.begin;
        bool isSequence = true;
        const std::size_t first = std::size_t{raw(inference.span)} + 1;
        m_trace.spans.forEach(first, first + inference.memberCount, [&](SpanId, const Span &span) {
            const Site &site = m_trace[span.site];
            if (!site.executesLayerOf(m_network))
                return;
            isSequence = isSequence && span.state == SpanState::Complete && reached <= span.time.begin &&
                         std::exchange(m_layers[raw(*site.layer)].lastRow, row) != row;
            reached = span.time.end;
            *next++ = {*site.layer, span.time.duration()};
        });
        if (!isSequence || reached > whole.end || boundedSum(whole.duration()) != inference.latency)
            return false;
        Nanoseconds gap = inference.latency;
        for (const auto &[layer, time] : std::span(m_sequence.begin(), next)) {
            take(layer, time);
            gap -= time;
        }
        m_gap = std::max(m_gap, gap);
        return true;
    }

    const Trace &m_trace;
    NetworkId m_network;
    InferenceSplitter m_splitter;
    std::vector<LayerState> m_layers;
    std::vector<std::pair<LayerId, Nanoseconds>> m_sequence;
    Nanoseconds m_gap = 0;
};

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
        ColumnMeter meter(trace, usual.network);
        for (std::size_t column = first; column < end && !stop.stop_requested(); ++column) {
            meter.measure(map.inferencesIn(column, column + 1));
            // Gaps that are nothing to the latency can differ by any factor.
            const Nanoseconds negligible = usual.latency / 200;
            map.gaps[column] = levelOf(std::max(meter.longestGap(), negligible), std::max(usual.gap, negligible));
            for (std::size_t row = 0; row < map.layers.size(); ++row) {
                const Nanoseconds longest = meter.longest(map.layers[row]);
                map.levels[row * map.columnCount + column] =
                    longest < 0 ? HeatMap::absent : levelOf(longest, usual.medians[raw(map.layers[row])]);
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
