#pragma once

#include "model/analysis/summary.h"

namespace layerline {

enum class Cause : std::uint8_t {
    NotSlow,
    OneLayer,
    SeveralLayers,
    Gaps,
    LessOverlap,
    Everything,
    Shapes,   // It was given other shapes than most, and took the usual time for those.
    Profiler, // It passed on a full buffer.
    NotKnown, // The file has only launch times.
    Preempted,
    Frequency, // It ran on a slower clock, or a slower core.
};

struct LayerExcess {
    LayerId layer{};
    Nanoseconds time = 0;
    Nanoseconds usual = 0;
    std::optional<SpanId> longest; // Empty if it did not run in this inference.

    Nanoseconds excess() const { return time - usual; }
};

// What another thread did.
struct Bystander {
    TrackId track{};
    Nanoseconds busy = 0;
    SpanId mainSpan{}; // The one that fills most of the time; an execution, if there is any.
};

// What the system did to an inference.
struct MachinePart {
    Nanoseconds offCpu = 0; // Its thread was preempted or blocked.
    Nanoseconds preempted = 0;
    Nanoseconds preemptedExcess = 0;
    bool isSampled = false;
    std::optional<Tid> taker;  // It had the CPU for most of that time.
    Nanoseconds slowClock = 0; // What the layers took longer for a slower clock or core.
    std::optional<Scheduling::Pace> pace;
    std::optional<Scheduling::Pace> usualPace;
};

// Why an inference took what it did. The excesses of the layers, the gaps, the overlap and the machine, plus
// `remainder`, are exactly `excess()`.
struct Explanation {
    InferenceRef inference;
    Nanoseconds latency = 0;
    Nanoseconds median = 0;          // Of the inferences with its shapes, unless those are the cause.
    std::vector<LayerExcess> layers; // Largest excess first.
    Nanoseconds gap = 0;
    Nanoseconds gapExcess = 0;
    Nanoseconds overlapExcess = 0;      // Positive when less ran in parallel than usual.
    Nanoseconds remainder = 0;          // The parts' medians add up to this much more than the median latency.
    double sharedRatio = 1;             // What most of the layers' time was multiplied by.
    std::optional<MachinePart> machine; // Its time is not in the layers' or the gap.
    Cause cause = Cause::NotSlow;
    std::optional<Pause> longestPause;
    TimeRange suspect;                // The stall, if there is one; otherwise the whole inference.
    std::vector<Bystander> meanwhile; // During `suspect`, busiest first.

    Nanoseconds excess() const { return latency - median; }
};

Explanation explainInference(const Summary &summary, InferenceId id);

// "Inference 7 took 9.00 ms, 4.00 ms over the median of 5.00 ms"
std::string describeExcess(const Explanation &explanation);
// Whole sentences. The second is empty if the capture has no other thread.
std::string describeCause(const Trace &trace, const Explanation &explanation);
std::string describeMeanwhile(const Trace &trace, const Explanation &explanation);
// "4.10 ms, before conv2"
std::string describePause(const Graph &graph, const Pause &pause);

} // namespace layerline
