#include "views/tables/entity_tree.h"

#include "model/trace/navigation.h"
#include "views/kit/strings.h"
#include "views/state/span_text.h"

#include <QScopedValueRollback>

namespace layerline {
namespace {

using enum EntityTree::Column;

constexpr std::size_t rowsPerFetch = 500;
// Longer lists keep the stream's order, and are not searched for the selection.
constexpr std::size_t longestWalkedList = 20'000;

using Branch = std::vector<EntityIndex::Related>;

QString textOf(const EntityIndex &index, const EntityRef &entity, int column)
{
    const std::vector<Attribute> attributes = index.attributesOf(entity);
    if (column == GuidColumn)
        return QString::number(raw(entity.key.guid));
    if (column == TypeColumn)
        return plain(findAttribute(attributes, "type"));
    const bool isSpan = entity.span && index.entityOf(*entity.span) == entity;
    if (column == AttributesColumn) {
        QStringList parts;
        if (isSpan)
            parts << spanDurationText(index.trace().spans[*entity.span], true);
        for (const auto &[key, value] : attributes) {
            if (key != "name" && key != "type")
                parts << plain(key) + " = " + plain(value);
        }
        return parts.join(", ");
    }
    if (const std::optional<NetworkId> network = index.networkOf(entity.key))
        return plain(index.trace().title(*network));
    if (const std::string_view name = findAttribute(attributes, "name"); !name.empty())
        return plain(name);
    return isSpan ? spanTitle(index.trace(), *entity.span) : EntityTree::tr("Entity %1").arg(raw(entity.key.guid));
}

Branch ordered(const EntityIndex &index, Branch entities, int column, bool isDescending)
{
    if (column >= 0 && column != GuidColumn && entities.size() <= longestWalkedList) {
        std::vector<std::pair<QString, EntityIndex::Related>> keyed;
        keyed.reserve(entities.size());
        for (const EntityIndex::Related &related : entities)
            keyed.emplace_back(textOf(index, related.entity, column), related);
        std::ranges::stable_sort(keyed, {}, [](const auto &item) -> const QString & { return item.first; });
        std::ranges::copy(keyed | std::views::values, entities.begin());
    } else if (column == GuidColumn) {
        std::ranges::stable_sort(entities, {}, [](const EntityIndex::Related &related) { return related.entity.key; });
    }
    if (column >= 0 && isDescending)
        std::ranges::reverse(entities);
    return entities;
}

Branch topOf(const EntityIndex &index, const std::string &filter, const std::stop_token &stop)
{
    Branch top;
    if (filter.empty()) {
        for (const EntityRef &root : index.roots())
            top.push_back({LinkKind::Child, root});
        return top;
    }
    const auto matches = [&](const Attribute &attribute) { return containsText(attribute.value, filter); };
    for (const EntityKey &key : index.trace().facts.entities.values()) {
        if (stop.stop_requested())
            break;
        if (std::to_string(raw(key.guid)) == filter || std::ranges::any_of(index.attributesOf({key}), matches))
            top.push_back({LinkKind::Child, {key}});
    }
    return top;
}

} // namespace

void EntityTree::setIndex(std::shared_ptr<const EntityIndex> index, const std::string &filter)
{
    beginResetModel();
    m_index = std::move(index);
    m_filter = filter;
    m_root = std::make_unique<Node>();
    endResetModel();
    fetchMore({});
}

EntityTree::Node &EntityTree::nodeAt(const QModelIndex &index) const
{
    return index.isValid() ? *static_cast<Node *>(index.internalPointer()) : *m_root;
}

// What lies below a network, layer or workload takes a pass over the spans, and the top one over the facts.
bool EntityTree::isSlowToRead(const Node &node) const
{
    const EntityRef &entity = node.related.entity;
    return !node.parent || (!entity.span && (m_index->layerOf(entity) || m_index->networkOf(entity.key)));
}

void EntityTree::read(Node &node) const
{
    if (node.below || node.reading)
        return;
    // A damaged stream can make an entity its own ancestor.
    bool isEmpty = !m_index;
    for (const Node *above = node.parent; above && above->parent; above = above->parent)
        isEmpty = isEmpty || above->related.entity.key == node.related.entity.key;
    if (isEmpty) {
        node.below.emplace();
        return;
    }
    const auto work = [index = m_index, entity = node.related.entity, isTop = !node.parent, filter = m_filter,
                       column = m_sortColumn, isDescending = m_isDescending](const std::stop_token &stop) {
        return ordered(*index, isTop ? topOf(*index, filter, stop) : index->below(entity, stop), column, isDescending);
    };
    if (!isSlowToRead(node)) {
        node.below = work({});
        return;
    }
    node.reading = std::make_unique<Job>();
    node.reading->start(work, [tree = const_cast<EntityTree *>(this), &node](Branch below) {
        node.below = std::move(below);
        tree->fetchMore(node.parent ? tree->createIndex(node.row, 0, &node) : QModelIndex());
        emit tree->branchRead(!node.parent);
    });
}

void EntityTree::sort(int column, Qt::SortOrder sortOrder)
{
    m_sortColumn = column;
    m_isDescending = sortOrder == Qt::DescendingOrder;
    setIndex(m_index, m_filter);
}

QModelIndex EntityTree::index(int row, int column, const QModelIndex &parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, nodeAt(parent).children[row].get()) : QModelIndex();
}

