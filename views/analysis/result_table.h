#pragma once

#include "views/kit/table.h"
#include "views/state/session.h"

namespace layerline {

// A table of finished text whose rows are linked to the session's layer. Its owner always names a row by its position
// in setRows(), however the user has sorted them.
class ResultTable : public TableView
{
public:
    struct Cell {
        QString text;
        std::optional<double> value; // What it sorts by and is copied as, if not its text.
        QColor colour;               // May be left invalid.
        // Stands in for `text`. A table of 10,000 layers shows 30, and wording them all would hold up a selection.
        std::function<QString()> wording;
    };
    struct Row {
        std::vector<Cell> cells;
        std::optional<LayerId> layer;
    };
    using Painter = std::function<void(QPainter &, const QRectF &cell, std::size_t row)>;

    ResultTable(Session &session, std::vector<TableModel::Heading> headings, int stretched);

    void setRows(std::vector<Row> rows);
    // The column then shows no text.
    void setPainter(int column, Painter painter);

protected:
    int sizeHintForColumn(int column) const override;
    void resizeEvent(QResizeEvent *event) override;
    void leaveEvent(QEvent *event) override;

private:
    class Model;

    void followSelection(bool scrollsToIt);

    Session &m_session;
    Model *m_model;
};

ResultTable::Cell timeCell(std::optional<Nanoseconds> time);

} // namespace layerline
