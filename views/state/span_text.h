#pragma once

// How spans and layers are named and coloured, the same in every view.

#include "views/state/uses.h"

namespace layerline {

QString inferenceTitle(InferenceId inference);
// Whether the name of an inference's span says more than its title does.
bool addsToInferenceTitle(std::string_view name);
// "conv1", or "Inference 7".
QString spanTitle(const Trace &trace, SpanId span);
// Its duration, or why it has none.
QString spanDurationText(const Span &span, bool isExact);
std::optional<LayerRef> layerOf(const Trace &trace, SpanId span);

struct SpanLook : Uses<OpenDocument, SelectionState, Summaries, Highlights> {

    explicit SpanLook(const Uses &state) : Uses(state) {}
    QString tooltipOf(SpanId span) const;
    QColor colourOf(SpanId span) const;
    bool isHidden(SpanId span) const;
};

// "1×32×32×16"
QString shapeText(const TensorInfo &tensor);

// "+12%", against a median.
QString againstText(Nanoseconds duration, Nanoseconds median);

} // namespace layerline
