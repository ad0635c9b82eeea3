#pragma once

#include "views/inferences/waterfall.h"
#include "views/kit/panel.h"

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
