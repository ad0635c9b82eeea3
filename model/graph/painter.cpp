#include "model/graph/painter.h"

#include "model/base/text.h"
#include "model/graph/wording.h"
#include "model/operators/macs.h"

namespace layerline {
namespace {

constexpr double smallestScaleWithText = 0.42;
constexpr double smallestScaleWithEdges = 0.12;

// "f32" for "float32".
std::string shortPrecision(std::string_view precision)
{
    const std::size_t digits = precision.find_first_of("123456789");
    return digits > 0 && digits != precision.npos
               ? std::string(precision.substr(0, precision[0] == 'b' ? 2 : 1)).append(precision.substr(digits))
               : std::string(precision);
}

} // namespace

GraphPainter::GraphPainter(const GraphPicture &picture, std::optional<GraphColouring> colouring, const Marks &marks,
                           bool isDark)
    : m_picture(picture),
      m_colouring(std::move(colouring)),
      m_palette{isDark},
      m_looks(picture.layout.nodes.size()),
      m_isSearching(marks.matches.has_value())
{
    for (std::size_t node = 0; NodeLook & look : m_looks) {
        look.value = m_colouring ? m_colouring->valueOf(picture.layout.nodes[node].layers) : std::nullopt;
        look.fill = !look.value            ? m_palette.surface
                    : look.value->category ? blend(m_palette.category(*look.value->category), m_palette.surface, 0.35)
                                           : m_palette.change(look.value->level);
        if (marks.statistics && !picture.layout.nodes[node].group)
            look.kernels = (*marks.statistics)[picture.layout.nodes[node].layers.front()].kernels.size();
        look.backend = picture.backendOf(node++);
    }
    for (const LayerId layer : picture.graph->ids()) {
        if (const LayerId container = picture.graph->outermostOver(layer); container != layer)
            m_looks[*picture.nodeOf(layer)].container = m_looks[*picture.nodeOf(container)].container = container;
    }
    const auto mark = [&](std::span<const LayerId> layers, bool NodeLook::*flag) {
        for (const LayerId layer : layers) {
            if (const auto node = picture.nodeOf(layer))
                m_looks[*node].*flag = true;
        }
    };
    mark(marks.emphasised, &NodeLook::isEmphasised);
    mark(marks.matches.value_or(std::vector<LayerId>()), &NodeLook::isMatch);
    // Of several emphasised inputs, all but the lowest skip part of the path. Edges are in order of their start.
    for (const LayoutEdge &edge : picture.layout.edges) {
        if (m_looks[edge.from].isEmphasised && m_looks[edge.to].isEmphasised)
            m_looks[edge.to].emphasisedInput = edge.from;
        m_hasCrossings = m_hasCrossings || isCrossing(edge);
    }
}

bool GraphPainter::isCrossing(const LayoutEdge &edge) const
{
    const Layer *from = m_looks[edge.from].backend;
    const Layer *to = m_looks[edge.to].backend;
    return from && to && from->backend != to->backend;
}

Rgb GraphPainter::haloOf(LayerId container) const
{
    return blend(m_palette.backend((*m_picture.graph)[container].backendClass), m_palette.surface, 0.7);
}

void GraphPainter::paint(Canvas &canvas, LayoutBox visible, double scale) const
{
    const GraphLayout &layout = m_picture.layout;
    const LayoutBox near = visible.grown(layout.rowPitch());
    const auto isNear = [&](const LayoutEdge &edge) {
        const double detour = (GraphLayout::longestEdgeRows + 1) * layout.rowPitch();
        const LayoutPoint from = edge.points.front();
        const LayoutPoint to = edge.points.back();
        return edge.isStub ? near.touches({from.x, from.y}) || near.touches({to.x, to.y})
                           : near.touches({std::min(from.x, to.x) - detour, from.y,
                                           std::abs(to.x - from.x) + 2 * detour, to.y - from.y});
    };
    auto edges = std::span(layout.edges).first(scale < smallestScaleWithEdges ? 0 : layout.edges.size()) |
                 std::views::filter(isNear);
    auto nodes = std::views::iota(m_picture.firstNodeFrom(near.y), m_picture.firstNodeFrom(near.y + near.height)) |
                 std::views::filter([&](std::size_t node) { return near.touches(m_picture.boxOf(node)); });

    // A halo follows a container's parts and the edges among them. A frame around them would take in strangers.
    for (const LayoutEdge &edge : edges) {
        if (const auto container = m_looks[edge.from].container;
            container && container == m_looks[edge.to].container && !edge.isStub)
            canvas.curve(edge.points, {haloOf(*container), 36});
    }
    for (const std::size_t node : nodes) {
        if (const auto container = m_looks[node].container)
            canvas.box(m_picture.boxOf(node).grown(7), 12, haloOf(*container));
    }
    for (const LayoutEdge &edge : edges)
        paintEdge(canvas, edge, scale);
    for (const std::size_t node : nodes)
        paintNode(canvas, node, scale);
}

void GraphPainter::paintEdge(Canvas &canvas, const LayoutEdge &edge, double scale) const
{
    Canvas::Stroke stroke{blend(m_palette.mutedText, m_palette.surface, 0.3), scale < smallestScaleWithText ? 0 : 1.2};
    if (selectedNode == edge.from || selectedNode == edge.to)
        stroke = {m_palette.accent, 2};
    else if (m_looks[edge.to].emphasisedInput == edge.from)
        stroke = {m_palette.text, 2.5};
    else if (isCrossing(edge))
        stroke = {m_palette.warning, 1.8};
    const bool isTie = m_picture.nodeOf(m_looks[edge.to].container) == edge.from;
    stroke.dash = isCrossing(edge)                      ? Canvas::Dash::Dashed
                  : isTie || !m_picture.graph->hasEdges ? Canvas::Dash::Dotted
                                                        : Canvas::Dash::Solid;

    const LayoutPoint end = edge.points.back();
    if (edge.isStub) {
        for (const auto &[at, length] : {std::pair(edge.points.front(), 8.0), {end, -10.0}}) {
            canvas.curve(std::array{at, LayoutPoint{at.x, at.y + length}}, stroke);
            canvas.box(LayoutBox{at.x, at.y + length}.grown(2), 2, stroke.colour);
        }
    } else {
        canvas.curve(edge.points, stroke);
    }
    if (scale >= smallestScaleWithText && !isTie)
        canvas.arrowhead(end, stroke.colour);
}

void GraphPainter::paintNode(Canvas &canvas, std::size_t node, double scale) const
{
    const NodeLook &look = m_looks[node];
    const LayoutBox box = m_picture.boxOf(node);
    if (scale < smallestScaleWithText / 2) {
        canvas.box({box.x, box.y, std::max(box.width, 1 / scale), std::max(box.height, 1 / scale)}, 0,
                   selectedNode == node || look.isMatch ? m_palette.accent
                                                        : blend(look.fill, m_palette.mutedText, 0.15));
        return;
    }
    const auto dimmed = [&](Rgb colour) {
        return blend(colour, m_palette.surface, m_isSearching && !look.isMatch ? 0.65 : 0);
    };
    Canvas::Stroke outline{dimmed(blend(look.fill, m_palette.text, 0.22))};
    if (m_picture.layout.nodes[node].group)
        canvas.box({box.x + 3, box.y + 3, box.width, box.height}, 6, dimmed(look.fill), outline);
    if (selectedNode == node || hoveredNode == node)
        outline = {m_palette.accent, selectedNode == node ? 3 : 1.5};
    else if (look.isEmphasised)
        outline = {dimmed(m_palette.text), 2};
    canvas.box(box, 6, dimmed(look.fill), outline, m_picture.titleOf(node));
    // A line of the ground's colour keeps the outline apart from a fill of any.
    if (selectedNode == node)
        canvas.box(box.grown(-2), 4, dimmed(look.fill), Canvas::Stroke{m_palette.surface, 1.5});
    if (scale >= smallestScaleWithText)
        paintNodeText(canvas, node, dimmed);
}

std::string GraphPainter::shortTitleOf(std::size_t node) const
{
    constexpr std::size_t room = 26;
    constexpr std::size_t reach = 4;
    std::vector<std::string_view> neighbours;
    for (std::size_t other = node - std::min(node, reach); other < std::min(node + reach + 1, m_looks.size()); ++other)
        neighbours.push_back(m_picture.titleOf(other));
    return distinguished(m_picture.titleOf(node), neighbours, room);
}

void GraphPainter::paintNodeText(Canvas &canvas, std::size_t node, const std::function<Rgb(Rgb)> &dimmed) const
{
    const LayoutNode &laidOut = m_picture.layout.nodes[node];
    const NodeLook &look = m_looks[node];
    const LayoutBox box = m_picture.boxOf(node);
    LayoutBox lower{box.x + 8, box.y + box.height - 18, box.width - 14, 14};
    if (look.backend) {
        constexpr Canvas::Font font{9, true};
        const Rgb colour = m_palette.backend(look.backend->backendClass);
        const std::string &label =
            look.backend->backendLabel.empty() ? *look.backend->backend : look.backend->backendLabel;
        const double width = std::min(canvas.widthOf(label, font), laidOut.group ? 48.0 : 104.0);
        lower.width -= width + 12;
        const LayoutBox badge{lower.x + lower.width + 2, lower.y + 0.5, width + 10, 13};
        canvas.box(badge, 6.5, dimmed(colour));
        canvas.text({badge.x + 5, badge.y, width, badge.height}, label, font, dimmed(inkOn(colour)));
    }
    std::string details = look.value ? look.value->label : "";
    if (laidOut.group || look.kernels > 0)
        details += (look.value ? " · " : "") +
                   (laidOut.group ? formatCount(laidOut.layers.size(), "layer") : formatCount(look.kernels, "kernel"));
    const Rgb ink = dimmed(inkOn(look.fill));
    canvas.text({lower.x, box.y + 3, box.width - 14, 16}, (laidOut.group ? "+ " : "") + shortTitleOf(node), {12, true},
                ink);
    if (const Layer &layer = (*m_picture.graph)[laidOut.layers.front()];
        m_picture.layout.describesOperations && !laidOut.group && layer.operation) {
        std::string tensor =
            layer.operation->outputs.empty() ? "" : formatShape(layer.operation->outputs[0].shape, "×");
        tensor += layer.operation->precision.empty()
                      ? ""
                      : (tensor.empty() ? "" : " ") + shortPrecision(layer.operation->precision);
        const double room = box.width - 14;
        const double width = std::min(canvas.widthOf(tensor, {10}), room * 0.62);
        canvas.text({lower.x, box.y + 19, room - width - 4, 14}, operatorsOf(layer), {10}, ink);
        canvas.text({lower.x + room - width, box.y + 19, width, 14}, tensor, {10}, ink);
    }
    canvas.text(lower, details, {}, ink);
}

void GraphPainter::paintLegend(Canvas &canvas, LayoutBox box) const
{
    const double right = box.x + box.width;
    LayoutBox line{box.x, box.y, box.width, legendLineHeight};
    if (!m_picture.graph->hasEdges) {
        canvas.text(line, "In running order: the file has no edges", {}, m_palette.mutedText);
        line.y += legendLineHeight;
    }
    const auto write = [&](const std::string &text) {
        canvas.text(line, text, {}, m_palette.mutedText);
        line.x += canvas.widthOf(text, {}) + 8;
        line.width = std::max(0.0, right - line.x);
    };
    if (m_colouring && m_colouring->highLabel.empty()) {
        write(m_colouring->title + ", as each node says");
    } else if (m_colouring) {
        constexpr int steps = 14;
        write(m_colouring->title);
        write(m_colouring->lowLabel);
        for (int step = 0; step < steps; ++step, line.x += 4) {
            const double level = step / (steps - 1.0);
            canvas.box({line.x - 2, line.y + 5, 4.5, 8}, 0,
                       m_palette.change(m_colouring->diverges ? 2 * level - 1 : heatLevel(level)));
        }
        line.x += 4;
        write(m_colouring->highLabel);
    }
    if (const std::string crossing = "backend change";
        m_hasCrossings && canvas.widthOf(crossing, {}) + 28 < line.width) {
        for (int dash = 0; dash < 3; ++dash)
            canvas.box({(line.x += 7) - 4, line.y + 8, 4, 2}, 0, m_palette.warning);
        line.x += 6;
        write(crossing);
    }
}

} // namespace layerline
