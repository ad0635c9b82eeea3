#pragma once

#include "model/graph/painter.h"
#include "views/state/uses.h"

#include <QWidget>

namespace layerline {

// Shows a laid-out graph with its legend and minimap, and turns clicks and keys into selection, panning and zoom.
class GraphCanvas : public QWidget, public Uses<SelectionState, Summaries, Highlights>
{
    Q_OBJECT

public:
    explicit GraphCanvas(const Uses &state);

    // Keeps the view where it is when the picture is of the same network.
    void setPicture(std::shared_ptr<const GraphPicture> picture);
    const GraphPicture *picture() const { return m_picture.get(); }
    void setColouring(const std::optional<GraphColouring> &colouring);
    void fitAll();
    void zoomBy(double factor) { zoomAt(graphArea().center(), factor); }
    void reveal(LayerId layer);
    // Where a layer's node is drawn, in the widget.
    QRectF rectOf(LayerId layer) const;
    QRect graphArea() const;
    QRect minimapRect() const;
    double scale() const { return m_scale; }

signals:
    // Unfold this layer's node if it is a group, and otherwise fold the group around it.
    void foldToggled(LayerId layer);

protected:
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;
    void wheelEvent(QWheelEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    bool event(QEvent *event) override;

private:
    enum class Drag : std::uint8_t { None, Pressed, Panning, Minimap };

    QTransform transform() const;
    std::optional<std::size_t> nodeAt(QPointF position) const;
    void fitWidth();
    void zoomAt(QPointF position, double factor);
    void centreOn(QPointF point);
    void selectNode(std::size_t node);
    std::optional<std::size_t> neighbour(std::size_t node, int key) const;
    QRectF rectOfNode(std::size_t node) const;
    QString tooltipOf(std::size_t node) const;
    void drawThumbnail(QSize size);
    void paintMinimap(QPainter &painter);

    std::shared_ptr<const GraphPicture> m_picture;
    std::optional<GraphPainter> m_painter;
    QPixmap m_thumbnail;
    QPointF m_centre; // In layout units.
    double m_scale = 1;
    bool m_isFittedToWidth = true;     // Until the user zooms.
    std::optional<LayerId> m_revealed; // Kept in view through resizing, until the view is moved.
    Drag m_drag = Drag::None;
    QPointF m_dragFrom;
};

} // namespace layerline
