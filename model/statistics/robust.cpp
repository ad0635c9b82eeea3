#include "model/statistics/robust.h"

#include <numeric>

namespace layerline {
namespace {

// The chance of at most `pairs` inversions between samples of these sizes. The numbers of orderings with each count
// of inversions are the coefficients of a Gaussian binomial, which is built up here one factor at a time.
double exactTail(std::size_t smaller, std::size_t larger, std::size_t pairs)
{
    std::vector<double> chances{1};
    chances.resize(pairs + 1);
    for (std::size_t step = 1; step <= smaller; ++step) {
        for (std::size_t count = pairs; count >= larger + step; --count)
            chances[count] -= chances[count - larger - step];
        for (std::size_t count = step; count <= pairs; ++count)
            chances[count] += chances[count - step];
        for (double &chance : chances)
            chance *= static_cast<double>(step) / static_cast<double>(larger + step);
    }
    return std::reduce(chances.begin(), chances.end());
}

} // namespace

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

// A tie counts half.
double RankTest::pairsAbove(double shift) const
{
    constexpr double roundingError = 1e-12;
    std::size_t halves = 0;
    std::size_t below = 0;
    std::size_t notAbove = 0;
    for (const double value : m_changed) {
        while (below < m_base.size() && m_base[below] < value - shift - roundingError)
            ++below;
        while (notAbove < m_base.size() && m_base[notAbove] <= value - shift + roundingError)
            ++notAbove;
        halves += below + notAbove;
    }
    return static_cast<double>(halves) / 2;
}

double RankTest::shift() const
{
    constexpr double precision = 1e-5;
    double low = m_changed.front() - m_base.back();
    double high = m_changed.back() - m_base.front();
    while (high - low > precision) {
        const double middle = std::midpoint(low, high);
        const double above = pairsAbove(middle);
        if (above == pairCount() / 2)
            return middle;
        (above > pairCount() / 2 ? low : high) = middle;
    }
    return std::midpoint(low, high);
}

double RankTest::pValue(double assumedShift) const
{
    const double above = pairsAbove(assumedShift);
    return pValueOf(std::min(above, pairCount() - above));
}

double RankTest::pValueOf(double rarerPairs) const
{
    // The normal approximation is far too timid for small samples and in the far tail, where counting is cheap.
    constexpr std::size_t mostExactSteps = 4000;
    const std::size_t smaller = std::min(m_base.size(), m_changed.size());
    const std::size_t larger = std::max(m_base.size(), m_changed.size());
    const auto pairs = static_cast<std::size_t>(std::ceil(rarerPairs));
    if (smaller * (pairs + 1) <= mostExactSteps)
        return std::min(1.0, 2 * exactTail(smaller, larger, pairs));
    const double variance = pairCount() * static_cast<double>(smaller + larger + 1) / 12;
    return std::erfc(std::max(0.0, pairCount() / 2 - rarerPairs - 0.5) / std::sqrt(2 * variance));
}

} // namespace layerline
