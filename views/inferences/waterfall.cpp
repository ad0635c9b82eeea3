#include "views/inferences/waterfall.h"

#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/state/span_text.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace layerline {
namespace {

using WaterfallRow = Waterfall::Row;

bool isPlaced(const Trace &trace, const WaterfallRow &row)
{
    return trace.spans.state(row.span) != SpanState::Unplaced;
}

std::vector<WaterfallRow *> inTimeOrder(const Trace &trace, std::vector<WaterfallRow> &rows)
{
    std::vector<WaterfallRow *> sorted = toVector(rows | std::views::transform([](WaterfallRow &row) { return &row; }));
    std::ranges::stable_sort(sorted, {}, [&](const WaterfallRow *row) {
        return std::pair(trace.spans.time(row->span).begin, -trace.spans.time(row->span).end);
    });
    return sorted;
}

// Returns their sum, the one after the last row included. A span that only encloses the executions covers nothing.
Nanoseconds findGaps(const Trace &trace, std::span<WaterfallRow *const> byTime, TimeRange whole)
{
    const auto isExecution = [&](const WaterfallRow *row) {
        return trace.siteOf(row->span).executedLayer().has_value();
    };
    const bool hasExecutions = std::ranges::any_of(byTime, isExecution);
    Nanoseconds covered = whole.begin;
    Nanoseconds sum = 0;
    for (WaterfallRow *row : byTime) {
        if (hasExecutions && !isExecution(row))
            continue;
        const TimeRange time = trace.spans.time(row->span);
        const Nanoseconds gap = std::max<Nanoseconds>(0, std::min(time.begin, whole.end) - covered);
        row->gapBefore = isPlaced(trace, *row) ? gap : 0;
        sum += gap;
        covered = std::max(covered, time.end);
    }
    return sum + std::max<Nanoseconds>(0, whole.end - covered);
}

// What was measured nests across threads, as a call into a driver does; what was only placed, within its own track.
void nest(const Trace &trace, std::span<WaterfallRow *const> byTime)
{
    const bool isAllPlaced =
        std::ranges::all_of(byTime, [&](const WaterfallRow *row) { return isPlaced(trace, *row); });
    std::map<TrackId, std::vector<Nanoseconds>> enclosingEnds;
    for (WaterfallRow *row : byTime) {
        const TimeRange time = trace.spans.time(row->span);
        std::vector<Nanoseconds> &ends = enclosingEnds[isAllPlaced ? TrackId{} : trace.spans.track(row->span)];
        while (!ends.empty() && (ends.back() < time.end || ends.back() <= time.begin))
            ends.pop_back();
        row->depth = static_cast<int>(ends.size());
        ends.push_back(time.end);
    }
}

} // namespace

Waterfall::Waterfall(const Uses &state) : Uses(state)
{
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    viewport()->setMouseTracking(true);
    connect(&m_selection, &SelectionState::hoverChanged, viewport(), qOverload<>(&QWidget::update));
    connect(&m_summaries, &Summaries::changed, viewport(), qOverload<>(&QWidget::update));
    connect(&m_selection, &SelectionState::revealRequested, this, &Waterfall::reveal);
}

void Waterfall::rebuild()
{
    const Trace &trace = m_document.trace();
    m_rows.clear();
    m_uncovered = 0;
    if (const std::optional<InferenceId> chosen = m_selection->inference) {
        const Inference &inference = (*m_selection.network())[*chosen];
        m_whole = trace.spans.time(inference.span);
        for (const SpanId span : inference.members()) {
            m_rows.push_back({span});
            m_whole = m_whole.united(trace.spans.time(span));
        }
        const std::vector<Row *> byTime = inTimeOrder(trace, m_rows);
        m_uncovered = findGaps(trace, byTime, trace.spans.time(inference.span));
        nest(trace, byTime);
        // A start that was not measured says nothing about the order.
        if (std::ranges::all_of(m_rows, [&](const Row &row) { return isPlaced(trace, row); }))
            m_rows = toVector(byTime | std::views::transform([](const Row *row) { return *row; }));
        std::erase_if(m_rows, [&](const Row &row) { return SpanLook(*this).isHidden(row.span); });
    }
    constexpr std::size_t mostMeasured = 100;
    m_nameWidth = 240;
    for (const Row &row : m_rows | std::views::take(mostMeasured))
        m_nameWidth =
            std::max(m_nameWidth, fontMetrics().horizontalAdvance(spanTitle(trace, row.span)) + 10 * row.depth + 2);
    updateScrollBar();
    viewport()->update();
}

bool Waterfall::hasWorkloads() const
{
    return m_selection.network() && m_selection.network()->graph->hasLayers;
}

