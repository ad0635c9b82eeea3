#pragma once

#include "views/kit/panel.h"
#include "views/waterfall.h"

namespace layerline {

class WaterfallPanel : public Panel
{
    Q_OBJECT

public:
    explicit WaterfallPanel(Session &session);

protected:
    void refresh() override;

private:
    Waterfall *m_waterfall;
};

} // namespace layerline
