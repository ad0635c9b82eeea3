#pragma once

#include "views/inferences/latency_chart.h"
#include "views/kit/panel.h"

namespace layerline {

class LatencyPanel : public Panel
{
    Q_OBJECT

public:
    explicit LatencyPanel(Session &session);

protected:
    void refresh() override;

private:
    LatencyChart *m_chart;
};

} // namespace layerline
