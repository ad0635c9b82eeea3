#pragma once

#include "model/statistics/decimation.h"
#include "views/kit/plot.h"
#include "views/state/uses.h"

namespace layerline {

// The latency of each inference. A click picks one, a drag picks a range, and the wheel zooms.
class LatencyChart : public Plot, public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
    Q_OBJECT

public:
    explicit LatencyChart(const Uses &state);

    void rebuild();
    QPoint positionOf(InferenceId inference) const;

protected:
    void paintUnder(QPainter &painter) override;
    void paintOver(QPainter &painter) override;
    void resizeEvent(QResizeEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void wheelEvent(QWheelEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    using Rows = std::pair<std::size_t, std::size_t>;

    Rows shownRows() const;
    // The slowest of those under the pixel column, which is the one that the chart shows there.
    std::optional<InferenceId> inferenceAt(double x) const;
    InferenceRange rangeBetween(double fromX, double toX) const;
    QPointF pointOf(InferenceId inference) const;
    void paintBand(QPainter &painter, InferenceRange range, const QColor &colour) const;
    void paintPercentiles(QPainter &painter) const;
    void paintBudget(QPainter &painter) const;

    std::vector<LatencyBucket> m_columns; // Only when there are too many inferences for a bar each.
    std::optional<Rows> m_zoom;
    std::optional<double> m_pressX;
    std::optional<double> m_dragX;
};

} // namespace layerline
