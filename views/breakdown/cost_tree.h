#pragma once

#include "model/statistics/breakdown.h"
#include "model/tables/table.h"
#include "views/state/uses.h"

#include <QTreeView>

namespace layerline {

// A breakdown with the costs that it was made from.
struct BreakdownResult {
    CostsPtr costs;
    Breakdown tree;
    Table table; // A row for each node.
};
using BreakdownPtr = std::shared_ptr<const BreakdownResult>;

// The breakdown as a tree table, linked to the selected layer.
class CostTree : public QTreeView, public Uses<SelectionState>
{
    Q_OBJECT

public:
    explicit CostTree(const Uses &state);
    void display(BreakdownPtr result);

protected:
    void mousePressEvent(QMouseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    class Cells;
    void chooseCurrent();
    void followSelection();

    Cells *m_cells;
};

} // namespace layerline
