#include "views/timeline/timeline_view.h"

#include "model/trace/navigation.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/state/span_text.h"
#include "views/timeline/machine_rows.h"
#include "views/timeline/ruler.h"

#include <QAction>
#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace layerline {

TimelineView::TimelineView(const Uses &state) : Uses(state), m_painter(state), m_arrows(state)
{
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    connect(&m_time, &VisibleTime::changed, viewport(), qOverload<>(&QWidget::update));
    connect(&m_selection, &SelectionState::changed, viewport(), qOverload<>(&QWidget::update));
    connect(&m_selection, &SelectionState::hoverChanged, viewport(), qOverload<>(&QWidget::update));
    connect(&m_summaries, &Summaries::changed, viewport(), qOverload<>(&QWidget::update));
    connect(&m_selection, &SelectionState::revealRequested, this, &TimelineView::reveal);
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_choices = {};
        m_arrows.forget();
        m_activityJob.cancel();
        m_activity.clear();
        m_hasRevealedFirst = false;
        m_revealedAt.reset();
    });
    // The first screen is chosen again once a file is whole.
    connect(&m_document, &OpenDocument::changed, this, [this] {
        if (m_document.trace().isComplete && m_revealedAt.value_or(0) == verticalScrollBar()->value())
            m_hasRevealedFirst = false;
    });
    connect(&m_summaries, &Summaries::changed, this, [this] {
        if (m_summaries.current() && !std::exchange(m_hasRevealedFirst, true))
            reveal();
    });
    // A process that is followed has rows of its own when it is started again.
    const auto keepUp = [this] {
        if (m_document.isFollowing())
            reveal();
    };
    connect(&m_selection, &SelectionState::networkChanged, this, keepUp);
    connect(&m_document, &OpenDocument::liveStateChanged, this, keepUp);
    addRowCommands();
    prepareMenu({});
}

void TimelineView::addRowCommands()
{
    m_pin = addAction({}, this, [this] {
        if (m_menuSubject && std::erase(m_choices.pinned, *m_menuSubject) == 0)
            m_choices.pinned.push_back(*m_menuSubject);
        rebuild();
    });
    m_collapse = addAction({}, this, [this] {
        if (m_menuSubject)
            toggleCollapsed(*m_menuSubject);
    });
    addAction(tr("Collapse all tracks"), this, [this] {
        for (const TrackId track : idsBetween<TrackId>(0, m_document.trace().tracks.size()))
            m_choices.collapsed.insert(track);
        rebuild();
    });
    addAction(tr("Expand all"), this, [this] {
        m_choices.collapsed.clear();
        rebuild();
    });
}

void TimelineView::prepareMenu(QPointF position)
{
    const TimelineRow *row = hitAt(position).row;
    m_menuSubject = row ? std::optional(row->subject) : std::nullopt;
    const bool isProcess = row && row->isHeading();
    m_pin->setVisible(row && !isProcess);
    m_pin->setText(row && row->isPinned ? tr("Unpin this track") : tr("Pin this track"));
    m_collapse->setVisible(row && (isProcess || row->isCollapsed || row->lanes > 1));
    m_collapse->setText(row && row->isCollapsed ? tr("Expand") : tr("Collapse"));
}

void TimelineView::toggleCollapsed(const TimelineRow::Subject &subject)
{
    if (m_choices.collapsed.erase(subject) == 0)
        m_choices.collapsed.insert(subject);
    rebuild();
}

void TimelineView::setFilter(const QString &filter)
{
    m_choices.filter = filter.toStdString();
    rebuild();
}

void TimelineView::rebuild()
{
    // A track gives way when the style hides all of it; only so many spans are asked, to keep this quick.
    const auto isAllHidden = [&](const Track &track) {
        constexpr std::size_t mostAsked = 256;
        return m_highlights->spanStyle.isHidden && std::ranges::all_of(track.lanes, [&](const Lane &lane) {
                   const std::size_t stride = lane.spans.size() / mostAsked + 1;
                   for (std::size_t row = lane.spans.firstRow(); row < lane.spans.endRow(); row += stride) {
                       if (!SpanLook(*this).isHidden(lane.spans[row]))
                           return false;
                   }
                   return true;
               });
    };
    m_rows = TimelineRows::of(m_document.trace(), fontMetrics().height() + 6, m_choices, isAllHidden);
    m_painter.lanes().forget();
    updateScrollBar();
    updateActivity();
    viewport()->update();
}

