#include "views/inferences/latency_chart.h"

#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/state/span_text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace layerline {
namespace {

constexpr double narrowestBar = 5;

QColor barColour()
{
    return blend(theme().neutralSpan, theme().mutedText, 0.25);
}

QColor lateColour()
{
    return theme().heat(0.75);
}

constexpr int ringReach = 4;

// Drawn once and copied: hundreds of smooth circles would take most of a frame.
QPixmap outlierRing(double pixelRatio)
{
    QPixmap ring((QSizeF(2 * ringReach, 2 * ringReach) * pixelRatio).toSize());
    ring.setDevicePixelRatio(pixelRatio);
    ring.fill(Qt::transparent);
    QPainter painter(&ring);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme().warning, 1.5));
    painter.setBrush(theme().surface);
    painter.drawEllipse(QPointF(ringReach, ringReach), 3, 3);
    painter.end();
    return ring;
}

const Distribution *latencyOf(const SummaryPtr &summary)
{
    return summary && summary->typical ? &*summary->statistics.latency : nullptr;
}

} // namespace

LatencyChart::LatencyChart(const Uses &state) : Uses(state)
{
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setRightMargin(QFontMetrics(smallFont()).horizontalAdvance("median 000.0 ms") + 12);
    connect(&m_document, &OpenDocument::wasReset, this, [this] { m_zoom.reset(); });
    connect(&m_selection, &SelectionState::changed, this, &Plot::updateOverlay);

    connect(&m_selection, &SelectionState::revealRequested, this, [this] {
        const std::optional<InferenceId> chosen = m_selection->inference;
        if (m_zoom && chosen && (raw(*chosen) < m_zoom->first || raw(*chosen) >= m_zoom->second)) {
            const std::size_t count = m_zoom->second - m_zoom->first;
            const std::size_t first = raw(*chosen) - std::min<std::size_t>(raw(*chosen), count / 2);
            m_zoom = Rows{first, first + count};
            rebuild();
        }
    });
}

LatencyChart::Rows LatencyChart::shownRows() const
{
    if (!m_selection.network())
        return {};
    const auto &inferences = m_selection.network()->inferences;
    const Rows all{inferences.firstRow(), inferences.endRow()};
    const Rows zoomed{std::max(all.first, m_zoom.value_or(all).first),
                      std::min(all.second, m_zoom.value_or(all).second)};
    return zoomed.first < zoomed.second ? zoomed : all;
}

void LatencyChart::rebuild()
{
    const auto [first, end] = shownRows();
    if (first == end)
        return;
    const auto count = static_cast<double>(end - first);
    const double columns = std::max(1.0, width() - 160.0);
    m_columns = decimateLatencies(*m_selection.network(), first, end, static_cast<std::size_t>(columns / 2));
    double highest = std::max(1.0, static_cast<double>(std::ranges::max(m_columns, {}, &LatencyBucket::high).high));
    std::vector<Series> series;
    if (count * narrowestBar <= columns) {
        series = {{.fill = barColour()}, {.fill = lateColour()}};
        const double half = std::min(0.4, 16 * count / columns);
        for (const LatencyBucket &bucket : std::exchange(m_columns, {})) {
            const auto row = static_cast<double>(bucket.firstRow);
            series[bucket.high > m_document->budget.value_or(maxTime) ? 1 : 0].addBar(row - half, row + half,
                                                                                      static_cast<double>(bucket.high));
        }
        std::erase_if(series, [](const Series &bars) { return bars.points.isEmpty(); });
    }
    Axis x = Axis::round(static_cast<double>(first) - 0.5, static_cast<double>(end) - 0.5, width() / 90,
                         [](double value) { return countText(static_cast<std::uint64_t>(value)); });
    if (const Distribution *latency = latencyOf(m_summaries.current())) {
        for (const auto &[value, style] : {std::pair(*latency->median, Qt::SolidLine), {*latency->p95, Qt::DashLine}}) {
            const auto y = static_cast<double>(value);
            series.push_back(
                {.points = {{x.low, y}, {x.high, y}}, .line = withAlpha(theme().text, 0.7), .style = style});
            highest = std::max(highest, y);
        }
    }
    // A budget far above every inference would flatten them.
    if (const auto budget = static_cast<double>(m_document->budget.value_or(0)); budget < 4 * highest)
        highest = std::max(highest, budget);
    show(std::move(x), Axis::time(0, highest * 1.08, std::max(2, height() / 30)), series);
}

