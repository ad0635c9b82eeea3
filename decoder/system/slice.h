#pragma once

#include "model/nnapi/mark_order.h"
#include "model/trace/spans.h"

namespace layerline::systrace {

// A span on its way into the trace.
struct Slice {
    TimeRange time;
    StringId name{};
    StringId category{};
    TrackId track{};
    SpanState state = SpanState::Complete;
    nnapi::MarkOrder order;
    std::uint64_t serial = 0;    // Grows from one begin to the next.
    std::string_view attributes; // Packed. They must last until the store has finished.
};

// Of two slices with the same times, the trace draws the one added first as the outer.
inline constexpr auto isOuterFirst = [](const Slice &left, const Slice &right) {
    return left.time.begin != right.time.begin ? left.time.begin < right.time.begin : left.serial < right.serial;
};

} // namespace layerline::systrace
