#include "model/statistics/selection.h"

#include "model/base/percentile.h"

#include <bit>

namespace layerline {

namespace {

// Moves those that pass to the front, and counts them. It has no branch, which would be mispredicted half of the time.
template <typename Test>
std::size_t moveToFront(std::span<Nanoseconds> values, Test passes)
{
    std::size_t count = 0;
    std::size_t at = 0;
    const auto place = [&](auto... read) {
        ((values[at++] = values[count], values[count] = read, count += passes(read) ? 1 : 0), ...);
    };
    // Read in groups: a processor that does not speculate past stores would wait for each one's place.
    while (at + 6 <= values.size())
        place(values[at], values[at + 1], values[at + 2], values[at + 3], values[at + 4], values[at + 5]);
    while (at < values.size())
        place(values[at]);
    return count;
}

// Of many values, one a little nearer to the middle than the rank: the side that holds the rank is then the small one.
Nanoseconds pivotFor(std::span<const Nanoseconds> values, std::size_t rank)
{
    constexpr std::size_t fewestToSample = 2000;
    const std::size_t size = values.size();
    if (size < fewestToSample) {
        const auto [low, high] = std::minmax(values[size / 4], values[size / 2]);
        return std::clamp(values[size * 3 / 4], low, high);
    }
    constexpr std::size_t margin = 2;
    std::array<Nanoseconds, 32> sample{};
    for (std::size_t at = 0; at < sample.size(); ++at)
        sample[at] = values[at * size / sample.size()];
    std::ranges::sort(sample);
    const std::size_t place = rank * sample.size() / size;
    return sample[2 * rank < size ? place + margin : place - margin];
}

// What std::nth_element does, which finishes the job and so bounds the cost of unlucky pivots.
void selectRank(std::span<Nanoseconds> values, std::size_t rank)
{
    constexpr std::size_t fewest = 4;
    for (auto tries = 2 * std::bit_width(values.size()); tries > 0 && values.size() >= fewest; --tries) {
        const Nanoseconds pivot = pivotFor(values, rank);
        std::size_t front = moveToFront(values, [pivot](Nanoseconds value) { return value < pivot; });
        if (front == 0) {
            front = moveToFront(values, [pivot](Nanoseconds value) { return value == pivot; });
            if (rank < front)
                return;
        }
        values = rank < front ? values.first(front) : values.subspan(front);
        rank -= rank < front ? 0 : front;
    }
    std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(rank), values.end());
}

} // namespace

std::array<Nanoseconds, 3> selectRanks(std::span<Nanoseconds> values, const Ranks &ranks)
{
    // Each selection leaves the larger values to its right, where the next one looks.
    std::array<Nanoseconds, 3> found{};
    for (std::size_t index = 0, from = 0; index < ranks.size(); from = ranks[index++]) {
        selectRank(values.subspan(from), ranks[index] - from);
        found[index] = values[ranks[index]];
    }
    return found;
}

Nanoseconds medianOfTimes(std::span<Nanoseconds> values)
{
    const std::size_t rank = nearestRank(50, values.size());
    selectRank(values, rank);
    return values[rank];
}

} // namespace layerline
