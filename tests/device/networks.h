#pragma once

#include <armnn/INetwork.hpp>
#include <armnn/Version.hpp>

// Debian 12 has Arm NN 20.08. Debian 13 has 23.08, where weights are layers, and tensors say that they are constant.
#define HAS_WEIGHT_LAYERS (ARMNN_MAJOR_VERSION >= 30)

namespace layerline::device {

// Both take one tensor at binding 0 and give one at binding 0. Their weights are arbitrary.

// 12 layers with a branch and a residual; an inference takes well under a millisecond.
armnn::INetworkPtr smallNetwork();
// 48 layers: a stem, inverted residual blocks, an inception block, squeeze-and-excite, and a classifier.
// A kernel other than 3 changes the work of one layer, mixed/3x3/conv.
armnn::INetworkPtr exampleNetwork(unsigned mixedKernel);

} // namespace layerline::device