void Waterfall::updateScrollBar()
{
    const int page = std::max(1, viewport()->height() / rowHeight() - 1);
    verticalScrollBar()->setRange(0, std::max(0, static_cast<int>(m_rows.size()) - page));
    verticalScrollBar()->setPageStep(page);
}

void Waterfall::resizeEvent(QResizeEvent *)
{
    const std::optional<std::size_t> row = focusRow();
    const bool wasInView = row && isInView(*row);
    updateScrollBar();
    if (wasInView)
        reveal();
}

bool Waterfall::isInView(std::size_t row) const
{
    const int below = static_cast<int>(row) - verticalScrollBar()->value();
    return below >= 0 && below < verticalScrollBar()->pageStep();
}

QRect Waterfall::rectOf(std::size_t row) const
{
    return {0, (static_cast<int>(row) - verticalScrollBar()->value() + 1) * rowHeight(), viewport()->width(),
            rowHeight()};
}

std::optional<std::size_t> Waterfall::rowAt(QPoint position) const
{
    const std::size_t row = verticalScrollBar()->value() + position.y() / rowHeight() - 1;
    return position.y() >= rowHeight() && row < m_rows.size() ? std::optional(row) : std::nullopt;
}

std::optional<std::size_t> Waterfall::focusRow() const
{
    const std::optional<SpanId> span = m_selection.focusSpan();
    const auto found = span ? std::ranges::find(m_rows, *span, &Row::span) : m_rows.end();
    return found == m_rows.end() ? std::nullopt : std::optional<std::size_t>(found - m_rows.begin());
}

void Waterfall::reveal()
{
    if (const std::optional<std::size_t> row = focusRow(); row && !isInView(*row))
        verticalScrollBar()->setValue(static_cast<int>(*row) - verticalScrollBar()->pageStep() / 2);
}

Waterfall::Columns Waterfall::columnsIn(const QRect &row) const
{
    const int number = fontMetrics().horizontalAdvance("000.0 ms") + 10;
    QRect rest = row.adjusted(10, 0, -10, 0);
    const auto takeRight = [&](int width) {
        rest.setWidth(rest.width() - width);
        return QRect(rest.right() + 1, rest.top(), width, rest.height());
    };
    Columns columns;
    const bool hasMedians = m_selection.network() && m_selection.network()->inferences.size() > 1;
    columns.against = takeRight(hasMedians ? number - 12 : 0);
    columns.median = takeRight(hasMedians ? number : 0);
    columns.duration = takeRight(number);
    columns.gap = takeRight(row.width() > 9 * number ? number : 0);
    columns.name = QRect(rest.topLeft(), QSize(std::min(rest.width() * 2 / 5, m_nameWidth), rest.height()));
    columns.bars = rest.adjusted(columns.name.width() + 8, 0, -6, 0);
    return columns;
}

void Waterfall::paintHeader(QPainter &painter) const
{
    const QRect header(0, 0, viewport()->width(), rowHeight());
    const Columns columns = columnsIn(header);
    painter.fillRect(header, theme().surface);
    painter.fillRect(0, header.bottom(), header.width(), 1, theme().line);
    painter.setFont(smallFont());
    painter.setPen(theme().mutedText);
    painter.drawText(columns.name, Qt::AlignVCenter, hasWorkloads() ? tr("Workload") : tr("Span"));
    for (const auto &[rect, text] : {std::pair(columns.gap, tr("Gap before")),
                                     {columns.duration, tr("Duration")},
                                     {columns.median, tr("Median")},
                                     {columns.against, tr("Change")}})
        painter.drawText(rect, Qt::AlignVCenter | Qt::AlignRight, text);

    int x = columns.bars.left();
    const auto key = [&](const QBrush &brush, int height, const QString &text) {
        const int width = 18 + painter.fontMetrics().horizontalAdvance(text);
        if (x + width <= columns.bars.right()) {
            painter.fillRect(x, header.center().y() - height / 2, 14, height, brush);
            painter.drawText(QRect(x + 18, 0, width, header.height()), Qt::AlignVCenter, text);
        }
        x += width + 12;
    };
    if (hasWorkloads())
        key(theme().heat(0.6), 8, tr("this run"));
    key(theme().text, 2, tr("median"));
    key(QBrush(theme().mutedText, Qt::Dense5Pattern), 8, tr("gap"));
}

