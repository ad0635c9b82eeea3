#pragma once

#include "model/statistics/area.h"
#include "views/state/selection.h"

namespace layerline {

// Owns the part of time that is in view, and the area that the user has dragged over, and the marks.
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
    const std::optional<Area> &area() const { return m_area; }
    void setArea(std::optional<Area> area);
    const std::vector<Mark> &marks() const { return m_marks; }
    // With no name, it gets a number.
    void toggleMark(TimeRange range, std::string name = {});
    void renameMark(TimeRange range, std::string name);
    void clearMarks();

signals:
    void changed();
    void areaChanged(); // Before changed().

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
    std::optional<Area> m_area;
    std::vector<Mark> m_marks;
};

} // namespace layerline
