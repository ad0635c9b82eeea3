#pragma once

#include <cstddef>
#include <future>
#include <vector>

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

// The same where `work(first, end, found)` appends to a list. The lists are joined in order.
template <typename T, typename Work>
std::vector<T> collectInHalves(std::size_t count, bool isLarge, const Work &work)
{
    std::vector<T> early;
    std::vector<T> late;
    inHalves(count, isLarge, [&](std::size_t first, std::size_t end) {
        std::vector<T> found; // Not side by side with the other thread's, where they would share a cache line.
        work(first, end, found);
        (first == 0 ? early : late) = std::move(found);
    });
    early.insert(early.end(), late.begin(), late.end());
    return early;
}

} // namespace layerline