void TimelineView::updateActivity()
{
    m_activityJob.refresh([trace = m_document->trace(),
                           whole = wholeScale()](const std::stop_token &) { return measureActivity(*trace, whole); },
                          [this](std::vector<double> activity) {
                              m_activity = std::move(activity);
                              viewport()->update();
                          });
}

void TimelineView::updateScrollBar()
{
    const int page = viewport()->height() - rulerBand().bottom() - 1;
    verticalScrollBar()->setRange(0, std::max(0, m_rows.height - page));
    verticalScrollBar()->setPageStep(page);
    verticalScrollBar()->setSingleStep(m_rows.laneHeight);
}

void TimelineView::resizeEvent(QResizeEvent *)
{
    const bool isAsRevealed = m_revealedAt == verticalScrollBar()->value();
    updateScrollBar();
    updateActivity();
    if (isAsRevealed) {
        verticalScrollBar()->setValue(0);
        reveal();
    }
}

QRect TimelineView::overviewBand() const
{
    return {0, 0, viewport()->width(), fontMetrics().height() + 6};
}

QRect TimelineView::rulerBand() const
{
    return overviewBand().translated(0, overviewBand().height());
}

int TimelineView::fixedHeight() const
{
    return m_rows.pinnedHeight <= verticalScrollBar()->pageStep() * 2 / 3 ? m_rows.pinnedHeight : 0;
}

int TimelineView::rowsOffset(bool isPinned) const
{
    return rulerBand().bottom() + 1 - (isPinned && fixedHeight() > 0 ? 0 : verticalScrollBar()->value());
}

TimeScale TimelineView::scale() const
{
    const int unit = fontMetrics().averageCharWidth();
    const int gutter = std::clamp(viewport()->width() / 6, 19 * unit, 28 * unit);
    return {m_time.visibleRange(), static_cast<double>(gutter),
            std::max(1.0, static_cast<double>(viewport()->width() - gutter))};
}

TimeScale TimelineView::wholeScale() const
{
    TimeScale whole = scale();
    whole.range = m_document.trace().extent;
    whole.range.end = std::max(whole.range.end, whole.range.begin + 1);
    return whole;
}

QRect TimelineView::rectOf(const TimelineRow &row) const
{
    return {0, row.top + rowsOffset(row.isPinned), viewport()->width(), row.height};
}

QRectF TimelineView::rectOf(SpanId span) const
{
    const Trace &trace = m_document.trace();
    const TimelineRow *row = m_rows.find(trace.spans.track(span));
    const std::optional<LanePosition> position = findInLanes(trace, span);
    if (!row || !position || position->lane >= row->lanes)
        return {};
    const TimeRange time = trace.spans.time(span);
    const double left = std::round(scale().toX(time.begin));
    return {left, static_cast<double>(m_rows.topOfLane(*row, position->lane) + rowsOffset(row->isPinned)),
            std::max(1.0, std::round(scale().toX(time.end)) - left - 1), m_rows.laneHeight - 1.0};
}

void TimelineView::paintRows(QPainter &painter, const QRect &band, int offset)
{
    painter.save();
    painter.setClipRect(band);
    painter.translate(0, offset);
    const std::optional<Area> &area = m_time.area();
    const auto rows = m_rows.between(band.top() - offset, band.bottom() - offset);
    m_painter.prepare(painter, m_rows, rows);
    for (const TimelineRow &row : rows) {
        const auto *track = std::get_if<TrackId>(&row.subject);
        const bool isInArea = area && track && !area->tracks.empty() && area->covers(*track);
        m_painter.paint(painter, m_rows, row, isInArea);
        if (isInArea && area->time.touches(scale().range))
            painter.fillRect(QRectF(QPointF(std::max(scale().left, scale().toX(area->time.begin)), row.top),
                                    QPointF(scale().toX(area->time.end), row.top + row.height)),
                             withAlpha(theme().accent, 0.14));
    }
    painter.restore();
}

