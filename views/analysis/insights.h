#pragma once

#include "views/state/uses.h"

namespace layerline {

// Leads from what the summary has found to its evidence in the other views.
class Insights : public QObject, public Uses<SelectionState, Summaries, Highlights>
{
public:
    Insights(const Uses &state, QObject *parent);

    // The next outlier after the selected inference, or the one before, going round at the ends. With none, the slowest
    // inference.
    void stepThroughOutliers(bool isForward);
    void setCriticalPathShown(bool isShown);

private:
    void emphasise();

    std::vector<LayerId> m_findingLayers; // Emphasised for as long as one of them is selected.
    bool m_showsCriticalPath = false;
};

} // namespace layerline
