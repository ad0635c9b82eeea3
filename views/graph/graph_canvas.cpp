#include "views/graph/graph_canvas.h"

#include "model/graph/wording.h"
#include "views/kit/screen_canvas.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace layerline {
namespace {

constexpr double margin = 12;
constexpr int minimapWidth = 38;
constexpr double smallestReadableScale = 0.75;

} // namespace

GraphCanvas::GraphCanvas(const Uses &state) : Uses(state)
{
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(160, 80);
    addAction(tr("Fold or unfold"), this, [this] {
        if (m_picture && m_picture->nodeOf(m_selection->layer))
            emit foldToggled(*m_selection->layer);
    });
    connect(&m_selection, &SelectionState::changed, this, qOverload<>(&QWidget::update));
    connect(&m_selection, &SelectionState::hoverChanged, this, qOverload<>(&QWidget::update));
}

void GraphCanvas::setPicture(std::shared_ptr<const GraphPicture> picture)
{
    m_painter.reset();
    const std::shared_ptr<const GraphPicture> before = std::exchange(m_picture, std::move(picture));
    if (!m_picture)
        return;
    const bool isNew = !before || before->network != m_picture->network;
    m_isFittedToWidth = m_isFittedToWidth || isNew;
    if (m_isFittedToWidth)
        fitWidth();
    const auto spineOf = [](const GraphPicture &of) {
        return of.boxOf(of.layout.nodeOfLayer.front()).x + GraphLayout::nodeWidth / 2;
    };
    centreOn(isNew ? QPointF(spineOf(*m_picture), 0) : m_centre + QPointF(spineOf(*m_picture) - spineOf(*before), 0));
}

void GraphCanvas::setColouring(const std::optional<GraphColouring> &colouring)
{
    if (m_picture) {
        GraphPainter::Marks marks{m_highlights->layers};
        for (const LayerRef match : m_highlights->searchMatches) {
            std::vector<LayerId> &matches = marks.matches ? *marks.matches : marks.matches.emplace();
            if (match.network == m_picture->network)
                matches.push_back(match.layer);
        }
        if (const std::optional<std::string> &backend = m_highlights->onlyBackend) {
            marks.matches = marks.matches.value_or(toVector(m_picture->graph->ids()));
            std::erase_if(*marks.matches, [&](LayerId id) {
                return !m_picture->nodeOf(id) || (*m_picture->graph)[id].backend != backend;
            });
        }
        const CostsPtr costs = m_summaries.scoped();
        marks.statistics = costs && costs->statistics.network == m_picture->network ? &costs->statistics : nullptr;
        m_painter.emplace(*m_picture, colouring, marks, theme().isDark);
    }
    m_thumbnail = {};
    update();
}

QRect GraphCanvas::graphArea() const
{
    const int legendLines = m_picture && !m_picture->graph->hasEdges ? 2 : 1;
    return rect().adjusted(0, 0, -minimapWidth, -legendLines * static_cast<int>(GraphPainter::legendLineHeight) - 6);
}

QRect GraphCanvas::minimapRect() const
{
    const QRect room(graphArea().right() + 6, 8, minimapWidth - 11, graphArea().height() - 16);
    // A long network is stretched sideways to stay visible, but a short one is not stretched to fill the height.
    const double natural = m_picture ? 3 * room.width() * m_picture->layout.height / m_picture->layout.width : 0;
    return {room.topLeft(),
            QSize(room.width(), std::max(8, static_cast<int>(std::min<double>(room.height(), natural))))};
}

QTransform GraphCanvas::transform() const
{
    const QPointF offset = QRectF(graphArea()).center() - m_centre * m_scale;
    return {m_scale, 0, 0, m_scale, std::round(offset.x()) + 0.5, std::round(offset.y()) + 0.5};
}

QRectF GraphCanvas::rectOfNode(std::size_t node) const
{
    return toQt(m_picture->boxOf(node));
}

QRectF GraphCanvas::rectOf(LayerId layer) const
{
    const std::optional<std::size_t> node = m_picture ? m_picture->nodeOf(layer) : std::nullopt;
    return node ? transform().mapRect(rectOfNode(*node)) : QRectF();
}

std::optional<std::size_t> GraphCanvas::nodeAt(QPointF position) const
{
    if (!m_painter || !graphArea().contains(position.toPoint()))
        return std::nullopt;
    const QPointF point = transform().inverted().map(position);
    return m_picture->nodeAt({point.x(), point.y()});
}

