#include "app/window/features/phases.h"

namespace layerline {

// Not implemented yet.
std::unique_ptr<Feature> makePhasesFeature(Shell &)
{
    return std::make_unique<Feature>();
}

} // namespace layerline
