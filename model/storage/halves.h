#pragma once

#include <cstddef>
#include <future>

namespace layerline {

constexpr std::size_t fewestSpansForTwoThreads = 50'000;

// Calls `work(first, end)` for [0, count): in two halves at once if `isLarge`, and otherwise in one piece.
template <typename Work>
void inHalves(std::size_t count, bool isLarge, const Work &work)
{
    const std::size_t middle = isLarge ? count / 2 : 0;
    // With the default policy, it runs here after all if no thread can be had.
    std::future<void> firstHalf = middle > 0 ? std::async([&] { work(0, middle); }) : std::future<void>();
    work(middle, count);
    if (firstHalf.valid())
        firstHalf.get();
}

} // namespace layerline
