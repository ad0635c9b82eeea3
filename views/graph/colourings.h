#pragma once

#include "model/graph/layout.h"
#include "views/state/session.h"

namespace layerline {

// The ways in which the selected network's nodes can be filled: by share of time, and by what a model file adds.
std::vector<GraphColouring> availableColourings(const Session &session, std::span<const LayoutNode> nodes);

} // namespace layerline
