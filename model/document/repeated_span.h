#pragma once

#include "model/trace/trace.h"

// In a trace that has only named spans, any that repeats can stand for the inference.
namespace layerline {

// Spans whose names differ only in their numbers. The category tells a step from its echo on a device's track.
struct RepeatedSpan {
    std::string pattern; // As "ProfilerStep#N".
    std::string category;

    // Empty if the trace has layers, whose inferences its runtime has marked, or if the span has no duration.
    static std::optional<RepeatedSpan> like(const Trace &trace, SpanId span);
    // Like the first span of this name or pattern.
    static std::optional<RepeatedSpan> named(const Trace &trace, std::string_view name);
    // In a trace without inferences: outermost spans that repeat, hold others, and fill half of it or more.
    static std::optional<RepeatedSpan> suggestedFor(const Trace &trace);

    // A trace, with ids of its own, whose inferences are these spans. Each holds what ran within it on its thread, and
    // what flows lead to from there. Null if there is none.
    TracePtr asInferencesOf(const Trace &trace) const;

    auto operator<=>(const RepeatedSpan &) const = default;
};

} // namespace layerline
