#pragma once

#include "model/base/types.h"

#include <array>
#include <bit>
#include <span>

namespace layerline {

// Buckets that widen with their values: each doubling has 2^FineBits of them.
// They are the top bits of a double, which is quicker than counting bits.
template <int FineBits>
struct LogBuckets {
    static constexpr std::size_t count = (64 << FineBits) + 1;
    static constexpr int shift = std::numeric_limits<double>::digits - 1 - FineBits;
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

using Ranks = std::array<std::size_t, 3>; // Ascending.

// The values that would stand at those places if they were sorted. Reorders them.
std::array<Nanoseconds, 3> selectRanks(std::span<Nanoseconds> values, Nanoseconds min, const Ranks &ranks);
// What medianOf() gives, several times as fast for many values.
Nanoseconds medianOfTimes(std::span<Nanoseconds> values);

} // namespace layerline
