#include "views/timeline/ruler.h"

#include "model/statistics/decimation.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include <QPainter>

namespace layerline {
namespace {

// Exact, without the zeros that end its fraction.
QString shortTime(Nanoseconds time)
{
    QString text = exactText(time);
    const QString unit = text.mid(text.lastIndexOf(' '));
    text.chop(unit.size());
    while (text.contains('.') && (text.endsWith('0') || text.endsWith(' ') || text.endsWith('.')))
        text.chop(1);
    return time == 0 ? text : text + unit;
}

Nanoseconds floorTo(Nanoseconds time, Nanoseconds step)
{
    return time - ((time % step) + step) % step;
}

void paintBracket(QPainter &painter, const QRect &band, int bottom, const TimeScale &scale, TimeRange range,
                  const QColor &colour, const QString &text, bool isShaded = true)
{
    if (!range.touches(scale.range))
        return;
    const double left = std::round(scale.toX(range.begin));
    const double right = std::round(scale.toX(range.end));
    if (isShaded)
        painter.fillRect(QRectF(left, band.top(), right - left, bottom - band.top()), withAlpha(colour, 0.1));
    for (const double x : {left, right})
        painter.fillRect(QRectF(x, band.top(), 1, bottom - band.top()), colour);
    const double width = painter.fontMetrics().horizontalAdvance(text) + 12;
    const double centre = (std::max(left, scale.left) + std::min(right, scale.right())) / 2;
    const QRectF flag(std::max(scale.left, std::min(centre - width / 2, scale.right() - width)), band.top() + 1, width,
                      band.height() - 3);
    painter.fillRect(flag, colour);
    painter.setPen(textOn(colour));
    painter.drawText(flag, Qt::AlignCenter, text);
}

} // namespace

RulerTicks RulerTicks::of(const TimeScale &scale, Nanoseconds origin)
{
    constexpr double leastSpacing = 84;
    RulerTicks result{.step =
                          std::llround(roundStep(std::clamp(leastSpacing * scale.nanosecondsPerPixel(), 1.0, 1e18)))};
    const Nanoseconds from = scale.range.begin - origin;
    if (from / result.step >= 1000) {
        Nanoseconds unit = 1000;
        while (unit < scale.range.duration())
            unit *= 10;
        result.base = floorTo(from, unit);
    }
    for (Nanoseconds time = floorTo(from, result.step); time <= scale.range.end - origin; time += result.step)
        result.ticks.emplace_back(origin + time, (result.base != 0 ? "+" : "") + shortTime(time - result.base));
    return result;
}

void paintRuler(QPainter &painter, const QRect &band, const TimeScale &scale, const RulerTicks &ticks)
{
    painter.fillRect(band, theme().surface);
    painter.fillRect(band.left(), band.bottom(), band.width(), 1, theme().line);
    painter.setFont(smallFont());
    painter.setPen(theme().mutedText);
    painter.drawText(QRectF(12, band.top(), scale.left - 18, band.height()), Qt::AlignVCenter,
                     ticks.base != 0 ? shortTime(ticks.base) : QObject::tr("Since the start"));
    for (const auto &[time, label] : ticks.ticks) {
        const double x = std::round(scale.toX(time));
        if (x < scale.left)
            continue;
        painter.fillRect(QRectF(x, band.top() + 4, 1, band.height() - 4), theme().line);
        if (x + 4 + painter.fontMetrics().horizontalAdvance(label) < scale.right())
            painter.drawText(QRectF(x + 4, band.top(), 200, band.height()), Qt::AlignVCenter, label);
    }
}

std::vector<double> measureActivity(const Trace &trace, const TimeScale &whole)
{
    constexpr std::size_t mostLanes = 12;
    std::vector<const Lane *> lanes;
    for (const auto &track : trace.tracks) {
        for (const Lane &lane : track->lanes)
            lanes.push_back(&lane);
    }
    const auto end = lanes.begin() + static_cast<std::ptrdiff_t>(std::min(lanes.size(), mostLanes));
    std::ranges::partial_sort(lanes, end, std::greater(), [](const Lane *lane) { return lane->spans.size(); });
    lanes.erase(end, lanes.end());

    // Spans begun in each column, which shows both pauses and changes of pace; a long span counts once in all of its.
    constexpr double columnWidth = 2;
    std::vector<double> activity(static_cast<std::size_t>(whole.width / columnWidth) + 1);
    const auto columnOf = [&](Nanoseconds time) {
        return std::min(static_cast<std::size_t>(std::max(0.0, whole.toX(time) - whole.left) / columnWidth),
                        activity.size() - 1);
    };
    for (const Lane *lane : lanes) {
        for (const LaneBlock &block :
             lane->blocks(trace.spans, whole.range, static_cast<Nanoseconds>(whole.nanosecondsPerPixel() / 2))) {
            for (std::size_t column = columnOf(block.time.begin); column <= columnOf(block.time.end); ++column)
                activity[column] += column == columnOf(block.time.begin) ? block.count : 1;
        }
    }
    const double most = std::max(1.0, std::ranges::max(activity));
    for (double &level : activity)
        level = std::sqrt(level / most);
    return activity;
}

void paintOverview(QPainter &painter, const QRect &band, const TimeScale &whole, std::span<const double> activity,
                   const Uses<OpenDocument, VisibleTime> &state)
{
    painter.fillRect(band, theme().raised);
    painter.fillRect(band.left(), band.bottom(), band.width(), 1, theme().line);
    painter.setFont(smallFont());
    painter.setPen(theme().mutedText);
    painter.drawText(QRectF(12, band.top(), whole.left - 18, band.height()), Qt::AlignVCenter,
                     QObject::tr("All %1").arg(durationText(state.m_document.trace().extent.duration())));
    for (std::size_t column = 0; column < activity.size(); ++column) {
        const double height = std::ceil(activity[column] * (band.height() - 5));
        painter.fillRect(QRectF(whole.left + 2.0 * static_cast<double>(column), band.bottom() - height, 2, height),
                         theme().neutralSpan);
    }
    const auto rectOf = [&](TimeRange range, double narrowest) {
        const double left =
            std::clamp(whole.toX(range.begin), whole.left, std::max(whole.left, whole.right() - narrowest - 1));
        return QRectF(left, band.top(), std::max(narrowest, std::min(whole.toX(range.end), whole.right() - 1) - left),
                      band.height() - 2);
    };
    for (const Mark &mark : state.m_time.marks())
        painter.fillRect(rectOf(mark.time, 2), withAlpha(theme().category(3), 0.7));
    painter.setPen(theme().accent);
    painter.setBrush(withAlpha(theme().accent, 0.2));
    painter.drawRect(rectOf(state.m_time.visibleRange(), 3).toRect());
}

void paintMarks(QPainter &painter, const QRect &band, int bottom, const TimeScale &scale,
                const Uses<OpenDocument, VisibleTime> &state)
{
    painter.save();
    painter.setClipRect(QRectF(scale.left, band.top(), scale.width, bottom - band.top()));
    painter.setFont(smallFont(QFont::Medium));
    for (const auto &[time, markName] : state.m_time.marks()) {
        const QString name = plain(shortened(markName, 60));
        paintBracket(painter, band, bottom, scale, time, theme().category(3),
                     time.duration() > 0 ? name + " · " + durationText(time.duration()) : name);
    }
    if (const std::optional<Area> &area = state.m_time.area())
        paintBracket(painter, band, bottom, scale, area->time, theme().accent, exactText(area->time.duration()),
                     area->tracks.empty());
    painter.restore();
}

} // namespace layerline
