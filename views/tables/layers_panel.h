#pragma once

#include "views/kit/panel.h"
#include "views/tables/layer_table.h"

class QComboBox;

namespace layerline {

class LayersPanel : public Panel
{
    Q_OBJECT

public:
    explicit LayersPanel(Session &session);

protected:
    void refresh() override;

private:
    void showSelection(bool scrollsToIt);

    LayerTable *m_model;
    TableView *m_view;
    QComboBox *m_grouping;
    QLineEdit *m_filter;
    bool m_needsCostOrder = true;
};

} // namespace layerline
