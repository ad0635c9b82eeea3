#pragma once

#include "views/analysis/insights.h"
#include "views/kit/panel.h"

class QCheckBox;
class QListWidget;

namespace layerline {

class FindingsPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries>
{
    Q_OBJECT

public:
    FindingsPanel(const Uses &state, Insights &insights);

protected:
    void refresh() override;

private:
    void choose(int row);

    Insights &m_insights;
    SummaryPtr m_shown;
    QListWidget *m_list;
    QCheckBox *m_warmUp;
};

} // namespace layerline
