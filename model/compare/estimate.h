#pragma once

#include "model/statistics/robust.h"

// A change is a *shift*: the logarithm of the new time over the old. A *reach* is how far noise can move one.
namespace layerline {

// A ratio, and the interval that noise leaves for it.
struct Estimate {
    double ratio = 1;
    double low = 1;
    double high = 1;
    std::optional<double> pValue; // Empty where the interval is assumed, not measured.

    static Estimate around(double shift, double reachDown, double reachUp, std::optional<double> pValue = {});
    // Student's test, with a value for each run. Empty if there are too few runs to measure their spread.
    static std::optional<Estimate> betweenRuns(std::span<const double> base, std::span<const double> changed,
                                               double alarmRate, double leastReach);

    bool isUp() const { return low > 1; }
    bool isDown() const { return high < 1; }
    // The smallest slowdown that would have shown, as a ratio.
    double resolution() const { return ratio / low; }
};

// The two-sided chance of a t this far from zero.
double studentTail(double t, std::size_t degrees);

struct LayerShift {
    double shift = 0;
    double share = 0; // Of the time.
    bool isCoarse = false;
};

// It lasts only a few ticks of a clock that counts microseconds, so it agrees with others by rounding.
inline bool isCoarse(Nanoseconds median)
{
    return median < 20'000 && median % 1000 == 0;
}

// What the machine did to all layers: the shift on which most of them agree closely. Heavy layers count for more, but
// not in proportion, since a few of them can hold most of the time and change together.
double sharedShift(std::vector<LayerShift> layers);

// The least slowdown, as a ratio, by which a layer that costs this much adds `leastCost`. Noise seldom passes 1.5
// times, so from there to 3 times that need falls to a quarter.
double ratioThatMatters(double cost, double leastCost);

double meanOf(std::span<const double> values);

} // namespace layerline
