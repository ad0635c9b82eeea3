#pragma once

#include "views/analysis/insights.h"
#include "views/kit/panel.h"

class QCheckBox;

namespace layerline {

class ResultTable;

class FindingsPanel : public Panel
{
    Q_OBJECT

public:
    FindingsPanel(Session &session, Insights &insights);

protected:
    void refresh() override;

private:
    Insights &m_insights;
    std::shared_ptr<const Insights::Result> m_shown;
    ResultTable *m_table;
    QCheckBox *m_warmUp;
};

} // namespace layerline
