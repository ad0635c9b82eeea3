#include "model/compare/trend.h"

#include "model/base/percentile.h"
#include "model/base/text.h"
#include "model/graph/wording.h"

#include <fmt/format.h>

namespace layerline {
namespace {

// For each build, a logarithm for each of its runs.
using History = std::vector<std::vector<double>>;

struct Jump {
    std::size_t build = 0;
    double before = 0;
    double after = 0;
};

// From the differences between neighbouring runs, less the largest few, which may be the changes themselves.
std::optional<double> spreadOf(const History &history)
{
    const std::vector<double> values = toVector(history | std::views::join);
    if (values.size() < 5)
        return std::nullopt;
    std::vector<double> squares;
    for (std::size_t at = 1; at < values.size(); ++at)
        squares.push_back(std::pow(values[at] - values[at - 1], 2) / 2);
    std::ranges::sort(squares);
    squares.resize(squares.size() - std::max<std::size_t>(squares.size() > 5 ? 2 : 1, squares.size() / 8));
    constexpr double trimmed = 1.35; // What that takes from the spread of plain noise.
    return trimmed * std::sqrt(meanOf(squares));
}

// A build is held against the few before it, since the last change.
std::vector<Jump> findJumps(const History &history, double leastShift, double shiftIfSpreadIsUnknown)
{
    constexpr std::size_t remembered = 5;
    constexpr std::size_t lasting = 3;
    const std::optional<double> spread = spreadOf(history);
    const std::vector<std::size_t> builds =
        toVector(std::views::iota(std::size_t{0}, history.size()) |
                 std::views::filter([&](std::size_t at) { return !history[at].empty(); }));
    const auto pooled = [&](std::size_t first, std::size_t end) {
        std::vector<double> values;
        for (; first < end; ++first)
            values.insert(values.end(), history[builds[first]].begin(), history[builds[first]].end());
        return values;
    };
    std::vector<Jump> jumps;
    for (std::size_t at = 1, start = 0; at < builds.size(); ++at) {
        std::vector<double> earlier = pooled(std::max(start, at - std::min(at, remembered)), at);
        const double before = medianOf(earlier);
        const std::size_t end = std::min(at + lasting, builds.size());
        const double after = medianOf(pooled(at, end));
        const auto keepsIt = [&](std::size_t later) {
            std::vector<double> values = history[builds[later]];
            const double error =
                std::sqrt(1 / static_cast<double>(values.size()) + 1 / static_cast<double>(earlier.size()));
            const double reach = spread && earlier.size() > 1
                                     ? std::max(leastShift, (end - at == lasting ? 3.5 : 6) * *spread * error)
                                     : shiftIfSpreadIsUnknown;
            return (medianOf(values) - before) * (after > before ? 1 : -1) > std::min(reach, std::log(mostOfMachine));
        };
        if (std::ranges::all_of(std::views::iota(at, end), keepsIt)) {
            jumps.push_back({builds[at], before, after});
            start = at;
        }
    }
    return jumps;
}

class TrendFinder
{
public:
    // Null for a build that lacks the network.
    TrendFinder(std::span<const Build> builds, std::span<const Side *const> sides) : m_runs(builds.size())
    {
        m_trend.title = sides.back()->title();
        m_trend.costUnit = sides.back()->graph().costUnit;
        const Side *last = nullptr;
        for (std::size_t build = 0; build < builds.size(); ++build) {
            const Side *side =
                sides[build] && sides[build]->graph().costUnit == m_trend.costUnit ? sides[build] : nullptr;
            m_trend.builds.push_back(side ? Trend::Point{builds[build].name, side->runs.size(),
                                                         side->median(&RunTimes::latency), side->median(&RunTimes::p95),
                                                         side->usual.layerCost}
                                          : Trend::Point{builds[build].name});
            if (side)
                follow(std::exchange(last, side), *side, build);
        }
    }

