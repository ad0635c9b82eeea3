#include "model/statistics/latency.h"

#include "model/statistics/robust.h"

#include <numeric>

namespace layerline {
namespace {

std::vector<Nanoseconds> latencies(const Network &network, std::size_t first, std::size_t end)
{
    std::vector<Nanoseconds> values;
    values.reserve(end - first);
    for (std::size_t row = first; row < end; ++row)
        values.push_back(network.inferences[row].latency);
    return values;
}

// Spread is measured in ratios, since latencies are skewed to the slow side.
class Level
{
public:
    explicit Level(std::vector<Nanoseconds> values) : m_median(medianOf(values))
    {
        constexpr double deviationsPerMedianDistance = 1.4826;
        const auto distance = [this](Nanoseconds value) {
            return ratioOf(std::max(value, m_median), std::min(value, m_median));
        };
        const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
        std::ranges::nth_element(values, middle, {}, distance);
        m_deviation = deviationsPerMedianDistance * std::log(distance(*middle));
    }

    Nanoseconds median() const { return m_median; }
    Nanoseconds fence(double deviations, double floorRatio) const
    {
        return scaledTime(m_median, std::max(floorRatio, std::exp(deviations * m_deviation)));
    }

private:
    Nanoseconds m_median;
    double m_deviation = 0;
};

Nanoseconds medianBetween(std::span<const Nanoseconds> values, std::size_t first, std::size_t end)
{
    return medianOf(toVector(values.subspan(first, end - first)));
}

struct Split {
    std::size_t at = 0;
    double score = 0;      // The rank-sum statistic, in standard deviations.
    double separation = 0; // The share of pairs across the split that are in the same order.
};

Split clearestSplit(std::span<const Nanoseconds> values, std::size_t shortestSide)
{
    std::vector<Nanoseconds> sorted = toVector(values);
    std::ranges::sort(sorted);
    const auto count = static_cast<double>(values.size());
    Split best;
    double rankExcess = 0;
    for (std::size_t at = 1; at + shortestSide <= values.size(); ++at) {
        const auto ties = std::ranges::equal_range(sorted, values[at - 1]);
        rankExcess += static_cast<double>((ties.begin() - sorted.begin()) + (ties.end() - sorted.begin())) / 2;
        rankExcess -= count / 2;
        const auto pairs = static_cast<double>(at * (values.size() - at));
        const double score = std::abs(rankExcess) / std::sqrt(pairs * (count + 1) / 12);
        if (at >= shortestSide && score > best.score)
            best = {at, score, 0.5 + std::abs(rankExcess) / pairs};
    }
    return best;
}

// How far `value` is on the way from one level to the other.
double progress(Nanoseconds value, Nanoseconds from, Nanoseconds to)
{
    return static_cast<double>(value - from) / static_cast<double>(to - from);
}

// The row in [first, end] that leaves the fewest inferences on the wrong side of the step.
std::size_t exactStep(const Network &network, std::size_t first, std::size_t end, const SpeedChange &change)
{
    std::size_t best = first;
    std::ptrdiff_t lead = 0;
    for (std::size_t row = first; row < end; ++row) {
        lead += progress(network.inferences[row].latency, change.before, change.after) < 0.5 ? 1 : -1;
        if (lead > 0) {
            best = row + 1;
            lead = 0;
        }
    }
    return best;
}

InferenceRange afterWarmUp(const Network &network, InferenceRange range)
{
    if (const auto warmUp = findWarmUp(network))
        range.first = std::max(range.first, InferenceId{warmUp->count});
    return range;
}

} // namespace

std::optional<WarmUp> findWarmUp(const Network &network)
{
    constexpr std::size_t longest = 1000;
    constexpr std::size_t referenceLength = 200;
    const std::size_t count = network.inferences.size();
    if (network.inferences.firstRow() > 0 || count < 3)
        return std::nullopt;
    const std::size_t limit = std::clamp<std::size_t>(count / 4, 1, longest);
    std::vector<Nanoseconds> reference = latencies(network, limit, std::min(count, limit + referenceLength));
    const Level level(reference);

    // Where stalls are common, one that happens to hit the first inference is no warm-up.
    if (network.inferences[0].latency <= std::max(level.fence(3.5, 1.25), percentileOf(reference, 98)))
        return std::nullopt;
    WarmUp warmUp{.steady = level.median()};
    for (; warmUp.count <= limit && network.inferences[warmUp.count].latency > level.fence(2.5, 1.1); ++warmUp.count)
        warmUp.excess = boundedSum(warmUp.excess, network.inferences[warmUp.count].latency - warmUp.steady);
    // A slow start that goes on for longer is a change of speed.
    const bool goesOn = warmUp.count > limit && network.inferences[warmUp.count].latency > level.fence(2.5, 1.1);
    return goesOn ? std::nullopt : std::optional(warmUp);
}

std::optional<SpeedChange> findSpeedChange(const Network &network, InferenceRange range)
{
    constexpr std::size_t mostBlocks = 2048;
    constexpr std::size_t shortestSide = 8;
    const auto rows = afterWarmUp(network, range).rowsIn(network);
    if (rows.size() < 2 * shortestSide)
        return std::nullopt;

    const std::size_t count = std::min<std::size_t>(rows.size(), mostBlocks);
    const auto rowOf = [&](std::size_t block) { return rows.front() + block * rows.size() / count; };
    std::vector<Nanoseconds> blocks;
    blocks.reserve(count);
    for (std::size_t block = 0; block < count; ++block)
        blocks.push_back(medianOf(latencies(network, rowOf(block), rowOf(block + 1))));

    const Split split = clearestSplit(blocks, std::max(shortestSide, count / 50));
    if (split.score < 3.5 || split.separation < 0.85)
        return std::nullopt;
    SpeedChange change{.before = medianBetween(blocks, 0, split.at), .after = medianBetween(blocks, split.at, count)};
    const Nanoseconds atEnd = medianBetween(blocks, count - std::max<std::size_t>(5, (count - split.at) / 8), count);
    if (std::abs(logOf(change.after) - logOf(change.before)) < std::log(1.1) ||
        progress(atEnd, change.before, change.after) < 0.5)
        return std::nullopt;

    // On a slope the clearest split is half-way up, so walk back to the foot.
    const std::size_t window = std::max<std::size_t>(5, split.at / 16);
    const Nanoseconds atStart = medianBetween(blocks, 0, std::max(window, split.at / 4));
    std::size_t foot = split.at;
    while (foot >= 2 * window && atStart != atEnd &&
           progress(medianBetween(blocks, foot - window, foot), atStart, atEnd) > 0.1)
        foot -= window;
    const Nanoseconds justBefore = medianBetween(blocks, split.at - window, split.at);
    const Nanoseconds justAfter = medianBetween(blocks, split.at, std::min(count, split.at + window));
    if (split.at - foot >= 2 * window &&
        progress(justAfter, atStart, atEnd) - progress(justBefore, atStart, atEnd) < 0.4)
        return SpeedChange{toId<InferenceId>(rowOf(foot)), atStart, atEnd, true};
    change.first = toId<InferenceId>(exactStep(network, rowOf(split.at - 4), rowOf(split.at + 4), change));
    const std::size_t countBefore = raw(change.first) - rows.front();
    return std::min<std::size_t>(countBefore, rows.size() - countBefore) < shortestSide ? std::nullopt
                                                                                        : std::optional(change);
}

std::vector<InferenceId> findOutliers(const Network &network, InferenceRange range,
                                      const std::optional<SpeedChange> &change)
{
    constexpr std::size_t fewestJudged = 5;
    range = afterWarmUp(network, range);
    const InferenceId middle = change ? change->first : range.first;
    std::vector<InferenceId> outliers;
    for (const InferenceRange side : {InferenceRange{range.first, middle}, InferenceRange{middle, range.end}}) {
        const auto rows = side.rowsIn(network);
        if (rows.size() < fewestJudged)
            continue;
        const Nanoseconds fence = Level(latencies(network, rows.front(), rows.back() + 1)).fence(3.5, 1.25);
        for (const std::size_t row : rows) {
            if (network.inferences[row].latency > fence)
                outliers.push_back(toId<InferenceId>(row));
        }
    }
    return outliers;
}

} // namespace layerline
