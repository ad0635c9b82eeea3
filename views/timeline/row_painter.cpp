#include "views/timeline/row_painter.h"

#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/span_text.h"

#include <QPainter>

namespace layerline {
namespace {

constexpr double narrowestWideSpan = 4;
constexpr int narrowestLabel = 44;

} // namespace

void RowPainter::setScale(const TimeScale &scale)
{
    if (std::exchange(m_scale, scale) != scale)
        m_blocks.clear();
}

void RowPainter::forget()
{
    m_blocks.clear();
}

const std::vector<LaneBlock> &RowPainter::blocksOf(TrackId track, std::size_t lane)
{
    const auto [slot, isNew] = m_blocks.try_emplace({track, lane});
    if (isNew) {
        const Trace &trace = m_session.trace();
        slot->second = trace[track].lanes[lane].blocks(trace.spans, m_scale.range,
                                                       static_cast<Nanoseconds>(m_scale.nanosecondsPerPixel()));
    }
    return slot->second;
}

const LaneBlock *RowPainter::blockAt(TrackId track, std::size_t lane, double x)
{
    constexpr double reach = 4;
    const LaneBlock *nearest = nullptr;
    double least = reach;
    for (const LaneBlock &block : blocksOf(track, lane)) {
        const double distance = std::max({m_scale.toX(block.time.begin) - x, x - m_scale.toX(block.time.end), 0.0});
        if (distance < least && !isSpanHidden(m_session, block.longest)) {
            least = distance;
            nearest = &block;
        }
    }
    return nearest;
}

void RowPainter::paint(QPainter &painter, const TimelineRows &rows, const TimelineRow &row, bool isCollapsed)
{
    const Trace &trace = m_session.trace();
    const Selection &selection = m_session.selection();
    const QRect band(0, row.top, static_cast<int>(m_scale.right()), row.height);
    const QRect label(0, row.top, static_cast<int>(m_scale.left), rows.laneHeight + 2 * TimelineRows::padding);
    painter.fillRect(0, band.bottom(), band.width(), 1, blend(theme().line, theme().surface, 0.45));
    if (const auto *process = std::get_if<ProcessId>(&row.subject)) {
        paintProcess(painter, band, *process, isCollapsed);
        return;
    }
    const QRectF shown = painter.clipBoundingRect();
    const auto clipToTime = [&] {
        painter.setClipRect(QRectF(m_scale.left, shown.top(), m_scale.width, shown.height()));
    };
    painter.save();
    if (const auto *network = std::get_if<NetworkId>(&row.subject)) {
        paintLabel(painter, label, plain(trace.title(*network)), false);
        clipToTime();
        paintLifetime(painter, band, *network);
    } else if (const auto *track = std::get_if<TrackId>(&row.subject)) {
        paintLabel(painter, label, plain(trace.title(*track)), selection.track == *track);
        clipToTime();
        for (std::size_t lane = 0; lane < trace[*track].lanes.size(); ++lane) {
            if (const int top = rows.topOfLane(row, lane);
                top + rows.laneHeight >= shown.top() && top <= shown.bottom())
                paintLane(painter, *track, lane, top, rows.laneHeight - 1);
        }
    } else {
        const CounterId counter = std::get<CounterId>(row.subject);
        paintLabel(painter, label, plain(trace[counter].info.name), selection.counter == counter);
        clipToTime();
        paintCounter(painter, band, trace[counter]);
    }
    painter.restore();
}

void RowPainter::paintLabel(QPainter &painter, const QRect &band, const QString &text, bool isSelected) const
{
    if (isSelected)
        painter.fillRect(band, theme().selection);
    const QRect inner = band.adjusted(12, 0, -4, 0);
    painter.setFont(smallFont());
    painter.setPen(theme().text);
    painter.drawText(inner, Qt::AlignVCenter, painter.fontMetrics().elidedText(text, Qt::ElideMiddle, inner.width()));
}

void RowPainter::paintProcess(QPainter &painter, const QRect &band, ProcessId process, bool isCollapsed) const
{
    painter.save();
    painter.fillRect(band, theme().window);
    painter.setFont(smallFont(QFont::DemiBold));
    painter.setPen(theme().text);
    painter.drawText(band.adjusted(24, 0, 0, 0), Qt::AlignVCenter | Qt::TextSingleLine,
                     plain(m_session.trace().title(process)));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme().mutedText, 1.5));
    painter.translate(14, band.center().y() + 1);
    painter.rotate(isCollapsed ? -90 : 0);
    painter.drawPolyline(QPolygonF({{-3.5, -2}, {0, 1.5}, {3.5, -2}}));
    painter.restore();
}

