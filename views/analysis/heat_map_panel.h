#pragma once

#include "views/analysis/heat_map_view.h"
#include "views/kit/panel.h"

namespace layerline {

class HeatMapPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries>
{
    Q_OBJECT

public:
    explicit HeatMapPanel(const Uses &state);

protected:
    void refresh() override;

private:
    InferenceRange rangeToShow() const;

    HeatMapView *m_view;
    SummaryPtr m_mapped;
    InferenceRange m_range;
    Job m_job;
};

} // namespace layerline
