#pragma once

#include "model/analysis/heat_map.h"
#include "views/state/uses.h"

#include <QImage>
#include <QWidget>

namespace layerline {

// Always shows the whole map. Where cells share a pixel the hottest wins, so a frame costs pixels and hides no stall.
class HeatMapView : public QWidget, public Uses<OpenDocument, SelectionState>
{
    Q_OBJECT

public:
    explicit HeatMapView(const Uses &state);

    void setMap(HeatMap map, SummaryPtr against);
    // At least a pixel in size. Empty for a cell that is not on the map.
    std::optional<QRectF> rectOf(InferenceId inference, LayerId layer) const;
    QRect gapsRow() const;

protected:
    bool event(QEvent *event) override;
    void paintEvent(QPaintEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void leaveEvent(QEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    QRect area() const;
    QSize gridSize() const;
    std::optional<std::size_t> rowOf(std::optional<LayerId> layer) const;
    QRectF blockAt(std::size_t column, std::size_t row) const;
    std::optional<QPoint> gridPoint(QPoint position) const;
    std::span<const LayerId> layersAt(int gridRow) const;
    InferenceRange inferencesBetween(int fromX, int toX) const;
    std::optional<HeatCell> cellAt(QPoint position) const;
    void renderImage();
    void chooseAt(QPoint position);
    void paintLabels(QPainter &painter) const;
    void paintFooter(QPainter &painter) const;
    void paintGaps(QPainter &painter) const;
    std::optional<std::pair<InferenceId, Nanoseconds>> gapsAt(QPoint position) const;

    HeatMap m_map;
    SummaryPtr m_against;
    QImage m_image; // Of gridSize().
    std::optional<QPoint> m_pressed;
    std::optional<int> m_draggedToX;
};

} // namespace layerline
