#include "model/statistics/robust.h"

namespace layerline {
double sharedValue(std::span<Weighted> items)
{
    if (items.empty())
        return 0;
    std::ranges::sort(items, {}, &Weighted::value);
    double total = 0;
    for (const Weighted &item : items)
        total += item.weight;
    double &heaviest = std::ranges::max_element(items, {}, &Weighted::weight)->weight;
    if (const double others = total - heaviest; others >= total / 20) {
        heaviest = std::min(heaviest, others / 2);
        total = others + heaviest;
    }
    double below = 0;
    for (const Weighted &item : items) {
        below += item.weight;
        if (below >= total / 2)
            return item.value;
    }
    return items.back().value;
}

} // namespace layerline
