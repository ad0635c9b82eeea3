#include "app/window/features/models.h"

namespace layerline {

// Not implemented yet.
std::unique_ptr<Feature> makeModelsFeature(Shell &)
{
    return std::make_unique<Feature>();
}

} // namespace layerline
