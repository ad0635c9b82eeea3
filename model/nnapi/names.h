#pragma once

// What the name of a trace mark says about NNAPI.

#include "model/nnapi/rules.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace layerline::nnapi {

// A layer of the software stack, not of a network. The first five are the rows of the table.
enum class StackLayer : std::uint8_t { Application, Runtime, Ipc, Driver, Cpu, Utility, Other };
constexpr std::size_t layerCount = 7;
inline constexpr std::array tableLayers{StackLayer::Application, StackLayer::Runtime, StackLayer::Ipc,
                                        StackLayer::Driver, StackLayer::Cpu};

enum class Phase : std::uint8_t {
    Initialization,
    Preparation,
    Compilation,
    Execution,
    Termination,
    InputsAndOutputs,
    Transformation,
    Computation,
    Results,
    Overall,
    WarmUp,
    Benchmark,
    Unspecified,
    Compute, // Only a column of the table, never a tag: execution less inputs and outputs, and results.
};
constexpr std::size_t phaseCount = 14;
inline constexpr std::array mainPhases{Phase::Initialization, Phase::Preparation, Phase::Compilation, Phase::Execution,
                                       Phase::Termination};
inline constexpr std::array executionSubphases{Phase::InputsAndOutputs, Phase::Transformation, Phase::Computation,
                                               Phase::Results};

constexpr bool isExecutionSubphase(Phase phase)
{
    return Phase::InputsAndOutputs <= phase && phase <= Phase::Results;
}

constexpr bool isPartOfExecution(Phase phase)
{
    return phase == Phase::Execution || isExecutionSubphase(phase);
}

std::string_view codeOf(StackLayer layer); // "LR"
std::string_view codeOf(Phase phase);      // "PE"
std::string_view titleOf(StackLayer layer);
std::string_view titleOf(Phase phase);

// The calls from which executions are timed.
enum class Call : std::uint8_t {
    None,
    Create,
    Housekeeping, // Setting an execution's inputs and outputs, and freeing it or its event.
    Compute,
    Start,
    Wait,
    DriverStart,
    DriverFinish,
};

// The name of the span that a reader adds from a start to its wait, which no mark covers.
constexpr std::string_view wholeExecutionName = "NNAPI execution";

struct Meaning {
    std::optional<StackLayer> layer; // Empty: the span has no place in the table.
    Phase phase = Phase::Unspecified;
    Call call = Call::None;
    bool isTagged = false;
    bool isNnapi = false;      // Unlike other IPC, which counts only on a thread that takes part.
    bool admitsThread = false; // The thread that writes it takes part.
    bool marksDriver = false;  // The process that writes it is a driver.
    bool switches = false;     // [SW]: it ends the span that it is opened in.
    bool subtracts = false;    // [SUB]: its time is not its caller's.
    bool isWholeExecution = false;

    bool isApplication(Phase wanted) const { return layer == StackLayer::Application && phase == wanted; }
    // The CPU executor's code is also what drivers are made of, so only the process tells the two apart.
    std::optional<StackLayer> layerIn(bool isDriverProcess) const;
    // The same, except that a callback, which is not in the table, is IPC all the same.
    std::optional<StackLayer> shownLayer(bool isDriverProcess) const;
};

Meaning meaningOf(std::string_view name, const Rules &rules = defaultRules);

// The name without its tags.
std::string_view functionOf(std::string_view name);

} // namespace layerline::nnapi
