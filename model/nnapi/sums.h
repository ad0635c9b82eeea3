#pragma once

// From a run's calls to the time in each section, layer and phase.

#include "model/nnapi/call_tree.h"

namespace layerline::nnapi {

// About 9 years. A damaged file can hold more, and the table must be able to add a few sums without overflow.
constexpr Nanoseconds maxSum = maxTime / 16;

struct Sums {
    std::array<std::array<Nanoseconds, phaseCount>, layerCount> cells{};
    std::uint64_t executions = 0;

    Nanoseconds at(StackLayer layer, Phase phase) const { return cells[raw(layer)][raw(phase)]; }
    void set(StackLayer layer, Phase phase, Nanoseconds time);
    void add(StackLayer layer, Phase phase, Nanoseconds time);
    void add(const Sums &other);
};

using SectionSums = std::array<Sums, sectionCount>;

SectionSums sumRun(const Trace &trace, const CallTree &run, const Rules &rules, ProblemList &problems);

} // namespace layerline::nnapi
