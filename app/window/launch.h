#pragma once

#include "app/commands/command_line.h"

namespace layerline {

// Runs the window until it is closed, or until its screenshot is saved.
ExitCode runWindow(const WindowOptions &options, char *programName);

} // namespace layerline
