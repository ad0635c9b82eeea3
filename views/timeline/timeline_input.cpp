// What the pointer and the keys do in the timeline.

#include "views/timeline/timeline_view.h"

#include "model/trace/navigation.h"
#include "views/kit/strings.h"
#include "views/state/span_text.h"
#include "views/timeline/machine_rows.h"

#include <QApplication>
#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>

namespace layerline {

TimelineView::Hit TimelineView::hitAt(QPointF position)
{
    const int y = static_cast<int>(position.y()) - rowsOffset(position.y() <= rulerBand().bottom() + fixedHeight());
    const std::span<const TimelineRow> rows = m_rows.between(y, y);
    if (position.y() <= rulerBand().bottom() || rows.empty())
        return {};
    Hit hit{&rows.front()};
    const auto *track = std::get_if<TrackId>(&hit.row->subject);
    if (track && position.x() >= scale().left) {
        const auto lane = static_cast<std::size_t>(std::max(0, y - m_rows.topOfLane(*hit.row, 0)) / m_rows.laneHeight);
        m_painter.setScale(scale());
        if (const LaneBlock *block =
                m_painter.lanes().blockAt(*track, std::min(lane, hit.row->lanes - 1), position.x()))
            hit.block = *block;
    }
    return hit;
}

// A drag that starts in the ruler takes all.
std::vector<TrackId> TimelineView::tracksBetween(double fromY, double toY) const
{
    std::vector<TrackId> tracks;
    const auto [top, bottom] = std::minmax(fromY, toY);
    for (const TimelineRow &row :
         fromY > rulerBand().bottom() ? std::span(m_rows.rows) : std::span<const TimelineRow>()) {
        const QRect rect = rectOf(row);
        const int shownTop = std::max(rect.top(), rulerBand().bottom() + 1 + (row.isPinned ? 0 : fixedHeight()));
        if (const auto *track = std::get_if<TrackId>(&row.subject);
            track && shownTop <= std::min<double>(bottom, rect.bottom()) && rect.bottom() >= top)
            tracks.push_back(*track);
    }
    std::ranges::sort(tracks);
    return tracks;
}

// An area that starts or ends near a span's edge takes that edge, to the nanosecond.
Nanoseconds TimelineView::snappedTime(QPointF position)
{
    constexpr double reach = 4;
    if (const std::optional<LaneBlock> block = hitAt(position).block) {
        const auto distance = [&](Nanoseconds time) { return std::abs(scale().toX(time) - position.x()); };
        if (const Nanoseconds edge = std::ranges::min({block->time.begin, block->time.end}, {}, distance);
            distance(edge) <= reach)
            return edge;
    }
    return scale().toTime(position.x());
}

QString TimelineView::tooltipAt(QPointF position)
{
    const Trace &trace = m_document.trace();
    const Hit hit = hitAt(position);
    if (hit.block) {
        const QString others = tr("<p>The longest of %1 here</p>").arg(countText(hit.block->count, "span"));
        return SpanLook(*this).tooltipOf(hit.block->longest) + (hit.block->count > 1 ? others : QString());
    }
    const auto *own = hit.row && !hit.row->isHeading() ? std::get_if<MachineRow>(&hit.row->subject) : nullptr;
    if (own && own->kind != MachineRow::Kind::Gauge)
        return position.x() < scale().left ? QString()
                                           : machineTooltip(*trace.machine, *own, scale().toTime(position.x()));
    if (const auto *id = hit.row ? std::get_if<CounterId>(&hit.row->subject) : nullptr; id || own) {
        const Counter &counter = id ? trace[*id] : own->counterIn(*trace.machine);
        const auto sample =
            position.x() >= scale().left ? RowPainter::sampleAt(counter, scale().toTime(position.x())) : std::nullopt;
        if (!sample)
            return tooltip(plain(counter.info.name), {plain(counter.info.description)});
        return tooltip(plain(counter.info.name),
                       {QString::number(sample->value, 'g', 15) + " " + plain(counter.info.units),
                        tr("At %1").arg(exactText(sample->time - m_document.origin()))});
    }
    const auto *track = hit.row && position.x() < scale().left ? std::get_if<TrackId>(&hit.row->subject) : nullptr;
    return track ? tooltip(plain(trace.title(*track))) : QString();
}

void TimelineView::click(QPointF position)
{
    const Hit hit = hitAt(position);
    m_time.setArea(std::nullopt);
    if (hit.block) {
        m_selection.selectSpan(hit.block->longest, SelectionState::From::Timeline);
    } else if (!hit.row) {
        return;
    } else if (const TimelineRow::Subject subject = hit.row->subject;
               hit.row->isHeading() ||
               (position.x() < RowPainter::labelIndent && (hit.row->isCollapsed || hit.row->lanes > 1))) {
        toggleCollapsed(subject);
    } else if (const auto *network = std::get_if<NetworkId>(&subject)) {
        m_selection.selectNetwork(*network);
    } else if (const auto *counter = std::get_if<CounterId>(&subject)) {
        m_selection.selectCounter(*counter);
    } else if (const auto *track = std::get_if<TrackId>(&subject); track && position.x() < scale().left) {
        m_selection.selectTrack(*track);
    }
}

void TimelineView::mousePressEvent(QMouseEvent *event)
{
    if (event->button() == Qt::RightButton) {
        prepareMenu(event->position());
        const Nanoseconds time = scale().toTime(event->position().x());
        if (const bool isInArea = m_time.area() && m_time.area()->time.contains({time, time});
            !isInArea && hitAt(event->position()).block)
            click(event->position());
        return;
    }
    m_dragFrom = event->position();
    m_measureFrom = snappedTime(m_dragFrom);
    const bool pans = event->button() == Qt::MiddleButton || event->modifiers() & Qt::ShiftModifier;
    m_drag = overviewBand().contains(event->pos()) ? Drag::Overview : pans ? Drag::Panning : Drag::Pressed;
    if (m_drag == Drag::Overview)
        mouseMoveEvent(event);
}

void TimelineView::mouseMoveEvent(QMouseEvent *event)
{
    const QPointF position = event->position();
    if (m_drag == Drag::Pressed && std::abs(position.x() - m_dragFrom.x()) >= QApplication::startDragDistance())
        m_drag = Drag::Measuring;
    if (m_drag == Drag::Overview) {
        const Nanoseconds width = m_time.visibleRange().duration();
        const Nanoseconds begin = wholeScale().toTime(position.x()) - width / 2;
        if (position.x() < scale().left && m_dragFrom.x() < scale().left)
            m_time.fit(m_document.trace().extent);
        else
            m_time.setVisibleRange({begin, begin + width});
    } else if (m_drag == Drag::Panning) {
        const QPointF step = position - std::exchange(m_dragFrom, position);
        m_time.pan(-step.x() / scale().width);
        verticalScrollBar()->setValue(verticalScrollBar()->value() - static_cast<int>(step.y()));
    } else if (m_drag == Drag::Measuring) {
        const Nanoseconds to = snappedTime(position);
        m_time.setArea(Area{{std::min(m_measureFrom, to), std::max(m_measureFrom, to)},
                            tracksBetween(m_dragFrom.y(), position.y())});
    } else {
        const std::optional<LaneBlock> block = hitAt(position).block;
        m_selection.hoverLayer(block ? layerOf(m_document.trace(), block->longest) : std::nullopt);
    }
    m_time.setPointerTime(position.x() >= scale().left ? std::optional(scale().toTime(position.x())) : std::nullopt);
}

void TimelineView::mouseReleaseEvent(QMouseEvent *event)
{
    if (const Drag drag = std::exchange(m_drag, Drag::None); drag == Drag::Pressed)
        click(event->position());
    else if (drag == Drag::Measuring)
        emit areaChosen();
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent *event)
{
    if (const std::optional<LaneBlock> block = hitAt(event->position()).block)
        m_time.fit(block->time);
}

void TimelineView::zoomAt(double x, double factor)
{
    m_time.setPointerTime(scale().toTime(x));
    m_time.zoom(factor);
}

void TimelineView::wheelEvent(QWheelEvent *event)
{
    const QPoint turn = event->angleDelta();
    const int sideways = event->modifiers() & Qt::ShiftModifier    ? turn.y() + turn.x()
                         : std::abs(turn.x()) > std::abs(turn.y()) ? turn.x()
                                                                   : 0;
    if (event->modifiers() & Qt::ControlModifier)
        zoomAt(event->position().x(), std::pow(0.997, turn.y()));
    else if (sideways != 0)
        m_time.pan(-sideways / 1200.0);
    else
        QAbstractScrollArea::wheelEvent(event);
}

void TimelineView::keyPressEvent(QKeyEvent *event)
{
    const std::optional<SpanId> focus = m_selection.focusSpan();
    if (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right) {
        m_time.pan(event->key() == Qt::Key_Left ? -0.1 : 0.1);
    } else if (focus && (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down)) {
        if (const auto next =
                stepAcrossLanes(m_document.trace(), *focus, event->key() == Qt::Key_Up ? Way::Back : Way::Forward))
            m_selection.selectSpan(*next);
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

bool TimelineView::viewportEvent(QEvent *event)
{
    if (event->type() == QEvent::Leave) {
        m_selection.hoverLayer(std::nullopt);
        m_time.setPointerTime(std::nullopt);
    } else if (event->type() == QEvent::ToolTip) {
        const auto *help = static_cast<QHelpEvent *>(event);
        QToolTip::showText(help->globalPos(), tooltipAt(help->pos()), this);
        return true;
    } else if (event->type() == QEvent::NativeGesture) {
        if (const auto *pinch = static_cast<QNativeGestureEvent *>(event);
            pinch->gestureType() == Qt::ZoomNativeGesture)
            zoomAt(pinch->position().x(), 1 / std::max(0.1, 1 + pinch->value()));
    }
    return QAbstractScrollArea::viewportEvent(event);
}

} // namespace layerline
