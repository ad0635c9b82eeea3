#pragma once

// Every percentile in the product is nearest-rank, so it is a value that occurred.

#include <algorithm>
#include <cassert>
#include <cstddef>

namespace layerline {

// Its position among `count` sorted values.
constexpr std::size_t nearestRank(std::size_t percent, std::size_t count)
{
    return (percent * count + 99) / 100 - 1;
}

// Reorders `values`, which must not be empty.
template <typename Values>
auto percentileOf(Values &&values, std::size_t percent)
{
    assert(!values.empty());
    const auto nth = values.begin() + static_cast<std::ptrdiff_t>(nearestRank(percent, values.size()));
    std::nth_element(values.begin(), nth, values.end());
    return *nth;
}

template <typename Values>
auto medianOf(Values &&values)
{
    return percentileOf(values, 50);
}

} // namespace layerline
