#pragma once

#include "model/graph/canvas.h"

// What the report's writers share.
namespace layerline::report {

inline const Palette palette;

// "#1C2430"
std::string hex(Rgb colour);
// For the content of an element or a quoted attribute, in XML or HTML.
std::string escaped(std::string_view text);

class Svg final : public Canvas
{
public:
    std::string content;
    double width = 0;
    double height = 0;

    std::string element(std::string_view label) const;
    // `other` with its top left corner at that point.
    void place(const Svg &other, LayoutPoint at);
    void path(std::string_view data, Stroke stroke);
    void label(LayoutPoint baseline, std::string_view text, std::string_view anchor = "start",
               Rgb colour = palette.mutedText, Font font = {});

    void box(LayoutBox box, double radius, Rgb fill, std::optional<Stroke> outline = {},
             std::string_view title = {}) override;
    void curve(std::span<const LayoutPoint> points, Stroke stroke) override;
    void arrowhead(LayoutPoint tip, Rgb colour) override;
    void text(LayoutBox box, std::string_view text, Font font, Rgb colour) override;
    double widthOf(std::string_view text, Font font) const override;
};

} // namespace layerline::report
