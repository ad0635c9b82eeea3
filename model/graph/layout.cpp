#include "model/graph/layout.h"

#include <absl/container/inlined_vector.h>

#include <cmath>
#include <numeric>
#include <utility>

namespace layerline {
namespace {

using Edge = std::pair<std::size_t, std::size_t>;

constexpr double nodeGap = 18;
constexpr double edgeGap = 10;

// Folds layers into nodes, and returns the edges between them, each once.
std::vector<Edge> collectNodes(const Graph &graph, const Folding &folding, GraphLayout &layout)
{
    std::vector<std::optional<std::size_t>> nodeOfGroup(folding.groups.size());
    for (const LayerId layer : graph.ids()) {
        const std::optional<GroupId> group = folding.foldOver(layer);
        std::optional<std::size_t> own;
        std::optional<std::size_t> &node = group ? nodeOfGroup[raw(*group)] : own;
        if (!node) {
            node = layout.nodes.size();
            layout.nodes.emplace_back().group = group;
        }
        layout.nodes[*node].layers.push_back(layer);
        layout.nodeOfLayer.push_back(*node);
    }
    std::vector<Edge> edges;
    // A folded scope stands where its first layer ran. Following each layer would draw forks that the format lacks.
    for (std::size_t node = 1; !graph.hasEdges && node < layout.nodes.size(); ++node)
        edges.emplace_back(node - 1, node);
    std::vector<bool> isTied(graph.layers.size()); // A container stands just above its first part.
    for (const LayerId layer : graph.ids()) {
        const std::size_t node = layout.nodeOfLayer[raw(layer)];
        if (const std::optional<LayerId> parent = graph[layer].parent;
            graph.hasEdges && parent && !isTied[raw(*parent)]) {
            isTied[raw(*parent)] = true;
            edges.emplace_back(layout.nodeOfLayer[raw(*parent)], node);
        }
        for (const LayerId input : graph[layer].inputs)
            edges.emplace_back(layout.nodeOfLayer[raw(input)], node);
    }
    std::erase_if(edges, [](const Edge &edge) { return edge.first == edge.second; });
    std::ranges::sort(edges);
    edges.erase(std::ranges::unique(edges).begin(), edges.end());
    return edges;
}

// Each node goes one row below its lowest input. A cycle is broken at its earliest node.
std::vector<std::size_t> assignRows(std::size_t nodeCount, const std::vector<Edge> &edges)
{
    const auto edgesFrom = [&](std::size_t node) { return std::ranges::equal_range(edges, node, {}, &Edge::first); };
    std::vector<std::size_t> inputs(nodeCount);
    for (const Edge &edge : edges)
        ++inputs[edge.second];
    std::vector<std::size_t> waitingFor = inputs;
    std::vector<std::size_t> rows(nodeCount);
    std::vector<std::size_t> order;
    for (std::size_t node = 0; node < nodeCount; ++node) {
        if (waitingFor[node] == 0)
            order.push_back(node);
    }
    for (std::size_t next = 0, earliest = 0; next < nodeCount; ++next) {
        for (; next == order.size(); ++earliest) {
            if (std::exchange(waitingFor[earliest], 0) > 0)
                order.push_back(earliest);
        }
        for (const auto &[from, to] : edgesFrom(order[next])) {
            if (waitingFor[to] == 0)
                continue;
            rows[to] = std::max(rows[to], rows[from] + 1);
            if (--waitingFor[to] == 0)
                order.push_back(to);
        }
    }
    // A constant belongs just above its first use, not in the top row, and what has no edge at all below the rest.
    constexpr std::size_t looseInARow = 4;
    const std::size_t firstLooseRow = edges.empty() ? 0 : std::ranges::max(rows) + 1;
    std::size_t looseCount = 0;
    for (std::size_t node = 0; node < nodeCount; ++node) {
        const auto rowOfUse = [&](const Edge &edge) { return rows[edge.second]; };
        if (inputs[node] == 0 && edgesFrom(node).empty())
            rows[node] = firstLooseRow + looseCount++ / looseInARow;
        else if (inputs[node] == 0)
            rows[node] = std::ranges::min(edgesFrom(node) | std::views::transform(rowOfUse)) - 1;
    }
    return rows;
}

// Orders and places nodes within rows. An edge that passes rows takes a narrow place in each, shared by all edges from
// its node, so that it never crosses a node.
class RowPlacer
{
public:
    // Nearly all rows are narrow, and each sweep visits thousands of them.
    template <typename T>
    using PerItem = absl::InlinedVector<T, 16>;
    using Neighbours = absl::InlinedVector<std::size_t, 2>;

    struct Item {
        std::size_t row = 0;
        bool isNode = false;
        double x = 0; // Of the centre.
        Neighbours above;
        Neighbours below;
    };

