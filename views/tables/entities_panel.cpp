#include "views/tables/entities_panel.h"

#include "views/kit/table.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QTreeView>

namespace layerline {

EntitiesPanel::EntitiesPanel(Session &session)
    : Panel(session, tr("Entities")),
      m_model(new EntityTree(this)),
      m_view(new QTreeView),
      m_filter(makeFilterBox(tr("Filter entities")))
{
    setContent(m_view);
    addTool(m_filter);
    m_view->setModel(m_model);
    m_view->setUniformRowHeights(true);
    m_view->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_view->header()->setSortIndicator(-1, Qt::AscendingOrder);
    m_view->setSortingEnabled(true);
    m_view->setColumnWidth(EntityTree::NameColumn, 380);
    m_view->setColumnWidth(EntityTree::TypeColumn, 160);

    addCopyCommand(*m_view, [this] { copySelection(); });

    connect(&session, &Session::entitiesChanged, this, &EntitiesPanel::invalidate);
    connect(&session, &Session::wasReset, this, [this] {
        m_model->setIndex(nullptr, {});
        m_filter->clear();
    });
    connect(m_model, &EntityTree::branchRead, this, [this](bool isTop) {
        if (isTop && m_model->rowCount() == 1)
            m_view->expand(m_model->index(0, 0));
        invalidate();
    });
    connect(&session, &Session::revealRequested, this, &EntitiesPanel::invalidate);
    connect(m_filter, &QLineEdit::textChanged, this, &EntitiesPanel::invalidate);
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex &current) {
                if (current.isValid() && !m_isSyncing && m_view->hasFocus()) {
                    const QScopedValueRollback syncing(m_isSyncing, true);
                    this->session().selectEntity(m_model->entityAt(current));
                    m_shown = this->session().selection();
                }
            });
}

void EntitiesPanel::refresh()
{
    if (m_isSyncing)
        return;
    const QScopedValueRollback syncing(m_isSyncing, true);
    // While data arrives, the tree is read again only when it must be, since that closes the user's branches.
    const std::shared_ptr<const EntityIndex> &newest = session().entities();
    const EntityIndex *shown = m_model->entities();
    const bool isOutdated =
        newest.get() != shown && (!newest || !shown || newest->trace().isComplete ||
                                  newest->trace().networks.size() != shown->trace().networks.size() ||
                                  newest->trace().spans.firstRow() != shown->trace().spans.firstRow());
    if (std::exchange(m_appliedFilter, m_filter->text()) != m_filter->text() || isOutdated) {
        m_model->setIndex(newest, m_appliedFilter.toStdString());
        m_shown = {};
    }
    if (!session().isFollowing())
        showSelection();
    setEmptyText(m_model->rowCount() > 0 || m_model->isReadingTop() ? QString()
                 : m_appliedFilter.isEmpty()                        ? tr("This capture declares no entities.")
                                                                    : tr("No entity matches the filter."));
}

void EntitiesPanel::showSelection()
{
    const Selection &selection = session().selection();
    const Trace &trace = session().trace();
    const Network *network = session().network();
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
    const std::optional<QModelIndex> reached = m_model->follow(path);
    if (reached)
        m_shown = selection;
    if (reached && reached->isValid()) {
        m_view->setCurrentIndex(*reached);
        m_view->scrollTo(*reached);
    }
}

void EntitiesPanel::copySelection() const
{
    QString text;
    for (const QModelIndex &row : m_view->selectionModel()->selectedRows()) {
        for (int column = 0; column < m_model->columnCount(); ++column)
            text += cellForClipboard(row.siblingAtColumn(column).data().toString()) +
                    (column + 1 < m_model->columnCount() ? '\t' : '\n');
    }
    QApplication::clipboard()->setText(text);
}

} // namespace layerline
