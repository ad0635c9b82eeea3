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
    connect(&selection, &SelectionState::cleared, this, [this] { setMeasurement(std::nullopt); });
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
    if (!alwaysFit && m_visible.touches(time))
        return;
    const Nanoseconds width = m_visible.duration();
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

void VisibleTime::setMeasurement(std::optional<TimeRange> range)
{
    if (range)
        m_document.takeOver();
    if (std::exchange(m_measurement, range) != range)
        emit changed();
}

void VisibleTime::toggleMark(TimeRange range)
{
    if (std::erase(m_marks, range) == 0)
        m_marks.push_back(range);
    emit changed();
}

void VisibleTime::clearMarks()
{
    m_marks.clear();
    emit changed();
}

} // namespace layerline
