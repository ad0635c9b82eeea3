#include "decoder/formats/formats.h"
#include "decoder/formats/rknn/rows.h"
#include "decoder/reported/reports.h"
#include "decoder/text/fields.h"
#include "decoder/text/log_prefix.h"
#include "decoder/text/text_readers.h"
#include "model/base/parsing.h"

namespace layerline::rknn {
namespace {

bool isHeading(std::string_view text)
{
    return contains(text, "OpType") && contains(text, "DataType") && contains(text, "InputShape");
}

// The toolkit's CSV has no heading. It starts with the first input: "1,InputOperator,".
std::optional<Heading> firstCsvRow(std::string_view line)
{
    const std::optional<Heading> input = Heading::find(line, "InputOperator");
    if (!input || input->separator == ' ' || input->start < 2 || line[input->start - 1] != input->separator)
        return std::nullopt;
    const std::string_view id = line.substr(0, input->start - 1);
    const std::size_t length = id.ends_with("\"1\"") ? 3 : id.ends_with('1') ? 1 : 0;
    return length > 0 ? std::optional(Heading{id.size() - length, input->separator}) : std::nullopt;
}

class PerfReader final : public LineReader
{
public:
    using LineReader::LineReader;

private:
    void readLine(std::string_view line) override
    {
        if (isHeading(line)) {
            close();
            const std::optional<Heading> heading = Heading::find(line.substr(0, line.find("OpType") + 1), "ID");
            if (heading && contains(line, "Time(us)"))
                open(line, {heading->start, heading->separator == '\t' ? ' ' : heading->separator});
            return;
        }
        if (const std::optional<Heading> row = firstCsvRow(line);
            row && (m_table.layers.empty() ? !m_separator : m_table.layers.back().type() != "InputOperator")) {
            close();
            open(line, *row);
        }
        if (!m_separator)
            return;
        if (contains(line, "Total Operator Elapsed"))
            return close(amountAfter(line, "(us):"));
        const std::optional<std::string_view> text = m_prefix.strip(line);
        if (std::optional<Row> row = text ? Row::of(splitFields(*text, *m_separator)) : std::nullopt) {
            m_table.isWhole &= m_table.layers.empty() ? row->id <= 1 : row->id == m_nextId;
            m_nextId = row->id + 1;
            m_table.add(std::move(row->layer), row->nanoseconds);
        }
    }

    void open(std::string_view line, Heading heading)
    {
        m_prefix = LogPrefix(line.substr(0, heading.start));
        m_separator = heading.separator;
    }

    void close(std::optional<double> microseconds = {})
    {
        ReportedTable table = std::exchange(m_table, {});
        m_separator.reset();
        if (table.layers.empty())
            return;
        // The last rows are the outputs. A total that the file may end in is believed only if it fits.
        const bool hasEnd = microseconds || table.layers.back().type() == "OutputOperator";
        if (microseconds && (!isLastLineOpen() || !table.isWhole))
            table.latency = *microseconds * 1e3;
        if (!hasEnd)
            report(problem::truncated, "A table ends before its last row. It counts only if there is no whole one.");
        else if (!table.isWhole)
            report(problem::lostData,
                   "A table lacks some of its numbered rows. It counts only if there is no whole one.");
        table.isWhole &= hasEnd;
        if (table.isWhole && !table.latency)
            table.latency = table.sum();
        m_tables.add(std::move(table));
    }

    Status conclude() override
    {
        close();
        if (m_tables.isEmpty())
            return refuse("RKNN's table has no row with a time. Call init_runtime with perf_debug=True, then "
                          "eval_perf, and keep all that it prints.");
        builder().setFormat("rknn");
        builder().addNote("Timing each layer slows RKNN down. Take the latency from a run without perf_debug.");
        const ProcessId process = builder().addProcess({.name = "RKNN"});
        for (auto &[info, layers] : m_tables.take()) {
            info.process = process;
            addReportedNetwork(builder(), std::move(info), std::move(layers));
        }
        return {};
    }

    LogPrefix m_prefix;
    std::optional<char> m_separator; // Inside a table.
    std::size_t m_nextId = 0;
    ReportedTable m_table;
    RepeatedTables m_tables;
};

bool isPerfOutput(Bytes head)
{
    const std::string_view text = asText(head);
    return isHeading(text) || firstCsvRow(text);
}

} // namespace
} // namespace layerline::rknn

layerline::Format layerline::rknnFormat()
{
    return {"the layer table of RKNN's eval_perf", rknn::isPerfOutput, makeReaderOf<rknn::PerfReader>};
}
