#pragma once

#include "views/timeline/lane_painter.h"
#include "views/timeline/rows.h"

namespace layerline {

// Draws the timeline's rows: their labels, lifetimes and counters itself, and their spans through lanes().
class RowPainter : public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
public:
    explicit RowPainter(const Uses &state) : Uses(state), m_lanes(state) {}

    void setScale(const TimeScale &scale);
    LanePainter &lanes() { return m_lanes; }

    // Before those rows are painted.
    void prepare(const QPainter &painter, const TimelineRows &rows, std::span<const TimelineRow> shown);
    void paint(QPainter &painter, const TimelineRows &rows, const TimelineRow &row, bool isInArea);
    // A click to the left of this in a label collapses or expands its track.
    static constexpr int labelIndent = 22;
    // The sample whose value is drawn at that time.
    static std::optional<Sample> sampleAt(const Counter &counter, Nanoseconds time);

private:
    void paintLabel(QPainter &painter, const QRect &band, const TimelineRow &row, bool isSelected) const;
    void paintProcess(QPainter &painter, const QRect &band, const TimelineRow &row) const;
    void paintLifetime(QPainter &painter, const QRect &band, NetworkId network) const;
    void paintCounter(QPainter &painter, const QRect &band, const Counter &counter) const;

    TimeScale m_scale;
    LanePainter m_lanes;
};

} // namespace layerline
