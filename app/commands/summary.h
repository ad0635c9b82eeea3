#pragma once

#include "app/commands/console.h"
#include "app/commands/json.h"
#include "app/document/open.h"
#include "model/statistics/costs.h"

namespace layerline {

struct SummaryOptions {
    DocumentRequest document;
    bool json = false;
    Grouping grouping = Grouping::None;
    std::uint32_t top = 20; // Rows of the text; 0 for all.
};

ExitCode runSummary(const SummaryOptions &options);
// What `summary --json` prints.
Json summaryJson(const Document &document, Grouping grouping = Grouping::None);

} // namespace layerline