// Keeps the graph in view: centred along an axis where it fits, and otherwise with no empty space beyond its ends.
void GraphCanvas::centreOn(QPointF point)
{
    if (!m_picture)
        return;
    m_revealed.reset();
    const auto confine = [&](double value, double extent, int room) {
        const double half = (room / 2.0 - margin) / m_scale;
        return 2 * half >= extent ? extent / 2 : std::clamp(value, half, extent - half);
    };
    m_centre = {confine(point.x(), m_picture->layout.width, graphArea().width()),
                confine(point.y(), m_picture->layout.height, graphArea().height())};
    update();
}

void GraphCanvas::fitWidth()
{
    m_scale = std::clamp((graphArea().width() - 2 * margin) / m_picture->layout.width, smallestReadableScale, 1.0);
}

void GraphCanvas::fitAll()
{
    if (!m_picture)
        return;
    const double before = m_scale;
    zoomAt({}, 0);
    // A second press goes back to a readable size.
    m_isFittedToWidth = m_scale == before;
    if (m_isFittedToWidth)
        fitWidth();
    centreOn(m_centre);
}

void GraphCanvas::zoomAt(QPointF position, double factor)
{
    if (!m_picture)
        return;
    const QSizeF room = QSizeF(graphArea().size()) - QSizeF(2 * margin, 2 * margin);
    const double whole =
        std::min({1.0, room.width() / m_picture->layout.width, room.height() / m_picture->layout.height});
    const QPointF anchor = transform().inverted().map(position);
    m_scale = std::clamp(m_scale * factor, std::max(whole, 1e-6), 3.0);
    m_isFittedToWidth = false;
    centreOn(anchor - (position - QRectF(graphArea()).center()) / m_scale);
}

void GraphCanvas::reveal(LayerId layer)
{
    const std::optional<std::size_t> node = m_picture ? m_picture->nodeOf(layer) : std::nullopt;
    if (!node)
        return;
    if (!QRectF(graphArea()).contains(rectOf(layer))) {
        // Sideways it centres the rows around the node, as far as that leaves the node in view.
        const QRectF own = rectOfNode(*node);
        const QSizeF half = (QSizeF(graphArea().size()) / 2 - QSizeF(margin, margin)) / m_scale;
        QRectF around = own;
        for (std::size_t other = 0; other < m_picture->layout.nodes.size(); ++other) {
            if (std::abs(rectOfNode(other).top() - own.top()) < half.height())
                around |= rectOfNode(other);
        }
        const double leeway = std::max(0.0, half.width() - own.width() / 2);
        centreOn(own.center() + QPointF(std::clamp(around.center().x() - own.center().x(), -leeway, leeway), 0));
    }
    m_revealed = layer;
}

void GraphCanvas::resizeEvent(QResizeEvent *event)
{
    m_thumbnail = {};
    if (!m_picture)
        return;
    // The top edge stays where it is.
    const int heightBefore = event->oldSize().height() - (height() - graphArea().height());
    const double top = m_centre.y() - std::max(0, heightBefore) / 2.0 / m_scale;
    const std::optional<LayerId> revealed = m_revealed;
    if (m_isFittedToWidth)
        fitWidth();
    centreOn({m_centre.x(), top + graphArea().height() / 2.0 / m_scale});
    if (revealed)
        reveal(*revealed);
}

void GraphCanvas::paintEvent(QPaintEvent *)
{
    QPainter painter(this);
    painter.fillRect(rect(), theme().surface);
    if (!m_painter)
        return;
    painter.save();
    painter.setClipRect(graphArea());
    painter.setTransform(transform());
    painter.setRenderHint(QPainter::Antialiasing, m_scale >= 0.24);
    const std::optional<LayerRef> &hovered = m_selection.hoveredLayer();
    m_painter->selectedNode = m_picture->nodeOf(m_selection->layer);
    m_painter->hoveredNode =
        hovered && hovered->network == m_picture->network ? m_picture->nodeOf(hovered->layer) : std::nullopt;
    ScreenCanvas canvas(painter);
    const QRectF visible = transform().inverted().mapRect(QRectF(graphArea()));
    m_painter->paint(canvas, {visible.x(), visible.y(), visible.width(), visible.height()}, m_scale);
    painter.restore();
    paintMinimap(painter);
    painter.fillRect(0, graphArea().bottom() + 1, width(), 1, theme().line);
    m_painter->paintLegend(canvas, {10, graphArea().bottom() + 4.0, width() - 12.0});
}

