#pragma once

#include "decoder/formats/litert/lines.h"
#include "decoder/text/log_prefix.h"
#include "model/base/problems.h"

namespace layerline::litert {

// The tables of one block, while its lines are read. Any of them can be missing, or lack its start or its end.
class Tables
{
public:
    Tables(std::optional<std::uint32_t> subgraph, std::string name, ByteOffset offset);

    // `prefix` is the logger's, as the table's title shows it.
    void beginTable(bool isRunOrder, const LogPrefix &prefix);
    void addRow(TableRow row);
    void setTimings(const std::optional<Figures> &timings) { m_block.timings = timings; }
    void setRowCount(std::uint64_t count) { m_rowCount = count; }
    bool hasRows() const { return !m_rows.empty(); }
    // Whether it holds only the runtime's own work, as initialisation does.
    bool isHousekeeping() const;

    // Reports the rows that it lacks.
    Block finish(ProblemList &problems);

private:
    void refineCalls();

    Block m_block;
    ByteOffset m_offset;
    std::vector<TableRow> m_rows;
    std::set<std::string> m_names;
    std::optional<std::uint64_t> m_rowCount;
    bool m_hasTitle = false;
    bool m_isInRepeat = false;
};

} // namespace layerline::litert
