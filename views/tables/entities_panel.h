#pragma once

#include "views/kit/panel.h"
#include "views/tables/entity_tree.h"

class QLineEdit;
class QTreeView;

namespace layerline {

class EntitiesPanel : public Panel, public Uses<OpenDocument, SelectionState>
{
    Q_OBJECT

public:
    explicit EntitiesPanel(const Uses &state);

protected:
    void refresh() override;

private:
    void showSelection();

    EntityTree *m_cells;
    QTreeView *m_view;
    QLineEdit *m_filter;
    QString m_appliedFilter;
    Selection m_shown;
    bool m_isSyncing = false;
};

} // namespace layerline
