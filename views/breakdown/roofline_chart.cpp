#include "views/breakdown/roofline_chart.h"

#include "model/graph/wording.h"
#include "model/statistics/robust.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace layerline {

namespace {

// The rest take too little time to be seen.
constexpr std::size_t mostDiscs = 1500;

Plot::Axis logarithmicAxis(double low, double high, std::string_view unit)
{
    Plot::Axis axis{std::log10(low) - 0.25, std::log10(high) + 0.25};
    const bool isNarrow = axis.high - axis.low < 2.5;
    for (auto decade = static_cast<int>(std::floor(axis.low)); decade <= axis.high; ++decade) {
        for (const double multiple : {1, 2, 5}) {
            const double value = multiple * std::pow(10, decade);
            if ((isNarrow || multiple == 1) && std::log10(value) >= axis.low && std::log10(value) <= axis.high)
                axis.ticks.push_back(
                    {std::log10(value), value < 1000 ? QString::number(value) : quantityText(value, unit)});
        }
    }
    return axis;
}

} // namespace

RooflineChart::RooflineChart(const Uses &state) : Uses(state)
{
    setAccessibleName(tr("Roofline"));
    setMouseTracking(true);
    setFocusPolicy(Qt::ClickFocus);
    connect(&m_selection, &SelectionState::changed, this, &Plot::updateOverlay);
}

void RooflineChart::display(CostsPtr costs, Roofline roofline, Roofline::Roofs roofs)
{
    m_costs = std::move(costs);
    m_roofline = std::move(roofline);
    m_roofs = roofs;
    if (m_roofline.points.empty())
        return;
    const double ridge = roofs.macsPerSecond / roofs.bytesPerSecond;
    const auto [left, right] = std::ranges::minmax(m_roofline.points, {}, &Roofline::Point::macsPerByte);
    const double slowest = std::ranges::min(m_roofline.points, {}, &Roofline::Point::macsPerSecond).macsPerSecond;
    Axis x = logarithmicAxis(std::min(left.macsPerByte, ridge), std::max(right.macsPerByte, ridge), "");
    Axis y = logarithmicAxis(std::min(slowest, roofs.macsPerSecond),
                             std::max(roofs.macsPerSecond, m_roofline.best.macsPerSecond), "");
    Series roof{.line = theme().mutedText, .width = 1.5};
    for (const double at : {x.low, std::log10(ridge), x.high})
        roof.points << QPointF(at, std::log10(roofs.rateAt(std::pow(10, at))));
    show(std::move(x), std::move(y), {roof});
}

QPointF RooflineChart::positionOf(const Roofline::Point &point) const
{
    return toPixel({std::log10(point.macsPerByte), std::log10(point.macsPerSecond)});
}

double RooflineChart::radiusOf(const Roofline::Point &point) const
{
    return 2.5 + 11 * heatLevel(ratioOf(m_costs->statistics[point.layer].self,
                                        m_costs->statistics[m_roofline.points[0].layer].self));
}

QString RooflineChart::describe(LayerId layer) const
{
    const auto point = std::ranges::find(m_roofline.points, layer, &Roofline::Point::layer);
    if (point == m_roofline.points.end())
        return {};
    return (m_roofs.isBoundByMemory(*point) ? tr("%1 is bound by memory traffic, and reaches %2 of that roof.")
                                            : tr("%1 is bound by compute, and reaches %2 of that roof."))
        .arg(plain(mention(m_costs->graph(), layer)),
             percentText(point->macsPerSecond / m_roofs.rateAt(point->macsPerByte)));
}

void RooflineChart::paintOver(QPainter &painter)
{
    painter.setFont(smallFont());
    painter.setPen(theme().mutedText);
    painter.drawText(area().adjusted(6, 0, 0, 0), Qt::AlignTop, tr("↑ MACs a second"));
    painter.drawText(area().adjusted(0, 0, -4, -3), Qt::AlignBottom | Qt::AlignRight, tr("MACs a byte →"));
    for (const Roofline::Point &point : m_roofline.points | std::views::take(mostDiscs)) {
        const double level =
            ratioOf(m_costs->statistics[point.layer].self, m_costs->statistics[m_roofline.points[0].layer].self);
        painter.setPen(blend(theme().time(level), theme().text, 0.3));
        painter.setBrush(withAlpha(theme().time(level), 0.8));
        painter.drawEllipse(positionOf(point), radiusOf(point), radiusOf(point));
    }
    if (const auto chosen = std::ranges::find(m_roofline.points, m_selection->layer, &Roofline::Point::layer);
        chosen != m_roofline.points.end()) {
        painter.setPen(QPen(theme().accent, 2.5));
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(positionOf(*chosen), radiusOf(*chosen) + 3, radiusOf(*chosen) + 3);
    }
}

const Roofline::Point *RooflineChart::pointAt(QPointF position) const
{
    const auto shown = m_roofline.points | std::views::take(mostDiscs);
    const auto distance = [&](const Roofline::Point &point) { return QLineF(position, positionOf(point)).length(); };
    const auto nearest = std::ranges::min_element(shown, {}, distance);
    return nearest != shown.end() && distance(*nearest) <= radiusOf(*nearest) + 6 ? &*nearest : nullptr;
}

void RooflineChart::mousePressEvent(QMouseEvent *event)
{
    if (const Roofline::Point *point = pointAt(event->position()))
        m_selection.selectLayer({m_costs->statistics.network, point->layer});
}

void RooflineChart::mouseMoveEvent(QMouseEvent *event)
{
    const Roofline::Point *point = pointAt(event->position());
    QToolTip::showText(event->globalPosition().toPoint(),
                       point ? tooltip(describe(point->layer), {tr("%1 at %2 MACs a byte")
                                                                    .arg(quantityText(point->macsPerSecond, "MAC/s"),
                                                                         quantityText(point->macsPerByte))})
                             : QString(),
                       this);
}

} // namespace layerline
