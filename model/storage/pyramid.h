#pragma once

#include "model/storage/column.h"

#include <bit>

namespace layerline {

// Summaries of the rows of a column: a node of level k covers 16^(k+1) rows. Only full groups have a node, so no node
// is ever rewritten and views stay valid while rows are appended. Node needs `void absorb(const Node &next)`.
constexpr int pyramidFanOutBits = 4;

template <typename Node>
class PyramidView
{
public:
    PyramidView() = default;
    explicit PyramidView(std::vector<ColumnView<Node>> levels) : m_levels(std::move(levels)) {}

    // Covers the rows [row, endRow) from left to right with the largest nodes that `accept` allows, and with leaves
    // where it allows none. `visit` gets each with the number of rows that it stands for.
    template <typename LeafAt, typename Accept, typename Visit>
    void cover(std::size_t row, std::size_t endRow, LeafAt leafAt, Accept accept, Visit visit) const
    {
        while (row < endRow) {
            int height = std::min(std::countr_zero(row) / pyramidFanOutBits, static_cast<int>(m_levels.size()));
            for (; height > 0; --height) {
                const int shift = height * pyramidFanOutBits;
                if (row + (std::size_t{1} << shift) <= endRow && accept(m_levels[height - 1][row >> shift]))
                    break;
            }
            const int shift = height * pyramidFanOutBits;
            visit(height > 0 ? m_levels[height - 1][row >> shift] : leafAt(row), std::size_t{1} << shift);
            row += std::size_t{1} << shift;
        }
    }

private:
    std::vector<ColumnView<Node>> m_levels;
};

template <typename Node>
class Pyramid
{
public:
    // Catches up with a column that now holds the rows [firstRow, endRow).
    template <typename LeafAt>
    void extend(std::size_t firstRow, std::size_t endRow, LeafAt leafAt)
    {
        extendLevel(0, firstRow, endRow, leafAt);
        for (std::size_t level = 0; level < m_levels.size(); ++level) {
            const ColumnView<Node> below = m_levels[level].view();
            extendLevel(level + 1, below.firstRow(), below.endRow(), [&](std::size_t row) { return below[row]; });
        }
    }

    void truncate(std::size_t endRow)
    {
        for (Column<Node> &level : m_levels)
            level.truncate(endRow >>= pyramidFanOutBits);
    }

    void dropBefore(std::size_t row)
    {
        for (Column<Node> &level : m_levels)
            level.dropBefore(row >>= pyramidFanOutBits);
    }

    PyramidView<Node> view() const
    {
        return PyramidView<Node>(std::vector<ColumnView<Node>>(m_levels.begin(), m_levels.end()));
    }

private:
    template <typename ChildAt>
    void extendLevel(std::size_t level, std::size_t firstChild, std::size_t endChild, ChildAt childAt)
    {
        constexpr std::size_t fanOut = std::size_t{1} << pyramidFanOutBits;
        if (endChild < fanOut)
            return;
        if (level == m_levels.size())
            m_levels.emplace_back();
        Column<Node> &nodes = m_levels[level];
        for (std::size_t child = nodes.endRow() * fanOut; child + fanOut <= endChild; child += fanOut) {
            // A node that starts among dropped rows only keeps the numbering: no walk starts that early.
            Node node{};
            if (child >= firstChild) {
                node = childAt(child);
                for (std::size_t next = 1; next < fanOut; ++next)
                    node.absorb(childAt(child + next));
            }
            nodes.append(node);
        }
    }

    std::vector<Column<Node>> m_levels;
};

} // namespace layerline
