#pragma once

#include <algorithm>
#include <stop_token>
#include <vector>

namespace layerline {

// A stable sort that costs little more than one pass where few items are far from their places, as spans mostly are.
template <typename Items, typename Less>
void sortNearlySorted(Items &items, Less less)
{
    const auto first = items.begin();
    std::ptrdiff_t movesLeft = 4 * std::ssize(items);
    for (auto next = first; next != items.end(); ++next) {
        if (next == first || !less(*next, *(next - 1)))
            continue;
        if (movesLeft < 0) {
            std::stable_sort(next, items.end(), less);
            return std::inplace_merge(first, next, items.end(), less);
        }
        auto item = std::move(*next);
        auto place = next;
        for (; place != first && less(item, *(place - 1)); --place)
            *place = std::move(*(place - 1));
        *place = std::move(item);
        movesLeft -= next - place;
    }
}

// A stable sort in steps short enough to stop between. Stretches that are already in order cost one pass. If it is
// stopped, the items are left in no useful order.
template <typename Item, typename Less>
void sortUnlessStopped(std::vector<Item> &items, Less less, const std::stop_token &stop)
{
    constexpr std::size_t step = 1 << 14;
    const auto at = [&](std::size_t position) {
        return items.begin() + static_cast<std::ptrdiff_t>(std::min(position, items.size()));
    };
    for (std::size_t first = 0; first < items.size() && !stop.stop_requested(); first += step) {
        if (!std::is_sorted(at(first), at(first + step), less))
            std::stable_sort(at(first), at(first + step), less);
    }
    for (std::size_t width = step; width < items.size(); width *= 2) {
        for (std::size_t middle = width; middle < items.size() && !stop.stop_requested(); middle += 2 * width) {
            // Only where the two halves overlap does anything move.
            std::inplace_merge(std::upper_bound(at(middle - width), at(middle), items[middle], less), at(middle),
                               std::lower_bound(at(middle), at(middle + width), items[middle - 1], less), less);
        }
    }
}

} // namespace layerline
