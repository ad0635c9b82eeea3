#pragma once

#include "views/kit/table.h"
#include "views/state/session.h"

#include <variant>

namespace layerline {

// The statistics of the selected network's layers, one by one or summed by operator or backend.
class LayerTable : public TableModel
{
    Q_OBJECT

public:
    enum class Grouping : std::uint8_t { None, Backend, Operator };

    explicit LayerTable(const Session &session) : m_session(session) {}

    void rebuild(const QString &filter, Grouping grouping);
    // A group stands for its heaviest layer.
    LayerId layerAt(std::size_t row) const { return m_rows[row].layer; }
    std::optional<std::size_t> rowOf(LayerId layer) const;
    int totalColumn() const;

protected:
    QString text(std::size_t row, int column, bool isForCopy) const override;
    QVariant extra(std::size_t row, int column, int role) const override;
    void reorder() override { rebuild(m_filter, m_grouping); }

private:
    struct Row {
        LayerId layer{};
        std::string_view name;
        std::size_t layerCount = 0;
        std::uint64_t runs = 0;
        Nanoseconds total = 0;
        std::uint64_t macs = 0;
        std::uint64_t weightBytes = 0;
        double secondsWithMacs = 0;
    };
    enum class Unit : std::uint8_t { Text, Count, Time, Share, Quantity, Size };
    using Value = std::variant<std::monostate, double, Nanoseconds, std::string>;
    struct ColumnSpec {
        QString title;
        Unit unit = Unit::Text;
        std::function<Value(const Row &)> valueOf;
        QString help;
    };

    std::string_view groupOf(LayerId layer) const;
    std::vector<ColumnSpec> chooseColumns() const;
    void collectRows();
    void sortRows();

    const Session &m_session;
    std::shared_ptr<const Graph> m_graph;
    StatisticsPtr m_statistics;
    QString m_filter;
    Grouping m_grouping = Grouping::None;
    std::vector<ColumnSpec> m_columns;
    std::vector<Row> m_rows;
    Nanoseconds m_heaviest = 0;
};

} // namespace layerline
