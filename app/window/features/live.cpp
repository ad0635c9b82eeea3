#include "app/window/features/live.h"

namespace layerline {

// Not implemented yet.
std::unique_ptr<Feature> makeLiveFeature(Shell &)
{
    return std::make_unique<Feature>();
}

} // namespace layerline
