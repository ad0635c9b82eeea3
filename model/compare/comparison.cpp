#include "model/compare/comparison.h"

#include "model/base/percentile.h"
#include "model/graph/wording.h"

#include <fmt/format.h>
#include <numbers>

namespace layerline {
namespace {

// What it takes to flag a layer. docs/compare.md has the reasons.
struct Standard {
    double leastRatio;
    double leastShare; // Of an inference.
};
constexpr Standard withRepeats{1.05, 0.01};
constexpr Standard withOneRun{1.15, 0.035};
constexpr Standard withFewValues{2, 0.05};
constexpr Standard withoutNoise{1.02, 0.005};

constexpr double overallAlarmRate = 0.005;
constexpr double tailAlarmRate = 0.002;
constexpr double layerAlarmRate = 0.01; // Of all layers together.

// One row's layers on one side, over its runs.
struct Level {
    std::vector<double> byRun; // Without each run's own speed.
    RunTimes::OfLayer typical;
};

// A side's runs, with their speeds against each other.
class Runs
{
public:
    std::vector<double> speeds;

    explicit Runs(const Side &side) : speeds(side.runs.size()), m_side(side)
    {
        if (side.runs.size() == 1)
            return;
        std::vector<std::optional<double>> levels;
        for (const LayerId id : side.graph().ids()) {
            Level level = levelOf(id, {});
            levels.push_back(level.byRun.empty() ? std::nullopt : std::optional(medianOf(level.byRun)));
        }
        std::ranges::transform(side.runs, speeds.begin(),
                               [&](const RunTimes &run) { return run.speedAgainst(levels); });
        for (const double mean = meanOf(speeds); double &speed : speeds)
            speed -= mean;
    }

    Level levelOf(std::optional<LayerId> layer, std::span<const LayerId> parts) const
    {
        Level level;
        for (std::size_t at = 0; layer && at < m_side.runs.size(); ++at) {
            const auto &times = m_side.runs[at].layers;
            if (!times[raw(*layer)])
                continue;
            double sum = std::exp(times[raw(*layer)]->level);
            for (const LayerId part : parts)
                sum += times[raw(part)] ? std::exp(times[raw(part)]->level) : 0;
            level.byRun.push_back(std::log(sum) - speeds[at]);
            level.typical = *times[raw(*layer)];
        }
        if (level.byRun.empty())
            return level;
        level.typical.level = meanOf(level.byRun);
        level.typical.cost = m_side.costOf(*layer);
        level.typical.median = *m_side.medianOfLayer(*layer);
        for (const LayerId part : parts) {
            level.typical.cost += m_side.costOf(part);
            level.typical.median = saturatingAdd(level.typical.median, m_side.medianOfLayer(part).value_or(0));
        }
        return level;
    }

    template <typename Figure>
    std::vector<double> logarithms(Figure figure) const
    {
        std::vector<double> values;
        for (const RunTimes &run : m_side.runs) {
            if (const std::optional<double> value = std::invoke(figure, run))
                values.push_back(std::log(std::max(*value, 1.0)));
        }
        return values;
    }

    double typical(double RunTimes::*figure) const
    {
        return medianOf(toVector(m_side.runs | std::views::transform(figure)));
    }

private:
    const Side &m_side;
};

bool isAltered(const Comparison &result, const LayerMatch &match)
{
    const Layer &one = result.base.graph()[*match.base];
    const Layer &other = result.changed.graph()[*match.changed];
    const auto differ = [](std::string_view left, std::string_view right) {
        return !left.empty() && !right.empty() && left != right;
    };
    return one.backend != other.backend || differ(one.type(), other.type()) || !match.baseParts.empty() ||
           !match.changedParts.empty() ||
           (one.operation && other.operation && differ(one.operation->precision, other.operation->precision));
}

// For what all layers can share with the machine.
Estimate estimateOverall(const Comparison &result, std::span<const double> base, std::span<const double> changed)
{
    const double shift = meanOf(changed) - meanOf(base);
    if (const double reach = std::log(withoutNoise.leastRatio); result.isRepeatable() && !result.hasRepeats)
        return Estimate::around(shift, reach, reach);
    const std::optional<Estimate> measured = Estimate::betweenRuns(base, changed, overallAlarmRate, 0.02);
    if (measured && (measured->resolution() < mostOfMachine || std::abs(shift) < std::log(mostOfMachine)))
        return *measured;
    return Estimate::around(shift, std::log(mostOfMachine), std::log(mostOfMachine),
                            measured ? measured->pValue : std::nullopt);
}

// The ratio of the medians that are shown, with the interval of the runs' mean around it.
Estimate centredOn(const Estimate &estimate, Nanoseconds base, Nanoseconds changed)
{
    const double ratio = ratioOf(changed, base);
    return {ratio, ratio * estimate.low / estimate.ratio, ratio * estimate.high / estimate.ratio, estimate.pValue};
}

class Judge
{
public:
    explicit Judge(Comparison &result) : m_result(result), m_base(result.base), m_changed(result.changed) {}

