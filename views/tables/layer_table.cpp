#include "views/tables/layer_table.h"

#include "model/trace/navigation.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/state/span_text.h"

#include <map>

namespace layerline {

std::vector<LayerTable::ColumnSpec> LayerTable::chooseColumns() const
{
    const auto anyLayer = [&](const std::function<bool(const Layer &)> &test) {
        return m_graph && std::ranges::any_of(m_graph->layers, test);
    };
    const auto anyOperation = [&](const std::function<bool(const Operation &)> &test) {
        return anyLayer([&](const Layer &layer) { return layer.operation && test(*layer.operation); });
    };
    const auto layerOf = [this](const Row &row) -> const Layer & { return (*m_graph)[row.layer]; };
    const auto unlessZero = [](auto number) { return number > 0 ? Value(static_cast<double>(number)) : Value(); };
    const auto time = [this](auto field) {
        return [this, field](const Row &row) {
            const std::optional<Distribution> &times = (*m_statistics)[row.layer].durations;
            return times ? Value((*times).*field) : Value();
        };
    };
    const bool isGrouped = m_grouping != Grouping::None;
    const QString subject = m_grouping == Grouping::Backend  ? tr("Backend")
                            : isGrouped                      ? tr("Operator")
                            : m_graph && !m_graph->hasLayers ? tr("Name")
                                                             : tr("Layer");

    std::vector<ColumnSpec> columns{{subject, Unit::Text, [](const Row &row) { return std::string(row.name); }}};
    if (isGrouped)
        columns.push_back({tr("Layers"), Unit::Count, [=](const Row &row) { return unlessZero(row.layerCount); }});
    if (!isGrouped && anyLayer([](const Layer &layer) { return layer.backend.has_value(); }))
        columns.push_back(
            {tr("Backend"), Unit::Text, [=](const Row &row) { return layerOf(row).backend.value_or(""); }});
    if (!isGrouped && anyOperation([](const Operation &operation) { return !operation.type.empty(); }))
        columns.push_back({tr("Operator"), Unit::Text,
                           [=](const Row &row) { return layerOf(row).operation.value_or(Operation()).type; }});
    columns.push_back({tr("Share"), Unit::Share,
                       [this](const Row &row) {
                           return row.runs > 0
                                      ? Value(static_cast<double>(row.total) /
                                              static_cast<double>(std::max<Nanoseconds>(m_statistics->layerTotal, 1)))
                                      : Value();
                       },
                       tr("Of the time spent in all layers")});
    columns.push_back(
        {tr("Total"), Unit::Time, [](const Row &row) { return row.runs > 0 ? Value(row.total) : Value(); }});
    if (anyOperation([](const Operation &operation) { return operation.macs.has_value(); })) {
        columns.push_back({tr("MACs"), Unit::Quantity, [=](const Row &row) { return unlessZero(row.macs); },
                           tr("Multiply-accumulates in one run")});
        columns.push_back({tr("MACs/s"), Unit::Quantity,
                           [=](const Row &row) {
                               return unlessZero(
                                   row.secondsWithMacs > 0 ? static_cast<double>(row.macs) / row.secondsWithMacs : 0);
                           },
                           tr("Multiply-accumulates a second, in the median run")});
    }
    columns.push_back({tr("Count"), Unit::Count, [](const Row &row) { return static_cast<double>(row.runs); },
                       tr("Completed executions")});
    // Many profiles hold a single inference, and then these would all repeat the total.
    const bool ranOnce = m_session.trace().isComplete && m_session.network() &&
                         m_session.network()->inferences.size() == 1 && m_statistics &&
                         std::ranges::all_of(m_statistics->layers, [](const LayerStatistics &layer) {
                             return !layer.durations || layer.durations->count == 1;
                         });
    if (!isGrouped && !ranOnce) {
        columns.insert(columns.end(),
                       {{tr("Min"), Unit::Time, time(&Distribution::min)},
                        {tr("Median"), Unit::Time, time(&Distribution::median)},
                        {tr("Mean"), Unit::Time, time(&Distribution::mean)},
                        {tr("p95"), Unit::Time, time(&Distribution::p95), tr("95% took this long or less")},
                        {tr("p99"), Unit::Time, time(&Distribution::p99), tr("99% took this long or less")},
                        {tr("Max"), Unit::Time, time(&Distribution::max)},
                        {tr("Deviation"), Unit::Time, time(&Distribution::deviation), tr("The standard deviation")}});
    }
    if (anyOperation([](const Operation &operation) { return operation.weightBytes.has_value(); }))
        columns.push_back({tr("Weights"), Unit::Size, [=](const Row &row) { return unlessZero(row.weightBytes); }});
    if (!isGrouped && anyOperation([](const Operation &operation) { return !operation.outputs.empty(); })) {
        columns.push_back({tr("Output"), Unit::Text, [=](const Row &row) {
                               const std::optional<Operation> &operation = layerOf(row).operation;
                               const TensorInfo *tensor =
                                   operation && !operation->outputs.empty() ? &operation->outputs.front() : nullptr;
                               return tensor ? shapeText(*tensor).toStdString() + " " + tensor->type : "";
                           }});
    }
    if (!isGrouped && anyOperation([](const Operation &operation) { return !operation.modelName.empty(); }))
        columns.push_back({tr("Name in model"), Unit::Text,
                           [=](const Row &row) { return layerOf(row).operation.value_or(Operation()).modelName; }});
    return columns;
}

std::string_view LayerTable::groupOf(LayerId id) const
{
    const Layer &layer = (*m_graph)[id];
    if (m_grouping == Grouping::Backend)
        return layer.backend ? std::string_view(*layer.backend) : "No backend";
    return layer.operation && !layer.operation->type.empty() ? std::string_view(layer.operation->type) : "Unknown";
}

void LayerTable::collectRows()
{
    m_rows.clear();
    m_heaviest = 0;
    if (!m_graph || !m_statistics)
        return;
    const std::string filter = m_filter.toStdString();
    std::map<std::string_view, std::size_t> groups;
    for (const LayerId id : m_graph->ids()) {
        const Layer &layer = (*m_graph)[id];
        if (!matchesLayer(layer, filter))
            continue;
        const bool isGrouped = m_grouping != Grouping::None;
        const std::size_t index =
            isGrouped ? groups.try_emplace(groupOf(id), m_rows.size()).first->second : m_rows.size();
        if (index == m_rows.size())
            m_rows.push_back({id, isGrouped ? groupOf(id) : layer.name});
        Row &row = m_rows[index];
        const LayerStatistics &statistics = (*m_statistics)[id];
        if (statistics.total() > (*m_statistics)[row.layer].total())
            row.layer = id;
        ++row.layerCount;
        row.runs += statistics.durations ? statistics.durations->count : 0;
        row.total = saturatingAdd(row.total, statistics.total());
        row.macs += layer.operation ? layer.operation->macs.value_or(0) : 0;
        row.weightBytes += layer.operation ? layer.operation->weightBytes.value_or(0) : 0;
        if (const std::optional<double> rate = macRate(layer, statistics))
            row.secondsWithMacs += static_cast<double>(*layer.operation->macs) / *rate;
        m_heaviest = std::max(m_heaviest, row.total);
    }
}

void LayerTable::sortRows()
{
    if (sortColumn() < 0 || sortColumn() >= static_cast<int>(m_columns.size()))
        return;
    std::vector<std::pair<Value, Row>> keyed;
    keyed.reserve(m_rows.size());
    for (const Row &row : m_rows)
        keyed.emplace_back(m_columns[sortColumn()].valueOf(row), row);
    std::ranges::stable_sort(keyed, [&](const auto &left, const auto &right) {
        return isDescending() ? right.first < left.first : left.first < right.first;
    });
    std::ranges::copy(keyed | std::views::values, m_rows.begin());
}

void LayerTable::rebuild(const QString &filter, Grouping grouping)
{
    // While new statistics of the same network are on their way, the old ones stay.
    const StatisticsPtr &statistics = m_session.scopedStatistics();
    if (statistics || !m_statistics || m_statistics->network != m_session.selection().network)
        m_statistics = statistics;
    m_graph = m_session.network() ? m_session.network()->graph : nullptr;
    m_filter = filter;
    m_grouping = grouping;
    m_rows.clear();
    m_columns = chooseColumns();
    std::vector<Heading> headings;
    headings.reserve(m_columns.size());
    for (const ColumnSpec &column : m_columns)
        headings.push_back(
            {column.title, column.unit != Unit::Text, column.help, column.unit == Unit::Time ? "ns" : ""});
    update(std::move(headings), [&] {
        collectRows();
        sortRows();
        return m_rows.size();
    });
}

std::optional<std::size_t> LayerTable::rowOf(LayerId layer) const
{
    const auto found = std::ranges::find_if(m_rows, [&](const Row &row) {
        return m_grouping == Grouping::None ? row.layer == layer
                                            : raw(layer) < m_graph->layers.size() && row.name == groupOf(layer);
    });
    return found == m_rows.end() ? std::nullopt : std::optional<std::size_t>(found - m_rows.begin());
}

int LayerTable::totalColumn() const
{
    return static_cast<int>(std::ranges::find(m_columns, Unit::Time, &ColumnSpec::unit) - m_columns.begin());
}

QString LayerTable::text(std::size_t row, int column, bool isForCopy) const
{
    const Value value = m_columns[column].valueOf(m_rows[row]);
    if (const auto *words = std::get_if<std::string>(&value))
        return plain(*words);
    if (const auto *time = std::get_if<Nanoseconds>(&value))
        return isForCopy ? QString::number(*time) : durationText(*time);
    const auto *number = std::get_if<double>(&value);
    if (!number)
        return isForCopy ? "" : "–";
    switch (const Unit unit = m_columns[column].unit; unit) {
    case Unit::Share:
        return isForCopy ? QString::number(*number * 100, 'f', 3) + "%" : percentText(*number);
    case Unit::Time:
        return isForCopy ? QString::number(*number, 'f', 0) : durationText(*number);
    case Unit::Count:
        return isForCopy ? QString::number(*number, 'f', 0) : countText(static_cast<std::uint64_t>(*number));
    default:
        return isForCopy ? QString::number(*number, 'f', 0) : quantityText(*number, unit == Unit::Size ? "B" : "");
    }
}

QVariant LayerTable::extra(std::size_t row, int column, int role) const
{
    if (m_columns[column].unit != Unit::Share)
        return {};
    // Empty bars too, so that the column has their room before a live capture's first inference.
    const double fraction =
        static_cast<double>(m_rows[row].total) / static_cast<double>(std::max<Nanoseconds>(m_heaviest, 1));
    if (role == BarColourRole)
        return timeColour(fraction);
    return role == BarRole ? fraction : QVariant();
}

} // namespace layerline