// Each column shows its fastest and its slowest, so that no outlier is lost. As a series, so jagged an outline would
// take Qt Charts 30 ms to fill.
void LatencyChart::paintUnder(QPainter &painter)
{
    painter.setRenderHint(QPainter::Antialiasing, false);
    const QColor fastest = barColour();
    const QColor slowest = blend(fastest, theme().surface, 0.3);
    for (const LatencyBucket &bucket : m_columns) {
        const auto corner = [&](std::size_t row, Nanoseconds latency) {
            return toPixel({static_cast<double>(row) - 0.5, static_cast<double>(latency)});
        };
        const QPointF foot = corner(bucket.endRow, 0);
        painter.fillRect(QRectF(corner(bucket.firstRow, bucket.high), foot),
                         bucket.high > m_document->budget.value_or(maxTime) ? lateColour() : slowest);
        painter.fillRect(QRectF(corner(bucket.firstRow, bucket.low), foot), fastest);
    }
}

QPointF LatencyChart::pointOf(InferenceId inference) const
{
    return toPixel(
        {static_cast<double>(raw(inference)), static_cast<double>((*m_selection.network())[inference].latency)});
}

QPoint LatencyChart::positionOf(InferenceId inference) const
{
    return pointOf(inference).toPoint();
}

void LatencyChart::paintBand(QPainter &painter, InferenceRange range, const QColor &colour) const
{
    const double left = toPixel({raw(range.first) - 0.5, 0}).x();
    const double right = std::max(left + 1, toPixel({raw(range.end) - 0.5, 0}).x());
    painter.fillRect(QRectF(left, area().top(), right - left, area().height()) & area(), colour);
}

void LatencyChart::paintPercentiles(QPainter &painter) const
{
    const Distribution *latency = latencyOf(m_summaries.current());
    if (!latency)
        return;
    const double lineHeight = painter.fontMetrics().height();
    const auto yOf = [&](Nanoseconds value) { return toPixel({0, static_cast<double>(value)}).y(); };
    const double p95 = std::max(lineHeight / 2, std::min(yOf(*latency->p95), yOf(*latency->median) - lineHeight));
    const double median = std::max(yOf(*latency->median), p95 + lineHeight);
    painter.setPen(theme().text);
    for (const auto &[y, text] : {std::pair(p95, tr("p95 %1").arg(durationText(*latency->p95))),
                                  std::pair(median, tr("median %1").arg(durationText(*latency->median)))})
        painter.drawText(QRectF(area().right() + 6, y - lineHeight, 200, 2 * lineHeight), Qt::AlignVCenter, text);
}

void LatencyChart::paintOver(QPainter &painter)
{
    const auto [first, end] = shownRows();
    if (first == end)
        return;
    const InferenceRange shown{toId<InferenceId>(first), toId<InferenceId>(end)};
    const SummaryPtr summary = m_summaries.current();
    painter.setFont(smallFont());
    if (summary && summary->warmUp && summary->warmUp->count > first) {
        const InferenceRange warmUp{.end = InferenceId{summary->warmUp->count}};
        paintBand(painter, warmUp, withAlpha(theme().heat(0.6), m_document->coverage.leavesOutWarmUp ? 0.12 : 0.22));
        painter.setPen(theme().warning);
        const QString text = tr("warm-up");
        const QRectF plate(QPointF(std::min(toPixel({raw(warmUp.end) - 0.5, 0}).x() + 1, area().right() - 60), 0),
                           painter.fontMetrics().size(0, text) + QSizeF(6, 0));
        painter.fillRect(plate, withAlpha(theme().surface, 0.85));
        painter.drawText(plate, Qt::AlignCenter, text);
    }
    if (const auto range = m_dragX ? rangeBetween(*m_pressX, *m_dragX) : m_selection->range)
        paintBand(painter, *range, withAlpha(theme().accent, 0.18));

    if (const auto chosen = m_selection->inference; chosen && shown.contains(*chosen)) {
        const QPointF top = pointOf(*chosen);
        const double pitch = area().width() / static_cast<double>(end - first);
        const double half = std::clamp(0.4 * pitch, 1.0, 16.0);
        painter.fillRect(QRectF(top.x() - half, top.y(), 2 * half, area().bottom() - top.y()), theme().accent);
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme().accent);
        painter.drawPolygon(QPolygonF({top + QPointF(0, -2), top + QPointF(-4, -8), top + QPointF(4, -8)}));
    }
    const QPixmap ring = outlierRing(devicePixelRatioF());
    std::optional<QPointF> last;
    for (const InferenceId marked : summary ? std::span(summary->outliers) : std::span<const InferenceId>()) {
        if (!shown.contains(marked))
            continue;
        const QPointF point = pointOf(marked);
        if (!last || point.x() - last->x() > 6 || point.y() < last->y() - 6)
            painter.drawPixmap(*(last = point) - QPointF(ringReach, ringReach), ring);
    }
    paintPercentiles(painter);
    paintBudget(painter);
}

void LatencyChart::paintBudget(QPainter &painter) const
{
    const double y = std::round(toPixel({0, static_cast<double>(m_document->budget.value_or(maxTime))}).y());
    if (y < area().top())
        return;
    painter.fillRect(QRectF(area().left(), y - 1, area().width(), 2), theme().warning);
    const QString text = tr("budget %1").arg(durationText(*m_document->budget));
    QRectF plate({}, painter.fontMetrics().size(0, text) + QSizeF(8, 0));
    plate.moveTopRight({area().right(), y - plate.height() - 1 < 0 ? y + 1 : y - plate.height() - 1});
    painter.fillRect(plate, withAlpha(theme().surface, 0.85));
    painter.setPen(theme().warning);
    painter.drawText(plate, Qt::AlignCenter, text);
}

