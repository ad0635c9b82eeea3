#pragma once

#include "model/trace/entity_index.h"
#include "views/kit/job.h"

#include <QAbstractItemModel>

namespace layerline {

// Entities under their parents and the things that they are runs of. A branch is read only when it is opened.
class EntityTree : public QAbstractItemModel
{
    Q_OBJECT

public:
    enum Column : std::uint8_t { NameColumn, TypeColumn, GuidColumn, AttributesColumn };

    using QAbstractItemModel::QAbstractItemModel;

    // With a filter, the declared entities that match it stand side by side at the top.
    void setIndex(std::shared_ptr<const EntityIndex> index, const std::string &filter);
    const EntityIndex *entities() const { return m_index.get(); }
    EntityRef entityAt(const QModelIndex &index) const { return nodeAt(index).related.entity; }
    bool isReadingTop() const { return !m_root->below; }
    // As far as the path leads, which may be nowhere. Empty while a branch on the way is being read.
    std::optional<QModelIndex> follow(std::span<const EntityKey> path);

    QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    QModelIndex parent(const QModelIndex &child) const override;
    int rowCount(const QModelIndex &parent = {}) const override;
    int columnCount(const QModelIndex & = {}) const override { return 4; }
    bool hasChildren(const QModelIndex &parent = {}) const override;
    bool canFetchMore(const QModelIndex &parent) const override;
    void fetchMore(const QModelIndex &parent) override;
    QVariant data(const QModelIndex &index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

signals:
    void branchRead(bool isTop);

private:
    struct Node {
        EntityIndex::Related related;
        Node *parent = nullptr;
        int row = 0;
        std::optional<std::vector<EntityIndex::Related>> below; // Once read.
        std::vector<std::unique_ptr<Node>> children;            // The part of `below` that the view has been given.
        std::unique_ptr<Job> reading;
    };

    Node &nodeAt(const QModelIndex &index) const;
    bool isSlowToRead(const Node &node) const;
    void read(Node &node) const;
    void fetchUpTo(const QModelIndex &parent, std::size_t count);

    std::shared_ptr<const EntityIndex> m_index;
    std::string m_filter;
    std::unique_ptr<Node> m_root = std::make_unique<Node>();
    int m_sortColumn = -1;
    bool m_isDescending = false;
    bool m_isInserting = false; // Observers of an insertion may ask for more.
};

} // namespace layerline