    explicit RowPlacer(const std::vector<std::size_t> &nodeRows) : m_trunks(nodeRows.size())
    {
        m_items.reserve(2 * nodeRows.size());
        for (const std::size_t row : nodeRows)
            add(row, true);
    }

    const Item &operator[](std::size_t item) const { return m_items[item]; }
    const std::vector<Item> &items() const { return m_items; }
    // The places through which an edge passes.
    std::span<const std::size_t> route(const Edge &edge) const
    {
        return std::span(m_trunks[edge.first]).first(m_items[edge.second].row - m_items[edge.first].row - 1);
    }

    void addEdge(const Edge &edge)
    {
        std::vector<std::size_t> &trunk = m_trunks[edge.first];
        const std::size_t firstRow = m_items[edge.first].row + 1;
        while (firstRow + trunk.size() < m_items[edge.second].row) {
            const std::size_t item = add(firstRow + trunk.size(), false);
            join(trunk.empty() ? edge.first : trunk.back(), item);
            trunk.push_back(item);
        }
        join(route(edge).empty() ? edge.first : route(edge).back(), edge.second);
    }

    void place(const std::stop_token &stop)
    {
        constexpr int orderingSweeps = 5;
        constexpr int placingSweeps = 16;
        for (const std::vector<std::size_t> &row : m_rows)
            spread(row);
        for (int sweep = 0; sweep < orderingSweeps + placingSweeps && !stop.stop_requested(); ++sweep) {
            const bool isDownwards = sweep % 2 == 0;
            for (std::size_t step = 0; step < m_rows.size(); ++step) {
                std::vector<std::size_t> &row = m_rows[isDownwards ? step : m_rows.size() - 1 - step];
                // A row with a single item is a cut in the graph. It stays on the spine, which keeps a long network
                // from drifting.
                if (row.size() == 1)
                    continue;
                if (sweep < orderingSweeps)
                    reorder(row, isDownwards ? &Item::above : &Item::below);
                else
                    straighten(row);
            }
        }
    }

private:
    std::size_t add(std::size_t row, bool isNode)
    {
        m_rows.resize(std::max(m_rows.size(), row + 1));
        m_rows[row].push_back(m_items.size());
        Item &item = m_items.emplace_back();
        item.row = row;
        item.isNode = isNode;
        return m_items.size() - 1;
    }

    void join(std::size_t upper, std::size_t lower)
    {
        m_items[upper].below.push_back(lower);
        m_items[lower].above.push_back(upper);
    }

    // How far each item's centre is from the first one's when the row is packed tight.
    PerItem<double> packedOffsets(const std::vector<std::size_t> &row) const
    {
        const auto reach = [&](std::size_t item) {
            return (m_items[item].isNode ? GraphLayout::nodeWidth + nodeGap : edgeGap) / 2;
        };
        PerItem<double> offsets(row.size());
        for (std::size_t at = 1; at < row.size(); ++at)
            offsets[at] = offsets[at - 1] + reach(row[at - 1]) + reach(row[at]);
        return offsets;
    }

    // Packs the row with its nodes centred on the spine.
    void spread(const std::vector<std::size_t> &row)
    {
        const PerItem<double> offsets = packedOffsets(row);
        double sum = 0;
        double nodes = 0;
        for (std::size_t at = 0; at < row.size(); ++at) {
            sum += m_items[row[at]].isNode ? offsets[at] : 0;
            nodes += m_items[row[at]].isNode;
        }
        for (std::size_t at = 0; at < row.size(); ++at)
            m_items[row[at]].x = offsets[at] - sum / std::max(nodes, 1.0);
    }

    void reorder(std::vector<std::size_t> &row, Neighbours Item::*side)
    {
        for (const std::size_t id : row) {
            Item &item = m_items[id];
            double sum = 0;
            for (const std::size_t neighbour : item.*side)
                sum += m_items[neighbour].x;
            item.x = (item.*side).empty() ? item.x : sum / static_cast<double>((item.*side).size());
        }
        if (const auto xOf = [&](std::size_t item) { return m_items[item].x; }; !std::ranges::is_sorted(row, {}, xOf))
            std::ranges::stable_sort(row, {}, xOf);
        spread(row);
    }

