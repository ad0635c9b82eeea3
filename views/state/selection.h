#pragma once

#include "model/statistics/statistics.h"
#include "model/trace/entity_index.h"

#include <QColor>
#include <QString>

#include <functional>

namespace layerline {

// Which inferences the graph and the tables speak of.
enum class Scope : std::uint8_t { All, Inference, Range };

// The inference, range and layer are those of `network`.
struct Selection {
    std::optional<NetworkId> network;
    std::optional<InferenceId> inference;
    std::optional<InferenceRange> range;
    Scope scope = Scope::All;
    std::optional<LayerId> layer;
    // At most one of these four is set.
    std::optional<SpanId> span;
    std::optional<EntityRef> entity;
    std::optional<TrackId> track;
    std::optional<CounterId> counter;

    bool operator==(const Selection &) const = default;
};

struct LayerRef {
    NetworkId network{};
    LayerId layer{};

    auto operator<=>(const LayerRef &) const = default;
};

// Changes how the timeline and the waterfall draw spans. Each function may be left empty, and is called for every
// span that is painted, so it should be a look-up.
struct SpanStyle {
    std::function<std::optional<QColor>(const Trace &, SpanId)> colour;
    std::function<bool(const Trace &, SpanId)> isHidden;
    std::function<bool(const Trace &, SpanId)> isHighlighted; // All others are dimmed.
};

// What the graph's nodes are filled by.
struct GraphColouring {
    struct Value {
        double level = 0; // For Theme::heat, or for Theme::change if the colouring diverges.
        QString label;
    };

    QString title;
    QString lowLabel;
    QString highLabel;
    bool diverges = false;
    // Of one layer of the selected network, or of all in a folded node. Empty where there is nothing to say.
    std::function<std::optional<Value>(std::span<const LayerId>)> valueOf;
};

// What analysis adds to the views of the selected network. Choosing another network or capture clears it.
struct Annotations {
    std::vector<InferenceId> markedInferences; // Sorted; ringed on the latency chart.
    std::vector<LayerId> emphasisedLayers;     // Sorted; outlined in the graph, with the edges between them.
    std::optional<GraphColouring> graphColouring;
    std::uint32_t warmUpInferences = 0; // Shaded on the latency chart.
};

} // namespace layerline