void GraphCanvas::drawThumbnail(QSize size)
{
    m_thumbnail = QPixmap(size * devicePixelRatioF());
    m_thumbnail.setDevicePixelRatio(devicePixelRatioF());
    m_thumbnail.fill(Qt::transparent);
    QPainter painter(&m_thumbnail);
    const QTransform shrink =
        QTransform::fromScale(size.width() / m_picture->layout.width, size.height() / m_picture->layout.height);
    // The strongest go on top, where a pixel holds many nodes.
    std::vector<std::pair<double, std::size_t>> byLevel(m_picture->layout.nodes.size());
    for (std::size_t node = 0; node < byLevel.size(); ++node)
        byLevel[node] = {m_painter->lookOf(node).value ? std::abs(m_painter->lookOf(node).value->level) : 0, node};
    std::ranges::sort(byLevel);
    for (const auto &[level, node] : byLevel) {
        const QRectF rect = shrink.mapRect(rectOfNode(node));
        const GraphPainter::NodeLook &look = m_painter->lookOf(node);
        painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo({1, 1})),
                         look.isMatch ? theme().accent : blend(look.fill, theme().mutedText, 0.3 * (1 - level)));
    }
}

QString GraphCanvas::tooltipOf(std::size_t node) const
{
    constexpr qsizetype mostLines = 12;
    const LayoutNode &laidOut = m_picture->layout.nodes[node];
    const GraphPainter::NodeLook &look = m_painter->lookOf(node);
    QStringList lines;
    if (look.value)
        lines << plain(m_painter->colouring()->title + ": " + look.value->label);
    if (laidOut.group) {
        lines << tr("%1. Double-click to unfold.").arg(countText(laidOut.layers.size(), "layer"));
    } else if (const CostsPtr costs = m_summaries.scoped()) {
        const auto &times = costs->statistics[laidOut.layers.front()].durations;
        lines << (times ? tr("Typically %1, in %2")
                              .arg(plain(costs->format(times->typical())), countText(times->count, "execution"))
                        : tr("It has no time of its own"));
        if (const std::string operators = operatorsOf((*m_picture->graph)[laidOut.layers.front()]); !operators.empty())
            lines << plain(operators);
        for (const auto &[name, time] : costs->statistics[laidOut.layers.front()].kernels | std::views::take(4))
            lines << tr("Kernel %1").arg(plain(shortened(costs->trace->strings[name], 80)));
    }
    if (look.backend)
        lines << plain(*look.backend->backend);
    for (const LayoutEdge &edge : m_picture->layout.edges) {
        if (edge.isStub && (edge.from == node || edge.to == node) && lines.size() < mostLines)
            lines << (edge.from == node ? tr("Far edge to %1") : tr("Far edge from %1"))
                         .arg(plain(m_picture->titleOf(edge.from == node ? edge.to : edge.from)));
    }
    return tooltip(plain(m_picture->titleOf(node)), lines);
}

void GraphCanvas::paintMinimap(QPainter &painter)
{
    const QRect map = minimapRect();
    if (m_thumbnail.isNull())
        drawThumbnail(map.size());
    painter.fillRect(QRect(graphArea().right() + 1, 0, minimapWidth, graphArea().height()), theme().raised);
    painter.drawPixmap(map.topLeft(), m_thumbnail);
    const QTransform toMap(map.width() / m_picture->layout.width, 0, 0, map.height() / m_picture->layout.height,
                           map.left(), map.top());
    QRectF frame =
        toMap.mapRect(transform().inverted().mapRect(QRectF(graphArea()))) & QRectF(map.adjusted(-3, -3, 2, 2));
    frame.setHeight(std::max(frame.height(), 3.0));
    painter.setPen(theme().accent);
    painter.setBrush(withAlpha(theme().accent, 0.08));
    painter.drawRect(frame.toRect());
    if (const auto node = m_picture->nodeOf(m_selection->layer))
        painter.fillRect(toMap.mapRect(rectOfNode(*node)).adjusted(-1, -1, 1, 1), theme().accent);
}

void GraphCanvas::selectNode(std::size_t node)
{
    // A folded node stands for its heaviest layer.
    const auto heat = [&](LayerId layer) { return m_summaries.heatOf({m_picture->network, layer}); };
    m_selection.selectLayer({m_picture->network, std::ranges::max(m_picture->layout.nodes[node].layers, {}, heat)});
}

void GraphCanvas::mousePressEvent(QMouseEvent *event)
{
    if (event->button() == Qt::RightButton) {
        if (const std::optional<std::size_t> node = nodeAt(event->position()))
            selectNode(*node);
        return;
    }
    m_dragFrom = event->position();
    m_drag = event->position().x() > graphArea().right() ? Drag::Minimap : Drag::Pressed;
    if (m_drag == Drag::Minimap)
        mouseMoveEvent(event);
}