    Trend run()
    {
        std::vector<std::optional<double>> levels;
        for (std::size_t layer = 0; layer < m_trend.layers.size(); ++layer) {
            std::vector<double> all;
            for (RunTimes &run : m_runs | std::views::join) {
                run.layers.resize(m_trend.layers.size());
                if (run.layers[layer])
                    all.push_back(run.layers[layer]->level);
            }
            levels.push_back(all.empty() ? std::nullopt : std::optional(medianOf(all)));
        }
        m_speeds = historyOf([&](const RunTimes &run, std::size_t, std::size_t) {
            return m_isRepeatable ? 0 : m_canBlameLayers ? run.speedAgainst(levels) : std::log(run.steady);
        });
        const bool hasRepeats =
            m_isRepeatable || std::ranges::all_of(m_runs, [](const auto &runs) { return runs.size() != 1; });
        m_leastShift = std::log(hasRepeats ? 1.08 : 1.15);
        m_leastShare = hasRepeats ? 0.02 : 0.035;
        for (const Jump &jump : findJumps(m_speeds, m_leastShift, std::log(mostOfMachine))) {
            const double ratio = std::exp(jump.after - jump.before);
            m_trend.changes.push_back({jump.build,
                                       {},
                                       ratio > 1 ? Change::Slower : Change::Faster,
                                       ratio,
                                       scaledTime(1, wholeOf(jump.build) * (1 - 1 / ratio))});
        }
        for (std::size_t layer = 0; layer < m_trend.layers.size() && m_canBlameLayers; ++layer)
            findChangesOf(layer);
        std::ranges::stable_sort(m_trend.changes, {},
                                 [](const Trend::Step &step) { return std::pair(step.build, -std::abs(step.cost)); });
        return std::move(m_trend);
    }

private:
    // Keeps the side's runs, with their layers in the order of the trend's.
    void follow(const Side *last, const Side &side, std::size_t build)
    {
        std::vector<std::optional<std::size_t>> series(side.graph().layers.size());
        for (const LayerMatch &match :
             last ? matchLayers(last->graph(), last->usual.costs, side.graph(), side.usual.costs)
                  : std::vector<LayerMatch>()) {
            if (match.base && match.changed)
                series[raw(*match.changed)] = m_seriesOfLast[raw(*match.base)];
        }
        m_runs[build] = side.runs;
        for (const LayerId id : side.graph().ids()) {
            if (!series[raw(id)]) {
                series[raw(id)] = m_trend.layers.size();
                m_trend.layers.push_back({{}, std::vector<std::optional<Nanoseconds>>(m_runs.size())});
            }
            Trend::Series &own = m_trend.layers[*series[raw(id)]];
            own.name = labelOf(side.graph(), id);
            if (side.medianOfLayer(id))
                own.costs[build] = scaledTime(1, side.costOf(id));
        }
        for (RunTimes &run : m_runs[build]) {
            const auto own =
                std::exchange(run.layers, std::vector<std::optional<RunTimes::OfLayer>>(m_trend.layers.size()));
            for (const LayerId id : side.graph().ids())
                run.layers[*series[raw(id)]] = side.graph()[id].role == LayerRole::Wait ? std::nullopt : own[raw(id)];
        }
        m_seriesOfLast = std::move(series);
        m_canBlameLayers &= side.canBlameLayers();
        m_isRepeatable &= side.graph().isRepeatable;
    }

    template <typename Value>
    History historyOf(Value value) const
    {
        History history(m_runs.size());
        for (std::size_t build = 0; build < m_runs.size(); ++build) {
            for (std::size_t run = 0; run < m_runs[build].size(); ++run)
                history[build].push_back(value(m_runs[build][run], build, run));
        }
        return history;
    }

    double wholeOf(std::size_t build) const
    {
        return medianOf(toVector(m_runs[build] | std::views::transform(&RunTimes::whole)));
    }

