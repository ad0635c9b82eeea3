#pragma once

#include "views/kit/strings.h"
#include "views/phases/phases.h"

namespace layerline {

// One table, read in the way that the user chose. The Phases panel's table and chart both show it.
struct PhaseSheet {
    nnapi::PhaseGrid table;
    nnapi::Measure measure = nnapi::Measure::Self;
    bool isExecutionOnly = false; // Warm-up, benchmark and means have no other phases.
    bool isPerExecution = false;

    std::span<const nnapi::Phase> phases() const
    {
        return isExecutionOnly ? std::span<const nnapi::Phase>(nnapi::executionReportPhases) : nnapi::reportPhases;
    }

    // In nanoseconds; empty where the trace cannot tell.
    std::optional<double> at(PhaseCell cell, nnapi::Measure wanted) const
    {
        const nnapi::PhaseTimes &column = table[cell.phase];
        const nnapi::MarkedTime time = cell.layer ? column.at(wanted, *cell.layer) : column.allLayers;
        if (!time || (isPerExecution && table.executions == 0))
            return std::nullopt;
        return static_cast<double>(*time) / static_cast<double>(isPerExecution ? table.executions : 1);
    }
};

inline QString rowTitle(std::optional<nnapi::StackLayer> layer)
{
    return layer ? plain(titleOf(*layer)) : QObject::tr("All layers");
}

inline QString cellTitle(PhaseCell cell)
{
    return rowTitle(cell.layer) + " · " + plain(titleOf(cell.phase));
}

} // namespace layerline
