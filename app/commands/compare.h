#pragma once

#include "app/commands/console.h"

namespace layerline {

struct CompareOptions {
    std::filesystem::path base;
    std::filesystem::path changed;
    bool json = false;
    std::optional<double> failOverPercent;
    std::uint32_t skip = 0;
};

ExitCode runCompare(const CompareOptions &options);

} // namespace layerline
