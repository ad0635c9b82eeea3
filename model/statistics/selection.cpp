#include "model/statistics/selection.h"

#include "model/base/percentile.h"

namespace layerline {

namespace {

std::array<Nanoseconds, 3> selectPlainly(std::span<Nanoseconds> values, const Ranks &ranks)
{
    // Each selection leaves the larger values to its right, where the next one looks.
    std::array<Nanoseconds, 3> found{};
    auto from = values.begin();
    for (std::size_t index = 0; index < ranks.size(); ++index) {
        const auto nth = values.begin() + static_cast<std::ptrdiff_t>(ranks[index]);
        if (index == 0 || nth != from)
            std::nth_element(from, nth, values.end());
        found[index] = *(from = nth);
    }
    return found;
}

// Several times faster for many values: counts them into buckets, and selects only among those of the three
// buckets that hold the ranks. Buckets widen with the distance from the minimum, so outliers do not crowd the rest.
std::array<Nanoseconds, 3> selectByBuckets(std::span<Nanoseconds> values, Nanoseconds min, Ranks ranks)
{
    using Buckets = LogBuckets<6>;
    const auto bucketOf = [min](Nanoseconds value) { return Buckets::of(value - min); };
    std::array<std::uint32_t, Buckets::count> counts{};
    for (const Nanoseconds value : values)
        ++counts[bucketOf(value)];

    std::array<bool, counts.size()> isWanted{};
    for (std::size_t bucket = 0, next = 0, passed = 0, leftOut = 0; next < ranks.size(); ++bucket) {
        for (passed += counts[bucket]; next < ranks.size() && ranks[next] < passed; ++next) {
            isWanted[bucket] = true;
            ranks[next] -= leftOut;
        }
        leftOut += isWanted[bucket] ? 0 : counts[bucket];
    }
    std::size_t wanted = 0;
    for (Nanoseconds &value : values) {
        if (isWanted[bucketOf(value)])
            std::swap(value, values[wanted++]);
    }
    return selectPlainly(values.first(wanted), ranks);
}

} // namespace

std::array<Nanoseconds, 3> selectRanks(std::span<Nanoseconds> values, Nanoseconds min, const Ranks &ranks)
{
    constexpr std::size_t fewestForBuckets = 1000;
    return values.size() < fewestForBuckets ? selectPlainly(values, ranks) : selectByBuckets(values, min, ranks);
}

Nanoseconds medianOfTimes(std::span<Nanoseconds> values)
{
    const std::size_t rank = nearestRank(50, values.size());
    return selectRanks(values, std::ranges::min(values), {rank, rank, rank})[0];
}

} // namespace layerline
