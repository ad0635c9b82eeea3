#pragma once

#include "app/commands/console.h"

namespace layerline {

struct SummaryOptions {
    std::filesystem::path file;
    bool json = false;
    std::uint32_t skip = 0;
    std::optional<std::filesystem::path> model;
};

ExitCode runSummary(const SummaryOptions &options);

// What `summary --json` prints.
nlohmann::ordered_json summaryJson(const Trace &trace, std::uint32_t skip = 0);

} // namespace layerline