    void run()
    {
        m_result.hasRepeats = Estimate::betweenRuns(m_base.speeds, m_changed.speeds, 1, 0).has_value();
        if (m_result.hasOneUnit())
            pairLayers();
        if (!m_result.isRepeatable())
            findDrift();
        compareLatencies();
        m_whole = m_base.typical(&RunTimes::whole) * m_result.driftRatio();
        for (std::size_t row = 0; row < m_levels.size(); ++row)
            judgeLayer(m_result.layers[row], m_levels[row][0], m_levels[row][1]);
        explainLatency();
    }

private:
    void pairLayers()
    {
        for (LayerMatch &match : matchLayers(m_result.base.graph(), m_result.base.usual.costs, m_result.changed.graph(),
                                             m_result.changed.usual.costs)) {
            const auto &levels = m_levels.emplace_back(std::array{
                m_base.levelOf(match.base, match.baseParts), m_changed.levelOf(match.changed, match.changedParts)});
            const auto median = [](const Level &of) {
                return of.byRun.empty() ? std::nullopt : std::optional(of.typical.median);
            };
            LayerChange &row = m_result.layers.emplace_back(LayerChange{
                .layer = std::move(match), .baseMedian = median(levels[0]), .changedMedian = median(levels[1])});
            row.isAltered = row.baseMedian && row.changedMedian && isAltered(m_result, row.layer);
        }
    }

    // Only from layers that are what they were, and only if those are more than a remnant.
    void findDrift()
    {
        std::vector<LayerShift> shifts;
        double share = 0;
        const double whole = m_base.typical(&RunTimes::whole);
        bool isAnyAltered = false;
        for (std::size_t at = 0; at < m_levels.size(); ++at) {
            const LayerChange &row = m_result.layers[at];
            isAnyAltered |= row.isAltered || row.baseMedian.has_value() != row.changedMedian.has_value();
            if (!row.baseMedian || !row.changedMedian || row.isAltered || m_levels[at][0].typical.cost <= 1)
                continue;
            const RunTimes::OfLayer &before = m_levels[at][0].typical;
            shifts.push_back(
                {m_levels[at][1].typical.level - before.level, before.cost / whole, isCoarse(before.median)});
            share += shifts.back().share;
        }
        if (shifts.empty() || (isAnyAltered && share < 0.1))
            return;
        std::vector<double> speeds = m_changed.speeds;
        for (const double shift = sharedShift(std::move(shifts)); double &speed : speeds)
            speed += shift;
        m_result.drift = estimateOverall(m_result, m_base.speeds, speeds);
    }

    void compareLatencies()
    {
        const Side &base = m_result.base;
        const Side &changed = m_result.changed;
        m_result.steady = m_result.drift;
        // Without a latency, cycles stand in for it, but only against others.
        const auto countsCycles = [](const Side &side) {
            return !side.statistics.latency && side.graph().costUnit != CostUnit::Time;
        };
        if (!base.hasInferences() || !changed.hasInferences() || countsCycles(base) != countsCycles(changed) ||
            (countsCycles(base) && !m_result.hasOneUnit()))
            return;
        m_result.steady =
            estimateOverall(m_result, m_base.logarithms(&RunTimes::steady), m_changed.logarithms(&RunTimes::steady));
        const auto before = base.median(&RunTimes::latency);
        const auto after = changed.median(&RunTimes::latency);
        m_result.latency = before && after ? centredOn(estimateOverall(m_result, m_base.logarithms(&RunTimes::latency),
                                                                       m_changed.logarithms(&RunTimes::latency)),
                                                       *before, *after)
                                           : m_result.steady;

        const std::vector<double> baseTails = m_base.logarithms(&RunTimes::p95);
        const std::vector<double> changedTails = m_changed.logarithms(&RunTimes::p95);
        if (baseTails.empty() || changedTails.empty())
            return;
        const Estimate unknown{1, 0, std::numeric_limits<double>::infinity()};
        m_result.tail = centredOn(Estimate::betweenRuns(baseTails, changedTails, tailAlarmRate, 0.02).value_or(unknown),
                                  *base.median(&RunTimes::p95), *changed.median(&RunTimes::p95));
    }

