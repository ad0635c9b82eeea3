#pragma once

#include "model/analysis/explanation.h"
#include "views/analysis/insights.h"
#include "views/kit/panel.h"

namespace layerline {

class LinkedTable;

// The selected inference's excess over the median, split among its layers and gaps.
class WhySlowPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries>
{
    Q_OBJECT

public:
    WhySlowPanel(const Uses &state, Insights &insights);

protected:
    void refresh() override;

private:
    void display(const Explanation &why);
    void paintBar(QPainter &painter, const QRectF &cell, std::size_t row) const;

    QLabel *m_heading;
    QLabel *m_cause;
    QLabel *m_meanwhile;
    LinkedTable *m_table;

    TimeRange m_barRange;
    std::optional<InferenceRef> m_shown;
    Job m_job;
};

} // namespace layerline
