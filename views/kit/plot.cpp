#include "views/kit/plot.h"

#include "model/statistics/decimation.h"
#include "views/kit/theme.h"

#include <QAreaSeries>
#include <QChartView>
#include <QGraphicsLayout>
#include <QLineSeries>
#include <QValueAxis>

#include <array>
#include <cmath>

namespace layerline {

// Qt Charts draws the series. Its axes stay hidden, because they drop or clip their labels in a low panel.
class Plot::View : public QChartView
{
public:
    explicit View(Plot &plot) : QChartView(&plot), m_plot(plot)
    {
        setAttribute(Qt::WA_TransparentForMouseEvents);
        setFocusPolicy(Qt::NoFocus);
        setAcceptDrops(false);
        setFrameShape(QFrame::NoFrame);
        setViewportUpdateMode(QGraphicsView::FullViewportUpdate);
        chart()->legend()->hide();
        chart()->setBackgroundVisible(false);
        chart()->layout()->setContentsMargins(0, 0, 0, 0);
        chart()->setMargins({});
        chart()->setMinimumSize(1, 1);
        for (const auto &[axis, side] : {std::pair(x, Qt::AlignBottom), std::pair(y, Qt::AlignLeft)}) {
            axis->setVisible(false);
            chart()->addAxis(axis, side);
        }
    }

    void add(const Series &series)
    {
        auto *line = new QLineSeries;
        line->replace(series.points);
        const QPen pen = series.line.isValid() ? QPen(series.line, series.width, series.style) : QPen(Qt::NoPen);
        QAbstractSeries *shown = line;
        if (series.fill.isValid()) {
            auto *filled = new QAreaSeries(line);
            line->setParent(filled);
            if (!series.lower.isEmpty()) {
                filled->setLowerSeries(new QLineSeries(filled));
                filled->lowerSeries()->replace(series.lower);
            }
            filled->setPen(pen);
            filled->setBrush(series.fill);
            shown = filled;
        } else {
            line->setPen(pen);
        }
        chart()->addSeries(shown);
        shown->attachAxis(x);
        shown->attachAxis(y);
    }

    QValueAxis *const x = new QValueAxis;
    QValueAxis *const y = new QValueAxis;

protected:
    void drawBackground(QPainter *painter, const QRectF &rect) override
    {
        painter->fillRect(rect, theme().surface);
        m_plot.paintAxes(*painter);
        m_plot.paintUnder(*painter);
    }

    void drawForeground(QPainter *painter, const QRectF &) override
    {
        painter->setRenderHint(QPainter::Antialiasing);
        m_plot.paintOver(*painter);
    }

private:
    Plot &m_plot;
};

Plot::Axis Plot::Axis::round(double low, double high, int tickCount, const std::function<QString(double)> &format)
{
    Axis axis{low, high > low ? high : low + 1};
    const double range = axis.high - low;
    double step = roundStep(std::max(1.0, range / std::max(tickCount, 1)));
    // A single tick gives no scale.
    if (std::floor(axis.high / step) <= std::ceil(low / step))
        step = roundStep(std::max(1.0, step / 3));
    const double first = std::ceil(low / step) * step + 0.0;
    for (int index = 0; index <= tickCount + 1 && first + index * step <= axis.high; ++index)
        axis.ticks.push_back({first + index * step, format(first + index * step)});
    return axis;
}

Plot::Axis Plot::Axis::time(double low, double high, int tickCount)
{
    constexpr std::array units{"ns", "µs", "ms", "s"};
    const auto unit = static_cast<std::size_t>(std::clamp(std::log10(std::max(high, 1.0)) / 3, 0.0, 3.0));
    return round(low, high, tickCount, [&](double value) {
        return value == 0 ? "0" : QString("%1 %2").arg(value / std::pow(1000, unit), 0, 'g', 12).arg(units[unit]);
    });
}

void Plot::Series::addBar(double left, double right, double top)
{
    points << QPointF(left, 0) << QPointF(left, top) << QPointF(right, top) << QPointF(right, 0);
}

Plot::Plot() : m_view(new View(*this))
{
    setMinimumHeight(48);
}

void Plot::show(Axis x, Axis y, const std::vector<Series> &series)
{
    constexpr qsizetype mostSmoothPoints = 600;
    m_x = std::move(x);
    m_y = std::move(y);
    m_view->chart()->removeAllSeries();
    arrange();
    m_view->x->setRange(m_x.low, m_x.high);
    m_view->y->setRange(m_y.low, m_y.high);
    bool isSmooth = true;
    for (const Series &each : series) {
        m_view->add(each);
        isSmooth = isSmooth && each.points.size() <= mostSmoothPoints;
    }
    m_view->x->setRange(m_x.low, m_x.high);
    m_view->y->setRange(m_y.low, m_y.high);
    m_view->setRenderHint(QPainter::Antialiasing, isSmooth);
    updateOverlay();
}

void Plot::arrange()
{
    const QFontMetricsF metrics(smallFont());
    double left = 12;
    for (const Tick &tick : m_y.ticks)
        left = std::max(left, std::ceil(metrics.horizontalAdvance(tick.label)) + 16);
    const double bottom = m_x.ticks.empty() ? 6 : std::ceil(metrics.height()) + 6;
    m_area = QRectF(left, 8, std::max(1.0, width() - left - m_rightMargin), std::max(1.0, height() - 8 - bottom));
    m_view->setGeometry(rect());
    m_view->chart()->setPlotArea(m_area);
}

void Plot::resizeEvent(QResizeEvent *)
{
    arrange();
}

void Plot::updateOverlay()
{
    m_view->viewport()->update();
}

QPointF Plot::toPixel(QPointF value) const
{
    return {m_area.left() + (value.x() - m_x.low) / (m_x.high - m_x.low) * m_area.width(),
            m_area.bottom() - (value.y() - m_y.low) / (m_y.high - m_y.low) * m_area.height()};
}

QPointF Plot::toValue(QPointF pixel) const
{
    return {m_x.low + (pixel.x() - m_area.left()) / m_area.width() * (m_x.high - m_x.low),
            m_y.low + (m_area.bottom() - pixel.y()) / m_area.height() * (m_y.high - m_y.low)};
}

void Plot::paintAxes(QPainter &painter) const
{
    painter.setFont(smallFont());
    painter.setPen(theme().mutedText);
    const QColor grid = blend(theme().line, theme().surface, 0.45);
    for (const Tick &tick : m_y.ticks) {
        const double y = std::round(toPixel({0, tick.value}).y());
        painter.fillRect(QRectF(m_area.left(), y, m_area.width(), 1), grid);
        painter.drawText(QRectF(0, y - 10, m_area.left() - 6, 20), Qt::AlignRight | Qt::AlignVCenter, tick.label);
    }
    painter.fillRect(QRectF(m_area.left(), m_area.bottom(), m_area.width(), 1), theme().line);
    double freeFrom = 0;
    for (const Tick &tick : m_x.ticks) {
        const double x = std::round(toPixel({tick.value, 0}).x());
        const double labelWidth = QFontMetricsF(painter.font()).horizontalAdvance(tick.label);
        const double left = std::max(2.0, std::min(x - labelWidth / 2, width() - labelWidth - 2));
        painter.fillRect(QRectF(x, m_area.bottom(), 1, 4), theme().line);
        if (left >= freeFrom) {
            painter.drawText(QRectF(left, m_area.bottom() + 4, labelWidth + 2, 20), Qt::AlignTop, tick.label);
            freeFrom = left + labelWidth + 6;
        }
    }
}

} // namespace layerline
