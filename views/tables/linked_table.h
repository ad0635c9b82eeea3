#pragma once

#include "views/kit/column_table.h"
#include "views/state/uses.h"

namespace layerline {

// A table whose rows choose, and show, the selected layer. A row of several stands for the costliest.
class LinkedTable : public ColumnTable, public Uses<SelectionState>
{
public:
    explicit LinkedTable(const Uses &state, int stretched = 0);

protected:
    void leaveEvent(QEvent *) override { m_selection.hoverLayer(std::nullopt); }

private:
    std::span<const LayerId> layersAt(int shownRow) const { return table().layersOf(positionOf(shownRow)); }
    std::optional<LayerRef> layerAt(int shownRow) const;
    void followSelection(bool scrollsToIt);
};

} // namespace layerline
