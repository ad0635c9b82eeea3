#pragma once

// What the timeline draws above and across its rows.

#include "views/state/uses.h"
#include "views/timeline/time_scale.h"

class QPainter;
class QRect;

namespace layerline {

// Labels count from `base`, which takes the digits that all of them would share.
struct RulerTicks {
    Nanoseconds base = 0; // From the session's origin.
    Nanoseconds step = 1;
    std::vector<std::pair<Nanoseconds, QString>> ticks;

    static RulerTicks of(const TimeScale &scale, Nanoseconds origin);
};

void paintRuler(QPainter &painter, const QRect &band, const TimeScale &scale, const RulerTicks &ticks);
// How busy the whole capture is, for paintOverview(). It costs a few look-ups for each column.
std::vector<double> measureActivity(const Trace &trace, const TimeScale &whole);
void paintOverview(QPainter &painter, const QRect &band, const TimeScale &whole, std::span<const double> activity,
                   const Uses<OpenDocument, VisibleTime> &state);
// The marks and the area, as flags in the ruler's band and shade over the rows below it.
void paintMarks(QPainter &painter, const QRect &band, int bottom, const TimeScale &scale,
                const Uses<OpenDocument, VisibleTime> &state);

} // namespace layerline