void RowPainter::paintLifetime(QPainter &painter, const QRect &band, NetworkId network) const
{
    const Trace &trace = m_session.trace();
    const TimeRange life = *trace.lifetime(network);
    if (!life.touches(m_scale.range))
        return;
    const double left = std::max(m_scale.toX(life.begin), m_scale.left);
    const QRectF rect(left, band.top() + TimelineRows::padding,
                      std::max(2.0, std::min(m_scale.toX(life.end), m_scale.right()) - left),
                      band.height() - 2 * TimelineRows::padding - 1);
    const bool isCurrent = m_session.selection().network == network;
    painter.fillRect(rect, isCurrent ? blend(theme().selection, theme().surface, 0.25) : theme().window);
    const NetworkInfo &info = trace[network].info;
    const QString text = !info.unloadedAt ? QObject::tr("Loaded")
                         : info.loadedAt  ? QObject::tr("Loaded for %1").arg(durationText(life.duration()))
                                          : QObject::tr("Loaded before the capture began");
    painter.setPen(isCurrent ? theme().text : theme().mutedText);
    painter.drawText(
        rect.adjusted(6, 0, 0, 0), Qt::AlignVCenter,
        painter.fontMetrics().elidedText(text + " · " + countText(trace[network].graph->layers.size(), "layer"),
                                         Qt::ElideRight, static_cast<int>(rect.width()) - 8));
}

void RowPainter::paintLane(QPainter &painter, TrackId track, std::size_t lane, int top, int height)
{
    const Trace &trace = m_session.trace();
    const Selection &selection = m_session.selection();
    const auto selectedLayer =
        selection.layer ? std::optional(LayerRef{*selection.network, *selection.layer}) : std::nullopt;
    const std::optional<SpanId> chosenInference =
        selection.inference ? std::optional((*m_session.network())[*selection.inference].span) : std::nullopt;

    // Narrow spans go into one line of device pixels, which is then stretched: far cheaper than a rectangle each.
    const double ratio = painter.device()->devicePixelRatioF();
    QImage line(std::max(1, static_cast<int>(m_scale.width * ratio)), 1, QImage::Format_ARGB32_Premultiplied);
    line.fill(Qt::transparent);
    const std::span pixels(reinterpret_cast<QRgb *>(line.bits()), line.width());
    std::vector<Nanoseconds> claims(pixels.size(), -1);
    std::vector<QRectF> outlines;
    std::vector<double> instants;
    for (const LaneBlock &block : blocksOf(track, lane)) {
        if (isSpanHidden(m_session, block.longest))
            continue;
        const std::optional<LayerRef> layer = layerOf(trace, block.longest);
        const bool isLinked = layer && (layer == selectedLayer || layer == m_session.hoveredLayer());
        const double left = std::max(m_scale.toX(block.time.begin), m_scale.left - 2);
        const double right = std::min(m_scale.toX(block.time.end), m_scale.right() + 2);
        const QColor colour = block.longest == chosenInference ? blend(theme().accent, theme().surface, 0.55)
                                                               : spanColour(m_session, block.longest);
        if (right - left >= narrowestWideSpan) {
            const QRectF rect(std::round(left), top, std::round(right) - std::round(left) - 1, height);
            paintWideSpan(painter, block.longest, rect, colour);
            if (isLinked)
                outlines.push_back(rect);
            continue;
        }
        if (trace.spans.state(block.longest) == SpanState::Instant && (instants.empty() || left - instants.back() > 7))
            instants.push_back(left);
        // Where spans share a pixel the longest shows, unless one is of the selected layer.
        const Nanoseconds claim = isLinked ? maxTime : block.longestDuration;
        const auto column = [&](double x) {
            return static_cast<std::size_t>(std::max(0.0, (x - m_scale.left) * ratio));
        };
        for (std::size_t at = column(left); at < std::min(std::max(column(right), column(left) + 1), pixels.size());
             ++at) {
            if (claim > claims[at]) {
                claims[at] = claim;
                pixels[at] = (isLinked ? theme().accent : colour).rgb();
            }
        }
    }
    painter.drawImage(QRectF(m_scale.left, top, line.width() / ratio, height), line);
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(theme().accent, 1));
    for (const QRectF &rect : outlines)
        painter.drawRect(rect.adjusted(0, 0, -1, -1));
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().mutedText);
    for (const double x : instants)
        painter.drawConvexPolygon(QPolygonF({{x - 4, top + 0.0}, {x + 5, top + 0.0}, {x + 0.5, top + 6.0}}));
}