    void judgeLayer(LayerChange &row, const Level &base, const Level &changed) const
    {
        // A layer that is still declared but has stopped running, as when it is fused, counts as removed.
        if (!row.baseMedian || !row.changedMedian) {
            row.change = !row.layer.base || row.changedMedian   ? Change::Added
                         : !row.layer.changed || row.baseMedian ? Change::Removed
                                                                : Change::Same;
            row.cost = scaledTime(1, changed.typical.cost - base.typical.cost * m_result.driftRatio());
            return;
        }
        const double drift = std::log(m_result.driftRatio());
        const double shift = changed.typical.level - base.typical.level - drift;
        const double before = base.typical.cost * m_result.driftRatio();
        std::vector<double> after = changed.byRun;
        for (double &level : after)
            level -= drift;
        // No more than a hundred layers can each matter.
        const double alarmRate = layerAlarmRate / static_cast<double>(std::min<std::size_t>(m_levels.size(), 100));
        row.own = Estimate::betweenRuns(base.byRun, after, alarmRate, std::log(withRepeats.leastRatio));
        row.hasFewValues = !row.own && (base.typical.hasFewValues || changed.typical.hasFewValues);
        const Standard standard = row.own                   ? withRepeats
                                  : m_result.isRepeatable() ? withoutNoise
                                  : row.hasFewValues        ? withFewValues
                                                            : withOneRun;
        if (!row.own) {
            const double least = std::log(standard.leastRatio);
            const double down = std::hypot(least, base.typical.reachUp, changed.typical.reachDown);
            const double up = std::hypot(least, base.typical.reachDown, changed.typical.reachUp);
            // The interval counts as one of 99%.
            const double pValue = std::erfc(2.58 * std::abs(shift) / (shift > 0 ? down : up) / std::numbers::sqrt2);
            row.own = Estimate::around(shift, down, up, row.hasFewValues ? std::nullopt : std::optional(pValue));
        }
        row.cost = scaledTime(1, before * (row.own->ratio - 1));
        if (!m_result.canBlameLayers() || m_result.layerOf(row).role == LayerRole::Wait) {
            row.own->pValue.reset();
            return;
        }
        const auto toMatter = [&](double cost) {
            return row.hasFewValues ? 1 + standard.leastShare * m_whole / std::max(cost, 1.0)
                                    : ratioThatMatters(cost, standard.leastShare * m_whole);
        };
        row.smallestChange = std::max(row.own->resolution(), toMatter(before));
        const bool matters = std::exp(std::abs(shift)) >= toMatter(before * std::min(row.own->ratio, 1.0));
        // One that takes what it did has not changed if the drift is the build's own, and is never called faster.
        const double plain = shift + drift;
        const bool isDriftReal = m_result.hasRepeats && m_result.drift && m_result.drift->isDown();
        if (matters && row.own->isUp() && (!isDriftReal || std::abs(plain) >= std::log(withRepeats.leastRatio)))
            row.change = Change::Slower;
        else if (matters && row.own->isDown() &&
                 plain < -std::log(std::min(standard.leastRatio, withRepeats.leastRatio)))
            row.change = Change::Faster;
    }

    void explainLatency()
    {
        constexpr double leastOfSmallLayers = 0.15;
        constexpr double leastOfGaps = 0.25;
        double explained = 0;
        double small = 0; // Of layers whose change is clear, but matters only with the others'.
        bool isAnyAltered = false;
        for (const LayerChange &row : m_result.layers) {
            isAnyAltered |= row.isAltered;
            if (row.change != Change::Same || row.isAltered)
                explained += static_cast<double>(row.cost);
            else if (row.smallestChange && (row.own->isUp() || row.own->isDown()))
                small += static_cast<double>(row.cost);
        }
        const double gapBefore = m_base.typical(&RunTimes::gap) * m_result.driftRatio();
        const double gapAfter = m_changed.typical(&RunTimes::gap);
        if (m_result.canJudgeNoise() &&
            std::abs(gapAfter - gapBefore) >= std::max(leastOfGaps * m_whole, std::min(gapBefore, gapAfter)))
            m_result.gapCost = scaledTime(1, gapAfter - gapBefore);
        explained +=
            static_cast<double>(m_result.gapCost) + (std::abs(small) >= leastOfSmallLayers * m_whole ? small : 0);

        if (m_result.latency) {
            // Layers that run side by side add less than their sum.
            const double whole = m_result.steady->ratio / m_result.driftRatio();
            const double ratio = !m_result.canBlameLayers()
                                     ? (isAnyAltered ? m_result.steady->ratio : 1)
                                     : std::clamp(1 + explained / m_whole, std::min(whole, 1.0), std::max(whole, 1.0));
            m_result.explainedRatio = std::abs(ratio - 1) >= withOneRun.leastShare ? ratio : 1;
        }
        const bool isUp = m_result.steady && m_result.steady->isUp();
        const bool isDown = m_result.steady && m_result.steady->isDown();
        m_result.latencyChange = isUp || (!isDown && m_result.explainedRatio > 1) ? Change::Slower
                                 : isDown || m_result.explainedRatio < 1          ? Change::Faster
                                                                                  : Change::Same;
    }

