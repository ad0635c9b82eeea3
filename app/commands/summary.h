#pragma once

#include "app/commands/console.h"
#include "model/operators/attach.h"

namespace layerline {

struct SummaryOptions {
    std::filesystem::path file;
    bool json = false;
    std::uint32_t skip = 0;
    std::optional<std::filesystem::path> model;
};

struct DescribedTrace {
    TracePtr trace;
    std::optional<Attachment> model; // Already applied to the trace.
};

// Loads a command's FILE with its --model, if it has one. A model that does not fit is a refusal.
Result<DescribedTrace> loadWithModel(const std::filesystem::path &file,
                                     const std::optional<std::filesystem::path> &modelPath);

ExitCode runSummary(const SummaryOptions &options);

// What `summary --json` prints. `model` has been applied to the trace.
nlohmann::ordered_json summaryJson(const Trace &trace, std::uint32_t skip = 0, const Attachment *model = nullptr);

} // namespace layerline
