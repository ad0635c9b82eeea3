#include "views/timeline/row_painter.h"

#include "model/base/parsing.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/timeline/machine_rows.h"

#include <QPainter>
#include <QPixmapCache>

namespace layerline {

namespace {

// An antialiased line takes as long to draw as a lane, so it is kept as a picture.
void paintChevron(QPainter &painter, const QRect &band, bool isCollapsed)
{
    constexpr int reach = 6;
    const double ratio = painter.device()->devicePixelRatioF();
    const QString key = QString::asprintf("chevron %d %x %g", isCollapsed, theme().mutedText.rgb(), ratio);
    QPixmap picture;
    if (!QPixmapCache::find(key, &picture)) {
        picture = QPixmap(QSize(2 * reach, 2 * reach) * ratio);
        picture.setDevicePixelRatio(ratio);
        picture.fill(Qt::transparent);
        QPainter pen(&picture);
        pen.setRenderHint(QPainter::Antialiasing);
        pen.setPen(QPen(theme().mutedText, 1.5));
        pen.translate(reach, reach);
        pen.rotate(isCollapsed ? -90 : 0);
        pen.drawPolyline(QPolygonF({{-3.5, -2}, {0, 1.5}, {3.5, -2}}));
        pen.end();
        QPixmapCache::insert(key, picture);
    }
    painter.drawPixmap(12 - reach, band.center().y() + 1 - reach, picture);
}

auto lanesWithin(const QRectF &shown, const TimelineRows &rows, const TimelineRow &row)
{
    return std::views::iota(std::size_t{0}, row.lanes) | std::views::filter([&](std::size_t lane) {
               const int top = rows.topOfLane(row, lane);
               return top + rows.laneHeight >= shown.top() && top <= shown.bottom();
           });
}

} // namespace

void RowPainter::setScale(const TimeScale &scale)
{
    m_scale = scale;
    m_lanes.setScale(scale);
}

void RowPainter::prepare(const QPainter &painter, const TimelineRows &rows, std::span<const TimelineRow> shown)
{
    const QRectF clip = painter.clipBoundingRect();
    std::vector<std::pair<TrackId, std::size_t>> lanes;
    for (const TimelineRow &row : shown) {
        if (const auto *track = std::get_if<TrackId>(&row.subject)) {
            for (const std::size_t lane : lanesWithin(clip, rows, row))
                lanes.emplace_back(*track, lane);
        }
    }
    m_lanes.prepare(lanes);
}

void RowPainter::paint(QPainter &painter, const TimelineRows &rows, const TimelineRow &row, bool isInArea)
{
    const Trace &trace = m_document.trace();
    const Selection &selection = *m_selection;
    const QRect band(0, row.top, static_cast<int>(m_scale.right()), row.height);
    const QRect label(0, row.top, static_cast<int>(m_scale.left), rows.laneHeight + 2 * TimelineRows::padding);
    painter.fillRect(0, band.bottom(), band.width(), 1, blend(theme().line, theme().surface, 0.45));
    if (row.isHeading())
        return paintProcess(painter, band, row);
    const QRectF shown = painter.clipBoundingRect();
    const auto clipToTime = [&] {
        painter.setClipRect(QRectF(m_scale.left, shown.top(), m_scale.width, shown.height()));
    };
    painter.save();
    if (const auto *network = std::get_if<NetworkId>(&row.subject)) {
        paintLabel(painter, label, row, false);
        clipToTime();
        paintLifetime(painter, band, *network);
    } else if (const auto *track = std::get_if<TrackId>(&row.subject)) {
        paintLabel(painter, label, row, selection.track == *track || isInArea);
        if (trace[*track].lanes.size() > 1)
            paintChevron(painter, label, row.isCollapsed);
        clipToTime();
        for (const std::size_t lane : lanesWithin(shown, rows, row))
            m_lanes.paint(painter, *track, lane, rows.topOfLane(row, lane), rows.laneHeight - 1);
    } else if (const auto *own = std::get_if<MachineRow>(&row.subject)) {
        paintLabel(painter, label, row, false);
        clipToTime();
        if (own->kind == MachineRow::Kind::Gauge)
            paintCounter(painter, band, own->counterIn(*trace.machine));
        else
            paintMachineRow(painter, band, m_scale, *trace.machine, *own);
    } else {
        const CounterId counter = std::get<CounterId>(row.subject);
        paintLabel(painter, label, row, selection.counter == counter);
        clipToTime();
        paintCounter(painter, band, trace[counter]);
    }
    painter.restore();
}

void RowPainter::paintLabel(QPainter &painter, const QRect &band, const TimelineRow &row, bool isSelected) const
{
    if (isSelected)
        painter.fillRect(band, theme().selection);
    const QRect inner = band.adjusted(labelIndent, 0, row.isPinned ? -18 : -4, 0);
    if (row.isPinned)
        icon("pin").paint(&painter, QRect(inner.right() + 2, band.center().y() - 5, 12, 12));
    const QString text = plain(titleOf(m_document.trace(), row.subject));
    painter.setFont(smallFont());
    painter.setPen(theme().text);
    painter.drawText(inner, Qt::AlignVCenter, painter.fontMetrics().elidedText(text, Qt::ElideMiddle, inner.width()));
}

void RowPainter::paintProcess(QPainter &painter, const QRect &band, const TimelineRow &row) const
{
    painter.save();
    painter.fillRect(band, theme().window);
    painter.setFont(smallFont(QFont::DemiBold));
    painter.setPen(theme().text);
    painter.drawText(band.adjusted(labelIndent, 0, 0, 0), Qt::AlignVCenter | Qt::TextSingleLine,
                     plain(titleOf(m_document.trace(), row.subject)));
    paintChevron(painter, band, row.isCollapsed);
    painter.restore();
}

void RowPainter::paintLifetime(QPainter &painter, const QRect &band, NetworkId network) const
{
    const Trace &trace = m_document.trace();
    const TimeRange life = *trace.lifetime(network);
    if (!life.touches(m_scale.range))
        return;
    const double left = std::max(m_scale.toX(life.begin), m_scale.left);
    const QRectF rect(left, band.top() + TimelineRows::padding,
                      std::max(2.0, std::min(m_scale.toX(life.end), m_scale.right()) - left),
                      band.height() - 2 * TimelineRows::padding - 1);
    const bool isCurrent = m_selection->network == network;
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
    const QString peak = QObject::tr("max %1").arg(
        quantityText(range.high, isOneOf(counter.info.units, {"Hz", "B", "°C"}) ? counter.info.units : ""));
    const QRect plate =
        painter.fontMetrics().boundingRect(band.adjusted(0, 0, -6, 0), Qt::AlignRight | Qt::AlignVCenter, peak);
    painter.fillRect(plate.adjusted(-3, 0, 3, 0), withAlpha(theme().surface, 0.8));
    painter.setPen(theme().mutedText);
    painter.drawText(plate, Qt::AlignCenter, peak);
}

} // namespace layerline
