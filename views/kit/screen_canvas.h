#pragma once

#include "model/graph/canvas.h"

#include <QPainter>
#include <QWidget>

namespace layerline {

inline QRectF toQt(LayoutBox box)
{
    return {box.x, box.y, box.width, box.height};
}

class ScreenCanvas final : public Canvas
{
public:
    explicit ScreenCanvas(QPainter &painter) : m_painter(painter) {}

    void box(LayoutBox box, double radius, Rgb fill, std::optional<Stroke> outline, std::string_view title) override;
    void curve(std::span<const LayoutPoint> points, Stroke stroke) override;
    void arrowhead(LayoutPoint tip, Rgb colour) override;
    void text(LayoutBox box, std::string_view text, Font font, Rgb colour) override;
    double widthOf(std::string_view text, Font font) const override;

private:
    QPainter &m_painter;
};

// Shows what the reports draw too.
class CanvasView : public QWidget
{
public:
    using Painter = std::function<void(Canvas &, LayoutBox, const Palette &)>;

    void display(Painter painter);

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    Painter m_paint;
};

} // namespace layerline
