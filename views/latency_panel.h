#pragma once

#include "views/kit/panel.h"
#include "views/latency_chart.h"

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
