#pragma once

#include "views/kit/panel.h"
#include "views/timeline/timeline_view.h"

namespace layerline {

class TimelinePanel : public Panel, public UsesAll
{
    Q_OBJECT

public:
    explicit TimelinePanel(const Uses &state);

protected:
    void refresh() override;

private:
    void updateSubtitle();

    TimelineView *m_view;
};

} // namespace layerline
