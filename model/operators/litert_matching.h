#pragma once

#include "model/operators/matching.h"

namespace layerline {

// Whether its layers are the rows of LiteRT's profile.
bool isOfLiteRt(const Graph &graph);

// Appends to the graph, without a cost, the operators that ran inside a delegate and the partitions that have no row,
// and nests operators and kernels in their partitions. `partitions` is how many the profile shows, if it is whole.
tl::expected<Matching, Refusal> matchLiteRtRows(Graph &graph, std::optional<std::uint32_t> partitions,
                                                const ModelFile &model);

} // namespace layerline
