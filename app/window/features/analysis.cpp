#include "app/window/features/analysis.h"

namespace layerline {

// Not implemented yet.
std::unique_ptr<Feature> makeAnalysisFeature(Shell &)
{
    return std::make_unique<Feature>();
}

} // namespace layerline
