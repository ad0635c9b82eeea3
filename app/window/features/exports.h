#pragma once

#include "app/window/feature.h"

namespace layerline {

std::unique_ptr<Feature> makeExportsFeature(Shell &shell);

} // namespace layerline
