#pragma once

#include <QColor>
#include <QWidget>

#include <functional>

namespace layerline {

// The only class that touches Qt Charts, which is slow past a few thousand points: decimate first. Mouse events come to
// this widget, so a subclass can handle them.
class Plot : public QWidget
{
public:
    struct Tick {
        double value = 0;
        QString label;
    };
    struct Axis {
        double low = 0;
        double high = 1;
        std::vector<Tick> ticks;

        // With about `tickCount` ticks at round values, no closer than 1.
        static Axis round(double low, double high, int tickCount, const std::function<QString(double)> &format);
        // The same for nanoseconds, with as many digits as tell the ticks apart.
        static Axis time(double low, double high, int tickCount);
    };
    struct Series {
        QList<QPointF> points;
        QColor line; // Either colour may be left invalid.
        QColor fill; // Down to `lower`, or else to the bottom.
        QList<QPointF> lower;
        Qt::PenStyle style = Qt::SolidLine;
        double width = 1;

        void addBar(double left, double right, double top);
    };

    Plot();

    void show(Axis x, Axis y, const std::vector<Series> &series);
    using QWidget::show;
    // Room to the right of the plot, for labels that paintOver() draws.
    void setRightMargin(int pixels) { m_rightMargin = pixels; }

    QRectF area() const { return m_area; }
    QPointF toPixel(QPointF value) const;
    QPointF toValue(QPointF pixel) const;
    // Paints over the series again, which update() alone does not.
    void updateOverlay();

protected:
    virtual void paintUnder(QPainter &) {}
    virtual void paintOver(QPainter &) {}
    void resizeEvent(QResizeEvent *event) override;

private:
    class View;

    void arrange();
    void paintAxes(QPainter &painter) const;

    View *m_view;
    Axis m_x;
    Axis m_y;
    QRectF m_area;
    int m_rightMargin = 12;
};

} // namespace layerline