InferenceRange LatencyChart::rangeBetween(double fromX, double toX) const
{
    const Rows shown = shownRows();
    const auto rowAt = [&](double x) {
        const double row = std::round(toValue({x, 0}).x());
        return static_cast<std::size_t>(
            std::clamp(row, static_cast<double>(shown.first), static_cast<double>(shown.second - 1)));
    };
    return {toId<InferenceId>(rowAt(std::min(fromX, toX))), toId<InferenceId>(rowAt(std::max(fromX, toX)) + 1)};
}

std::optional<InferenceId> LatencyChart::inferenceAt(double x) const
{
    const auto [first, end] = shownRows();
    if (first == end || x < area().left() - 8 || x > area().right() + 8)
        return std::nullopt;
    const double reach = static_cast<double>(end - first) * 2 > area().width() ? 2 : 0;
    const InferenceRange near = rangeBetween(x - reach, x + reach);
    return std::ranges::max(idsBetween<InferenceId>(raw(near.first), raw(near.end)), {},
                            [&](InferenceId id) { return (*m_selection.network())[id].latency; });
}

void LatencyChart::resizeEvent(QResizeEvent *event)
{
    Plot::resizeEvent(event);
    rebuild();
}

void LatencyChart::mousePressEvent(QMouseEvent *event)
{
    if (event->button() == Qt::LeftButton && shownRows().first != shownRows().second) {
        m_pressX = event->position().x();
    } else if (const std::optional<InferenceId> inference = inferenceAt(event->position().x())) {
        if (m_selection->scope != Scope::Range || !m_selection->range->contains(*inference))
            m_selection.selectInference(*inference);
    }
}

void LatencyChart::mouseMoveEvent(QMouseEvent *event)
{
    const double x = event->position().x();
    if (m_pressX && (m_dragX || std::abs(x - *m_pressX) >= QApplication::startDragDistance())) {
        m_dragX = x;
        updateOverlay();
    } else if (const std::optional<InferenceId> inference = inferenceAt(x)) {
        QToolTip::showText(event->globalPosition().toPoint(),
                           SpanLook(*this).tooltipOf((*m_selection.network())[*inference].span), this);
    }
}

void LatencyChart::mouseReleaseEvent(QMouseEvent *)
{
    const std::optional<double> from = std::exchange(m_pressX, std::nullopt);
    const std::optional<double> to = std::exchange(m_dragX, std::nullopt);
    if (!from || shownRows().first == shownRows().second)
        return;
    const InferenceRange range = rangeBetween(*from, to.value_or(*from));
    if (range != InferenceRange::only(range.first))
        m_selection.selectRange(range);
    else if (const std::optional<InferenceId> inference = inferenceAt(*from))
        m_selection.selectInference(*inference);
    updateOverlay();
}

void LatencyChart::wheelEvent(QWheelEvent *event)
{
    const auto [first, end] = shownRows();
    if (first == end)
        return;
    const auto before = static_cast<double>(end - first);
    const double count = std::max(10.0, std::round(before * std::pow(0.998, event->angleDelta().y())));
    const double anchor = toValue(event->position()).x();
    const double from = std::max(0.0, anchor - (anchor - static_cast<double>(first)) * count / before);
    const auto &inferences = m_selection.network()->inferences;
    m_zoom.reset();
    if (const auto rows = static_cast<std::size_t>(count); rows < inferences.size()) {
        const std::size_t start =
            std::clamp(static_cast<std::size_t>(from), inferences.firstRow(), inferences.endRow() - rows);
        m_zoom = Rows{start, start + rows};
    }
    rebuild();
}

// Left and Right step through inferences, and with Shift they stretch a range.
void LatencyChart::keyPressEvent(QKeyEvent *event)
{
    const Selection &selection = *m_selection;
    if ((event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) || !selection.inference) {
        Plot::keyPressEvent(event);
        return;
    }
    const bool isLeft = event->key() == Qt::Key_Left;
    if (!(event->modifiers() & Qt::ShiftModifier)) {
        m_selection.selectInference(toId<InferenceId>(raw(*selection.inference) + (isLeft ? -1 : 1)));
        return;
    }
    InferenceRange range = selection.range.value_or(InferenceRange::only(*selection.inference));
    if (const auto wider = toId<InferenceId>(isLeft ? raw(range.first) - 1 : raw(range.end));
        m_selection.network()->contains(wider))
        m_selection.selectRange({std::min(range.first, wider), std::max(range.end, InferenceRange::only(wider).end)});
}

} // namespace layerline