void TimelineView::paintEvent(QPaintEvent *)
{
    const TimeScale timeScale = scale();
    const RulerTicks ticks = RulerTicks::of(timeScale, m_document.origin());
    const QRect body(QPoint(0, rulerBand().bottom() + 1), viewport()->rect().bottomRight());
    QPainter painter(viewport());
    painter.fillRect(body, theme().surface);
    for (const auto &[time, label] : ticks.ticks) {
        if (const double x = std::round(timeScale.toX(time)); x > timeScale.left)
            painter.fillRect(QRectF(x, body.top(), 1, body.height()), blend(theme().line, theme().surface, 0.65));
    }
    painter.fillRect(QRectF(timeScale.left - 1, body.top(), 1, body.height()), theme().line);

    m_painter.setScale(timeScale);
    m_painter.lanes().beginFrame();
    const QRect scrolled = body.adjusted(0, fixedHeight(), 0, 0);
    paintRows(painter, scrolled, rowsOffset());
    if (fixedHeight() > 0) {
        paintRows(painter, {body.topLeft(), QSize(body.width(), fixedHeight())}, rowsOffset(true));
        painter.fillRect(0, scrolled.top() - 1, body.width(), 1, theme().mutedText);
    }

    painter.setClipRect(body.adjusted(static_cast<int>(timeScale.left), 0, 0, 0));
    m_arrows.paint(painter, timeScale, [this](SpanId span) { return rectOf(span); });
    if (const std::optional<SpanId> focus = m_selection.focusSpan(); focus && !rectOf(*focus).isEmpty()) {
        if (!m_rows.find(m_document.trace().spans.track(*focus))->isPinned)
            painter.setClipRect(scrolled, Qt::IntersectClip);
        // A line of the ground's colour keeps the outline apart from a span of any.
        for (const auto &[colour, width] : {std::pair(theme().surface, 4), {theme().accent, 2}}) {
            painter.setPen(QPen(colour, width, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
            painter.drawRect(rectOf(*focus));
        }
    }
    painter.setClipping(false);
    paintOverview(painter, overviewBand(), wholeScale(), m_activity, *this);
    paintRuler(painter, rulerBand(), timeScale, ticks);
    paintMarks(painter, rulerBand(), body.bottom() + 1, timeScale, *this);
}

void TimelineView::reveal()
{
    const Selection &selection = *m_selection;
    std::optional<SpanId> span = m_selection.focusSpan();
    std::optional<TimelineRow::Subject> subject;
    if (selection.track)
        subject = *selection.track;
    else if (selection.counter)
        subject = *selection.counter;
    else if (!span && selection.inference)
        span = (*m_selection.network())[*selection.inference].span;
    if (const Trace &trace = m_document.trace(); span || subject) {
        const TimelineRow::Subject own = subject.value_or(span ? trace.spans.track(*span) : TrackId{});
        const auto isShown = [&] { return subject ? m_rows.find(own) != nullptr : !rectOf(*span).isEmpty(); };
        const ProcessId process =
            selection.counter ? trace[*selection.counter].info.process : trace[std::get<TrackId>(own)].info.process;
        if (!isShown() && m_choices.collapsed.erase(process) + (subject ? 0 : m_choices.collapsed.erase(own)) > 0)
            rebuild();
        if (!isShown() && !m_choices.filter.empty() && (subject || m_selection.focusSpan()))
            emit filterIsInTheWay();
        if (const TimelineRow *row = m_rows.find(own); row && row->isPinned && fixedHeight() > 0)
            return;
    }
    const TimelineRow *row = subject ? m_rows.find(*subject) : nullptr;
    QRect target = row ? rectOf(*row) : span ? rectOf(*span).toAlignedRect() : QRect();
    QScrollBar &bar = *verticalScrollBar();
    // An inference is shown with the lanes beneath it.
    if (span && !target.isEmpty() && !m_selection.focusSpan()) {
        const int bottom = rectOf(*m_rows.find(m_document.trace().spans.track(*span))).bottom();
        target.setBottom(std::min(bottom, target.top() + bar.pageStep() * 3 / 4));
    }
    if (!target.isEmpty() &&
        (target.top() <= rulerBand().bottom() + fixedHeight() || target.bottom() > viewport()->height())) {
        const bool isOnFirstPage = target.bottom() - rowsOffset() < bar.pageStep();
        bar.setValue(
            isOnFirstPage ? 0 : target.top() - rowsOffset() - fixedHeight() - (bar.pageStep() - fixedHeight()) / 4);
        m_revealedAt = bar.value();
    }
}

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
