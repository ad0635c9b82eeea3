#pragma once

#include "model/graph/canvas.h"
#include "model/graph/colouring.h"
#include "model/graph/picture.h"

namespace layerline {

// Draws a graph for the screen, SVG and the report alike, with less detail the smaller it is.
class GraphPainter
{
public:
    struct Marks {
        std::span<const LayerId> emphasised;           // Outlined, with the edges between them.
        std::optional<std::vector<LayerId>> matches;   // Of a search. All others are dimmed.
        const NetworkStatistics *statistics = nullptr; // For the kernels that layers launched.
    };
    struct NodeLook {
        std::optional<GraphColouring::Value> value;
        Rgb fill = 0;
        const Layer *backend = nullptr;
        std::optional<LayerId> container; // That it is, or lies in.
        std::optional<std::size_t> emphasisedInput;
        bool isEmphasised = false;
        bool isMatch = false;
        std::size_t kernels = 0;
    };
    static constexpr double legendLineHeight = 18;

    GraphPainter(const GraphPicture &picture, std::optional<GraphColouring> colouring, const Marks &marks, bool isDark);

    std::optional<std::size_t> selectedNode;
    std::optional<std::size_t> hoveredNode;

    void paint(Canvas &canvas, LayoutBox visible, double scale) const;
    // In one line, after another for a graph without edges.
    void paintLegend(Canvas &canvas, LayoutBox box) const;
    const std::optional<GraphColouring> &colouring() const { return m_colouring; }
    const NodeLook &lookOf(std::size_t node) const { return m_looks[node]; }

private:
    bool isCrossing(const LayoutEdge &edge) const;
    Rgb haloOf(LayerId container) const;
    void paintEdge(Canvas &canvas, const LayoutEdge &edge, double scale) const;
    void paintNode(Canvas &canvas, std::size_t node, double scale) const;
    std::string shortTitleOf(std::size_t node) const;
    void paintNodeText(Canvas &canvas, std::size_t node, const std::function<Rgb(Rgb)> &dimmed) const;

    const GraphPicture &m_picture;
    std::optional<GraphColouring> m_colouring;
    Palette m_palette;
    std::vector<NodeLook> m_looks;
    bool m_isSearching = false;
    bool m_hasCrossings = false;
};

} // namespace layerline
