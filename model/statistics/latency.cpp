#include "model/statistics/latency.h"

#include "model/statistics/robust.h"
#include "model/statistics/selection.h"

#include <numeric>
#include <unordered_map>

namespace layerline {
namespace {

// Inferences of one set of shapes, in order.
struct Series {
    std::vector<InferenceId> ids;
    std::vector<Nanoseconds> latencies;
};

// Spread is measured in ratios, since latencies are skewed to the slow side.
class Level
{
public:
    explicit Level(std::vector<Nanoseconds> values) : m_median(medianOfTimes(values))
    {
        constexpr double deviationsPerMedianDistance = 1.4826;
        // Ratios are positive, so their bits are in the same order as they are.
        for (Nanoseconds &value : values)
            value = std::bit_cast<Nanoseconds>(ratioOf(std::max(value, m_median), std::min(value, m_median)));
        m_deviation = deviationsPerMedianDistance * std::log(std::bit_cast<double>(medianOfTimes(values)));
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
    std::vector<Nanoseconds> between(values.data() + first, values.data() + end);
    return medianOfTimes(between);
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

// The position in [first, end] that leaves the fewest inferences on the wrong side of the step.
std::size_t exactStep(std::span<const Nanoseconds> values, std::size_t first, std::size_t end,
                      const SpeedChange &change)
{
    std::size_t best = first;
    std::ptrdiff_t lead = 0;
    for (std::size_t at = first; at < end; ++at) {
        lead += progress(values[at], change.before, change.after) < 0.5 ? 1 : -1;
        if (lead > 0) {
            best = at + 1;
            lead = 0;
        }
    }
    return best;
}

// The clearest change that lasts to the end. Its `first` is a position among the values.
std::optional<SpeedChange> findSpeedChange(std::span<const Nanoseconds> values)
{
    constexpr std::size_t mostBlocks = 2048;
    constexpr std::size_t shortestSide = 8;

    if (values.size() < 2 * shortestSide)
        return std::nullopt;

    const std::size_t count = std::min<std::size_t>(values.size(), mostBlocks);
    const auto startOf = [&](std::size_t block) { return block * values.size() / count; };
    std::vector<Nanoseconds> blocks;
    blocks.reserve(count);
    for (std::size_t block = 0; block < count; ++block)
        blocks.push_back(medianBetween(values, startOf(block), startOf(block + 1)));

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
        return SpeedChange{toId<InferenceId>(startOf(foot)), atStart, atEnd, true};
    change.first = toId<InferenceId>(exactStep(values, startOf(split.at - 4), startOf(split.at + 4), change));
    const std::size_t countBefore = raw(change.first);
    return std::min<std::size_t>(countBefore, values.size() - countBefore) < shortestSide ? std::nullopt
                                                                                          : std::optional(change);
}

// A short run cannot convince a rank test. It still shows a step if its first few lie clear of all the rest.
std::optional<SpeedChange> findEarlyStep(std::span<const Nanoseconds> values)
{
    constexpr std::size_t fewestAfter = 6;
    for (std::size_t at = 3; at < 8 && at + fewestAfter <= values.size(); ++at) {
        const auto early = std::ranges::minmax(values.first(at));
        const auto late = std::ranges::minmax(values.subspan(at));
        if (ratioOf(late.min, early.max) < 1.15 && ratioOf(early.min, late.max) < 1.15)
            continue;
        const SpeedChange change{toId<InferenceId>(at), medianBetween(values, 0, at),
                                 medianBetween(values, at, values.size())};
        if (std::abs(logOf(change.after) - logOf(change.before)) >= std::log(1.25))
            return change;
    }
    return std::nullopt;
}

// Returns the median, if there are enough to judge.
std::optional<Nanoseconds> addOutliers(LatencyPattern &pattern, std::span<const InferenceId> ids,
                                       std::span<const Nanoseconds> latencies)
{
    constexpr std::size_t fewestJudged = 5;
    if (ids.size() < fewestJudged)
        return std::nullopt;
    // However wide the spread, twice the median is slow.
    const Level level({latencies.begin(), latencies.end()});
    const Nanoseconds fence = std::min(level.fence(3.5, 1.25), scaledTime(level.median(), 2));
    for (std::size_t at = 0; at < ids.size(); ++at) {
        if (latencies[at] <= fence)
            continue;
        pattern.outliers.push_back(ids[at]);
        pattern.outlierExcess = boundedSum(pattern.outlierExcess, latencies[at] - level.median());
        if (const double ratio = ratioOf(latencies[at], level.median()); ratio > pattern.worstRatio)
            std::tie(pattern.worstRatio, pattern.worstOutlier) = std::pair(ratio, ids[at]);
    }
    return level.median();
}

} // namespace

std::optional<WarmUp> findWarmUp(const Network &network)
{
    constexpr std::size_t longest = 1000;
    constexpr std::size_t referenceLength = 200;
    if (network.inferences.firstRow() > 0 || network.inferences.empty())
        return std::nullopt;
    std::vector<Nanoseconds> alike; // The latencies of those with the first one's shapes.
    std::size_t unbroken = 0;       // How many of them came before any other.
    for (const std::size_t row : network.inferences.rows() | std::views::take(8 * longest)) {
        if (network.inferences[row].shapes != network.inferences[0].shapes)
            continue;
        unbroken += row == alike.size() ? 1 : 0;
        alike.push_back(network.inferences[row].latency);
    }
    if (alike.size() < 3)
        return std::nullopt;
    const std::size_t limit = std::clamp<std::size_t>(alike.size() / 4, 1, longest);
    std::vector<Nanoseconds> reference = toVector(alike | std::views::drop(limit) | std::views::take(referenceLength));
    const Level level(reference);

    // Where stalls are common, one that happens to hit the first inference is no warm-up.
    if (alike[0] <= std::max(level.fence(3.5, 1.25), percentileOf(reference, 98)))
        return std::nullopt;
    WarmUp warmUp{.steady = level.median()};
    for (; warmUp.count <= limit && warmUp.count < unbroken && alike[warmUp.count] > level.fence(2.5, 1.1);
         ++warmUp.count)
        warmUp.excess = boundedSum(warmUp.excess, alike[warmUp.count] - warmUp.steady);
    // A slow start that goes on for longer is a change of speed.
    const bool goesOn = warmUp.count > limit && alike[warmUp.count] > level.fence(2.5, 1.1);
    return goesOn ? std::nullopt : std::optional(warmUp);
}

LatencyPattern LatencyPattern::of(const Network &network, InferenceRange range)
{
    LatencyPattern pattern;
    std::vector<Series> groups;
    std::unordered_map<StringId, std::size_t> positions;
    const auto rows = range.rowsIn(network);
    for (std::size_t row = *rows.begin(), end = row + rows.size(); row < end;) {
        const std::span stretch = network.inferences.stretchAt(row, end);
        const StringId shapes = stretch.front().shapes;
        const std::span alike(stretch.begin(), std::ranges::find_if(stretch, [&](const Inference &each) {
                                  return each.shapes != shapes;
                              }));
        const auto [position, isNew] = positions.try_emplace(shapes, groups.size());
        Series &group = isNew ? groups.emplace_back() : groups[position->second];
        if (isNew)
            pattern.shapeGroups.push_back({shapes});
        if (groups.size() == 1) {
            group.ids.reserve(rows.size());
            group.latencies.reserve(rows.size());
        }
        std::size_t at = group.ids.size();
        group.ids.resize(at + alike.size());
        group.latencies.resize(at + alike.size());
        for (const Inference &inference : alike) {
            group.ids[at] = toId<InferenceId>(row++);
            group.latencies[at++] = inference.latency;
        }
    }
    const InferenceId firstSteady{findWarmUp(network).value_or(WarmUp()).count};
    for (std::size_t at = 0; at < groups.size(); ++at) {
        Series &group = groups[at];
        pattern.shapeGroups[at].inferences = group.ids.size();

        const auto warm =
            static_cast<std::size_t>(std::ranges::lower_bound(group.ids, firstSteady) - group.ids.begin());
        const auto ids = std::span(group.ids).subspan(warm);
        const auto latencies = std::span(group.latencies).subspan(warm);
        std::optional<SpeedChange> change = findSpeedChange(latencies);
        change = change ? change : findEarlyStep(latencies);
        const std::size_t before = change ? raw(change->first) : 0;
        addOutliers(pattern, ids.first(before), latencies.first(before));
        const std::optional<Nanoseconds> lateMedian =
            addOutliers(pattern, ids.subspan(before), latencies.subspan(before));
        // Last, since it reorders them.
        pattern.shapeGroups[at].median =
            lateMedian && warm + before == 0 ? *lateMedian : medianOfTimes(group.latencies);
        if (!change)
            continue;
        change->first = ids[before];
        change->atStake =
            scaledTime(std::abs(change->after - change->before),
                       static_cast<double>(change->after > change->before ? ids.size() - before : before));
        if (!pattern.speedChange || change->atStake > pattern.speedChange->atStake)
            pattern.speedChange = change;
    }
    std::ranges::sort(pattern.outliers);
    return pattern;
}

} // namespace layerline
