#pragma once

// A Chrome or Perfetto export carries its source's warnings of missing data as metadata, each a name and a message.

#include "model/base/problems.h"

namespace layerline {

// Empty for a problem that the export does not need to carry.
std::optional<std::string> metadataNameOf(const Problem &found);
// Ignores metadata of other names.
void restoreProblem(std::string_view name, std::string_view message, ProblemList &problems);

} // namespace layerline
