#pragma once

#include "views/kit/panel.h"
#include "views/tables/entity_tree.h"

class QLineEdit;
class QTreeView;

namespace layerline {

class EntitiesPanel : public Panel
{
    Q_OBJECT

public:
    explicit EntitiesPanel(Session &session);

protected:
    void refresh() override;

private:
    void showSelection();
    void copySelection() const;

    EntityTree *m_model;
    QTreeView *m_view;
    QLineEdit *m_filter;
    QString m_appliedFilter;
    Selection m_shown;
    bool m_isSyncing = false;
};

} // namespace layerline
