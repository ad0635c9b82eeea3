#pragma once

#include "model/compare/roll_up.h"
#include "model/compare/trend.h"
#include "model/tables/table.h"

namespace layerline {

// A row for each of the comparison's layers, in its order.
Table changeTableForPrograms(const ComparisonPtr &comparison);
Table changeTableForPeople(const ComparisonPtr &comparison);
Table kindTable(const Comparison &comparison, RollUp by);

// These read the trend: a row for each build, and one for each layer, the costliest change first.
Table buildTable(const Trend &trend);
Table trendLayerTable(const Trend &trend, std::span<const std::size_t> layers);
std::vector<std::size_t> layersByChange(const Trend &trend);

} // namespace layerline
