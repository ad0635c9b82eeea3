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

struct Node {
    TimeRange time; // It ends early if a [SW] span took over.
    SpanId span{};
    TrackId thread{};
    std::uint32_t depth = 0;          // Its parent is the latest node of its thread that has a layer and is less deep.
    std::optional<StackLayer> layer;  // Empty for a callback, which is only a point in time and has no children.
    Phase phase = Phase::Unspecified; // Its parent's, if its tag names none.
    Section section = Section::Other;
    Call call = Call::None;
    bool subtracts = false;
    bool isApplicationExecution = false;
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
