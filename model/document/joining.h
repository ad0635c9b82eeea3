#pragma once

#include "model/base/problems.h"
#include "model/trace/trace.h"

#include <tl/expected.hpp>

namespace layerline {

// Lays a trace of the system beside a capture, on the capture's clock. The capture's ids stay as they are.
tl::expected<TracePtr, Refusal> joinSystemTrace(const Trace &capture, const Trace &system);

} // namespace layerline
