#include "views/breakdown/cost_tree.h"

#include "views/kit/strings.h"
#include "views/kit/table.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <set>

namespace layerline {

class CostTree::Cells : public QAbstractItemModel
{
public:
    using QAbstractItemModel::QAbstractItemModel;

    void show(BreakdownPtr next)
    {
        beginResetModel();
        result = std::move(next);
        m_rows.assign(result ? result->tree.nodes.size() : 0, 0);
        for (std::size_t node = 0; node < m_rows.size(); ++node) {
            for (int row = 0; const std::size_t child : result->tree.nodes[node].children)
                m_rows[child] = row++;
        }
        endResetModel();
    }

    const Breakdown::Node &nodeAt(const QModelIndex &index) const { return result->tree.nodes[index.internalId()]; }
    QModelIndex indexOf(std::size_t node) const
    {
        return node == 0 ? QModelIndex() : createIndex(m_rows[node], 0, node);
    }

    QModelIndex index(int row, int column, const QModelIndex &parent) const override
    {
        return hasIndex(row, column, parent) ? createIndex(row, column, nodeAt(parent).children[row]) : QModelIndex();
    }
    QModelIndex parent(const QModelIndex &child) const override
    {
        return child.isValid() ? indexOf(nodeAt(child).parent) : QModelIndex();
    }
    int rowCount(const QModelIndex &parent) const override
    {
        return result && parent.column() <= 0 ? static_cast<int>(nodeAt(parent).children.size()) : 0;
    }
    int columnCount(const QModelIndex &) const override
    {
        return result ? static_cast<int>(result->table.columns.size()) : 0;
    }

    QVariant headerData(int section, Qt::Orientation, int role) const override
    {
        if (section < 0 || section >= columnCount({}))
            return {};
        const TableColumn &column = result->table.columns[section];
        if (role == Qt::TextAlignmentRole)
            return (Qt::AlignVCenter | (column.isNumber() ? Qt::AlignRight : Qt::AlignLeft)).toInt();
        return role == Qt::DisplayRole ? plain(column.title) : QVariant();
    }

    QVariant data(const QModelIndex &index, int role) const override
    {
        if (!index.isValid())
            return {};
        const TableColumn &column = result->table.columns[index.column()];
        switch (role) {
        case Qt::DisplayRole:
            return plain(column.text(index.internalId()));
        case TableCells::CopyRole:
            return plain(column.exactText(index.internalId()));
        case Qt::ToolTipRole:
            return column.isNumber() ? QVariant() : tooltip(plain(column.text(index.internalId())));
        case TableCells::BarRole:
            return column.unit == Unit::Share ? result->costs->shareOf(nodeAt(index).totals) : QVariant();
        default:
            return role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role) : QVariant();
        }
    }

    BreakdownPtr result;

private:
    std::vector<int> m_rows; // By node: its place among its parent's children.
};

CostTree::CostTree(const Uses &state) : Uses(state), m_cells(new Cells(this))
{
    setModel(m_cells);
    setItemDelegate(makeCellDelegate(this));
    setAccessibleName(tr("Costs as a tree"));
    setUniformRowHeights(true);
    setSelectionMode(ExtendedSelection);
    header()->setStretchLastSection(false);
    addCopyCommand(*this, [this] { copyRows(*this); });
    connect(&m_selection, &SelectionState::revealRequested, this, &CostTree::followSelection);
}

void CostTree::display(BreakdownPtr result)
{
    // Branches stay open while the numbers change.
    std::set<std::pair<std::string, std::string>> open;
    const auto keyOf = [this](std::size_t node) {
        const auto &nodes = m_cells->result->tree.nodes;
        return std::pair(nodes[nodes[node].parent].name, nodes[node].name);
    };
    const auto nodes = [this] {
        return std::views::iota(std::size_t{1}, m_cells->result ? m_cells->result->tree.nodes.size() : 1);
    };
    const auto isBranch = [this](std::size_t node) { return !m_cells->result->tree.nodes[node].children.empty(); };
    for (const std::size_t node : nodes() | std::views::filter(isBranch)) {
        if (isExpanded(m_cells->indexOf(node)))
            open.insert(keyOf(node));
    }
    m_cells->show(std::move(result));
    if (!m_cells->result)
        return;
    for (const std::size_t node : nodes() | std::views::filter(isBranch)) {
        // A branch that holds most of the time is what one would open first.
        if (open.contains(keyOf(node)) ||
            m_cells->result->costs->shareOf(m_cells->result->tree.nodes[node].totals) > 0.5)
            expand(m_cells->indexOf(node));
    }
    for (int column = 0; const TableColumn &each : m_cells->result->table.columns) {
        const int width =
            std::max(fontMetrics().horizontalAdvance(plain(each.title)), fontMetrics().horizontalAdvance("000.0 ms")) +
            16;
        header()->setSectionResizeMode(column, column == 0 ? QHeaderView::Stretch : QHeaderView::Interactive);
        setColumnWidth(column++, each.unit == Unit::Share ? 2 * width : width);
    }
    followSelection();
}

void CostTree::followSelection()
{
    const std::optional<LayerId> layer = m_selection->layer;
    if (!m_cells->result || !layer || raw(*layer) >= m_cells->result->tree.leafOfLayer.size())
        return clearSelection();
    if (selectionModel()->isSelected(currentIndex()) &&
        std::ranges::count(m_cells->nodeAt(currentIndex()).layers, *layer) > 0 && hasFocus())
        return;
    const QModelIndex leaf = m_cells->indexOf(m_cells->result->tree.leafOfLayer[raw(*layer)]);
    setCurrentIndex(leaf);
    scrollTo(leaf);
}

void CostTree::chooseCurrent()
{
    if (selectionModel()->isSelected(currentIndex()) && selectionModel()->selectedRows().size() == 1)
        m_selection.selectLayer(
            {m_cells->result->costs->statistics.network, m_cells->nodeAt(currentIndex()).layers.front()});
}

void CostTree::mousePressEvent(QMouseEvent *event)
{
    const QModelIndex before = currentIndex();
    QTreeView::mousePressEvent(event);
    if (currentIndex() != before)
        chooseCurrent();
}

void CostTree::keyPressEvent(QKeyEvent *event)
{
    const QModelIndex before = currentIndex();

    QTreeView::keyPressEvent(event);
    if (currentIndex() != before)
        chooseCurrent();
}

} // namespace layerline
