#pragma once

#include "app/commands/console.h"
#include "app/document/open.h"

namespace layerline {

struct ExplainOptions {
    DocumentRequest document;
    std::optional<std::uint32_t> inference; // By default the worst outlier, or else the slowest.
    std::optional<std::uint32_t> network;   // By default the first that has the worst.
    bool json = false;
};

ExitCode runExplain(const ExplainOptions &options);

} // namespace layerline
