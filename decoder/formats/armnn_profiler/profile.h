#pragma once

// What Arm NN's built-in profiler printed about one network, whether as JSON or as a table.

#include "model/trace/trace_builder.h"

namespace layerline::profiler {

enum class StepKind : std::uint8_t { Event, CpuKernel, GpuKernel };

// One occurrence of an event, or of a kernel within one.
struct Step {
    StringId label{};  // Among the reader's own strings, as is the next.
    StringId device{}; // Only tables tell it.
    std::uint16_t depth = 0;
    StepKind kind = StepKind::Event;
    std::optional<Nanoseconds> start;    // Kernels have none, and nothing has before 19.08.
    std::optional<Nanoseconds> duration; // Empty if it was lost.
    std::optional<Guid> guid;
};

enum class Phase : std::uint8_t { Optimisation, Loading, Inference, Other };

// A root event and all below it, depth first. The root has a duration.
struct Run {
    Phase phase = Phase::Inference;
    std::vector<Step> steps;
    bool lacksRoot = false; // It was cut off, and the first step only stands in for it.
};

// An entry of "Graph".
struct WorkloadDetail {
    std::string name;
    std::optional<Guid> guid;
    std::vector<TensorInfo> inputs;
    std::vector<TensorInfo> outputs;
    std::vector<Attribute> descriptor;

    bool operator==(const WorkloadDetail &) const = default;
};

// A warning that a backend refused a layer.
struct Fallback {
    std::string layerType;
    std::string backend;
    std::string reason; // With the data types.
    std::uint64_t count = 1;
};

struct Profile {
    std::vector<Run> runs;
    std::vector<WorkloadDetail> details;
    std::vector<Fallback> fallbacks; // Those logged since the network before it was printed.
    bool isTable = false;
    bool isWhole = true;
    bool hasUnnamedKernels = false;
};

// The clock of a 32-bit system comes round in this time.
constexpr Nanoseconds clockPeriod = Nanoseconds{1} << 32;
// About 36 years. So far below maxTime that a start and a duration can be added without a check.
constexpr Nanoseconds maxProfilerTime = maxTime / 4;
constexpr std::size_t maxEventDepth = 100;
constexpr std::size_t maxPrintedNetworks = 10'000;
// Of one print.
constexpr std::size_t maxInferences = 1'000'000;
constexpr std::size_t maxMembers = 2'000'000;
constexpr std::size_t maxValues = 100'000'000;

// Makes the times of a 32-bit clock run on, taking each gap to be the shortest that fits. Returns whether the clock
// had wrapped or was negative.
bool unwrapClock(std::vector<Run> &runs);

// Adds each profile as a network of the process, with its layers and its spans.
void writeNetworks(std::span<Profile> profiles, const StringPool &labels, Process process, TraceBuilder &builder);

} // namespace layerline::profiler
