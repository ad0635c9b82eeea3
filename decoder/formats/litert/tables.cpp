#include "decoder/formats/litert/tables.h"

#include "decoder/formats/litert/row_name.h"
#include "model/base/parsing.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline::litert {

Tables::Tables(std::optional<std::uint32_t> subgraph, std::string name, ByteOffset offset)
    : m_block{.subgraph = subgraph, .name = std::move(name)}, m_offset(offset)
{
}

void Tables::beginTable(bool isRunOrder, const LogPrefix &prefix)
{
    if (!std::exchange(m_hasTitle, true)) {
        for (TableRow &each : m_rows)
            each.row.type = std::string(trimmed(prefix.strip(each.row.type).value_or(each.row.type)));
    }
    m_isInRepeat = !isRunOrder;
}

void Tables::addRow(TableRow row)
{
    // The list of the slowest can supply a row that Run Order has lost.
    if (m_names.insert(row.row.name).second || !m_isInRepeat)
        m_rows.push_back(std::move(row));
}

bool Tables::isHousekeeping() const
{
    return std::ranges::all_of(
        m_rows, [](const TableRow &each) { return RowName::of(each.row).kind == RowName::Kind::Housekeeping; });
}

// The number of calls is cut to a whole one, so it is wrong for a branch or for a loop of changing length. The share
// of the time is not.
void Tables::refineCalls()
{
    double time = 0;
    double percent = 0;
    for (const TableRow &each : m_rows) {
        time += each.row.costOfInference();
        percent += each.row.cost.calls > 0 ? each.percent : 0;
    }
    const double timeOfPercent = m_block.timings ? m_block.timings->mean / 100 : percent > 0 ? time / percent : 0;
    for (TableRow &each : m_rows) {
        ReportedCost &cost = each.row.cost;
        if (cost.mean == 0 || each.percent == 0 || (m_block.subgraph == 0U && cost.calls > 0))
            continue;
        const double calls = each.percent * timeOfPercent / cost.mean;
        const double rounding = calls * (500 / cost.mean + 0.0005 / each.percent + 0.001);
        if (cost.calls == 0 || (calls - rounding > cost.calls && calls - rounding < cost.calls + 1))
            cost.calls = std::min(calls, cost.calls + 1);
    }
}

Block Tables::finish(ProblemList &problems)
{
    refineCalls();
    double percent = 0;
    for (const TableRow &each : m_rows)
        percent += each.percent;
    const double rounding = 0.01 + 0.0005 * static_cast<double>(m_rows.size());
    m_block.isWhole = m_rowCount ? m_rows.size() >= *m_rowCount : percent == 0 || percent >= 100 - rounding;
    if (!m_block.isWhole) {
        problems.report(m_hasTitle && m_rowCount ? problem::lostData : problem::truncated, m_offset,
                        fmt::format("A Run Order table lacks {}, with {} of its time. Shares are of the rest. Copy "
                                    "all of the output, or save it with --op_profiling_output_file.",
                                    m_rowCount ? formatCount(*m_rowCount - m_rows.size(), "row") : "rows",
                                    formatPercent(std::max(0.0, 1 - percent / 100))));
    }
    for (TableRow &each : m_rows) {
        // Some releases list the call that holds all the others, and add it to their sum.
        if (each.row.type == "Invoke" && RowName::of(each.row).kind == RowName::Kind::Housekeeping)
            m_block.timings.reset();
        else
            m_block.rows.push_back(std::move(each.row));
    }
    return std::move(m_block);
}

} // namespace layerline::litert
