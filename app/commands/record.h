#pragma once

#include "app/commands/console.h"

namespace layerline {

struct RecordOptions {
    std::filesystem::path output;
    std::string target = "local";
    std::optional<double> seconds;
    std::string counters = "all";
    std::uint32_t counterPeriodMilliseconds = 10;
    std::vector<std::string> command;
};

ExitCode runRecord(const RecordOptions &options);

} // namespace layerline
