#include "views/timeline/timeline_view.h"

#include "model/trace/navigation.h"
#include "views/kit/theme.h"
#include "views/timeline/ruler.h"

#include <QAction>
#include <QPainter>
#include <QScrollBar>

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

} // namespace layerline
