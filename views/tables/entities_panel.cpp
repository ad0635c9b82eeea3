#include "views/tables/entities_panel.h"

#include "views/kit/table.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QTreeView>

namespace layerline {

EntitiesPanel::EntitiesPanel(const Uses &state)
    : Panel(tr("Entities")),
      Uses(state),
      m_cells(new EntityTree(this)),
      m_view(new QTreeView),
      m_filter(makeFilterBox(tr("Filter entities")))
{
    setContent(m_view);
    addTool(m_filter);
    m_view->setModel(m_cells);
    m_view->setUniformRowHeights(true);
    m_view->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_view->header()->setSortIndicator(-1, Qt::AscendingOrder);
    m_view->setSortingEnabled(true);
    m_view->setColumnWidth(EntityTree::NameColumn, 380);
    m_view->setColumnWidth(EntityTree::TypeColumn, 160);

    addCopyCommand(*m_view, [this] { copyRows(*m_view); });

    connect(&m_document, &OpenDocument::entitiesChanged, this, &EntitiesPanel::invalidate);
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_cells->setIndex(nullptr, {});
        m_filter->clear();
    });
    connect(m_cells, &EntityTree::branchRead, this, [this](bool isTop) {
        if (isTop && m_cells->rowCount() == 1)
            m_view->expand(m_cells->index(0, 0));
        invalidate();
    });
    connect(&m_selection, &SelectionState::revealRequested, this, &EntitiesPanel::invalidate);
    connect(m_filter, &QLineEdit::textChanged, this, &EntitiesPanel::invalidate);
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex &current) {
                if (current.isValid() && !m_isSyncing && m_view->hasFocus()) {
                    const QScopedValueRollback syncing(m_isSyncing, true);
                    m_selection.selectEntity(m_cells->entityAt(current));
                    m_shown = *m_selection;
                }
            });
}

void EntitiesPanel::refresh()
{
    if (m_isSyncing)
        return;
    const QScopedValueRollback syncing(m_isSyncing, true);
    // While data arrives, the tree is read again only when it must be, since that closes the user's branches.
    const std::shared_ptr<const EntityIndex> &newest = m_document.entities();
    const EntityIndex *shown = m_cells->entities();
    const bool isOutdated =
        newest.get() != shown && (!newest || !shown || newest->trace().isComplete ||
                                  newest->trace().networks.size() != shown->trace().networks.size() ||
                                  newest->trace().spans.firstRow() != shown->trace().spans.firstRow());
    if (std::exchange(m_appliedFilter, m_filter->text()) != m_filter->text() || isOutdated) {
        m_cells->setIndex(newest, m_appliedFilter.toStdString());
        m_shown = {};
    }
    if (!m_document.isFollowing())
        showSelection();
    setEmptyText(m_cells->rowCount() > 0 || m_cells->isReadingTop() ? QString()
                 : m_appliedFilter.isEmpty()                        ? tr("This capture declares no entities.")
                                                                    : tr("No entity matches the filter."));
}

void EntitiesPanel::showSelection()
{
    const Selection &selection = *m_selection;
    const Trace &trace = m_document.trace();
    const Network *network = m_selection.network();
    if (!network || !network->info.guid || m_shown == selection)
        return;
    std::vector<EntityKey> path{{network->info.process, *network->info.guid}};
    const auto descend = [&](std::optional<Guid> guid) {
        if (guid)
            path.push_back({network->info.process, *guid});
    };
    const auto guidOf = [&](SpanId span) {
        const std::optional<SpanGuids> guids = trace.spans.extras(span).guids;
        return guids ? std::optional(guids->entity) : std::nullopt;
    };
    if (selection.inference && (selection.span || (!selection.layer && selection.scope == Scope::Inference)))
        descend(guidOf((*network)[*selection.inference].span));
    else if (selection.layer)
        descend((*network->graph)[*selection.layer].guid);
    descend(selection.span     ? guidOf(*selection.span)
            : selection.entity ? std::optional(selection.entity->key.guid)
                               : std::nullopt);
    const std::optional<QModelIndex> reached = m_cells->follow(path);
    if (reached)
        m_shown = selection;
    if (reached && reached->isValid()) {
        m_view->setCurrentIndex(*reached);
        m_view->scrollTo(*reached);
    }
}

} // namespace layerline
