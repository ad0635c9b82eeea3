#pragma once

#include "views/kit/panel.h"
#include "views/state/uses.h"

namespace layerline {

class TableView;

// Every inference as a row, the slowest first, with why the slowest were.
class LatenciesPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries>
{
    Q_OBJECT

public:
    explicit LatenciesPanel(const Uses &state);

protected:
    void refresh() override;

private:
    class Cells;

    void showSelection(bool scrollsToIt);

    Job m_job; // Before the view, which asks for an order as it is made.
    Cells *m_cells;
    TableView *m_view;
};

} // namespace layerline
