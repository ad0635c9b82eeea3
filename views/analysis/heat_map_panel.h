#pragma once

#include "views/analysis/heat_map_view.h"
#include "views/kit/panel.h"

namespace layerline {

class HeatMapPanel : public Panel
{
    Q_OBJECT

public:
    HeatMapPanel(Session &session, Insights &insights);

protected:
    void refresh() override;

private:
    InferenceRange rangeToShow() const;

    Insights &m_insights;
    HeatMapView *m_view;
    std::shared_ptr<const Insights::Result> m_mapped;
    InferenceRange m_range;
    Job m_job;
};

} // namespace layerline
