#pragma once

#include "views/graph/graph_canvas.h"
#include "views/kit/panel.h"

class QComboBox;

namespace layerline {

// Keeps the canvas supplied with a layout of the selected network, made off the UI thread, and with its colouring.
class GraphPanel : public Panel, public Uses<OpenDocument, SelectionState, Summaries, Highlights>
{
    Q_OBJECT

public:
    explicit GraphPanel(const Uses &state, const QString &title = tr("Graph"));

    void foldAll(bool isFolded);

protected:
    void refresh() override;

private:
    // With no folding, the graph's own groups are found. `anchor` is shown when the layout is there.
    void layOut(std::optional<Folding> folding, std::optional<LayerId> anchor);
    void recolour();
    void revealSelection();
    void toggleFold(LayerId layer);

    GraphCanvas *m_canvas;
    QComboBox *m_colouringChoice;
    std::optional<NetworkId> m_network;
    std::shared_ptr<const Graph> m_graph;
    bool m_isAtHeaviest = false;
    Job m_layoutJob;
};

} // namespace layerline
