#pragma once

#include "views/state/session.h"

namespace layerline {

// What the details panel says of a selection.
struct Details {
    using Action = std::function<void(Session &)>;

    QString html;
    std::vector<Action> links; // A link's address is its position here, so no text from a trace is ever one.
    std::optional<Distribution> distribution;
    std::optional<Nanoseconds> marked; // The selected run's place in the distribution.
    QString distributionTitle;
};

Details describeSelection(const Session &session);

} // namespace layerline
