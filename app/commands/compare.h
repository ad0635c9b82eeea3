#pragma once

#include "app/commands/console.h"

namespace layerline {

// Of `compare` and `trend`.
struct CompareOptions {
    std::vector<std::filesystem::path> builds; // Oldest first.
    std::optional<std::filesystem::path> model;
    std::optional<std::filesystem::path> output;
    std::optional<std::string> inferenceSpan;
    std::optional<double> failOverPercent;
    std::uint32_t skip = 0;
    bool json = false;
};

ExitCode runCompare(const CompareOptions &options);
ExitCode runTrend(const CompareOptions &options);

} // namespace layerline
