#pragma once

#include "views/state/selection.h"

namespace layerline {

// Owns the part of time that is in view, and what the user has measured and marked.
class VisibleTime : public QObject
{
    Q_OBJECT

public:
    VisibleTime(OpenDocument &document, const SelectionState &selection);

    TimeRange visibleRange() const { return m_visible; }
    void setVisibleRange(TimeRange range);
    void fit(TimeRange range);
    // About the pointer if it is over the timeline. A factor below 1 zooms in.
    void zoom(double factor);
    void pan(double fractionOfView);
    void setPointerTime(std::optional<Nanoseconds> time) { m_pointerTime = time; }
    const std::optional<TimeRange> &measurement() const { return m_measurement; }
    void setMeasurement(std::optional<TimeRange> range);
    const std::vector<TimeRange> &marks() const { return m_marks; }
    void toggleMark(TimeRange range);
    void clearMarks();

signals:
    void changed();

private:
    friend class Session; // It moves the view until the user does.
    static constexpr TimeRange atFirst{0, 1'000'000};
    const Trace &trace() const { return m_document.trace(); }
    void moveView(TimeRange range);
    void bringIntoView(TimeRange time, bool alwaysFit);
    void showNewest(Nanoseconds width);

    OpenDocument &m_document;
    const SelectionState &m_selection;
    TimeRange m_visible = atFirst;
    std::optional<Nanoseconds> m_pointerTime;
    std::optional<TimeRange> m_measurement;
    std::vector<TimeRange> m_marks;
};

} // namespace layerline
