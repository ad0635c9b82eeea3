#pragma once

// The findings of `summary`, from the statistics that it has computed for each network.

#include "model/statistics.h"

#include <nlohmann/json_fwd.hpp>

namespace layerline {

nlohmann::ordered_json findingsJson(const Trace &trace, std::span<const NetworkStatistics> networks);
// Prints nothing if there are none.
void printFindings(const Trace &trace, const NetworkStatistics &statistics);

} // namespace layerline
