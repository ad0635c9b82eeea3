#pragma once

#include "app/window/feature.h"

namespace layerline {

std::unique_ptr<Feature> makePhasesFeature(Shell &shell);

} // namespace layerline
