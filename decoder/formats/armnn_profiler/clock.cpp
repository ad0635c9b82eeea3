#include "decoder/formats/armnn_profiler/profile.h"

namespace layerline::profiler {
namespace {

// The first time at or after `floor` at which the clock shows what it shows at `time`.
Nanoseconds notBefore(Nanoseconds time, Nanoseconds floor)
{
    return floor + ((time - floor) % clockPeriod + clockPeriod) % clockPeriod;
}

bool hasWrapped(const std::vector<Run> &runs)
{
    bool isSuspect = false;
    Nanoseconds previous = 0;
    for (const Run &run : runs) {
        for (const Step &step : run.steps) {
            if (!step.start)
                continue;
            if (std::abs(*step.start) > clockPeriod)
                return false;
            isSuspect = isSuspect || *step.start < 0 || *step.duration < 0 || previous - *step.start > clockPeriod / 2;
            previous = *step.start;
        }
    }
    return isSuspect;
}

} // namespace

bool unwrapClock(std::vector<Run> &runs)
{
    if (!hasWrapped(runs))
        return false;
    // Rounding can put an event a nanosecond before the one it follows, which must not cost a whole turn.
    constexpr Nanoseconds slack = 1000;
    std::optional<Nanoseconds> now;
    std::vector<Step *> open;
    const auto closeDownTo = [&](std::size_t depth) {
        for (; !open.empty() && open.back()->depth >= depth; open.pop_back()) {
            Step &step = *open.back();
            const Nanoseconds end = *step.start + *step.duration;
            if (end < *now - slack)
                step.duration = notBefore(end, *now - slack) - *step.start;
            now = std::clamp(*step.start + *step.duration, -maxProfilerTime, maxProfilerTime);
        }
    };
    for (Run &run : runs) {
        for (Step &step : run.steps) {
            if (!step.start)
                continue;
            closeDownTo(step.depth);
            now = step.start = now ? notBefore(*step.start, *now - slack) : *step.start;
            open.push_back(&step);
        }
        closeDownTo(0);
    }
    return true;
}

} // namespace layerline::profiler
