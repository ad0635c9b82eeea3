#include "model/compare/crowding.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace layerline {

std::optional<Crowding> Crowding::of(const LayerSamples &samples)
{
    constexpr double leastStall = 200'000;
    constexpr double mostMisplaced = 0.35;
    std::vector<double> stalls;
    std::vector<double> stalled(samples.size());
    std::vector<double> own(samples.size());
    double struck = 0; // The own time of the executions that stalled.
    bool isAMedianStruck = false;
    for (std::size_t at = 0; at < samples.size(); ++at) {
        if (samples[at].empty())
            continue;
        const double fastest = std::exp(std::ranges::min(samples[at]));
        own[at] = fastest * static_cast<double>(samples[at].size());
        const std::size_t stallsBefore = stalls.size();
        for (const double value : samples[at]) {
            if (const double stall = std::exp(value) - fastest; stall > std::max(fastest, leastStall)) {
                stalled[at] += stalls.emplace_back(stall);
                struck += fastest;
            }
        }
        isAMedianStruck |= 2 * (stalls.size() - stallsBefore) >= samples[at].size();
    }
    const double allStalled = std::reduce(stalled.begin(), stalled.end());
    const double allOwn = std::reduce(own.begin(), own.end());
    if (allStalled <= allOwn / 3 || (struck < allOwn / 4 && !isAMedianStruck))
        return std::nullopt;
    for (std::size_t at = 0; at < samples.size(); ++at) {
        if (stalled[at] / allStalled - own[at] / allOwn > mostMisplaced)
            return std::nullopt;
    }
    const auto quarter = stalls.begin() + std::ssize(stalls) / 4;
    std::ranges::nth_element(stalls, quarter);
    return Crowding{std::log1p(allStalled / allOwn), *quarter};
}

void Crowding::keepFastest(std::vector<double> &values)
{
    if (!values.empty())
        std::erase_if(values,
                      [limit = std::ranges::min(values) + std::log(1.3)](double value) { return value > limit; });
}

double Crowding::reachBelow(double level) const
{
    return std::exp(level) > shortestStall ? 1.25 * slowdown : 0;
}

} // namespace layerline
