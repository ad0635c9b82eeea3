#pragma once

#include "model/nnapi/accounting.h"
#include "model/tables/table.h"

namespace layerline {

constexpr std::string_view nnapiTablesLegend =
    "Execution is I/O, Compute and Results together. - is zero; n/a was not marked.";

// The layer x phase tables of a run, in milliseconds, each with its title. They read the run.
std::vector<std::pair<std::string, Table>> nnapiTables(const nnapi::Run &run);

} // namespace layerline
