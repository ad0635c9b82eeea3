#pragma once

#include "views/kit/panel.h"
#include "views/state/uses.h"

namespace layerline {

class ColumnTable;

// Self and total time by name, in the area of the timeline that the user has dragged over.
class AreaPanel : public Panel, public Uses<OpenDocument, SelectionState, VisibleTime>
{
    Q_OBJECT

public:
    explicit AreaPanel(const Uses &state);

protected:
    void refresh() override;

private:
    void display(const TracePtr &trace, const std::shared_ptr<const std::vector<AreaSum>> &sums);

    ColumnTable *m_view;
    std::shared_ptr<const std::vector<AreaSum>> m_sums;
    Job m_job;
};

} // namespace layerline
