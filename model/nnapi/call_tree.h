#pragma once

// From a trace's spans to the calls that take part in NNAPI's accounting, as a tree for each run and thread.

#include "model/nnapi/names.h"
#include "model/trace/trace.h"

#include <stop_token>

namespace layerline::nnapi {

enum class Section : std::uint8_t { Other, WarmUp, Benchmark };
constexpr std::size_t sectionCount = 3;

// Real calls nest a few dozen deep.
constexpr std::uint32_t maxCallDepth = 1000;

// There is one for nearly every span, so what the trace has is not repeated.
struct Node {
    SpanId span{};
    SpanId last{};                    // Another if a [SW] span took over, with whose begin it ends.
    std::uint16_t depth = 0;          // Its parent is the latest node of its thread that has a layer and is less deep.
    std::optional<StackLayer> layer;  // Empty for a callback, which is only a point in time and has no children.
    Phase phase = Phase::Unspecified; // Its parent's, if its tag names none.
    Section section = Section::Other;
    Call call = Call::None;
    bool subtracts : 1 = false;
    bool isApplicationExecution : 1 = false;

    TimeRange timeIn(const SpanTable &spans) const
    {
        return {spans.time(span).begin, last == span ? spans.time(span).end : spans.time(last).begin};
    }
};

// One test case: from an application's Overall span to the next.
struct CallTree {
    std::optional<SpanId> overall;
    TimeRange time;
    std::vector<Node> nodes; // In order of their begins.
    bool hasOpenSpan = false;
    std::uint64_t tooDeepCount = 0; // Calls left out, beyond maxCallDepth.
};

// Costs only a look at each distinct name.
bool hasMarks(const Trace &trace);

// Empty if the trace has no NNAPI marks. If it is stopped, the result is partial.
std::vector<CallTree> buildCallTrees(const Trace &trace, const Rules &rules, const std::stop_token &stop);

} // namespace layerline::nnapi
