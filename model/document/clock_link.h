#pragma once

#include "model/base/problems.h"
#include "model/trace/trace.h"

#include <tl/expected.hpp>

namespace layerline {

// How the times of a system trace become those of a capture.
struct ClockLink {
    ClockReadings readings;         // With none, they are the same.
    std::map<TrackId, Tid> threads; // Of the capture's tracks that do not name theirs, where the scheduling tells.
    std::string note;

    // Tries each clock that the capture may be on, against the times at which its threads had a CPU.
    static tl::expected<ClockLink, Refusal> find(const Trace &capture, const Trace &system);

    // Never out of order.
    Nanoseconds toCapture(Nanoseconds time) const;
};

} // namespace layerline
