#pragma once

// The commands that show an Arm NN stream as it is.

#include "app/commands/console.h"

namespace layerline {

ExitCode runDescribe(const std::filesystem::path &file);
ExitCode runDump(const std::filesystem::path &file);

} // namespace layerline
