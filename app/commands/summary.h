#pragma once

#include "app/commands/console.h"

namespace layerline {

class Attachment;

struct SummaryOptions {
    std::filesystem::path file;
    bool json = false;
    std::uint32_t skip = 0;
    std::optional<std::filesystem::path> model;
};

ExitCode runSummary(const SummaryOptions &options);

// What `summary --json` prints. `model` has been applied to the trace.
nlohmann::ordered_json summaryJson(const Trace &trace, std::uint32_t skip = 0, const Attachment *model = nullptr);

} // namespace layerline
