#pragma once

// The rows of thread states and of CPUs.

#include "views/timeline/rows.h"
#include "views/timeline/time_scale.h"

#include <QRect>

class QPainter;

namespace layerline {

void paintMachineRow(QPainter &painter, const QRect &band, const TimeScale &scale, const Machine &machine,
                     MachineRow row);

// Empty where nothing is known.
QString machineTooltip(const Machine &machine, MachineRow row, Nanoseconds time);

} // namespace layerline
