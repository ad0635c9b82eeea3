#pragma once

#include "model/compare/comparison.h"
#include "model/compare/trend.h"
#include "model/graph/canvas.h"
#include "model/graph/colouring.h"

// Drawn the same for the screen and the report.
namespace layerline {

// A waterfall from the old latency to the new. Its steps add up to the difference.
struct Bridge {
    struct Step {
        std::string name;
        Nanoseconds change = 0;
        bool isClear = true; // Otherwise it may be noise.
    };

    static constexpr double rowHeight = 22;
    Nanoseconds base = 0;
    CostUnit unit = CostUnit::Time;
    std::vector<Step> steps; // Empty if a side has no latency.

    static Bridge of(const Comparison &comparison);
    double height() const { return rowHeight * static_cast<double>(steps.size() + 2); }
    void paint(Canvas &canvas, LayoutBox box, const Palette &palette) const;
};

GraphColouring colouringByChange(const ComparisonPtr &comparison);

// A bar for each build, of the latency or of one of the trend's layers, with its lasting changes.
void paintTrend(Canvas &canvas, LayoutBox box, const Palette &palette, const Trend &trend,
                std::optional<std::size_t> layer = {});

} // namespace layerline
