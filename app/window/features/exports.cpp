#include "app/window/features/exports.h"

namespace layerline {

// Not implemented yet.
std::unique_ptr<Feature> makeExportsFeature(Shell &)
{
    return std::make_unique<Feature>();
}

} // namespace layerline
