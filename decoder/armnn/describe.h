#pragma once

#include "model/trace/trace.h"

#include <ostream>

namespace layerline::armnn {

// Writes every entity in the text form of Arm NN's GetModelDescription, in order of process and GUID.
void describe(const TracePtr &trace, std::ostream &out);

} // namespace layerline::armnn
