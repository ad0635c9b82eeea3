#pragma once

#include "model/trace/trace.h"

#include <ostream>

namespace layerline::exports {

// Writes Chrome's Trace Event JSON, an event a line. Gives up once `output` has failed.
void writeChromeJson(const Trace &trace, std::ostream &output);

} // namespace layerline::exports
