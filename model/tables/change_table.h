#pragma once

#include "model/compare/comparison.h"
#include "model/tables/table.h"

namespace layerline {

// A row for each of the comparison's layers, in its order.
Table changeTableForPrograms(const std::shared_ptr<const Comparison> &comparison);
Table changeTableForPeople(const std::shared_ptr<const Comparison> &comparison);

} // namespace layerline
