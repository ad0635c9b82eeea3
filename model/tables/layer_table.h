#pragma once

#include "model/statistics/costs.h"
#include "model/tables/table.h"

namespace layerline {

// Every column, with a row for each layer in the order of their ids. With no costs, it has no rows.
Table layerTableForPrograms(const CostsPtr &costs);
// The columns that have something to say, with the costliest row first.
Table layerTableForPeople(const CostsPtr &costs, Grouping grouping = Grouping::None, const LayerFilter &filter = {});
// The same for rows of one's own. Groups have only the columns that add up.
Table layerTableForPeople(const CostsPtr &costs, std::vector<CostGroup> rows, std::string subject, bool areGroups);

} // namespace layerline
