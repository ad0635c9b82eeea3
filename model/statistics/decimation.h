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
inline std::vector<LatencyBucket> decimateLatencies(const ColumnView<Inference> &inferences, std::size_t first,
                                                    std::size_t end, std::size_t bucketCount)
{
    const std::size_t rows = end - first;
    const std::size_t count = std::min(rows, std::max<std::size_t>(bucketCount, 1));
    std::vector<LatencyBucket> buckets;
    for (std::size_t index = 0; index < count; ++index) {
        LatencyBucket bucket{first + index * rows / count, first + (index + 1) * rows / count, maxTime, 0};
        for (std::size_t row = bucket.firstRow; row < bucket.endRow;) {
            const std::span<const Inference> stretch = inferences.stretchAt(row, bucket.endRow);
            for (const Inference &inference : stretch) {
                bucket.low = std::min(bucket.low, inference.latency);
                bucket.high = std::max(bucket.high, inference.latency);
            }
            row += stretch.size();
        }
        buckets.push_back(bucket);
    }
    return buckets;
}

} // namespace layerline
