#pragma once

#include "model/graph/layout.h"
#include "model/graph/palette.h"

namespace layerline {

// What a graph is drawn on: the screen, or SVG.
class Canvas
{
public:
    enum class Dash : std::uint8_t { Solid, Dashed, Dotted };
    struct Stroke {
        Rgb colour = 0;
        double width = 1; // Zero is as thin as can be seen.
        Dash dash = Dash::Solid;
    };
    struct Font {
        int pixels = 11;
        bool isBold = false;
    };

    virtual ~Canvas() = default;
    // `title` tells what it is, to a reader who cannot ask the window.
    virtual void box(LayoutBox box, double radius, Rgb fill, std::optional<Stroke> outline = {},
                     std::string_view title = {}) = 0;
    // Through the points, by curves with vertical ends.
    virtual void curve(std::span<const LayoutPoint> points, Stroke stroke) = 0;
    virtual void arrowhead(LayoutPoint tip, Rgb colour) = 0;
    // Plain text from the box's left edge, shortened in its middle to fit.
    virtual void text(LayoutBox box, std::string_view text, Font font, Rgb colour) = 0;
    virtual double widthOf(std::string_view text, Font font) const = 0;
};

} // namespace layerline
