#pragma once

#include "views/inferences/latency_chart.h"
#include "views/kit/panel.h"

namespace layerline {

class LatencyPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
    Q_OBJECT

public:
    explicit LatencyPanel(const Uses &state);

protected:
    void refresh() override;

private:
    LatencyChart *m_chart;
};

} // namespace layerline
