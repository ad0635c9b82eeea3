#pragma once

#include "views/inferences/waterfall.h"
#include "views/kit/panel.h"

namespace layerline {

class WaterfallPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
    Q_OBJECT

public:
    explicit WaterfallPanel(const Uses &state);

protected:
    void refresh() override;

private:
    Waterfall *m_waterfall;
};

} // namespace layerline
