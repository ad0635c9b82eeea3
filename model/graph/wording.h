#pragma once

#include "model/base/text.h"
#include "model/trace/network.h"

namespace layerline {

// Its whole name, or its position if it has none.
std::string labelOf(const Graph &graph, LayerId id);
// "Conv + Relu": its operator, and those fused into it.
std::string operatorsOf(const Layer &layer);
// How a sentence names a layer: cut if it is long, and with its position if the name does not tell which it is.
std::string mention(const Graph &graph, LayerId id);
// "a, b, c and 4 more"
std::string mention(const Graph &graph, std::span<const LayerId> layers);
// `name` without the words at its start that a neighbour shares, and then those at its end, until it fits.
std::string distinguished(std::string_view name, std::span<const std::string_view> neighbours, std::size_t room);
// "inference 12"
std::string mention(InferenceId id);

// "2.17×"
std::string formatRatio(double ratio);
// "+1.25 ms"
std::string formatChange(Nanoseconds change, CostUnit unit = CostUnit::Time);

} // namespace layerline
