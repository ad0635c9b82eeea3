#pragma once

#include "views/state/uses.h"
#include "views/timeline/time_scale.h"

class QPainter;

namespace layerline {

// Draws the flows of the selection, and the others in view while they are few enough to follow.
class FlowArrows : Uses<OpenDocument, SelectionState>
{
public:
    explicit FlowArrows(const Uses &state) : Uses(state) {}

    // `rectOf` is empty for a span that is not shown.
    void paint(QPainter &painter, const TimeScale &scale, const std::function<QRectF(SpanId)> &rectOf);
    void forget() { m_focus.reset(); }

private:
    const std::vector<Flow> &flowsOf(SpanId focus);

    std::optional<SpanId> m_focus;
    std::vector<Flow> m_ofFocus;
};

} // namespace layerline
