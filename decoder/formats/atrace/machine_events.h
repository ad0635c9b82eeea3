#pragma once

#include "decoder/formats/atrace/ftrace_line.h"
#include "model/trace/trace_builder.h"

namespace layerline::atrace {

// Takes the line if it is about scheduling, frequency, sleep or the clock.
void addMachineEvent(TraceBuilder &builder, const FtraceLine &line);

} // namespace layerline::atrace
