#pragma once

#include "views/kit/panel.h"
#include "views/tables/linked_table.h"

class QComboBox;
class QLineEdit;

namespace layerline {

class LayersPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
    Q_OBJECT

public:
    explicit LayersPanel(const Uses &state);

protected:
    void refresh() override;

private:
    LinkedTable *m_view;
    QComboBox *m_grouping;
    QLineEdit *m_filter;
};

} // namespace layerline