void RowPainter::paintWideSpan(QPainter &painter, SpanId span, const QRectF &rect, const QColor &colour)
{
    const SpanState state = m_session.trace().spans.state(span);
    painter.fillRect(rect, colour);
    if (state == SpanState::Unplaced)
        painter.fillRect(rect, QBrush(withAlpha(theme().surface, 0.6), Qt::BDiagPattern));
    if (state == SpanState::Unfinished) {
        QLinearGradient fade(rect.right() - std::min(rect.width() / 2, 60.0), 0, rect.right(), 0);
        fade.setStops({{0, withAlpha(theme().surface, 0)}, {1, theme().surface}});
        painter.fillRect(rect, fade);
    }
    if (rect.width() < narrowestLabel)
        return;

    // Widths go in steps, so that the labels made for one frame serve the next.
    constexpr qsizetype mostLabelsKept = 20'000;
    const int room = std::min(static_cast<int>(rect.width()) - 7, 1200) / 6 * 6;
    if (m_labels.size() > mostLabelsKept)
        m_labels.clear();
    const QString title = spanTitle(m_session.trace(), span);
    QStaticText &label = m_labels[{title, room}];
    if (label.text().isEmpty()) {
        label.setTextFormat(Qt::PlainText);
        // The end of a scoped name says the most.
        const Qt::TextElideMode mode = title.contains('/') ? Qt::ElideLeft : Qt::ElideMiddle;
        label.setText(painter.fontMetrics().elidedText(title, mode, room));
        label.prepare({}, painter.font());
    }
    const QColor ink = Theme::textOn(colour);
    const QPointF at(rect.left() + 5, std::round(rect.center().y() - label.size().height() / 2));
    painter.setPen(ink);
    painter.drawStaticText(at, label);
    if (room > label.size().width() + 64) {
        painter.setPen(blend(ink, colour, 0.25));
        painter.drawText(rect.adjusted(label.size().width() + 12, 0, 0, 0), Qt::AlignVCenter,
                         spanDurationText(m_session.trace().spans[span], false));
    }
}

std::optional<Sample> RowPainter::sampleAt(const Counter &counter, Nanoseconds time)
{
    // A delta speaks of the time before it, and any other sample of the time after.
    const std::size_t after = counter.samples.partitionPoint([&](const Sample &sample) { return sample.time <= time; });
    if (after == counter.samples.firstRow() || (counter.info.isDelta && after == counter.samples.endRow()))
        return std::nullopt;
    return counter.samples[counter.info.isDelta ? after : after - 1];
}

void RowPainter::paintCounter(QPainter &painter, const QRect &band, const Counter &counter) const
{
    const ColumnView<Sample> &samples = counter.samples;
    ValueRange range = counter.valueRange(samples.firstRow(), samples.endRow());
    range.absorb({0, 0});
    const double pixelsPerUnit = (band.height() - 6) / (range.high > range.low ? range.high - range.low : 1);
    const auto toY = [&](double value) { return std::round(band.bottom() - 2 - (value - range.low) * pixelsPerUnit); };
    const auto rowAfter = [&](double x) {
        return samples.partitionPoint([time = m_scale.toTime(x)](const Sample &sample) { return sample.time <= time; });
    };

    const QColor stroke = theme().category(2);
    const QColor fill = blend(stroke, theme().surface, 0.65);
    std::size_t row = rowAfter(m_scale.left);
    for (int column = 0; column < m_scale.width; ++column) {
        const double x = m_scale.left + column;
        const std::size_t next = rowAfter(x + 1);
        const std::optional<Sample> held = sampleAt(counter, m_scale.toTime(x));
        std::optional<ValueRange> shown = next > row ? std::optional(counter.valueRange(row, next)) : std::nullopt;
        if (held) {
            double value = held->value;
            if (!counter.info.isStepped && !counter.info.isDelta && row < samples.endRow())
                value = std::lerp(value, samples[row].value,
                                  static_cast<double>(m_scale.toTime(x) - held->time) /
                                      static_cast<double>(samples[row].time - held->time));
            shown = shown.value_or(ValueRange{value, value});
            shown->absorb({value, value});
        }
        row = next;
        if (!shown)
            continue;
        painter.fillRect(QRectF(QPointF(x, toY(shown->high)), QPointF(x + 1, toY(0))).normalized(), fill);
        painter.fillRect(QRectF(x, toY(shown->high), 1, toY(shown->low) - toY(shown->high) + 1), stroke);
    }
    const QString peak = QObject::tr("max %1").arg(quantityText(range.high));
    const QRect plate =
        painter.fontMetrics().boundingRect(band.adjusted(0, 0, -6, 0), Qt::AlignRight | Qt::AlignVCenter, peak);
    painter.fillRect(plate.adjusted(-3, 0, 3, 0), withAlpha(theme().surface, 0.8));
    painter.setPen(theme().mutedText);
    painter.drawText(plate, Qt::AlignCenter, peak);
}

} // namespace layerline
