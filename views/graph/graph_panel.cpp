#include "views/graph/graph_panel.h"

#include "model/graph/colouring.h"
#include "views/kit/strings.h"

#include <QComboBox>

namespace layerline {

GraphPanel::GraphPanel(const Uses &state, const QString &title)
    : Panel(title), Uses(state), m_canvas(new GraphCanvas(state)), m_colouringChoice(new QComboBox)
{
    setContent(m_canvas);
    m_colouringChoice->setAccessibleName(tr("Fill the nodes by"));
    m_colouringChoice->setToolTip(m_colouringChoice->accessibleName());
    m_colouringChoice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    addTool(m_colouringChoice);
    addTool("zoom-out", tr("Zoom the graph out"), [this] { m_canvas->zoomBy(0.8); });
    addTool("zoom-in", tr("Zoom the graph in"), [this] { m_canvas->zoomBy(1.25); });
    addTool("fit", tr("Fit the whole graph"), [this] { m_canvas->fitAll(); });

    refreshWith(m_document, m_summaries, m_highlights);
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_layoutJob.cancel();
        m_canvas->setPicture(nullptr);
        m_network.reset();
    });
    connect(&m_selection, &SelectionState::revealRequested, this, &GraphPanel::revealSelection);
    connect(m_colouringChoice, &QComboBox::activated, this, &GraphPanel::recolour);
    connect(m_canvas, &GraphCanvas::foldToggled, this, &GraphPanel::toggleFold);
}

void GraphPanel::refresh()
{
    const Network *network = m_selection.network();
    const bool hasGraph = network && network->graph->hasLayers && !network->graph->layers.empty();
    if (!hasGraph || m_network != m_selection->network) {
        m_layoutJob.cancel();
        m_canvas->setPicture(nullptr);
        m_graph.reset();
        m_isAtHeaviest = false;
    }
    m_network = m_selection->network;
    if (hasGraph && m_graph != network->graph) {
        m_graph = network->graph;
        const GraphPicture *shown = m_canvas->picture();
        const bool keepsFolding = shown && shown->graph->layers.size() == m_graph->layers.size();
        layOut(keepsFolding ? std::optional(shown->folding) : std::nullopt, shown ? std::nullopt : m_selection->layer);
    }
    setEmptyText(m_canvas->picture()             ? QString()
                 : hasGraph                      ? tr("Laying out the graph…")
                 : m_document.trace().isComplete ? tr("This capture holds no network graph.")
                                                 : tr("Waiting for a network to be loaded."));

    recolour();
}

void GraphPanel::layOut(std::optional<Folding> folding, std::optional<LayerId> anchor)
{
    m_layoutJob.refresh(
        [network = *m_network, graph = m_graph, folding = std::move(folding), anchor](const std::stop_token &stop) {
            auto picture =
                std::make_shared<GraphPicture>(GraphPicture{network, graph, folding ? *folding : Folding::of(*graph)});
            if (anchor && !folding)
                picture->folding.reveal(*anchor);
            picture->layout = layOutGraph(*graph, picture->folding, stop);
            return picture;
        },
        [this, anchor](std::shared_ptr<GraphPicture> picture) {
            const bool isFirst = !m_canvas->picture();
            m_canvas->setPicture(std::move(picture));
            invalidate();
            if (const auto layer = anchor || !isFirst ? anchor : m_selection->layer)
                m_canvas->reveal(*layer);
        });
}

void GraphPanel::recolour()
{
    const GraphPicture *picture = m_canvas->picture();
    std::vector<GraphColouring> colourings;
    const CostsPtr costs = m_summaries.scoped();
    if (picture && costs && picture->network == m_selection->network) {
        colourings = colouringsOf(costs, picture->layout.nodes);
        if (const std::optional<GraphColouring> &special = m_highlights->graphColouring)
            colourings.push_back(*special);
    }
    QStringList titles;
    for (const GraphColouring &colouring : colourings)
        titles << plain(colouring.title);
    // While statistics are on their way there is no choice, and the last one should outlast that.
    if (!titles.isEmpty() && titles != m_colouringChoice->property("titles")) {
        const bool isNewlySpecial = m_highlights->graphColouring && m_colouringChoice->findText(titles.back()) < 0;
        const QString chosen = isNewlySpecial ? titles.back() : m_colouringChoice->currentText();
        m_colouringChoice->clear();
        m_colouringChoice->addItems(titles);
        m_colouringChoice->setProperty("titles", titles);
        m_colouringChoice->setCurrentText(chosen);
    }
    m_colouringChoice->setVisible(picture && m_colouringChoice->count() > 1);
    m_canvas->setColouring(colourings.empty() ? std::nullopt
                                              : std::optional(colourings[m_colouringChoice->currentIndex()]));

    // A special colouring has a scope of its own.
    const bool isSpecial = m_highlights->graphColouring && !colourings.empty() &&
                           m_colouringChoice->currentIndex() == m_colouringChoice->count() - 1;
    // Without a timeline there is nothing else that it could cover.
    setSubtitle(picture && costs && costs->graph().hasTimeline && !isSpecial ? plain(costs->coverage()) : QString());

    // The first screen answers where the time goes or what changed, so it shows that layer.
    if (!colourings.empty() && !std::exchange(m_isAtHeaviest, true) && !m_selection->layer) {
        const auto heat = [&](LayerId layer) {
            const auto value = isSpecial ? colourings.back().valueOf(std::span(&layer, 1)) : std::nullopt;
            return std::pair(value ? std::abs(value->level) : 0, m_summaries.heatOf({picture->network, layer}));
        };
        m_canvas->reveal(std::ranges::max(picture->graph->ids(), {}, heat));
    }
}

void GraphPanel::revealSelection()
{
    const std::optional<LayerId> layer = m_selection->layer;
    const GraphPicture *picture = m_canvas->picture();
    if (!layer || !picture || picture->network != m_selection->network)
        return;
    // A click on a folded node leaves it folded; a layer picked elsewhere has to be seen.
    if (!picture->folding.foldOver(*layer) || m_canvas->hasFocus()) {
        m_canvas->reveal(*layer);
        return;
    }
    Folding folding = picture->folding;
    folding.reveal(*layer);
    layOut(std::move(folding), layer);
}

void GraphPanel::toggleFold(LayerId layer)
{
    Folding folding = m_canvas->picture()->folding;
    const std::optional<GroupId> folded = folding.foldOver(layer);
    if (const std::optional<GroupId> group = folded ? folded : folding.groupOf(layer)) {
        folding[*group].isFolded = !folded;
        layOut(std::move(folding), layer);
    }
}

void GraphPanel::foldAll(bool isFolded)
{
    if (!m_canvas->picture())
        return;
    Folding folding = m_canvas->picture()->folding;
    folding.foldAll(isFolded);
    layOut(std::move(folding), m_selection->layer);
}

} // namespace layerline
