#include "views/state/visible_time.h"

namespace layerline {
namespace {

constexpr Nanoseconds shortestView = 20;
constexpr Nanoseconds longestView = maxTime / 2;

Nanoseconds scaled(Nanoseconds duration, double factor)
{
    const auto limit = static_cast<double>(longestView);
    return static_cast<Nanoseconds>(std::clamp(static_cast<double>(duration) * factor, -limit, limit));
}

TimeRange withMargin(TimeRange range)
{
    const Nanoseconds margin = std::max<Nanoseconds>(range.duration() / 40, range.duration() == 0 ? 500 : 1);
    return {range.begin - margin, range.end + margin};
}

} // namespace

VisibleTime::VisibleTime(OpenDocument &document, const SelectionState &selection)
    : m_document(document), m_selection(selection)
{
    connect(&selection, &SelectionState::timeWanted, this, &VisibleTime::bringIntoView);
    connect(&selection, &SelectionState::cleared, this, [this] { setArea(std::nullopt); });
}

void VisibleTime::showNewest(Nanoseconds width)
{
    const Nanoseconds end = trace().extent.end + width / 50;
    moveView({end - width, end});
}

void VisibleTime::moveView(TimeRange range)
{
    // A live view keeps its width while the capture is still shorter than that.
    const TimeRange bounds = withMargin(trace().extent);
    const Nanoseconds widest =
        m_document.isLive()
            ? longestView
            : std::min(saturatingAdd(trace().extent.duration(), trace().extent.duration() / 20 + 1000), longestView);
    const Nanoseconds width =
        std::clamp(range.begin < range.end - longestView ? longestView : range.duration(), shortestView, widest);
    const Nanoseconds begin = std::max(bounds.begin, std::min(range.begin, bounds.end - width));
    if (const TimeRange next{begin, begin + width}; std::exchange(m_visible, next) != next)
        emit changed();
}

void VisibleTime::setVisibleRange(TimeRange range)
{
    m_document.takeOver();
    moveView(range);
}

void VisibleTime::fit(TimeRange range)
{
    setVisibleRange(withMargin(range));
}

void VisibleTime::bringIntoView(TimeRange time, bool alwaysFit)
{
    // A span of a few pixels cannot be read, so it gets a tenth of the view.
    const bool isTiny = time.duration() > 0 && time.duration() < m_visible.duration() / 100;
    if (!alwaysFit && !isTiny && m_visible.contains(time))
        return;
    const Nanoseconds width = isTiny ? 10 * time.duration() : m_visible.duration();
    const Nanoseconds begin = time.begin + time.duration() / 2 - width / 2;
    moveView(alwaysFit || time.duration() > width ? withMargin(time) : TimeRange{begin, begin + width});
}

void VisibleTime::zoom(double factor)
{
    const Nanoseconds before = m_visible.duration();
    const Nanoseconds width = std::max(shortestView, scaled(before, factor));
    if (m_document.isFollowing())
        return showNewest(std::min(width, Nanoseconds{3600} * 1'000'000'000));
    Nanoseconds anchor = m_visible.begin + before / 2;
    if (const std::optional<SpanId> span = m_selection.focusSpan();
        span && m_visible.contains(trace().spans.time(*span)))
        anchor = trace().spans.time(*span).begin + trace().spans.time(*span).duration() / 2;
    anchor = std::clamp(m_pointerTime.value_or(anchor), m_visible.begin, m_visible.end);
    const Nanoseconds begin =
        anchor - scaled(anchor - m_visible.begin, static_cast<double>(width) / static_cast<double>(before));
    setVisibleRange({begin, begin + width});
}

void VisibleTime::pan(double fractionOfView)
{
    const Nanoseconds step = scaled(m_visible.duration(), std::clamp(fractionOfView, -0.9, 0.9));
    setVisibleRange({m_visible.begin + step, m_visible.end + step});
    if (m_pointerTime)
        m_pointerTime = std::clamp(*m_pointerTime + step, m_visible.begin, m_visible.end);
}

void VisibleTime::setArea(std::optional<Area> area)
{
    if (area)
        m_document.takeOver();
    if (m_area == area)
        return;
    m_area = std::move(area);
    emit areaChanged();
    emit changed();
}

void VisibleTime::toggleMark(TimeRange range, std::string name)
{
    for (std::size_t number = m_marks.size() + 1; name.empty(); ++number) {
        if (std::string free = tr("Mark %1").arg(number).toStdString();
            std::ranges::count(m_marks, free, &Mark::name) == 0)
            name = std::move(free);
    }
    if (std::erase_if(m_marks, [&](const Mark &mark) { return mark.time == range; }) == 0)
        m_marks.push_back({range, std::move(name)});
    emit changed();
}

void VisibleTime::renameMark(TimeRange range, std::string name)
{
    if (const auto mark = std::ranges::find(m_marks, range, &Mark::time); mark != m_marks.end())
        mark->name = std::move(name);
    emit changed();
}

void VisibleTime::clearMarks()
{
    m_marks.clear();
    emit changed();
}

} // namespace layerline