    Comparison &m_result;
    Runs m_base;
    Runs m_changed;
    std::vector<std::array<Level, 2>> m_levels; // By row.
    double m_whole = 1;                         // The base's inference, at the new speed.
};

int rankOf(Change change)
{
    constexpr std::array order{Change::Slower, Change::Added, Change::Faster, Change::Removed, Change::Same};
    return static_cast<int>(std::ranges::find(order, change) - order.begin());
}

} // namespace

std::string_view nameOf(Change change)
{
    constexpr std::array<std::string_view, 5> names{"same", "slower", "faster", "added", "removed"};
    return names[raw(change)];
}

std::optional<double> LayerChange::ratio() const
{
    if (!baseMedian || !changedMedian || (*baseMedian == 0 && *changedMedian > 0))
        return std::nullopt;
    return ratioOf(*changedMedian, *baseMedian);
}

const Layer &Comparison::layerOf(const LayerChange &row) const
{
    return row.layer.changed ? changed.graph()[*row.layer.changed] : base.graph()[*row.layer.base];
}

std::string Comparison::labelOf(const LayerChange &row) const
{
    const Layer &layer = layerOf(row);
    if (!layer.isNamed)
        return row.layer.changed ? mention(changed.graph(), *row.layer.changed)
                                 : mention(base.graph(), *row.layer.base);
    const std::string &earlier = row.layer.base ? base.graph()[*row.layer.base].name : layer.name;
    const std::size_t parts = row.layer.changedParts.size();
    const std::string name = earlier == layer.name ? layer.name
                             : layer.name.starts_with(earlier)
                                 ? fmt::format("{}[{}]", earlier, layer.name.substr(earlier.size()))
                                 : fmt::format("{} (was {})", layer.name, earlier);
    return name + (parts > 0                     ? fmt::format(" and {} more", parts)
                   : row.layer.baseParts.empty() ? ""
                                                 : fmt::format(", fusing {}", row.layer.baseParts.size() + 1));
}

std::size_t Comparison::count(Change change) const
{
    return std::ranges::count(layers, change, &LayerChange::change);
}

bool Comparison::canJudgeNoise() const
{
    if (hasRepeats || isRepeatable())
        return true;
    double lead = 0;
    for (const LayerChange &row : layers) {
        if (row.own)
            lead += base.costOf(*row.layer.base) * (row.hasFewValues ? -1 : 1);
    }
    return lead > 0 || (lead == 0 && tail);
}

bool Comparison::hasOtherGraph() const
{
    const auto isOther = [](const LayerChange &row) {
        return row.isAltered || row.change == Change::Added || row.change == Change::Removed;
    };
    return 5 * std::ranges::count_if(layers, isOther) > std::ssize(layers);
}

Comparison compare(Side base, Side changed)
{
    Comparison result{std::move(base), std::move(changed)};
    Judge(result).run();
    std::ranges::stable_sort(result.layers, {}, [](const LayerChange &row) {
        return std::pair(rankOf(row.change), row.change == Change::Same ? -row.cost : -std::abs(row.cost));
    });
    return result;
}

BuildComparison BuildComparison::of(const Build &base, const Build &changed)
{
    BuildComparison result;
    const auto sideOf = [](const Build &build, std::optional<NetworkId> id) {
        return id && !build.networks[raw(*id)].runs.empty() ? &build.networks[raw(*id)] : nullptr;
    };
    for (const Match<NetworkId> &match : matchNetworks(*base.first, *changed.first)) {
        const Side *before = sideOf(base, match.base);
        const Side *after = sideOf(changed, match.changed);
        if (before && after && before->hasInferences() == after->hasInferences())
            result.networks.push_back(std::make_shared<Comparison>(compare(*before, *after)));
        else if (before && (!after || before->hasInferences()))
            result.removed.push_back(*before);
        else if (after)
            result.added.push_back(*after);
    }
    return result;
}

} // namespace layerline