    // Moves each item towards its neighbours as far as the row's order and gaps allow: a weighted isotonic regression.
    void straighten(const std::vector<std::size_t> &row)
    {
        struct Pool {
            double weight = 0;
            double moment = 0;
            std::size_t end = 0;
        };
        const PerItem<double> offsets = packedOffsets(row);
        PerItem<Pool> pools;
        for (std::size_t at = 0; at < row.size(); ++at) {
            const Item &item = m_items[row[at]];
            constexpr double pullToSpine = 1e-4;
            Pool pool{pullToSpine, -pullToSpine * offsets[at], at + 1};
            for (const auto *side : {&item.above, &item.below}) {
                for (const std::size_t id : *side) {
                    // Chains of nodes want most to be straight, then passing edges; where the two meet may bend.
                    const double weight = item.isNode != m_items[id].isNode ? 1e-3 : item.isNode ? 1 : 0.1;
                    pool.weight += weight;
                    pool.moment += weight * (m_items[id].x - offsets[at]);
                }
            }
            for (; !pools.empty() && pools.back().moment * pool.weight > pool.moment * pools.back().weight;
                 pools.pop_back()) {
                pool.weight += pools.back().weight;
                pool.moment += pools.back().moment;
            }
            pools.push_back(pool);
        }
        std::size_t at = 0;
        for (const Pool &pool : pools) {
            for (; at < pool.end; ++at)
                m_items[row[at]].x = pool.moment / pool.weight + offsets[at];
        }
    }

    std::vector<Item> m_items; // The nodes come first.
    std::vector<std::vector<std::size_t>> m_rows;
    std::vector<std::vector<std::size_t>> m_trunks;
};

void sortFromTop(GraphLayout &layout)
{
    std::vector<std::size_t> order(layout.nodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t node) { return layout.nodes[node].topLeft.y; });
    std::vector<std::size_t> position(order.size());
    std::vector<LayoutNode> sorted;
    sorted.reserve(order.size());
    for (const std::size_t node : order) {
        position[node] = sorted.size();
        sorted.push_back(std::move(layout.nodes[node]));
    }
    layout.nodes = std::move(sorted);
    for (std::size_t &node : layout.nodeOfLayer)
        node = position[node];
    for (LayoutEdge &edge : layout.edges) {
        edge.from = position[edge.from];
        edge.to = position[edge.to];
    }
    std::ranges::stable_sort(layout.edges, {}, [](const LayoutEdge &edge) { return edge.points.front().y; });
}

} // namespace

GraphLayout layOutGraph(const Graph &graph, const Folding &folding, const std::stop_token &stop)
{
    GraphLayout layout{.describesOperations =
                           std::ranges::any_of(graph.layers, [](const Layer &layer) { return !layer.type().empty(); })};
    const std::vector<Edge> edges = collectNodes(graph, folding, layout);
    const std::vector<std::size_t> rows = assignRows(layout.nodes.size(), edges);
    const auto isStub = [&](const Edge &edge) {
        return rows[edge.second] <= rows[edge.first] ||
               rows[edge.second] - rows[edge.first] > GraphLayout::longestEdgeRows;
    };
    RowPlacer placer(rows);
    for (const Edge &edge : edges) {
        if (!isStub(edge))
            placer.addEdge(edge);
    }
    placer.place(stop);

    constexpr double halfWidth = GraphLayout::nodeWidth / 2;
    double left = 0;
    double right = 0;
    for (const RowPlacer::Item &item : placer.items()) {
        left = std::min(left, item.x - (item.isNode ? halfWidth : 0));
        right = std::max(right, item.x + (item.isNode ? halfWidth : 0));
    }
    const auto top = [&](std::size_t item) {
        return LayoutPoint{std::round(placer[item].x - left),
                           static_cast<double>(placer[item].row) * layout.rowPitch()};
    };
    const auto bottom = [&](std::size_t item) { return LayoutPoint{top(item).x, top(item).y + layout.nodeHeight()}; };
    layout.width = right - left;
    for (std::size_t node = 0; node < layout.nodes.size(); ++node) {
        layout.nodes[node].topLeft = {top(node).x - halfWidth, top(node).y};
        layout.height = std::max(layout.height, bottom(node).y);
    }
    layout.edges.reserve(edges.size());
    for (const Edge &edge : edges) {
        LayoutEdge &drawn = layout.edges.emplace_back(LayoutEdge{edge.first, edge.second, {}, isStub(edge)});
        const std::span<const std::size_t> route = drawn.isStub ? std::span<const std::size_t>() : placer.route(edge);
        drawn.points.reserve(2 * route.size() + 2);
        drawn.points.push_back(bottom(edge.first));
        for (const std::size_t item : route)
            drawn.points.insert(drawn.points.end(), {top(item), bottom(item)});
        drawn.points.push_back(top(edge.second));

        // An edge leaves and enters on the side that it is heading for, which keeps it clear of its siblings.
        const auto lean = [&](LayoutPoint &end, double towards) {
            end.x +=
                drawn.isStub ? -0.75 * halfWidth : std::clamp((towards - end.x) / 2, -0.6 * halfWidth, 0.6 * halfWidth);
        };
        const double second = drawn.points[1].x;
        lean(drawn.points.back(), drawn.points[drawn.points.size() - 2].x);
        lean(drawn.points.front(), second);
    }
    sortFromTop(layout);
    return layout;
}

} // namespace layerline
