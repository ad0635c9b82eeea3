#pragma once

#include "model/trace/network.h"

namespace layerline {

// Empty if an extent is not known, or the product overflows.
std::optional<std::uint64_t> elementCount(std::span<const std::int64_t> shape);
std::optional<std::uint64_t> checkedProduct(std::optional<std::uint64_t> left, std::optional<std::uint64_t> right);

// The multiply-accumulates of one execution of a convolution or a matrix product, under its TFLite, ONNX or ONNX
// Runtime name. Empty for any other operator, and where a shape that it takes is not known.
std::optional<std::uint64_t> countMacs(const Operation &operation);

// Those for each element of the output, which a convolution's weights tell even where the output's shape is open.
std::optional<std::uint64_t> macsPerOutput(const Operation &operation);

// For a convolution whose output has its channels second, from the number of its weights.
std::optional<std::uint64_t> macsOfConvolution(std::span<const std::int64_t> output,
                                               std::optional<std::uint64_t> weights);

// "1x32x32x16", with "?" for an extent that is not known.
std::string formatShape(std::span<const std::int64_t> shape, std::string_view times = "x");

} // namespace layerline
