#include "model/analysis/roofline.h"

#include "model/operators/traffic.h"

namespace layerline {

Roofline Roofline::of(const Costs &costs)
{
    Roofline roofline;
    if (!costs.canBlameLayers())
        return roofline;
    for (const LayerId id : costs.graph().ids()) {
        const Layer &layer = costs.graph()[id];
        const std::optional<double> rate = macRate(costs.graph(), id, costs.statistics[id]);
        const std::uint64_t bytes = rate ? trafficBytesOf(*layer.operation).value_or(0) : 0;
        if (bytes == 0)
            continue;
        const Point point{id, static_cast<double>(*layer.operation->macs) / static_cast<double>(bytes), *rate};
        roofline.points.push_back(point);
        roofline.best = {std::max(roofline.best.macsPerSecond, *rate),
                         std::max(roofline.best.bytesPerSecond, *rate / point.macsPerByte)};
    }
    std::ranges::stable_sort(roofline.points, std::greater(),
                             [&](const Point &point) { return costs.statistics[point.layer].self; });
    return roofline;
}

} // namespace layerline
