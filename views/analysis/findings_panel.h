#pragma once

#include "views/kit/panel.h"
#include "views/state/uses.h"

class QCheckBox;
class QListWidget;

namespace layerline {

class FindingsPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries>
{
    Q_OBJECT

public:
    explicit FindingsPanel(const Uses &state);

protected:
    void refresh() override;

private:
    void choose(int row);

    SummaryPtr m_shown;
    QListWidget *m_list;
    QCheckBox *m_warmUp;
};

} // namespace layerline
