#include "views/graph/graph_painter.h"

#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QPainter>
#include <QPainterPath>

namespace layerline {
namespace {

constexpr double smallestScaleWithText = 0.42;
constexpr double smallestScaleWithEdges = 0.12;

// Text in layout units, which must not follow the screen's dots per inch.
QFont layoutFont(int pixels, QFont::Weight weight)
{
    QFont font = smallFont(weight);
    font.setPixelSize(pixels);
    font.setHintingPreference(QFont::PreferNoHinting);
    return font;
}

QPointF toQt(LayoutPoint point)
{
    return {point.x, point.y};
}

} // namespace

GraphPainter::GraphPainter(const Session &session, const GraphPicture &picture,
                           const std::optional<GraphColouring> &colouring)
    : m_session(session),
      m_picture(picture),
      m_colouring(colouring),
      m_looks(picture.layout.nodes.size()),
      m_hasMatches(!session.searchMatches().empty())
{
    for (std::size_t node = 0; node < m_looks.size(); ++node) {
        m_looks[node].value = colouring ? colouring->valueOf(picture.layout.nodes[node].layers) : std::nullopt;
        m_looks[node].backend = picture.backendOf(node);
    }
    for (const LayerId layer : session.annotations().emphasisedLayers) {
        if (const auto node = picture.nodeOf(layer))
            m_looks[*node].isEmphasised = true;
    }
    // Of several emphasised inputs, all but the lowest skip part of the path. Edges are in order of their start.
    for (const LayoutEdge &edge : picture.layout.edges) {
        if (m_looks[edge.from].isEmphasised && m_looks[edge.to].isEmphasised)
            m_looks[edge.to].emphasisedInput = edge.from;
    }
    for (const LayerRef match : session.searchMatches()) {
        if (const auto node = match.network == picture.network ? picture.nodeOf(match.layer) : std::nullopt)
            m_looks[*node].isMatch = true;
    }
    m_hasCrossings =
        std::ranges::any_of(picture.layout.edges, [&](const LayoutEdge &edge) { return isCrossing(edge); });
}

bool GraphPainter::isCrossing(const LayoutEdge &edge) const
{
    const std::string_view from = m_looks[edge.from].backend;
    const std::string_view to = m_looks[edge.to].backend;
    return !from.empty() && !to.empty() && from != to;
}

QColor GraphPainter::fillOf(std::size_t node) const
{
    const auto &value = m_looks[node].value;
    if (!value)
        return theme().surface;
    return m_colouring->diverges ? theme().change(value->level) : theme().heat(value->level);
}

void GraphPainter::paint(QPainter &painter, const QRectF &visible, double scale) const
{
    const GraphLayout &layout = m_picture.layout;
    painter.setRenderHint(QPainter::Antialiasing, scale >= 2 * smallestScaleWithEdges);
    if (scale >= smallestScaleWithEdges) {
        constexpr double reach = (GraphLayout::longestEdgeRows + 1) * GraphLayout::rowPitch;
        const QRectF near = visible.adjusted(-GraphLayout::nodeWidth, -GraphLayout::rowPitch, GraphLayout::nodeWidth,
                                             GraphLayout::rowPitch);
        for (const LayoutEdge &edge : layout.edges) {
            const LayoutPoint from = edge.points.front();
            const LayoutPoint to = edge.points.back();
            const bool isNear = edge.isStub ? near.contains(toQt(from)) || near.contains(toQt(to))
                                            : from.y < near.bottom() && to.y > near.top() &&
                                                  std::max(from.x, to.x) > near.left() - reach &&
                                                  std::min(from.x, to.x) < near.right() + reach;
            if (isNear)
                paintEdge(painter, edge, scale);
        }
    }
    const QRectF reach = visible.adjusted(-4, -4, 4, 4);
    for (std::size_t node = m_picture.firstNodeFrom(reach.top());
         node < layout.nodes.size() && layout.nodes[node].topLeft.y < reach.bottom(); ++node) {
        if (m_picture.rectOf(node).intersects(reach))
            paintNode(painter, node, scale);
    }
}

void GraphPainter::paintEdge(QPainter &painter, const LayoutEdge &edge, double scale) const
{
    const std::optional<std::size_t> selected = m_picture.nodeOf(m_session.selection().layer);
    QPen pen(blend(theme().mutedText, theme().surface, 0.3), scale < smallestScaleWithText ? 0 : 1.2);
    if (selected == edge.from || selected == edge.to)
        pen = QPen(theme().accent, 2);
    else if (m_looks[edge.to].emphasisedInput == edge.from)
        pen = QPen(theme().text, 2.5);
    else if (isCrossing(edge))
        pen = QPen(theme().warning, 1.8);
    if (isCrossing(edge))
        pen.setDashPattern({2.5, 1.5});
    else if (!m_picture.graph->hasEdges)
        pen.setStyle(Qt::DotLine);
    pen.setCapStyle(Qt::FlatCap);

    constexpr double arrow = 5;
    const QPointF start = toQt(edge.points.front());
    const QPointF end = toQt(edge.points.back());
    QPainterPath path(start);
    if (edge.isStub) {
        path.lineTo(start + QPointF(0, 7));
        path.addEllipse(start + QPointF(0, 9), 2, 2);
        path.addEllipse(end - QPointF(0, 11), 2, 2);
        path.moveTo(end - QPointF(0, 9));
        path.lineTo(end);
    }
    for (std::size_t index = 1; index < edge.points.size() && !edge.isStub; ++index) {
        const QPointF from = path.currentPosition();
        const QPointF to = toQt(edge.points[index]) - QPointF(0, index + 1 == edge.points.size() ? arrow - 1 : 0);
        const double middle = (from.y() + to.y()) / 2;
        if (from.x() == to.x() || scale < smallestScaleWithText)
            path.lineTo(to);
        else
            path.cubicTo({from.x(), middle}, {to.x(), middle}, to);
    }
    painter.strokePath(path, pen);
    if (scale >= smallestScaleWithText) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(pen.color());
        painter.drawConvexPolygon(QPolygonF({end, end + QPointF(-3.5, -arrow), end + QPointF(3.5, -arrow)}));
    }
}