void Waterfall::paintRow(QPainter &painter, std::size_t index, bool isFocus) const
{
    const Trace &trace = m_document.trace();
    const Row &row = m_rows[index];
    const Span span = trace.spans[row.span];
    const std::optional<LayerRef> layer = layerOf(trace, row.span);
    const QRect rect = rectOf(index);
    const Columns columns = columnsIn(rect);
    if (isFocus || (layer && layer == m_selection.hoveredLayer()))
        painter.fillRect(rect, isFocus ? theme().selection : blend(theme().selection, theme().surface, 0.55));
    else if (index % 2 == 1)
        painter.fillRect(rect, theme().raised);

    const QRect name = columns.name.adjusted(std::min(row.depth, 6) * 10, 0, 0, 0);
    painter.setPen(theme().text);
    const QString title = spanTitle(trace, row.span);
    painter.drawText(name, Qt::AlignVCenter, fontMetrics().elidedText(title, elisionOf(title), name.width()));
    const auto number = [&](const QRect &cell, const QString &text, const QColor &colour) {
        painter.setPen(colour);
        painter.drawText(cell, Qt::AlignVCenter | Qt::AlignRight, text);
    };
    number(columns.duration, hasDuration(span.state) ? durationText(span.time.duration()) : "–", theme().text);
    number(columns.gap, row.gapBefore > 0 ? durationText(row.gapBefore) : QString(), theme().mutedText);

    const double scale = columns.bars.width() / static_cast<double>(std::max<Nanoseconds>(m_whole.duration(), 1));
    const auto bar = [&](Nanoseconds begin, Nanoseconds duration, double top, double height) {
        const double left = columns.bars.left() + static_cast<double>(begin - m_whole.begin) * scale;
        const double width = std::min(static_cast<double>(duration) * scale, columns.bars.right() + 4 - left);
        return QRectF(left, rect.top() + top, std::max(width, 1.5), height);
    };
    const double barHeight = rect.height() - 9;
    if (static_cast<double>(row.gapBefore) * scale >= 1)
        painter.fillRect(bar(span.time.begin - row.gapBefore, row.gapBefore, 3, barHeight),
                         QBrush(theme().mutedText, Qt::Dense5Pattern));
    const QRectF own = bar(span.time.begin, span.time.duration(), 3, barHeight);
    const QColor colour = SpanLook(*this).colourOf(row.span);
    painter.fillRect(own, own.width() < 4 ? blend(colour, theme().mutedText, 0.4) : colour);
    if (span.state != SpanState::Complete)
        painter.fillRect(own, QBrush(theme().surface, Qt::BDiagPattern));

    const SummaryPtr summary = m_summaries.current();
    if (!summary || !trace.countedLayer(summary->statistics.network, span))
        return;
    if (const std::optional<Distribution> &usual = summary->statistics[layer->layer].durations;
        usual && usual->count > 1) {
        painter.fillRect(bar(span.time.begin, usual->typical(), barHeight + 4, 2), withAlpha(theme().text, 0.75));
        // A tiny layer at twice its median costs nothing: only what matters to the inference is called out.
        const Nanoseconds excess = span.time.duration() - usual->typical();
        const bool matters = excess > usual->typical() / 4 && excess > m_whole.duration() / 100;
        number(columns.median, durationText(usual->typical()), theme().mutedText);
        number(columns.against, againstText(span.time.duration(), usual->typical()),
               matters ? theme().warning : theme().mutedText);
    }
}

void Waterfall::paintEvent(QPaintEvent *)
{
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme().surface);
    const std::optional<std::size_t> focus = focusRow();
    for (std::size_t row = verticalScrollBar()->value();
         row < m_rows.size() && rectOf(row).top() < viewport()->height(); ++row)
        paintRow(painter, row, row == focus);
    paintHeader(painter);
}

void Waterfall::mousePressEvent(QMouseEvent *event)
{
    if (const std::optional<std::size_t> row = rowAt(event->pos()))
        m_selection.selectSpan(m_rows[*row].span);
}

void Waterfall::mouseMoveEvent(QMouseEvent *event)
{
    const std::optional<std::size_t> row = rowAt(event->pos());
    m_selection.hoverLayer(row ? layerOf(m_document.trace(), m_rows[*row].span) : std::nullopt);
}

void Waterfall::keyPressEvent(QKeyEvent *event)
{
    if (event->key() != Qt::Key_Up && event->key() != Qt::Key_Down) {
        QAbstractScrollArea::keyPressEvent(event);
        return;
    }
    const std::optional<std::size_t> focus = focusRow();
    if (const std::size_t next = focus ? *focus + (event->key() == Qt::Key_Up ? -1 : 1) : 0; next < m_rows.size())
        m_selection.selectSpan(m_rows[next].span);
}

bool Waterfall::viewportEvent(QEvent *event)
{
    if (event->type() == QEvent::Leave)
        m_selection.hoverLayer(std::nullopt);
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto *help = static_cast<QHelpEvent *>(event);
    const std::optional<std::size_t> row = rowAt(help->pos());
    QToolTip::showText(help->globalPos(), row ? SpanLook(*this).tooltipOf(m_rows[*row].span) : QString(), this);
    return true;
}

} // namespace layerline
