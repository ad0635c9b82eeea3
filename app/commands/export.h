#pragma once

#include "app/commands/console.h"

namespace layerline {

struct ExportOptions {
    std::filesystem::path file;
    std::filesystem::path output;
};

ExitCode runExport(const ExportOptions &options);

} // namespace layerline