void GraphPainter::paintNode(QPainter &painter, std::size_t node, double scale) const
{
    const QRectF rect = m_picture.rectOf(node);
    const auto &hovered = m_session.hoveredLayer();
    const bool isSelected = m_picture.nodeOf(m_session.selection().layer) == node;
    const bool isHovered = hovered && hovered->network == m_picture.network && m_picture.nodeOf(hovered->layer) == node;
    const QColor fill = fillOf(node);
    if (scale < smallestScaleWithText / 2) {
        const QColor colour =
            isSelected || m_looks[node].isMatch ? theme().accent : blend(fill, theme().mutedText, 0.15);
        painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo(QSizeF(1, 1) / scale)), colour);
        return;
    }
    painter.setOpacity(m_hasMatches && !m_looks[node].isMatch ? 0.35 : 1);
    QPen outline(blend(fill, theme().text, 0.22), 1);
    painter.setBrush(fill);
    if (m_picture.layout.nodes[node].group) {
        painter.setPen(outline);
        painter.drawRoundedRect(rect.translated(3, 3), 6, 6);
    }
    if (isSelected || isHovered)
        outline = QPen(theme().accent, isSelected ? 3 : 1.5);
    else if (m_looks[node].isEmphasised)
        outline = QPen(theme().text, 2);
    painter.setPen(outline);
    painter.drawRoundedRect(rect, 6, 6);
    if (scale >= smallestScaleWithText)
        paintNodeText(painter, node);
    painter.setOpacity(1);
}

void GraphPainter::paintNodeText(QPainter &painter, std::size_t node) const
{
    static const QFont titleFont = layoutFont(12, QFont::Medium);
    static const QFont detailFont = layoutFont(11, QFont::Normal);
    static const QFont badgeFont = layoutFont(9, QFont::Medium);
    const LayoutNode &laidOut = m_picture.layout.nodes[node];
    const NodeLook &look = m_looks[node];
    const QRectF inner = m_picture.rectOf(node).adjusted(8, 3, -6, -4);
    const QRectF upper(inner.topLeft(), QSizeF(inner.width(), 16));
    QRectF lower(inner.left(), inner.bottom() - 14, inner.width(), 14);
    const QColor ink = Theme::textOn(fillOf(node));

    if (!look.backend.empty()) {
        painter.setFont(badgeFont);
        const QString name =
            painter.fontMetrics().elidedText(plain(look.backend), Qt::ElideRight, laidOut.group ? 60 : 108);
        QRectF badge = lower.adjusted(0, 0.5, 0, -0.5);
        badge.setLeft(badge.right() - painter.fontMetrics().horizontalAdvance(name) - 10);
        const QColor colour = theme().backend(look.backend);
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        painter.drawRoundedRect(badge, 6.5, 6.5);
        painter.setPen(Theme::textOn(colour));
        painter.drawText(badge, Qt::AlignCenter, name);
        lower.setRight(badge.left() - 2);
    }
    const auto write = [&](const QRectF &rect, const QFont &font, const QString &text, Qt::TextElideMode mode) {
        painter.setFont(font);
        painter.drawText(rect, Qt::AlignVCenter, QFontMetricsF(font).elidedText(text, mode, rect.width()));
    };
    QStringList details;
    if (look.value)
        details << look.value->label;
    if (laidOut.group)
        details << countText(laidOut.layers.size(), "layer");
    painter.setPen(ink);
    write(upper, titleFont, (laidOut.group ? "+ " : "") + m_picture.titleOf(node), Qt::ElideMiddle);
    write(lower, detailFont, details.join(" · "), Qt::ElideRight);
}

