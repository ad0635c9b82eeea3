#pragma once

#include "views/state/uses.h"
#include "views/timeline/time_scale.h"

#include <QHash>
#include <QRawFont>
#include <QStaticText>

#include <map>

class QPainter;

namespace layerline {

// Draws lanes of spans at a cost that follows pixels. What it decides to draw of a lane is kept until the view moves,
// and hit testing reads the same, so every drawn pixel can be clicked.
class LanePainter : public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
public:
    explicit LanePainter(const Uses &state) : Uses(state) {}

    void setScale(const TimeScale &scale);
    // The trace has changed.
    void forget();
    // Colours may have changed since the last frame.
    void beginFrame();

    // Decides what to draw of lanes that are about to be painted, on two cores if that is much work.
    void prepare(std::span<const std::pair<TrackId, std::size_t>> lanes);
    void paint(QPainter &painter, TrackId track, std::size_t lane, int top, int height);
    const LaneBlock *blockAt(TrackId track, std::size_t lane, double x);

private:
    struct Geometry {
        std::vector<LaneBlock> blocks;
        // Of each block's longest span.
        std::vector<SiteId> sites;
        std::vector<SpanState> states;
    };
    struct Look {
        QRgb colour = 0;
        bool isHidden = false;
        bool isLinked = false; // Of the selected or the hovered layer.
        std::uint32_t frame = 0;
    };

    struct Title {
        QString text;
        QStaticText whole;
    };

    Geometry findGeometry(TrackId track, std::size_t lane) const;
    const Geometry &geometryOf(TrackId track, std::size_t lane);
    Look lookOf(SpanId span, SiteId site);
    const QStaticText &labelOf(const QPainter &painter, const QString &text, int room);
    const Title &titleOf(const QPainter &painter, SpanId span, SiteId site);
    // These return the width of what they drew.
    double drawTitle(QPainter &painter, SpanId id, const Span &span, const QRectF &room, const QColor &colour);
    double drawInferenceNumber(QPainter &painter, InferenceId inference, const QRectF &room) const;
    void decorate(QPainter &painter, SpanId span, const QRectF &rect, const QColor &colour);

    TimeScale m_scale;
    std::map<std::pair<TrackId, std::size_t>, Geometry> m_geometry;
    std::vector<Look> m_looks; // By site; valid if of this frame.
    std::uint32_t m_frame = 0;
    std::unordered_map<SiteId, Title> m_titles; // Of this frame.
    QRawFont m_font;                            // Of this frame, once it is needed.
    bool m_isStyled = false;
    QHash<std::pair<QString, int>, QStaticText> m_labels; // By text and the width that it was shortened to, or 0.
};

} // namespace layerline
