#include "model/compare/estimate.h"

#include <numbers>
#include <numeric>

namespace layerline {
namespace {

double studentLimit(double alarmRate, std::size_t degrees)
{
    double low = 0;
    double high = 1000;
    while (high - low > 0.001)
        (studentTail(std::midpoint(low, high), degrees) > alarmRate ? low : high) = std::midpoint(low, high);
    return high;
}

} // namespace

double meanOf(std::span<const double> values)
{
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double ratioThatMatters(double cost, double leastCost)
{
    const double need = leastCost / std::max(cost, 1.0);
    return 1 + std::min(need, std::max(std::sqrt(need / 2), need / 4));
}

// For whole degrees of freedom the distribution is a finite series in the cosine of this angle.
double studentTail(double t, std::size_t degrees)
{
    const double angle = std::atan(std::abs(t) / std::sqrt(static_cast<double>(degrees)));
    const double cosine = std::cos(angle);
    const bool isOdd = degrees % 2 == 1;
    double sum = 0;
    double term = isOdd ? cosine : 1;
    for (std::size_t power = isOdd ? 1 : 0; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
    }
    sum *= std::sin(angle);
    return std::max(0.0, 1 - (isOdd ? (angle + sum) * 2 / std::numbers::pi : sum));
}

Estimate Estimate::around(double shift, double reachDown, double reachUp, std::optional<double> pValue)
{
    return {std::exp(shift), std::exp(shift - reachDown), std::exp(shift + reachUp), pValue};
}

std::optional<Estimate> Estimate::betweenRuns(std::span<const double> base, std::span<const double> changed,
                                              double alarmRate, double leastReach)
{
    constexpr std::size_t fewestRuns = 5;
    if (base.empty() || changed.empty() || base.size() + changed.size() < fewestRuns)
        return std::nullopt;
    const std::size_t degrees = base.size() + changed.size() - 2;
    double squares = 0;
    for (const std::span<const double> side : {base, changed}) {
        for (const double mean = meanOf(side); const double value : side)
            squares += (value - mean) * (value - mean);
    }
    const double shift = meanOf(changed) - meanOf(base);
    const double error =
        std::max(1e-6, std::sqrt(squares / static_cast<double>(degrees) *
                                 (1.0 / static_cast<double>(base.size()) + 1.0 / static_cast<double>(changed.size()))));
    const double reach = std::max(leastReach, studentLimit(alarmRate, degrees) * error);
    return around(shift, reach, reach, studentTail(shift / error, degrees));
}

double sharedShift(std::vector<LayerShift> layers)
{
    constexpr double agreement = 0.08;
    constexpr std::size_t mostTried = 200;
    if (layers.empty())
        return 0;
    const auto support = [&](double centre) {
        Weighted all;
        for (const LayerShift &layer : layers) {
            if (const double distance = std::abs(layer.shift - centre) / agreement; distance < 1) {
                const double weight =
                    std::sqrt(std::sqrt(layer.share)) * (layer.isCoarse ? 0.1 : 1) * (1 - distance * distance);
                all.value += weight * layer.shift;
                all.weight += weight;
            }
        }
        return Weighted{all.weight > 0 ? all.value / all.weight : centre, all.weight};
    };
    std::ranges::sort(layers, {}, &LayerShift::shift);
    Weighted best{layers.front().shift, 0};
    for (std::size_t at = 0; at < layers.size(); at += layers.size() / mostTried + 1)
        best = std::ranges::max(best, support(support(layers[at].shift).value), {}, &Weighted::weight);

    // Layers that take just what they did are far likelier to be untouched than to have made up for the machine.
    std::erase_if(layers, [](const LayerShift &layer) { return layer.isCoarse || std::abs(layer.shift) > 0.03; });
    const double share =
        std::transform_reduce(layers.begin(), layers.end(), 0.0, std::plus(), std::mem_fn(&LayerShift::share));
    const Weighted untouched = support(0);
    return std::abs(best.value) > 2 * agreement && layers.size() >= 3 && share >= 0.08 &&
                   4 * untouched.weight >= best.weight
               ? untouched.value
               : best.value;
}

} // namespace layerline
