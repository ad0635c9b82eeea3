#include "views/timeline/flow_arrows.h"

#include "views/kit/theme.h"

#include <QPainter>
#include <QPainterPath>

namespace layerline {
namespace {

constexpr std::size_t mostArrows = 60;

void paintArrow(QPainter &painter, const QRectF &from, const QRectF &to, const QColor &colour, double width)
{
    if (from.isEmpty() || to.isEmpty())
        return;
    const double down = to.top() > from.top() ? 1 : -1;
    const QPointF start(from.left() + std::min(from.width() / 2, 6.0), down > 0 ? from.bottom() : from.top());
    const QPointF tip(to.left() + std::min(to.width() / 2, 6.0), down > 0 ? to.top() : to.bottom());
    const QPointF neck = tip - QPointF(0, 6 * down);
    const QPointF pull(0, down * std::max(12.0, std::abs(neck.y() - start.y()) / 2));
    QPainterPath path(start);
    path.cubicTo(start + pull, neck - pull, neck);
    painter.strokePath(path, QPen(colour, width));
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawConvexPolygon(QPolygonF({tip, neck + QPointF(-3.5, 0), neck + QPointF(3.5, 0)}));
}

} // namespace

// A layer's execution on a device stands for the kernels that follow it in the table.
const std::vector<Flow> &FlowArrows::flowsOf(SpanId focus)
{
    if (std::exchange(m_focus, focus) == focus)
        return m_ofFocus;
    const Trace &trace = m_document.trace();
    auto end = toId<SpanId>(raw(focus) + 1);
    while (trace.siteOf(focus).executedLayer() && trace.spans.contains(end) &&
           trace.siteOf(end).role == SiteRole::Kernel)
        end = toId<SpanId>(raw(end) + 1);
    const auto isOwn = [&](const Flow &flow) { return flow.from == focus || (focus <= flow.to && flow.to < end); };
    return m_ofFocus = toVector(trace.flows.values() | std::views::filter(isOwn) | std::views::take(mostArrows));
}

void FlowArrows::paint(QPainter &painter, const TimeScale &scale, const std::function<QRectF(SpanId)> &rectOf)
{
    const Trace &trace = m_document.trace();
    const auto firstFrom = [&](Nanoseconds time) {
        return trace.flows.partitionPoint([&](const Flow &flow) { return trace.spans.time(flow.from).begin < time; });
    };
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    const std::size_t first = firstFrom(scale.range.begin);
    const std::size_t end = firstFrom(scale.range.end);
    for (std::size_t row = first; row < end && end - first <= mostArrows; ++row)
        paintArrow(painter, rectOf(trace.flows[row].from), rectOf(trace.flows[row].to),
                   withAlpha(theme().mutedText, 0.55), 1);
    if (const std::optional<SpanId> focus = trace.flows.empty() ? std::nullopt : m_selection.focusSpan()) {
        for (const Flow &flow : flowsOf(*focus))
            paintArrow(painter, rectOf(flow.from), rectOf(flow.to), theme().accent, 2);
    }
    painter.restore();
}

} // namespace layerline
