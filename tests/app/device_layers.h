#pragma once

#include <armnn/Version.hpp>

#include <cstddef>

namespace layerline::test {

// Of the small network of layerline-device. In newer Arm NN its four sets of weights are layers too.
constexpr std::size_t deviceLayers = ARMNN_MAJOR_VERSION >= 30 ? 16 : 12;

} // namespace layerline::test
