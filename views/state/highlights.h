#pragma once

#include "model/graph/colouring.h"
#include "views/state/selection.h"

#include <QColor>

namespace layerline {

// Changes how the timeline and the waterfall draw spans. Each function may be left empty, and is called for every
// span that is painted, so it should be a look-up.
struct SpanStyle {
    std::function<std::optional<QColor>(const Trace &, SpanId)> colour;
    std::function<bool(const Trace &, SpanId)> isHidden;
    std::function<bool(const Trace &, SpanId)> isHighlighted; // All others are dimmed.
};

struct Emphasis {
    SpanStyle spanStyle;
    std::vector<LayerRef> searchMatches;    // Sorted.
    std::optional<std::string> onlyBackend; // The layers of others are dimmed, and left out of the table.
    // These two are of the selected network, and go with it.
    std::vector<LayerId> layers; // Outlined in the graph, with the edges between them.
    std::optional<GraphColouring> graphColouring;
};

// Owns what search and analysis make stand out in the other views.
class Highlights : public QObject
{
    Q_OBJECT

public:
    const Emphasis *operator->() const { return &m_emphasis; }
    template <typename Value>
    void set(Value Emphasis::*part, std::type_identity_t<Value> value)
    {
        m_emphasis.*part = std::move(value);
        emit changed();
    }

signals:
    void changed();

private:
    friend class Session;
    Emphasis m_emphasis;
};

} // namespace layerline
