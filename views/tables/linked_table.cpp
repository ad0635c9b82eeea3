#include "views/tables/linked_table.h"

namespace layerline {

LinkedTable::LinkedTable(const Uses &state, int stretched) : ColumnTable(stretched), Uses(state)
{
    setMouseTracking(true);
    connect(this, &TableView::rowChosen, this, [this](std::size_t row) {
        if (const std::optional<LayerRef> layer = layerAt(static_cast<int>(row)))
            m_selection.selectLayer(*layer);
    });
    connect(this, &QTableView::entered, this,
            [this](const QModelIndex &index) { m_selection.hoverLayer(layerAt(index.row())); });
    connect(model(), &QAbstractItemModel::dataChanged, this, [this] { followSelection(false); });
    connect(model(), &QAbstractItemModel::modelReset, this, [this] { followSelection(true); });
    connect(&m_selection, &SelectionState::changed, this, [this] { followSelection(false); });
    connect(&m_selection, &SelectionState::revealRequested, this, [this] { followSelection(true); });
}

std::optional<LayerRef> LinkedTable::layerAt(int shownRow) const
{
    const std::span<const LayerId> layers = layersAt(shownRow);
    return layers.empty() || !m_selection->network ? std::nullopt
                                                   : std::optional(LayerRef{*m_selection->network, layers.front()});
}

// A row of no layer stays selected while the user is in this table.
void LinkedTable::followSelection(bool scrollsToIt)
{
    if (hasFocus() && currentIndex().isValid() && layersAt(currentIndex().row()).empty())
        return;
    const auto rows = std::views::iota(0, m_selection->layer ? model()->rowCount() : 0);
    const auto found =
        std::ranges::find_if(rows, [&](int row) { return std::ranges::count(layersAt(row), *m_selection->layer) > 0; });
    showRow(found == rows.end() ? std::nullopt : std::optional<std::size_t>(*found), scrollsToIt);
}

} // namespace layerline
