#pragma once

#include "model/trace/layer.h"

#include <array>

namespace layerline {

using Rgb = std::uint32_t;

inline Rgb blend(Rgb from, Rgb to, double amount)
{
    Rgb colour = 0;
    for (const int shift : {16, 8, 0})
        colour |= static_cast<Rgb>(std::lround(std::lerp(from >> shift & 0xFF, to >> shift & 0xFF, amount))) << shift;
    return colour;
}

// Whichever of black and white reads better on `fill`.
inline Rgb inkOn(Rgb fill)
{
    const auto linear = [fill](int shift) { return std::pow((fill >> shift & 0xFF) / 255.0, 2); };
    return 0.2126 * linear(16) + 0.7152 * linear(8) + 0.0722 * linear(0) > 0.28 ? 0x14181F : 0xFFFFFF;
}

// Heat is on a square-root scale, or all but the heaviest layers would look the same.
inline double heatLevel(double fractionOfHeaviest)
{
    return std::sqrt(std::clamp(fractionOfHeaviest, 0.0, 1.0));
}

// The one palette of views and reports, in a type of colour that can be made from Rgb. Orange means time and blue means
// selection, a pair that colour blindness leaves apart.
template <typename Colour>
struct BasicPalette {
    bool isDark = false;
    Colour window = pick(0xF1F3F6, 0x22262D); // Behind panels: bars and titles.
    Colour surface = surfaceRgb();            // Behind content.
    Colour raised = pick(0xF7F8FA, 0x1D2127); // Alternate rows, and boxes that say nothing by their colour.
    Colour line = pick(0xD9DEE5, 0x363C46);
    Colour text = pick(0x1C2430, 0xE4E8EE);
    Colour mutedText = pick(0x5B6675, 0x9BA6B5);
    Colour accent = pick(0x0B63CE, 0x62AEFF);
    Colour selection = pick(0xD9E9FD, 0x1F3D61); // The accent as a background for ordinary text.
    Colour warning = pick(0xB3420A, 0xFFAB66);
    Colour neutralSpan = pick(0xC9D3E0, 0x46536A);

    // From 0, hardly any, to 1, the most.
    Colour heat(double level) const
    {
        return isDark ? along({0x32353C, 0x63472E, 0xA35E22, 0xE58A2B, 0xFFC65C}, level)
                      : along({0xF3EFE8, 0xFDE0AE, 0xFBB462, 0xEE7D31, 0xBE430F}, level);
    }
    // Never quite the palest, which would vanish into the background.
    Colour time(double fractionOfHeaviest) const { return heat(0.15 + 0.85 * heatLevel(fractionOfHeaviest)); }
    // From -1, better, through 0 to 1, worse.
    Colour change(double level) const
    {
        if (level >= 0)
            return heat(level);
        return isDark ? along({0x32353C, 0x1F7A70, 0x63DCC9}, -level) : along({0xF3EFE8, 0x8FCFC4, 0x0B7568}, -level);
    }
    // The Okabe-Ito colours, in turn.
    Colour category(std::size_t index) const
    {
        constexpr std::array<Rgb, 7> colours{0x56B4E9, 0xE69F00, 0x009E73, 0xCC79A7, 0x0072B2, 0xD55E00, 0xF0E442};
        return blend(colours[index % colours.size()], surfaceRgb(), 0.2);
    }
    Colour categoryOf(std::string_view name) const { return category(std::hash<std::string_view>()(name)); }
    // A class keeps its colour in every capture, and none is the orange of time.
    Colour backend(BackendClass kind) const
    {
        return kind == BackendClass::Reference ? neutralSpan : category(std::array{0, 0, 6, 2, 3}[raw(kind)]);
    }

private:
    Rgb pick(Rgb light, Rgb dark) const { return isDark ? dark : light; }
    Rgb surfaceRgb() const { return pick(0xFFFFFF, 0x181B20); }
    static Rgb along(std::initializer_list<Rgb> stops, double level)
    {
        const double position = std::clamp(level, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
        const std::size_t stop = std::min(static_cast<std::size_t>(position), stops.size() - 2);
        return blend(stops.begin()[stop], stops.begin()[stop + 1], position - static_cast<double>(stop));
    }
};

using Palette = BasicPalette<Rgb>;

} // namespace layerline
