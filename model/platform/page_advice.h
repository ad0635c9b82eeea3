#pragma once

#include <cstddef>
#include <vector>

namespace layerline {

// Asks the kernel to back the whole huge pages within that memory with one page each.
void preferHugePages(void *start, std::size_t bytes);

// For a list that may be large, and whose first writing would otherwise be mostly page faults.
template <typename T>
void reserveLarge(std::vector<T> &values, std::size_t count)
{
    if (count <= values.capacity())
        return;
    std::vector<T> larger;
    larger.reserve(count);
    preferHugePages(larger.data(), count * sizeof(T));
    larger.assign(std::make_move_iterator(values.begin()), std::make_move_iterator(values.end()));
    values = std::move(larger);
}

} // namespace layerline
