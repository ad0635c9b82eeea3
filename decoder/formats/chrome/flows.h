#pragma once

#include "decoder/formats/chrome/event.h"
#include "model/trace/trace_builder.h"

namespace layerline::chrome {

// Flow events name a thread and a time. Which slices they join is known only when all have been read.
class Flows
{
public:
    void add(const Event &event, TrackId track);
    void finish(TraceBuilder &builder);

private:
    struct Point {
        std::size_t flow = 0; // A hash of what tells it from others.
        Nanoseconds time = 0;
        TrackId track{};
        bool isFirst = false;
        bool isLast = false;
        bool bindsToNext = false;
    };

    std::vector<Point> m_points;
};

} // namespace layerline::chrome
