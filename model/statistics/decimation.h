#pragma once

#include "model/trace/network.h"

namespace layerline {

// 1, 2 or 5 times a power of ten, no less than `least`.
inline double roundStep(double least)
{
    const double decade = std::pow(10, std::floor(std::log10(least)));
    for (const double multiple : {1, 2, 5}) {
        if (multiple * decade >= least)
            return multiple * decade;
    }
    return 10 * decade;
}

struct LatencyBucket {
    std::size_t firstRow = 0;
    std::size_t endRow = 0;
    Nanoseconds low = 0;
    Nanoseconds high = 0;
};

// The rows [first, end) in at most `bucketCount` runs, each with its extremes: no outlier is lost by drawing these.
inline std::vector<LatencyBucket> decimateLatencies(const Network &network, std::size_t first, std::size_t end,
                                                    std::size_t bucketCount)
{
    const std::size_t rows = end - first;
    const std::size_t count = std::min(rows, std::max<std::size_t>(bucketCount, 1));
    std::vector<LatencyBucket> buckets;
    for (std::size_t index = 0; index < count; ++index) {
        const std::size_t from = first + index * rows / count;
        const std::size_t to = first + (index + 1) * rows / count;
        LatencyRange all;
        network.latencies.cover(
            from, to, [&](std::size_t row) { return LatencyRange::of(network.inferences[row]); },
            [](const LatencyRange &) { return true; },
            [&](const LatencyRange &range, std::size_t) { all.absorb(range); });
        buckets.push_back({from, to, all.low, all.high});
    }
    return buckets;
}

} // namespace layerline
