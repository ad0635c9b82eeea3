#include "decoder/formats/formats.h"
#include "decoder/formats/tensorrt/engine.h"
#include "decoder/text/fields.h"
#include "decoder/text/log_prefix.h"
#include "decoder/text/text_readers.h"
#include "model/base/parsing.h"

namespace layerline::tensorrt {
namespace {

struct Columns {
    LogPrefix prefix;
    bool isNameLast = false;
    bool hasMedian = false;

    static std::optional<Columns> of(std::string_view line)
    {
        const bool isNameLast = contains(line, "Avg.(ms)");
        const std::size_t start = isNameLast ? line.find("Time(ms)") : line.find("Layer");
        if (start == line.npos || !(isNameLast || contains(line, "Avg. Time (ms)")))
            return std::nullopt;
        return Columns{LogPrefix(line.substr(0, start)), isNameLast, contains(line, "Median")};
    }
};

// In milliseconds.
struct Row {
    std::string_view name;
    double total = 0;
    double average = 0;
    std::optional<double> median;

    static std::optional<Row> of(std::string_view text, const Columns &columns)
    {
        std::vector<double> numbers;
        while (numbers.size() < (columns.hasMedian ? 4U : 3U)) {
            const std::optional<double> number = parseAmount(columns.isNameLast ? takeWord(text) : takeLastWord(text));
            if (!number)
                return std::nullopt;
            numbers.insert(columns.isNameLast ? numbers.end() : numbers.begin(), *number);
        }
        return Row{text, numbers[0], numbers[1], columns.hasMedian ? std::optional(numbers[2]) : std::nullopt};
    }
};

std::optional<Nanoseconds> inNanoseconds(std::optional<double> milliseconds)
{
    return milliseconds ? std::optional(scaledTime(1, *milliseconds * 1e6)) : std::nullopt;
}

class LogReader final : public LineReader
{
public:
    using LineReader::LineReader;

private:
    void readLine(std::string_view line) override
    {
        if (const std::optional<Columns> columns = Columns::of(line)) {
            closeCutTable();
            m_columns = columns;
        } else if (const std::optional<double> count = amountAfter(line, "=== Profile (")) {
            closeCutTable();
            m_profile.iterations = count >= 1 ? std::optional(static_cast<std::uint64_t>(*count)) : std::nullopt;
        } else if (contains(line, "&&&& RUNNING")) {
            closeCutTable();
            m_profile = {.mayUseDla = contains(line, "--useDLACore")};
            m_queries = 0;
        } else if (m_columns) {
            readRow(line);
        } else if (const std::optional<double> queries = amountAfter(line, "Timing trace has ")) {
            m_queries = static_cast<std::uint64_t>(*queries);
        } else if (const std::optional<double> mean = amountAfter(line, "mean =");
                   mean && contains(line, "GPU Compute Time: min")) {
            const auto figure = [&](std::string_view label) { return inNanoseconds(amountAfter(line, label)); };
            m_profile.latency = {m_queries,
                                 *inNanoseconds(std::min(*mean * static_cast<double>(m_queries), 1e12)),
                                 *mean * 1e6,
                                 figure("min ="),
                                 figure("median ="),
                                 figure("percentile(95%) ="),
                                 figure("percentile(99%) ="),
                                 figure("max =")};
        }
    }

    // The total has two decimals and the average two or four, so over few iterations the average says more.
    double meanOf(const Row &row) const
    {
        const auto count = static_cast<double>(m_profile.iterations.value_or(0));
        const bool isAverageFiner = count < 100 && std::abs(row.average * count - row.total) <= 0.005 + 0.00005 * count;
        return (count == 0 || isAverageFiner ? row.average : row.total / count) * 1e6;
    }

    void readRow(std::string_view line)
    {
        const std::optional<std::string_view> text = m_columns->prefix.strip(line);
        const std::optional<Row> row = text ? Row::of(*text, *m_columns) : std::nullopt;
        if (!row || row->name.empty() || (isLastLineOpen() && row->name != "Total"))
            return;
        if (row->name != "Total") {
            m_profile.table.add(layerNamed(row->name), meanOf(*row)).reported->median = inNanoseconds(row->median);
            m_sum += row->total;
            return;
        }
        if (std::abs(m_sum - row->total) >
            0.005 * static_cast<double>(m_profile.table.layers.size() + 1) + row->total / 1000)
            report(problem::lostData,
                   "The layers do not add up to the table's total: some rows are missing or damaged.");
        if (!m_profile.latency) {
            m_profile.latency = {.count = m_profile.iterations.value_or(0),
                                 .total = *inNanoseconds(row->total),
                                 .mean = meanOf(*row),
                                 .median = inNanoseconds(row->median)};
        }
        closeTable();
    }

    void closeCutTable()
    {
        if (!m_columns)
            return;
        report(problem::truncated, "The table ends before its Total row. Shares are of the layers that are left.");
        closeTable();
    }

    void closeTable()
    {
        if (!m_profile.table.layers.empty()) {
            addProfile(builder(), std::move(m_profile));
            m_hasRows = true;
        }
        m_profile = {};
        m_columns.reset();
        m_sum = 0;
    }

    Status conclude() override
    {
        closeCutTable();
        return m_hasRows ? Status()
                         : refuse("This log of trtexec has no row of its profile. Keep all that --dumpProfile prints, "
                                  "with the table's heading.");
    }

    Profile m_profile;
    std::optional<Columns> m_columns; // Inside a table.
    std::uint64_t m_queries = 0;
    double m_sum = 0;
    bool m_hasRows = false;
};

bool isProfileLog(Bytes head)
{
    const std::string_view text = asText(head);
    return contains(text, " iterations ) ===") || contains(text, "Avg. Time (ms)") ||
           (contains(text, "Avg.(ms)") && contains(text, "Time(%)"));
}

} // namespace
} // namespace layerline::tensorrt

layerline::Format layerline::tensorRtLogFormat()
{
    return {tensorrt::description, tensorrt::isProfileLog, makeReaderOf<tensorrt::LogReader>};
}
