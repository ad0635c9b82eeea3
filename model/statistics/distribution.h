#pragma once

#include "model/trace/network.h"

#include <array>

namespace layerline {

// Equal bins from `low`. A few far outliers would squeeze all else into one bin, so those are only counted.
struct Histogram {
    static constexpr std::size_t binCount = 24;

    Nanoseconds low = 0;
    Nanoseconds binWidth = 1;
    std::array<std::uint32_t, binCount> bins{};
    std::uint32_t beyond = 0;

    void add(Nanoseconds value, std::uint32_t count = 1);
    Nanoseconds high() const { return saturatingAdd(low, binWidth * Nanoseconds{binCount}); }
    bool operator==(const Histogram &) const = default;
};

struct Distribution : Figures {
    Histogram histogram; // Empty for reported figures.

    // Reorders `values`. Empty if there are none.
    static std::optional<Distribution> of(std::span<Nanoseconds> values);
    bool operator==(const Distribution &) const = default;
};

// The distribution of any number of times, in a few KB. Its percentiles are within 0.4%, and its figures otherwise
// exact.
class Tally
{
public:
    void add(Nanoseconds value);
    std::optional<Distribution> distribution() const;

private:
    std::uint64_t m_count = 0;
    Nanoseconds m_total = 0;
    Nanoseconds m_min = maxTime;
    Nanoseconds m_max = 0;
    // The sums are of differences from the first value, which keeps a small deviation of long times exact.
    Nanoseconds m_first = 0;
    double m_sum = 0;
    double m_squares = 0;
    std::size_t m_firstBucket = 0;
    std::vector<std::uint32_t> m_buckets;
};

} // namespace layerline
