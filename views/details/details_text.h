#pragma once

#include "views/state/uses.h"

namespace layerline {

// What the details panel says of a selection.
struct Details {
    using Action = std::function<void(SelectionState &)>;

    QString html;
    std::vector<Action> links; // A link's address is its position here, so no text from a trace is ever one.
    std::optional<Distribution> distribution;
    std::optional<Nanoseconds> marked; // The selected run's place in the distribution.
    QString distributionTitle;
    int leastHeightForHistogram = 0; // The answer comes first.
};

Details describeSelection(const Uses<OpenDocument, SelectionState, Summaries> &state);

} // namespace layerline
