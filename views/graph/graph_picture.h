#pragma once

#include "model/graph/layout.h"

#include <QRectF>
#include <QString>
#include <memory>

namespace layerline {

// A graph as it was laid out, which may be a little older than the session's.
struct GraphPicture {
    NetworkId network{};
    std::shared_ptr<const Graph> graph;
    Folding folding;
    GraphLayout layout;

    QRectF rectOf(std::size_t node) const;
    std::optional<std::size_t> nodeOf(std::optional<LayerId> layer) const;
    // The first that reaches down to y.
    std::size_t firstNodeFrom(double y) const;
    std::optional<std::size_t> nodeAt(QPointF point) const;
    QString titleOf(std::size_t node) const;
    // Empty if its layers have none, or differ.
    std::string_view backendOf(std::size_t node) const;
};

} // namespace layerline
