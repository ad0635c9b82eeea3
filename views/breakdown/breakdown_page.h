#pragma once

#include "views/breakdown/icicle.h"
#include "views/breakdown/roofline_chart.h"
#include "views/kit/panel.h"

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;

namespace layerline {

// Cost by operator, backend, precision or module, and the roofline.
class BreakdownPage : public Panel, public Uses<OpenDocument, SelectionState, Summaries>
{
    Q_OBJECT

public:
    explicit BreakdownPage(const Uses &state);

protected:
    void refresh() override;

private:
    QWidget *makeRooflinePart();
    void forget();
    void showRoofline();
    void sayWhatBounds();

    QComboBox *m_grouping;
    QCheckBox *m_sumsRepeats;
    CostTree *m_tree;
    Icicle *m_icicle;
    RooflineChart *m_chart;
    QWidget *m_rooflinePart = nullptr;
    QLabel *m_verdict;
    QLabel *m_roofSource;
    QDoubleSpinBox *m_computeRoof;
    QDoubleSpinBox *m_memoryRoof;
    CostsPtr m_costs;
    Roofline m_roofline;
    bool m_hasChosenGrouping = false;
    Job m_job;
};

} // namespace layerline
