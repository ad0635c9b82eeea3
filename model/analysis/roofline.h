#pragma once

#include "model/statistics/costs.h"

namespace layerline {

// Each layer's rate against the MACs that it does for each byte that it must move.
struct Roofline {
    struct Point {
        LayerId layer{};
        double macsPerByte = 0;
        double macsPerSecond = 0;
    };
    struct Roofs {
        double macsPerSecond = 0;
        double bytesPerSecond = 0;

        bool isBoundByMemory(const Point &point) const { return point.macsPerByte * bytesPerSecond < macsPerSecond; }
        double rateAt(double macsPerByte) const { return std::min(macsPerSecond, macsPerByte * bytesPerSecond); }
    };

    std::vector<Point> points; // Of the layers with times, MACs and known tensors, the costliest first.
    Roofs best;                // The highest rates among them.

    static Roofline of(const Costs &costs);
};

} // namespace layerline
