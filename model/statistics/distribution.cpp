#include "model/statistics/distribution.h"

#include "model/base/percentile.h"
#include "model/statistics/selection.h"

#include <bit>
#include <numeric>

namespace layerline {

namespace {

// Buckets that widen with their values: each doubling has 128 of them.
// They are the top bits of a double, which is quicker than counting bits.
struct TallyBuckets {
    static constexpr int shift = std::numeric_limits<double>::digits - 1 - 7;
    static constexpr auto one = std::bit_cast<std::uint64_t>(1.0);

    static std::size_t of(Nanoseconds value)
    {
        return (std::bit_cast<std::uint64_t>(static_cast<double>(value) + 1) - one) >> shift;
    }
    static Nanoseconds middleOf(std::size_t bucket)
    {
        return static_cast<Nanoseconds>(std::bit_cast<double>(one + ((2 * bucket + 1) << (shift - 1))) - 1);
    }
};

Ranks usualRanks(std::size_t count)
{
    return {nearestRank(50, count), nearestRank(95, count), nearestRank(99, count)};
}

Histogram histogramFor(const Figures &figures, Nanoseconds tick)
{
    const Nanoseconds bulk = *figures.p95 - *figures.min;
    const Nanoseconds shown = std::min(*figures.max - *figures.min, saturatingAdd(bulk, bulk / 2));
    return {.low = *figures.min, .binWidth = (shown / tick / Nanoseconds{Histogram::binCount} + 1) * tick};
}

} // namespace

void Histogram::add(Nanoseconds value, std::uint32_t count)
{
    const auto bin = static_cast<std::size_t>((value - low) / binWidth);
    (bin < binCount ? bins[bin] : beyond) += count;
}

std::optional<Distribution> Distribution::of(std::span<Nanoseconds> values)
{
    if (values.empty())
        return std::nullopt;
    Distribution result{{.count = values.size(), .deviation = 0}};
    Nanoseconds min = values.front();
    Nanoseconds max = min;
    Nanoseconds total = 0;
    for (const Nanoseconds value : values) {
        total = saturatingAdd(total, value);
        min = std::min(min, value);
        max = std::max(max, value);
    }
    result.total = total;
    result.mean = (total < maxTime ? static_cast<double>(total)
                                   : std::accumulate(values.begin(), values.end(), 0.0, std::plus<double>())) /
                  static_cast<double>(values.size());

    const auto found = selectRanks(values, usualRanks(values.size()));
    std::tie(result.min, result.median, result.p95, result.p99, result.max) =
        std::tuple(min, found[0], found[1], found[2], max);

    // On a coarse clock, bins that held unequal numbers of its ticks would show peaks that are not there.
    Nanoseconds tick = 0;
    for (std::size_t at = 0; at < values.size() && tick % 1000 == 0; ++at)
        tick = std::gcd(tick, values[at] - min);
    result.histogram = histogramFor(result, tick % 1000 == 0 && tick > 0 ? 1000 : 1);
    double squares = 0;
    for (const Nanoseconds value : values) {
        const double difference = static_cast<double>(value) - result.mean;
        squares += difference * difference;
        result.histogram.add(value);
    }
    if (values.size() > 1)
        result.deviation = std::sqrt(squares / static_cast<double>(values.size() - 1));
    return result;
}

void Tally::add(Nanoseconds value)
{
    const std::size_t bucket = TallyBuckets::of(value);
    if (m_count++ == 0) {
        m_first = value;
        m_firstBucket = bucket;
    }
    if (bucket < m_firstBucket)
        m_buckets.insert(m_buckets.begin(), std::exchange(m_firstBucket, bucket) - bucket, 0);
    else if (bucket - m_firstBucket >= m_buckets.size())
        m_buckets.resize(bucket - m_firstBucket + 1);
    ++m_buckets[bucket - m_firstBucket];

    m_total = saturatingAdd(m_total, value);
    m_min = std::min(m_min, value);
    m_max = std::max(m_max, value);
    const auto difference = static_cast<double>(value - m_first);
    m_sum += difference;
    m_squares += difference * difference;
}

std::optional<Distribution> Tally::distribution() const
{
    if (m_count == 0)
        return std::nullopt;
    const auto valueOf = [&](std::size_t at) {
        return std::clamp(TallyBuckets::middleOf(m_firstBucket + at), m_min, m_max);
    };
    const auto valueAt = [&](std::size_t rank) {
        std::size_t at = 0;
        for (std::size_t passed = m_buckets[0]; passed <= rank;)
            passed += m_buckets[++at];
        return valueOf(at);
    };
    const auto count = static_cast<double>(m_count);
    const Ranks ranks = usualRanks(m_count);
    Distribution result{
        {.count = m_count,
         .total = m_total,
         .mean = static_cast<double>(m_first) + m_sum / count,
         .min = m_min,
         .median = valueAt(ranks[0]),
         .p95 = valueAt(ranks[1]),
         .p99 = valueAt(ranks[2]),
         .max = m_max,
         .deviation = std::sqrt(std::max(0.0, m_squares - m_sum * m_sum / count) / std::max(count - 1, 1.0))}};
    // A bin is no narrower than a bucket, or some would be empty for no reason.
    result.histogram = histogramFor(
        result, std::max<Nanoseconds>(
                    1, static_cast<Nanoseconds>(std::bit_floor(static_cast<std::uint64_t>(*result.p95)) >> 7)));
    for (std::size_t at = 0; at < m_buckets.size(); ++at)
        result.histogram.add(valueOf(at), m_buckets[at]);
    return result;
}

} // namespace layerline
