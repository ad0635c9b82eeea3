#pragma once

#include "app/window/feature.h"

namespace layerline {

std::unique_ptr<Feature> makeAnalysisFeature(Shell &shell);

} // namespace layerline
