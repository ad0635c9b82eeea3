#pragma once

#include "views/session.h"

#include <QTableView>

namespace layerline {

// A table of finished text, whose rows are linked to the session's layer, with one column that its owner may paint.
class ResultTable : public QTableView
{
public:
    struct Column {
        QString title;
        Qt::Alignment alignment = Qt::AlignRight;
        int characters = 0; // Zero: it shares the width that is left.
    };
    struct Row {
        QStringList cells;
        std::optional<LayerId> layer;
        std::optional<int> stressedColumn;
        QColor stress; // May be left invalid, for bold text alone.
    };
    using Painter = std::function<void(QPainter &, const QRectF &cell, std::size_t row)>;

    ResultTable(Session &session, const std::vector<Column> &columns);

    void setRows(std::vector<Row> rows);
    void setPainter(int column, Painter painter);
    // Called when the user picks a row, by default to select its layer.
    std::function<void(std::size_t row)> onChosen;

protected:
    void mousePressEvent(QMouseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void leaveEvent(QEvent *event) override;

private:
    class Model;

    void followSelection();

    Session &m_session;
    Model *m_model;
    bool m_isUserMoving = false;
};

} // namespace layerline
