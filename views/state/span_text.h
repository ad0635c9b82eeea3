#pragma once

// How spans and layers are named and coloured, the same in every view.

#include "views/state/session.h"

namespace layerline {

// "conv1", or "Inference 7".
QString spanTitle(const Trace &trace, SpanId span);
// Its duration, or why it has none.
QString spanDurationText(const Span &span, bool isExact);
QString spanTooltip(const Session &session, SpanId span);
QColor spanColour(const Session &session, SpanId span);
bool isSpanHidden(const Session &session, SpanId span);
std::optional<LayerRef> layerOf(const Trace &trace, SpanId span);

// Heat on a square-root scale, or all but the heaviest layers would look the same.
double heatLevel(double fractionOfHeaviest);
QColor timeColour(double fractionOfHeaviest);
// "1×32×32×16"
QString shapeText(const TensorInfo &tensor);

// "+12%", against a median.
QString againstText(Nanoseconds duration, Nanoseconds median);

} // namespace layerline
