#pragma once

// How ONNX Runtime renames the nodes of a model. The readers of its profiles and of models arrive at the same names.

#include <cstdint>
#include <string>
#include <string_view>

namespace layerline {

// Optimisers and the quantiser name a node that they made of several after the one that does the work.
std::string_view onnxSourceName(std::string_view name);

// The runtime tells the calls of a function apart by a number that no model knows. This counts them from 0.
std::string inlinedCallName(std::string_view function, std::uint32_t call);

} // namespace layerline
