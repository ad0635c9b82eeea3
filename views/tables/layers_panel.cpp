#include "views/tables/layers_panel.h"

#include "model/tables/layer_table.h"
#include "views/kit/strings.h"
#include "views/tables/scope_box.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>

namespace layerline {

LayersPanel::LayersPanel(const Uses &state)
    : Panel(tr("Layers")),
      Uses(state),
      m_view(new LinkedTable(state)),
      m_grouping(new QComboBox),
      m_filter(makeFilterBox(tr("Filter layers")))
{
    setContent(m_view);
    m_grouping->setAccessibleName(tr("Group the layers"));
    m_grouping->addItems({tr("Each layer"), tr("By backend"), tr("By operator"), tr("By module")});
    addTool(makeScopeBox(m_selection));
    addTool(m_grouping);
    addTool(m_filter);

    refreshWith(m_document, m_summaries, m_highlights);
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_filter->clear();
        m_grouping->setCurrentIndex(0);
        m_view->setTable({});
    });

    connect(m_filter, &QLineEdit::textChanged, this, &LayersPanel::invalidate);
    connect(m_grouping, &QComboBox::currentIndexChanged, this, &LayersPanel::invalidate);
    // New columns come with the costliest first.
    connect(
        m_view->model(), &QAbstractItemModel::modelReset, this,
        [this] {
            const std::vector<TableColumn> &columns = m_view->table().columns;
            const auto isCost = [](const TableColumn &column) {
                return column.unit == Unit::Share || column.key == "macs";
            };
            m_view->sortByColumn(static_cast<int>(std::ranges::find_if(columns, isCost) - columns.begin()),
                                 Qt::DescendingOrder);
        },
        Qt::QueuedConnection);
}

void LayersPanel::refresh()
{
    const Network *network = m_selection.network();
    const CostsPtr costs = m_summaries.scoped();
    // The names of spans have neither backends nor operators.
    const bool mayGroup = !network || network->graph->hasLayers;
    m_grouping->setVisible(mayGroup);
    const auto grouping = toId<Grouping>(mayGroup ? m_grouping->currentIndex() : 0);
    Table table =
        costs ? layerTableForPeople(costs, grouping, {m_filter->text().toStdString(), m_highlights->onlyBackend})
              : Table();
    // Many profiles hold a single inference, and then these would all repeat the total.
    const auto ranOnce = [](const LayerStatistics &layer) { return !layer.durations || layer.durations->count == 1; };
    if (costs && costs->trace->isComplete && network->inferences.size() == 1 &&
        std::ranges::all_of(costs->statistics.layers, ranOnce))
        std::erase_if(table.columns,
                      [](const TableColumn &column) { return column.unit == Unit::Time && !column.isSum; });
    const std::size_t rows = table.rowCount;
    m_view->setTable(std::move(table));

    const auto hasType = [](const Layer &layer) { return !layer.type().empty(); };
    if (!network || network->graph->layers.empty())
        setEmptyText(tr("There are no layers in this capture."));
    else if (grouping == Grouping::Operator && std::ranges::none_of(network->graph->layers, hasType))
        setEmptyText(tr("This capture does not name its operators. File > Attach a model adds them."));
    else
        setEmptyText(rows > 0 ? QString() : !costs ? tr("Counting…") : tr("No layer matches the filter."));
    // Beside the tabs of a small window there is room for one fact.
    setSubtitle(rows == 0                                               ? QString()
                : m_filter->text().isEmpty() && costs->graph().hasTimes ? tr("Covers %1").arg(plain(costs->coverage()))
                                                                        : countText(rows, "row"));
}

} // namespace layerline
