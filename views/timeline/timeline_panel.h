#pragma once

#include "views/kit/panel.h"
#include "views/timeline/timeline_view.h"

namespace layerline {

class TimelinePanel : public Panel
{
    Q_OBJECT

public:
    explicit TimelinePanel(Session &session);

protected:
    void refresh() override;

private:
    void updateSubtitle();

    TimelineView *m_view;
};

} // namespace layerline