void GraphCanvas::mouseMoveEvent(QMouseEvent *event)
{
    if (!m_picture)
        return;
    const QPointF position = event->position();
    if (m_drag == Drag::Pressed && (position - m_dragFrom).manhattanLength() >= QApplication::startDragDistance())
        m_drag = Drag::Panning;
    if (m_drag == Drag::Minimap) {
        const QRectF map = minimapRect();
        centreOn({(position.x() - map.left()) / map.width() * m_picture->layout.width,
                  (position.y() - map.top()) / map.height() * m_picture->layout.height});
    } else if (m_drag == Drag::Panning) {
        centreOn(m_centre - (position - std::exchange(m_dragFrom, position)) / m_scale);
    } else {
        const std::optional<std::size_t> node = nodeAt(position);
        setCursor(node ? Qt::PointingHandCursor : Qt::ArrowCursor);
        m_selection.hoverLayer(
            node ? std::optional(LayerRef{m_picture->network, m_picture->layout.nodes[*node].layers.front()})
                 : std::nullopt);
    }
}

void GraphCanvas::mouseReleaseEvent(QMouseEvent *event)
{
    if (const auto node = nodeAt(event->position()); std::exchange(m_drag, Drag::None) == Drag::Pressed && node)
        selectNode(*node);
}

void GraphCanvas::mouseDoubleClickEvent(QMouseEvent *event)
{
    if (const std::optional<std::size_t> node = nodeAt(event->position()))
        emit foldToggled(m_picture->layout.nodes[*node].layers.front());
}

void GraphCanvas::wheelEvent(QWheelEvent *event)
{
    const QPointF step =
        event->pixelDelta().isNull() ? QPointF(event->angleDelta()) * 0.75 : QPointF(event->pixelDelta());
    if (event->modifiers() & Qt::ControlModifier)
        zoomAt(event->position(), std::pow(1.0015, event->angleDelta().y()));
    else
        centreOn(m_centre - (event->modifiers() & Qt::ShiftModifier ? step.transposed() : step) / m_scale);
}

std::optional<std::size_t> GraphCanvas::neighbour(std::size_t node, int key) const
{
    const QPointF from = rectOfNode(node).center();
    std::optional<std::size_t> best;
    const auto consider = [&](std::size_t other) {
        const auto distance = [&](std::size_t to) { return (rectOfNode(to).center() - from).manhattanLength(); };
        best = !best || distance(other) < distance(*best) ? other : best;
    };
    for (const LayoutEdge &edge : m_picture->layout.edges) {
        if (key == Qt::Key_Down && edge.from == node)
            consider(edge.to);
        if (key == Qt::Key_Up && edge.to == node)
            consider(edge.from);
    }
    for (std::size_t other = 0; other < m_picture->layout.nodes.size(); ++other) {
        const QPointF step = rectOfNode(other).center() - from;
        if (step.y() == 0 && ((key == Qt::Key_Left && step.x() < 0) || (key == Qt::Key_Right && step.x() > 0)))
            consider(other);
    }
    return best;
}

void GraphCanvas::keyPressEvent(QKeyEvent *event)
{
    const int key = event->key();
    const std::optional<std::size_t> current = m_picture ? m_picture->nodeOf(m_selection->layer) : std::nullopt;
    if (m_picture && key >= Qt::Key_Left && key <= Qt::Key_Down) {
        if (const std::optional<std::size_t> next = current ? neighbour(*current, key) : 0)
            selectNode(*next);
    } else if (key == Qt::Key_Space && current) {
        emit foldToggled(*m_selection->layer);
    } else if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus) {
        zoomBy(key == Qt::Key_Minus ? 0.8 : 1.25);
    } else {
        QWidget::keyPressEvent(event);
    }
}

bool GraphCanvas::event(QEvent *event)
{
    if (event->type() == QEvent::Leave)
        m_selection.hoverLayer(std::nullopt);
    if (event->type() == QEvent::ToolTip) {
        const auto *help = static_cast<QHelpEvent *>(event);
        const std::optional<std::size_t> node = nodeAt(help->pos());
        QToolTip::showText(help->globalPos(), node ? tooltipOf(*node) : QString(), this);
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        if (const auto *pinch = static_cast<QNativeGestureEvent *>(event);
            pinch->gestureType() == Qt::ZoomNativeGesture)
            zoomAt(pinch->position(), 1 + pinch->value());
    }
    return QWidget::event(event);
}

} // namespace layerline
