#pragma once

#include "views/analysis/insights.h"
#include "views/kit/panel.h"

class QCheckBox;
class QListWidget;

namespace layerline {

class FindingsPanel : public Panel
{
    Q_OBJECT

public:
    FindingsPanel(Session &session, Insights &insights);

protected:
    void refresh() override;

private:
    void choose(int row);

    Insights &m_insights;
    std::shared_ptr<const Insights::Result> m_shown;
    QListWidget *m_list;
    QCheckBox *m_warmUp;
};

} // namespace layerline
