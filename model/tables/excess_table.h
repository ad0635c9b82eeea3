#pragma once

#include "model/analysis/explanation.h"
#include "model/tables/table.h"

namespace layerline {

// The parts of an inference's excess, the largest first. The last column adds up to it.
Table excessTable(const Graph &graph, const Explanation &why);

} // namespace layerline
