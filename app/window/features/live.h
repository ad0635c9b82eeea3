#pragma once

#include "app/window/feature.h"

namespace layerline {

std::unique_ptr<Feature> makeLiveFeature(Shell &shell);

} // namespace layerline
