#pragma once

#include "app/window/feature.h"

namespace layerline {

// Selects and shows what the command line names, once its file has loaded. What is not there goes to Shell::fail().
void showRequestedView(Shell &shell, const WindowOptions &options);

} // namespace layerline
