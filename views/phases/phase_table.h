#pragma once

#include "views/kit/table.h"
#include "views/phases/phase_sheet.h"

namespace layerline {

// The layer x phase table, in which cells are selected, not rows.
class PhaseTable : public TableView
{
public:
    PhaseTable();

    void setSheet(const PhaseSheet &sheet);
    // A layer's name stands for its whole row, and its share for its execution.
    std::vector<PhaseCell> selectedCells() const;
    void selectCell(PhaseCell cell);
    QModelIndex indexOf(PhaseCell cell) const;
    QSize sizeHint() const override;

protected:
    void resizeEvent(QResizeEvent *event) override;

private:
    class Cells;

    explicit PhaseTable(Cells *cells);

    void fitCells();

    Cells *m_cells;
};

} // namespace layerline
