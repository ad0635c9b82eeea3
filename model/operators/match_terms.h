#pragma once

#include "model/base/problems.h"
#include "model/operators/family.h"
#include "model/operators/macs.h"
#include "model/operators/model_file.h"

#include <fmt/format.h>
#include <tl/expected.hpp>

// What the ways of matching layers to a model's nodes have in common.
namespace layerline::matching {

using Nodes = std::vector<std::optional<std::size_t>>; // For each layer, its position among the model's nodes.
using Outcome = tl::expected<Nodes, Refusal>;

template <typename... Arguments>
tl::unexpected<Refusal> contradiction(fmt::format_string<Arguments...> format, Arguments &&...arguments)
{
    return tl::unexpected(Refusal{fmt::format(format, std::forward<Arguments>(arguments)...)});
}

inline Family familyOf(const Layer &layer)
{
    return Family(layer.usualType());
}

// A runtime may change the batch and the order of the axes.
inline bool areSurelyDifferent(std::span<const TensorInfo> left, std::span<const TensorInfo> right)
{
    if (left.empty() || right.empty() || left[0].shape.size() != right[0].shape.size() || left[0].shape.size() < 2)
        return false;
    const auto leftCount = elementCount(std::span(left[0].shape).subspan(1));
    const auto rightCount = elementCount(std::span(right[0].shape).subspan(1));
    return leftCount && rightCount && leftCount != rightCount;
}

} // namespace layerline::matching
