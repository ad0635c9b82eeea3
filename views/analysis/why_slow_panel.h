#pragma once

#include "model/analysis/explanation.h"
#include "views/analysis/insights.h"
#include "views/kit/panel.h"

namespace layerline {

class ResultTable;

// The selected inference's excess over the median, split among its layers and gaps.
class WhySlowPanel : public Panel
{
    Q_OBJECT

public:
    WhySlowPanel(Session &session, Insights &insights);

protected:
    void refresh() override;

private:
    void display(const Explanation &why);
    void paintBar(QPainter &painter, const QRectF &cell, std::size_t row) const;

    Insights &m_insights;
    QLabel *m_heading;
    QLabel *m_cause;
    QLabel *m_meanwhile;
    ResultTable *m_table;
    std::vector<Nanoseconds> m_excesses; // By row.
    TimeRange m_barRange;
    std::optional<InferenceRef> m_shown;
    Job m_job;
};

} // namespace layerline
