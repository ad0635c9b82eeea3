#pragma once

#include "views/analysis/baseline.h"
#include "views/kit/panel.h"

class QCheckBox;

namespace layerline {

class OverlaidHistograms;
class LinkedTable;

// The table of differences, with the two sides' waterfalls paired row by row, and their histograms overlaid.
class ComparisonPanel : public Panel, public Uses<SelectionState>
{
    Q_OBJECT

public:
    ComparisonPanel(const Uses &state, Baseline &baseline);

    using Panel::addTool;

protected:
    void refresh() override;

private:
    // Where a layer ran in each side's typical inference, from that inference's start.
    struct Bars {
        std::optional<TimeRange> base;
        std::optional<TimeRange> changed;
        Change change = Change::Same;
    };

    double baseScale() const;
    void fillTable();
    void showHistograms();
    void paintBars(QPainter &painter, const QRectF &cell, std::size_t row) const;

    Baseline &m_baseline;
    std::shared_ptr<const Comparison> m_shown;
    QLabel *m_summary;
    LinkedTable *m_table;
    OverlaidHistograms *m_histograms;
    QCheckBox *m_withoutDrift;
    QCheckBox *m_inRunningOrder;
    std::vector<Bars> m_bars; // By row.
    Nanoseconds m_barsEnd = 1;
};

} // namespace layerline