    void findChangesOf(std::size_t layer)
    {
        constexpr double absent = -10; // Far below the level of any time.
        const auto &costs = m_trend.layers[layer].costs;
        bool hasFewValues = false;
        const History history = historyOf([&](const RunTimes &run, std::size_t build, std::size_t at) {
            hasFewValues |= run.layers[layer] && run.layers[layer]->hasFewValues;
            return run.layers[layer] ? run.layers[layer]->level - m_speeds[build][at] : absent;
        });
        for (const Jump &jump :
             findJumps(history, m_leastShift, m_isRepeatable ? m_leastShift : std::log(hasFewValues ? 2 : 1.2))) {
            const double ratio = std::exp(jump.after - jump.before);
            const bool isOnBoth = jump.before != absent && jump.after != absent;
            std::size_t earlier = jump.build - 1;
            while (earlier > 0 && !costs[earlier])
                --earlier;
            const double cost = jump.after == absent
                                    ? -static_cast<double>(costs[earlier].value_or(0))
                                    : static_cast<double>(costs[jump.build].value_or(0)) * (1 - 1 / ratio);
            const double leastCost = m_leastShare * wholeOf(jump.build);
            const double factor = std::max(ratio, 1 / ratio);
            if (isOnBoth ? factor >= ratioThatMatters(std::abs(cost) / (factor - 1), leastCost)
                         : std::abs(cost) >= leastCost) {
                const Change change = isOnBoth    ? ratio > 1 ? Change::Slower : Change::Faster
                                      : ratio > 1 ? Change::Added
                                                  : Change::Removed;
                m_trend.changes.push_back(
                    {jump.build, layer, change, isOnBoth ? std::optional(ratio) : std::nullopt, scaledTime(1, cost)});
            }
        }
    }

    Trend m_trend;
    std::vector<std::vector<RunTimes>> m_runs; // By build.
    std::vector<std::optional<std::size_t>> m_seriesOfLast;
    History m_speeds;
    double m_leastShift = 0;
    double m_leastShare = 0;
    bool m_canBlameLayers = true;
    bool m_isRepeatable = true;
};

} // namespace

std::vector<Trend> Trend::of(std::span<const Build> builds)
{
    const Build &newest = builds.back();
    std::vector<std::vector<const Side *>> sides(newest.networks.size(), std::vector<const Side *>(builds.size()));
    for (std::size_t at = 0; at < builds.size(); ++at) {
        for (const auto &[own, last] : matchNetworks(*builds[at].first, *newest.first)) {
            const Side *side = own && last ? &builds[at].networks[raw(*own)] : nullptr;
            if (side && !side->runs.empty() && !newest.networks[raw(*last)].runs.empty() &&
                side->hasInferences() == newest.networks[raw(*last)].hasInferences())
                sides[raw(*last)][at] = side;
        }
    }
    std::vector<Trend> trends;
    for (const std::vector<const Side *> &ofNetwork : sides) {
        if (ofNetwork.back())
            trends.push_back(TrendFinder(builds, ofNetwork).run());
    }
    return trends;
}

std::vector<std::string> Trend::sentences() const
{
    std::vector<std::string> all;
    for (const Step &step : changes) {
        const std::string what = step.layer ? shortened(layers[*step.layer].name, 80) : "everything";
        all.push_back(fmt::format("From {} on, {} {}: {} an inference.{}", builds[step.build].name, what,
                                  step.ratio ? fmt::format("takes {} as long", formatRatio(*step.ratio))
                                  : step.change == Change::Added ? "is new"
                                                                 : "is gone",
                                  formatChange(step.cost, costUnit),
                                  step.build + 1 == builds.size() ? " The next builds will show whether it lasts."
                                  : !step.layer                   ? " A change of machine would look the same."
                                                                  : ""));
    }
    return all.empty() ? std::vector<std::string>{"No lasting change."} : all;
}

} // namespace layerline
