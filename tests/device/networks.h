#pragma once

#include <armnn/INetwork.hpp>

namespace layerline::device {

// Both take one tensor at binding 0 and give one at binding 0. Their weights are arbitrary.

// 12 layers with a branch and a residual; an inference takes well under a millisecond.
armnn::INetworkPtr smallNetwork();
// 48 layers: a stem, inverted residual blocks, an inception block, squeeze-and-excite, and a classifier.
armnn::INetworkPtr exampleNetwork();

} // namespace layerline::device
