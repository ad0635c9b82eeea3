#pragma once

#include "views/session.h"
#include "views/timeline/rows.h"
#include "views/timeline/time_scale.h"

#include <QHash>
#include <QStaticText>

#include <map>

class QPainter;

namespace layerline {

// Draws the timeline's rows at a cost that follows pixels. What it decides to draw of a lane is kept until the view
// moves, and hit testing reads the same, so every drawn pixel can be clicked.
class RowPainter
{
public:
    explicit RowPainter(const Session &session) : m_session(session) {}

    void setScale(const TimeScale &scale);
    // The trace has changed.
    void forget();

    void paint(QPainter &painter, const TimelineRows &rows, const TimelineRow &row, bool isCollapsed);
    const LaneBlock *blockAt(TrackId track, std::size_t lane, double x);
    // The sample whose value is drawn at that time.
    static std::optional<Sample> sampleAt(const Counter &counter, Nanoseconds time);

private:
    const std::vector<LaneBlock> &blocksOf(TrackId track, std::size_t lane);
    void paintLabel(QPainter &painter, const QRect &band, const QString &text, bool isSelected) const;
    void paintProcess(QPainter &painter, const QRect &band, ProcessId process, bool isCollapsed) const;
    void paintLifetime(QPainter &painter, const QRect &band, NetworkId network) const;
    void paintLane(QPainter &painter, TrackId track, std::size_t lane, int top, int height);
    void paintWideSpan(QPainter &painter, SpanId span, const QRectF &rect, const QColor &colour);
    void paintCounter(QPainter &painter, const QRect &band, const Counter &counter) const;

    const Session &m_session;
    TimeScale m_scale;
    std::map<std::pair<TrackId, std::size_t>, std::vector<LaneBlock>> m_blocks;
    QHash<std::pair<QString, int>, QStaticText> m_labels; // By text and the width that it was shortened to.
};

} // namespace layerline