QPixmap GraphPainter::thumbnail(QSize size, double pixelRatio) const
{
    QPixmap pixmap(size * pixelRatio);
    pixmap.setDevicePixelRatio(pixelRatio);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    const QTransform shrink =
        QTransform::fromScale(size.width() / m_picture.layout.width, size.height() / m_picture.layout.height);
    // The strongest go on top, where a pixel holds many nodes.
    std::vector<std::pair<double, std::size_t>> byLevel;
    byLevel.reserve(m_looks.size());
    for (std::size_t node = 0; node < m_looks.size(); ++node)
        byLevel.emplace_back(m_looks[node].value ? std::abs(m_looks[node].value->level) : 0, node);
    std::ranges::sort(byLevel);
    for (const auto &[level, node] : byLevel) {
        const QRectF rect = shrink.mapRect(m_picture.rectOf(node));
        painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo({1, 1})),
                         m_looks[node].isMatch ? theme().accent
                                               : blend(fillOf(node), theme().mutedText, 0.3 * (1 - level)));
    }
    return pixmap;
}

void GraphPainter::paintLegend(QPainter &painter, QRect rect) const
{
    painter.fillRect(rect, theme().surface);
    painter.fillRect(rect.left(), rect.top(), rect.width(), 1, theme().line);
    painter.setFont(smallFont());
    painter.setPen(theme().mutedText);
    if (!m_picture.graph->hasEdges) {
        painter.drawText(rect.adjusted(10, 4, 0, 0), QObject::tr("Execution order: this format has no edges"));
        rect.setTop(rect.top() + painter.fontMetrics().height() + 2);
    }
    int x = rect.left() + 10;
    const auto write = [&](const QString &text) {
        painter.drawText(QRect(x, rect.top(), rect.right() - x, rect.height()), Qt::AlignVCenter, text);
        x += painter.fontMetrics().horizontalAdvance(text) + 6;
    };
    constexpr int rampWidth = 56;
    if (m_colouring) {
        write(m_colouring->title + " ");
        write(m_colouring->lowLabel);
        for (int step = 0; step < rampWidth; ++step) {
            const double level = step / (rampWidth - 1.0);
            painter.fillRect(x + step, rect.center().y() - 3, 1, 8,
                             m_colouring->diverges ? theme().change(2 * level - 1) : theme().heat(std::sqrt(level)));
        }
        x += rampWidth + 6;
        write(m_colouring->highLabel);
    }
    const QString crossing = QObject::tr("backend change");
    if (m_hasCrossings && x + 30 + painter.fontMetrics().horizontalAdvance(crossing) < rect.right()) {
        for (const int dash : {6, 13, 20})
            painter.fillRect(x + dash, rect.center().y(), 4, 2, theme().warning);
        x += 29;
        write(crossing);
    }
}

QString GraphPainter::tooltipOf(std::size_t node) const
{
    constexpr qsizetype mostLines = 12;
    const LayoutNode &laidOut = m_picture.layout.nodes[node];
    QStringList lines;
    if (m_looks[node].value)
        lines << m_colouring->title + ": " + m_looks[node].value->label;
    if (laidOut.group) {
        lines << QObject::tr("%1. Double-click to unfold.").arg(countText(laidOut.layers.size(), "layer"));
    } else if (const StatisticsPtr &statistics = m_session.scopedStatistics()) {
        const auto &times = (*statistics)[laidOut.layers.front()].durations;
        lines << (times ? QObject::tr("Median %1 in %2")
                              .arg(durationText(times->median), countText(times->count, "execution"))
                        : QObject::tr("It never ran"));
    }
    if (!m_looks[node].backend.empty())
        lines << plain(m_looks[node].backend);
    for (const LayoutEdge &edge : m_picture.layout.edges) {
        if (edge.isStub && (edge.from == node || edge.to == node) && lines.size() < mostLines)
            lines << (edge.from == node ? QObject::tr("Far edge to %1").arg(m_picture.titleOf(edge.to))
                                        : QObject::tr("Far edge from %1").arg(m_picture.titleOf(edge.from)));
    }
    return tooltip(m_picture.titleOf(node), lines);
}

} // namespace layerline