QModelIndex EntityTree::parent(const QModelIndex &child) const
{
    const Node *above = nodeAt(child).parent;
    return above && above->parent ? createIndex(above->row, 0, above) : QModelIndex();
}

int EntityTree::rowCount(const QModelIndex &parent) const
{
    return parent.column() > 0 ? 0 : static_cast<int>(nodeAt(parent).children.size());
}

bool EntityTree::hasChildren(const QModelIndex &parent) const
{
    Node &node = nodeAt(parent);
    if (parent.column() > 0)
        return false;
    if (!node.parent)
        return !node.children.empty();
    // A view asks this of every row, and a network has thousands of inferences.
    const std::optional<SpanId> span = node.related.entity.span;
    if (!isSlowToRead(node) && (!span || m_index->trace().siteOf(*span).role != SiteRole::Inference))
        read(node);
    return !node.below || !node.below->empty();
}

bool EntityTree::canFetchMore(const QModelIndex &parent) const
{
    const Node &node = nodeAt(parent);
    return parent.column() <= 0 && !m_isInserting &&
           (node.below ? node.children.size() < node.below->size() : !node.reading);
}

void EntityTree::fetchMore(const QModelIndex &parent)
{
    if (parent.column() <= 0)
        fetchUpTo(parent, nodeAt(parent).children.size() + rowsPerFetch);
}

void EntityTree::fetchUpTo(const QModelIndex &parent, std::size_t count)
{
    Node &node = nodeAt(parent);
    read(node);
    const std::size_t end = node.below ? std::min(count, node.below->size()) : 0;
    if (end <= node.children.size() || m_isInserting)
        return;
    const QScopedValueRollback inserting(m_isInserting, true);
    beginInsertRows(parent, static_cast<int>(node.children.size()), static_cast<int>(end) - 1);
    for (std::size_t row = node.children.size(); row < end; ++row)
        node.children.push_back(std::make_unique<Node>(Node{(*node.below)[row], &node, static_cast<int>(row)}));
    endInsertRows();
}

std::optional<QModelIndex> EntityTree::follow(std::span<const EntityKey> path)
{
    QModelIndex reached;
    for (const EntityKey &key : path) {
        Node &node = nodeAt(reached);
        read(node);
        if (!node.below)
            return std::nullopt;
        const std::size_t row =
            std::ranges::find(*node.below, key, [](const auto &related) { return related.entity.key; }) -
            node.below->begin();
        if (row >= std::min(node.below->size(), longestWalkedList))
            continue;
        fetchUpTo(reached, row + 1);
        reached = index(static_cast<int>(row), 0, reached);
    }
    return reached;
}

QVariant EntityTree::data(const QModelIndex &index, int role) const
{
    if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    const QString shown = textOf(*m_index, entityAt(index), index.column());
    return role == Qt::DisplayRole ? shown : tooltip(shown);
}

QVariant EntityTree::headerData(int section, Qt::Orientation, int role) const
{
    const QString arrow = section != m_sortColumn ? "" : m_isDescending ? " ↓" : " ↑";
    return role == Qt::DisplayRole
               ? QStringList{tr("Entity"), tr("Type"), tr("GUID"), tr("Attributes")}.value(section) + arrow
               : QVariant();
}

} // namespace layerline
