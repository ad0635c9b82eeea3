#pragma once

#include "model/trace/trace.h"

#include <ostream>

namespace layerline::exports {

// Writes track events that Perfetto's viewer and trace processor open. Gives up once `output` has failed.
void writePerfetto(const Trace &trace, std::ostream &output);

} // namespace layerline::exports
