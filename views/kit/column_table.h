#pragma once

#include "model/tables/table.h"
#include "views/kit/table.h"

namespace layerline {

// Shows a Table. Its owner names a row by its position in that, however the user has sorted them.
class ColumnTable : public TableView
{
public:
    using Ink = std::function<QColor(std::size_t row, std::string_view key)>; // It may return an invalid one.
    using Painter = std::function<void(QPainter &, const QRectF &cell, std::size_t row)>;

    explicit ColumnTable(int stretched = 0);

    void setTable(Table table, Ink ink = {});
    const Table &table() const;
    std::size_t positionOf(int shownRow) const;
    // The column then shows no text.
    void setPainter(int column, Painter painter);

protected:
    int sizeHintForColumn(int column) const override;
    void resizeEvent(QResizeEvent *event) override;

private:
    class Cells;
    Cells *m_cells;
};

} // namespace layerline
