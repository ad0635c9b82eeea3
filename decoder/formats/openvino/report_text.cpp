#include "decoder/formats/formats.h"
#include "decoder/formats/openvino/counters.h"
#include "decoder/text/fields.h"
#include "decoder/text/log_prefix.h"
#include "decoder/text/text_readers.h"
#include "model/base/parsing.h"

namespace layerline::openvino {
namespace {

constexpr std::string_view level = "[ INFO ]";

bool isStatus(std::string_view word)
{
    return word.ends_with("EXECUTED") || word.ends_with("NOT_RUN") || word.ends_with("OPTIMIZED_OUT");
}

// Padding can vanish, so a field ends at the next label.
std::string_view fieldOf(std::string_view line, std::string_view label)
{
    std::string_view value = textAfter(line, label).value_or("");
    for (const std::string_view next : {"layerType:", "execType:", "realTime", "cpuTime", "cpu:", "proportion:"})
        value = value.substr(0, value.find(next));
    return trimmed(value);
}

// Whole microseconds, or "0:00:00.000226".
std::optional<double> oldTime(std::string_view text)
{
    const double unit = contains(text, ":") ? 1e9 : 1e3;
    std::optional<double> sum;
    for (int part = 0; part < 3 && !text.empty(); ++part) {
        const std::optional<double> number = parseAmount(takeUntil(text, ":"));
        if (!number)
            return std::nullopt;
        sum = sum.value_or(0) * 60 + *number;
    }
    return sum ? std::optional(*sum * unit) : std::nullopt;
}

std::optional<double> newTime(std::string_view text)
{
    const std::optional<double> milliseconds = parseAmount(text);
    return milliseconds ? std::optional(*milliseconds * 1e6) : std::nullopt;
}

class TextReader final : public LineReader
{
public:
    explicit TextReader(TraceBuilder &builder) : LineReader(builder), m_counters(builder) {}

private:
    void readLine(std::string_view line) override
    {
        if (const std::optional<Heading> heading = Heading::find(line, "layerName");
            heading && contains(line, "execStatus")) {
            openTable(line.substr(0, heading->start));
            m_separator = heading->separator;
            m_titles = splitFields(line.substr(heading->start), *m_separator);
            if (contains(line, "proportion"))
                m_counters.setSorted();
        } else if (const std::size_t at = std::min(line.find("Performance counts"), line.find("performance counts"));
                   at != line.npos) {
            openTable(line.substr(0, std::min(at, line.find(level))));
            m_separator.reset();
        } else if (contains(line, "layerType:")) {
            readLogRow(line);
        } else if (m_separator) {
            readCsvRow(line);
        } else if (std::optional<std::string_view> total = textAfter(line, "Total time:")) {
            // Some releases name the wrong unit here.
            const std::string_view number = takeWord(*total);
            if (!isLastLineOpen() || !total->empty())
                m_counters.closeTable(Counters::Ending::Whole, m_isInMilliseconds ? newTime(number) : oldTime(number));
        } else if (!m_prefix && contains(line, "EXECUTED")) {
            report(problem::lostData, "Rows before the first heading were left out.");
        } else {
            readClosingLine(line);
        }
    }

    void openTable(std::string_view prefix)
    {
        m_counters.closeTable(Counters::Ending::Cut);
        if (m_latency.count > 0)
            closeRun();
        m_prefix = LogPrefix(prefix);
    }

    void readCsvRow(std::string_view line)
    {
        const std::optional<std::string_view> text = m_prefix->strip(line);
        if (!text)
            return;
        // Python's sorted report has its heading with semicolons and its rows with commas.
        const char separator = contains(*text, {&*m_separator, 1}) ? *m_separator : ',';
        const std::vector<std::string> fields = splitFields(*text, separator);
        // Names are not quoted, and may hold the separator.
        const auto status =
            static_cast<std::size_t>(std::ranges::find_if(fields | std::views::drop(1), isStatus) - fields.begin());
        const auto real = static_cast<std::size_t>(
            std::ranges::find_if(m_titles, [](const std::string &title) { return title.starts_with("realTime"); }) -
            m_titles.begin());
        if (fields[0] == "Total" && status == fields.size()) {
            m_counters.closeTable(Counters::Ending::Whole,
                                  real + 1 < fields.size() ? newTime(fields[real]) : std::nullopt);
        } else if (status < fields.size() && !isLastLineOpen()) {
            const std::optional<double> time =
                real > 3 && status + real - 1 < fields.size() ? newTime(fields[status + real - 1]) : std::nullopt;
            if (!time)
                return report(problem::damaged, "A row could not be read, and was left out.");
            std::string name = fields[0];
            for (std::size_t at = 1; at < status; ++at)
                name += separator + fields[at];
            m_counters.add({name, fields[status], fields[status + 1], fields[status + 2], *time});
        }
    }

