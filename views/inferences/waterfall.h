#pragma once

#include "views/state/uses.h"

#include <QAbstractScrollArea>

namespace layerline {

// The chosen inference, one row for each of its spans, each against its layer's median.
class Waterfall : public QAbstractScrollArea, public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
    Q_OBJECT

public:
    struct Row {
        SpanId span{};
        Nanoseconds gapBefore = 0; // Since the inference began or the last of the earlier rows ended.
        int depth = 0;
    };

    explicit Waterfall(const Uses &state);

    void rebuild();
    const std::vector<Row> &rows() const { return m_rows; }
    // The time in the inference that no execution covers, or where it has none, no span.
    Nanoseconds uncoveredTime() const { return m_uncovered; }
    // False where the rows are only named spans.
    bool hasWorkloads() const;
    QRect rectOf(std::size_t row) const;

protected:
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    bool viewportEvent(QEvent *event) override;

private:
    struct Columns {
        QRect name, bars, gap, duration, median, against;
    };

    int rowHeight() const { return fontMetrics().height() + 5; }
    Columns columnsIn(const QRect &row) const;
    std::optional<std::size_t> rowAt(QPoint position) const;
    std::optional<std::size_t> focusRow() const;
    bool isInView(std::size_t row) const;
    void updateScrollBar();
    void reveal();
    void paintHeader(QPainter &painter) const;
    void paintRow(QPainter &painter, std::size_t index, bool isFocus) const;

    std::vector<Row> m_rows;
    int m_nameWidth = 0;
    TimeRange m_whole;
    Nanoseconds m_uncovered = 0;
};

} // namespace layerline
