#pragma once

// The scales that the window and the reports share, so that both draw a capture alike.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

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

using Rgb = std::uint32_t;

// From hardly any time to the most, on a light ground.
inline constexpr std::array<Rgb, 5> lightHeat{0xF3EFE8, 0xFDE0AE, 0xFBB462, 0xEE7D31, 0xBE430F};

// `level` runs from 0 at the first stop to 1 at the last.
inline Rgb colourAlong(std::span<const Rgb> stops, double level)
{
    const double position = std::clamp(level, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
    const std::size_t stop = std::min(static_cast<std::size_t>(position), stops.size() - 2);
    Rgb colour = 0;
    for (const int shift : {16, 8, 0}) {
        const double channel = std::lerp(stops[stop] >> shift & 0xFF, stops[stop + 1] >> shift & 0xFF,
                                         position - static_cast<double>(stop));
        colour |= static_cast<Rgb>(std::lround(channel)) << shift;
    }
    return colour;
}

} // namespace layerline