    void readLogRow(std::string_view line)
    {
        std::string_view start = line.substr(0, line.find("layerType:"));
        start = trimmed(m_prefix ? m_prefix->strip(start).value_or(start) : start);
        start = textAfter(start, level).value_or(start);
        std::string_view status;
        for (const std::string_view word : {"EXECUTED", "NOT_RUN", "OPTIMIZED_OUT"})
            status = start.ends_with(word) ? word : status;
        start.remove_suffix(status.size());
        start.remove_suffix(start.ends_with("Status.") ? 7 : 0);

        m_isInMilliseconds = contains(line, "realTime (ms):");
        const std::optional<double> time =
            m_isInMilliseconds ? newTime(fieldOf(line, "realTime (ms):")) : oldTime(fieldOf(line, "realTime:"));
        if (isLastLineOpen())
            return;
        if (!time || status.empty())
            return report(problem::damaged, "A row could not be read, and was left out.");
        if (contains(line, "proportion:"))
            m_counters.setSorted();
        // With no heading, nothing tells a logger's prefix from the name.
        m_counters.add({m_prefix ? trimmed(start) : takeLastWord(start), status, fieldOf(line, "layerType:"),
                        fieldOf(line, "execType:"), *time, true});
    }

    void readClosingLine(std::string_view line)
    {
        if (const std::optional<double> count = amountAfter(line, "Count:"); count && line.ends_with("iterations"))
            m_latency = {.count = static_cast<std::uint64_t>(*count)};
        // Further on, a model with several input shapes has a latency for each.
        if (m_latency.count == 0 || !line.ends_with("ms"))
            return;
        const auto take = [&](std::optional<Nanoseconds> &figure, std::string_view label, std::string_view older) {
            const std::optional<double> value = amountAfter(line, contains(line, label) ? label : older);
            figure = figure || !value ? figure : scaledTime(1, *value * 1e6);
        };
        take(m_latency.median, "Median:", "Latency:");
        take(m_mean, "Average:", contains(line, "AVG:") ? "AVG:" : "Avg:");
        take(m_latency.min, "Min:", "MIN:");
        take(m_latency.max, "Max:", "MAX:");
    }

    std::optional<Figures> takeLatency()
    {
        Figures latency = std::exchange(m_latency, {});
        const std::optional<Nanoseconds> mean = std::exchange(m_mean, {});
        if (!mean && !latency.median)
            return std::nullopt;
        latency.hasMean = mean.has_value();
        latency.mean = static_cast<double>(mean.value_or(latency.median.value_or(0)));
        latency.total = scaledTime(1, latency.mean * static_cast<double>(latency.count));
        return latency;
    }

    void closeRun() { m_counters.closeRun(takeLatency()); }
    Status conclude() override { return m_counters.conclude(takeLatency()); }

    Counters m_counters;
    std::optional<LogPrefix> m_prefix; // Set by a heading.
    std::optional<char> m_separator;   // In a CSV report.
    std::vector<std::string> m_titles;
    bool m_isInMilliseconds = false;
    Figures m_latency;
    std::optional<Nanoseconds> m_mean;
};

bool isReportText(Bytes head)
{
    const std::string_view text = asText(head);
    return (contains(text, "layerName") && contains(text, "execStatus")) ||
           (contains(text, "layerType: ") && contains(text, "execType: "));
}

} // namespace
} // namespace layerline::openvino

layerline::Format layerline::openVinoTextFormat()
{
    return {openvino::description, openvino::isReportText, makeReaderOf<openvino::TextReader>};
}
