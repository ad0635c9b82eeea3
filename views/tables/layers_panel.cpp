#include "views/tables/layers_panel.h"

#include "views/kit/strings.h"
#include "views/tables/scope_box.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>

namespace layerline {

LayersPanel::LayersPanel(Session &session)
    : Panel(session, tr("Layers")),
      m_model(new LayerTable(session)),
      m_view(new TableView(m_model)),
      m_grouping(new QComboBox),
      m_filter(makeFilterBox(tr("Filter layers")))
{
    setContent(m_view);
    m_grouping->setAccessibleName(tr("Group the layers"));
    m_grouping->addItems({tr("Each layer"), tr("By backend"), tr("By operator")});
    addTool(makeScopeBox(session));
    addTool(m_grouping);
    addTool(m_filter);

    for (const auto signal : {&Session::traceChanged, &Session::statisticsChanged})
        connect(&session, signal, this, &LayersPanel::invalidate);
    connect(&session, &Session::wasReset, this, [this] {
        m_filter->clear();
        m_grouping->setCurrentIndex(0);
        m_model->rebuild({}, LayerTable::Grouping::None);
    });
    connect(&session, &Session::selectionChanged, this, [this] { showSelection(false); });
    connect(&session, &Session::revealRequested, this, [this] { showSelection(true); });
    connect(m_filter, &QLineEdit::textChanged, this, &LayersPanel::invalidate);
    connect(m_grouping, &QComboBox::currentIndexChanged, this, &LayersPanel::invalidate);
    connect(
        m_view->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this, [this] { showSelection(false); },
        Qt::QueuedConnection);
    connect(m_view, &TableView::rowChosen, this,
            [this](std::size_t row) { this->session().selectLayer(m_model->layerAt(row)); });
    // New columns come with the costliest first.
    connect(m_model, &QAbstractItemModel::modelReset, this, [this] { m_needsCostOrder = true; });
}

void LayersPanel::refresh()
{
    const Network *network = session().network();
    // The names of spans have neither backends nor operators.
    const bool mayGroup = !network || network->graph->hasLayers;
    m_grouping->setVisible(mayGroup);
    const auto grouping = toId<LayerTable::Grouping>(mayGroup ? m_grouping->currentIndex() : 0);
    m_model->rebuild(m_filter->text(), grouping);
    if (std::exchange(m_needsCostOrder, false))
        m_view->sortByColumn(m_model->totalColumn(), Qt::DescendingOrder);
    const bool hasLayers = network && !network->graph->layers.empty();
    const auto hasType = [](const Layer &layer) { return layer.operation && !layer.operation->type.empty(); };
    if (!hasLayers)
        setEmptyText(tr("There are no layers in this capture."));
    else if (grouping == LayerTable::Grouping::Operator && std::ranges::none_of(network->graph->layers, hasType))
        setEmptyText(tr("This capture does not name its operators. File > Attach a model adds them."));
    else if (m_model->rowCount() == 0)
        setEmptyText(m_filter->text().isEmpty() ? tr("Counting…") : tr("No layer matches the filter."));
    else
        setEmptyText({});
    setSubtitle(hasLayers ? tr("%1 over %2").arg(countText(m_model->rowCount(), "row"), session().scopeText())
                          : QString());
    showSelection(false);
}

void LayersPanel::showSelection(bool scrollsToIt)
{
    const std::optional<LayerId> layer = session().selection().layer;
    m_view->showRow(layer ? m_model->rowOf(*layer) : std::nullopt, scrollsToIt);
}

} // namespace layerline
