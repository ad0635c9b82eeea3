#pragma once

#include "model/statistics/scheduling.h"
#include "model/statistics/statistics.h"

namespace layerline {

struct Execution {
    TimeRange time;
    Nanoseconds own = 0; // Without the executions nested in it.
    SpanId span{};
    LayerId layer{};
    std::optional<TrackId> stack; // What it can nest with. Empty if its start was not measured.
    bool isEnclosed = false;      // It has no start, but lies in an execution of its parent that has.

    static Execution of(SpanId id, const Span &span, LayerId layer)
    {
        return {span.time, boundedSum(span.time.duration()), id, layer,
                span.state == SpanState::Complete ? std::optional(span.track) : std::nullopt};
    }
};

// Each moment of a stack belongs to the execution that began last, which also holds where one overhangs the one around
// it. Of real layers only a container loses time. Reorders them, and returns whether any did.
bool takeOutNested(std::span<Execution> executions, const Graph &graph);

// A stretch of an inference in which none of its layers ran.
struct Pause {
    TimeRange time;
    std::optional<LayerId> before; // Empty at the inference's end.
};

// Where one inference's time went. The layers' times plus `gap` and `preempted`, less `overlap`, are exactly `latency`.
struct InferenceTimes {
    struct Part {
        LayerId layer{};
        Nanoseconds time =
            0; // Of all its executions, less that of executions nested in them, and that which it was preempted.
        SpanId longest{};
    };

    Nanoseconds latency = 0;
    std::vector<Part> layers;          // Those that ran, each once, in the order they began.
    Nanoseconds gap = 0;               // When no layer ran.
    Nanoseconds profiling = 0;         // The part of that which the profiler took.
    Nanoseconds handOvers = 0;         // The part of `profiling` in which it passed on full buffers.
    Nanoseconds overlap = 0;           // Counted more than once, since layers ran at the same time.
    Nanoseconds preempted = 0;         // Its threads wanted a CPU, and had none.
    std::optional<Nanoseconds> offCpu; // Its own thread's, blocked or preempted. Empty if that was not recorded.
    bool isPreemptionSampled = false;  // Then it is still in the layers' times and the gap, since it has no place.
    bool hasNesting = false;
    std::optional<Pause> longestPause; // Of those that are not the profiler's.
};

// Keeps its buffers, so an inference costs only its own spans, however many layers the network has.
class InferenceSplitter
{
public:
    InferenceSplitter(const Trace &trace, NetworkId network);
    // Valid until the next call.
    const InferenceTimes &split(InferenceId id);

    const Scheduling &scheduling() const { return m_scheduling; }

private:
    Nanoseconds coveredTime(const Span &inference);
    Nanoseconds takeOutPreemption(const Span &inference, bool isSequence);

    const Trace &m_trace;
    NetworkId m_network;
    Scheduling m_scheduling;
    std::vector<Execution> m_executions;
    std::vector<std::optional<std::uint32_t>> m_partOfLayer;
    std::vector<Nanoseconds> m_pauses;
    InferenceTimes m_times;
};

// Inferences from all over a range, or those of it with these shapes, in order: every one, unless together they hold
// more than `spanBudget` spans.
std::vector<InferenceId> sampleInferences(const Network &network, InferenceRange range, std::size_t spanBudget,
                                          std::optional<StringId> shapes = {});

// The medians that one inference is held against.
struct UsualTimes {
    NetworkId network{};
    std::uint64_t inferenceCount = 0;
    Nanoseconds latency = 0;
    Nanoseconds gap = 0;
    Nanoseconds profiling = 0;
    Nanoseconds overlap = 0;
    Nanoseconds preempted = 0;
    std::optional<Scheduling::Pace> pace; // That of the inference with the median speed.

    // These three are of the gaps that are not the profiler's.
    std::optional<InferenceId> withUsualGap;
    std::optional<InferenceId> withLongGap; // At the upper quartile.
    double gapShare = 0;                    // Of all latency, as are the next two.
    double profilingShare = 0;
    double handOverShare = 0;
    std::vector<Nanoseconds> medians; // By layer, over the inferences in which it ran.
    // The median, scaled down for a layer that only some inferences run. With no inference of its own, the
    // layer's self time: in all, or in the mean inference if that is reported.
    std::vector<Nanoseconds> costs;
    Nanoseconds layerCost = 0;

    // Zero for a layer that was declared later.
    Nanoseconds cost(LayerId id) const { return raw(id) < costs.size() ? costs[raw(id)] : 0; }
};

// Exact for the latency and for layers that run once in each inference. The rest, and all for one set of shapes, comes
// from a sample of bounded size.
UsualTimes usualTimes(const Trace &trace, const NetworkStatistics &statistics, const std::stop_token &stop = {},
                      std::optional<StringId> shapes = {});

} // namespace layerline
