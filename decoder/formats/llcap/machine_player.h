#pragma once

#include "model/base/bytes.h"
#include "model/trace/trace_builder.h"

namespace layerline::llcap {

void playMachine(Bytes entries, TraceBuilder &builder);

} // namespace layerline::llcap
