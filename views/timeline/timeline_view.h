#pragma once

#include "views/state/uses.h"
#include "views/timeline/flow_arrows.h"
#include "views/timeline/row_painter.h"

#include <QAbstractScrollArea>

namespace layerline {

// Tracks by process and thread under an overview and a ruler. A click selects, a drag chooses an area, Shift+drag pans.
class TimelineView : public QAbstractScrollArea, public UsesAll
{
    Q_OBJECT

public:
    explicit TimelineView(const Uses &state);

    void rebuild();
    void setFilter(const QString &filter);
    const TimelineRows &rows() const { return m_rows; }
    TimeScale scale() const;
    // In the viewport; empty if its row is not shown.
    QRectF rectOf(SpanId span) const;
    QRect rectOf(const TimelineRow &row) const;
    QRect overviewBand() const;

signals:
    // The selection lies on a row that the filter hides.
    void filterIsInTheWay();
    void areaChosen();

protected:
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void wheelEvent(QWheelEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    bool viewportEvent(QEvent *event) override;

private:
    enum class Drag : std::uint8_t { None, Pressed, Measuring, Panning, Overview };
    struct Hit {
        const TimelineRow *row = nullptr;
        std::optional<LaneBlock> block;
    };

    QRect rulerBand() const;
    // Pinned rows stay above the others, unless they would leave those no room.
    int fixedHeight() const;
    // Added to a row's y to get the viewport's.
    int rowsOffset(bool isPinned = false) const;
    void paintRows(QPainter &painter, const QRect &band, int offset);
    std::vector<TrackId> tracksBetween(double fromY, double toY) const;
    void addRowCommands();
    void prepareMenu(QPointF position);
    void toggleCollapsed(const TimelineRow::Subject &subject);
    TimeScale wholeScale() const;
    Hit hitAt(QPointF position);
    Nanoseconds snappedTime(QPointF position);
    QString tooltipAt(QPointF position);
    void click(QPointF position);
    void zoomAt(double x, double factor);
    void reveal();
    void updateScrollBar();
    void updateActivity();

    TimelineRows m_rows;
    RowChoices m_choices;
    std::optional<TimelineRow::Subject> m_menuSubject;
    QAction *m_pin = nullptr;
    QAction *m_collapse = nullptr;
    RowPainter m_painter;
    FlowArrows m_arrows;
    std::vector<double> m_activity;
    Job m_activityJob;
    Drag m_drag = Drag::None;
    QPointF m_dragFrom;
    Nanoseconds m_measureFrom = 0;
    std::optional<int>
        m_revealedAt; // While the user has not scrolled from there, resizing keeps the selection in view.
    bool m_hasRevealedFirst = false;
};

} // namespace layerline
