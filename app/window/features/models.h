#pragma once

#include "app/window/feature.h"

namespace layerline {

std::unique_ptr<Feature> makeModelsFeature(Shell &shell);

} // namespace layerline
