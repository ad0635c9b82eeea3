#pragma once

// The findings of `summary`, from the statistics that it has computed for each network.

#include "model/analysis/findings.h"

#include <nlohmann/json_fwd.hpp>

namespace layerline {

nlohmann::ordered_json findingsJson(const Trace &trace, std::span<const NetworkStatistics> networks);
// Prints nothing if there are none.
void printFindings(std::span<const Finding> findings);

} // namespace layerline
