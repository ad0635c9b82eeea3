#pragma once

#include "model/compare/trend.h"
#include "views/kit/panel.h"

class QComboBox;

namespace layerline {

class CanvasView;
class ColumnTable;

// Latency and layers over many builds, with the build at which each lasting change began.
class TrendPage : public Panel
{
    Q_OBJECT

public:
    TrendPage();

    // With none, `why` says why.
    void display(std::vector<Trend> trends, const QString &why = {});

private:
    void showNetwork();
    void showLayer(std::size_t layer);

    std::vector<Trend> m_trends;
    std::vector<std::size_t> m_layers; // By the table's row.
    QComboBox *m_network;
    QLabel *m_changes;
    CanvasView *m_latency;
    CanvasView *m_layer;
    ColumnTable *m_table;
};

} // namespace layerline
