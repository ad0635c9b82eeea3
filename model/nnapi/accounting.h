#pragma once

// NNAPI's layer x phase table.

#include "model/nnapi/call_tree.h"

namespace layerline::nnapi {

// Empty where the trace cannot tell: applications and drivers need not mark their phases.
using MarkedTime = std::optional<Nanoseconds>;

// The columns that are shown, from left to right.
inline constexpr std::array reportPhases{Phase::Initialization,   Phase::Preparation, Phase::Compilation,
                                         Phase::InputsAndOutputs, Phase::Compute,     Phase::Results,
                                         Phase::Execution,        Phase::Termination, Phase::Overall};
inline constexpr std::array executionReportPhases{Phase::InputsAndOutputs, Phase::Compute, Phase::Results,
                                                  Phase::Execution};

enum class Measure : std::uint8_t { Total, Self };

struct PhaseTimes {
    std::array<MarkedTime, tableLayers.size()> total;
    std::array<MarkedTime, tableLayers.size()> self;
    Nanoseconds allLayers = 0;

    MarkedTime at(Measure measure, StackLayer layer) const
    {
        return (measure == Measure::Self ? self : total)[raw(layer)];
    }
    bool operator==(const PhaseTimes &) const = default;
};

struct PhaseGrid {
    std::array<PhaseTimes, phaseCount> columns;
    std::uint64_t executions = 0;

    const PhaseTimes &operator[](Phase phase) const { return columns[raw(phase)]; }
    PhaseTimes &operator[](Phase phase) { return columns[raw(phase)]; }
    // From 0 to 1, unless by AOSP's rules. Empty if the layer's time is not known or no layer has any.
    std::optional<double> shareOfExecution(Measure measure, StackLayer layer) const;
    bool operator==(const PhaseGrid &) const = default;
};

struct Run {
    std::size_t number = 0; // From 1, counting the runs that have no table too.
    CallTree calls;
    std::array<std::uint64_t, sectionCount> executions{};
    PhaseGrid whole;
    // Their execution columns alone have a meaning.
    std::optional<PhaseGrid> warmUp;
    std::optional<PhaseGrid> benchmark;

    // The spans behind a cell, or behind a column if no layer is given.
    std::vector<SpanId> spansOf(std::optional<StackLayer> layer, Phase column, std::optional<Section> section) const;
};

// Each run takes about 8 KB, and nobody reads as many tables as this.
constexpr std::size_t maxRuns = 10'000;

struct Accounts {
    std::vector<Run> runs;
    std::vector<Problem> problems;
};

// If it is stopped, the result is partial and should be thrown away.
Accounts account(const Trace &trace, const Rules &rules = defaultRules, const std::stop_token &stop = {});

// "Run 2: mobilenet"
std::string titleOf(const Trace &trace, const Run &run);

} // namespace layerline::nnapi
