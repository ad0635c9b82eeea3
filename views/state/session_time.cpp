// The part of time that the session has in view, and what the user has measured and marked.

#include "views/state/session.h"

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

TimeRange Session::rangeTime(InferenceRange range) const
{
    const auto rows = range.rowsIn(*network());
    const auto timeOf = [&](std::size_t row) { return trace().spans.time(network()->inferences[row].span); };
    return timeOf(rows.front()).united(timeOf(rows.back()));
}

std::optional<TimeRange> Session::selectedTime() const
{
    if (const std::optional<SpanId> span = focusSpan())
        return trace().spans.time(*span);
    if (m_selection.scope == Scope::Range)
        return rangeTime(*m_selection.range);
    if (m_selection.inference)
        return trace().spans.time((*network())[*m_selection.inference].span);
    return std::nullopt;
}

void Session::moveView(TimeRange range)
{
    // A live view keeps its width while the capture is still shorter than that.
    const TimeRange bounds = withMargin(trace().extent);
    const Nanoseconds widest =
        isLive()
            ? longestView
            : std::min(saturatingAdd(trace().extent.duration(), trace().extent.duration() / 20 + 1000), longestView);
    const Nanoseconds width =
        std::clamp(range.begin < range.end - longestView ? longestView : range.duration(), shortestView, widest);
    const Nanoseconds begin = std::max(bounds.begin, std::min(range.begin, bounds.end - width));
    if (const TimeRange next{begin, begin + width}; std::exchange(m_visible, next) != next)
        emit timeChanged();
}

void Session::setVisibleRange(TimeRange range)
{
    m_userHasActed = true;
    setFollowing(false);
    moveView(range);
}

void Session::fit(TimeRange range)
{
    setVisibleRange(withMargin(range));
}

void Session::bringIntoView(TimeRange time, bool alwaysFit)
{
    if (!alwaysFit && m_visible.touches(time))
        return;
    const Nanoseconds width = m_visible.duration();
    const Nanoseconds begin = time.begin + time.duration() / 2 - width / 2;
    moveView(alwaysFit || time.duration() > width ? withMargin(time) : TimeRange{begin, begin + width});
}

void Session::zoom(double factor)
{
    const Nanoseconds before = m_visible.duration();
    const Nanoseconds width = std::max(shortestView, scaled(before, factor));
    if (isFollowing()) {
        m_visible.begin = m_visible.end - std::min(width, Nanoseconds{3600} * 1'000'000'000);
        follow();
        emit timeChanged();
        return;
    }
    Nanoseconds anchor = m_visible.begin + before / 2;
    if (const std::optional<SpanId> span = focusSpan(); span && m_visible.contains(trace().spans.time(*span)))
        anchor = trace().spans.time(*span).begin + trace().spans.time(*span).duration() / 2;
    anchor = std::clamp(m_pointerTime.value_or(anchor), m_visible.begin, m_visible.end);
    const Nanoseconds begin =
        anchor - scaled(anchor - m_visible.begin, static_cast<double>(width) / static_cast<double>(before));
    setVisibleRange({begin, begin + width});
}

void Session::pan(double fractionOfView)
{
    const Nanoseconds step = scaled(m_visible.duration(), std::clamp(fractionOfView, -0.9, 0.9));
    setVisibleRange({m_visible.begin + step, m_visible.end + step});
    if (m_pointerTime)
        m_pointerTime = std::clamp(*m_pointerTime + step, m_visible.begin, m_visible.end);
}

void Session::setMeasurement(std::optional<TimeRange> range)
{
    if (range)
        setFollowing(false);
    if (std::exchange(m_measurement, range) != range)
        emit timeChanged();
}

void Session::toggleMark(TimeRange range)
{
    if (std::erase(m_marks, range) == 0)
        m_marks.push_back(range);
    emit timeChanged();
}

void Session::clearMarks()
{
    m_marks.clear();
    emit timeChanged();
}

} // namespace layerline
