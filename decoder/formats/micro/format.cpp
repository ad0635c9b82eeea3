#include "decoder/formats/formats.h"
#include "decoder/formats/micro/passes.h"
#include "decoder/text/fields.h"
#include "decoder/text/log_prefix.h"
#include "decoder/text/text_readers.h"
#include "model/base/parsing.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline::micro {
namespace {

constexpr std::string_view totalsTitle = "Total ticks across all events";

// Ticks have 32 bits, and some builds print them signed.
std::optional<std::uint32_t> parseTicks(std::string_view text)
{
    const std::optional<std::int64_t> ticks = parseNumber<std::int64_t>(text);
    constexpr std::int64_t half = std::int64_t{1} << 31;
    return ticks >= -half && ticks < 2 * half ? std::optional(static_cast<std::uint32_t>(*ticks)) : std::nullopt;
}

// Otherwise it is a step of a benchmark's set-up, or a benchmark's own sum.
bool isOperator(std::string_view tag)
{
    return !tag.empty() && !contains(tag, "::") && !tag.starts_with("Initialize") && !tag.ends_with(')');
}

std::optional<Heading> eventHeading(std::string_view line)
{
    const std::optional<Heading> heading =
        line.ends_with("Ticks\"") || line.ends_with("Ticks") ? Heading::find(line, "Event") : std::nullopt;
    const std::vector<std::string> titles{"Event", "Tag", "Ticks"};
    return heading && splitFields(line.substr(heading->start), heading->separator) == titles ? heading : std::nullopt;
}

class SerialLogReader final : public LineReader
{
public:
    explicit SerialLogReader(TraceBuilder &builder) : LineReader(builder), m_passes(builder) {}

private:
    enum class Print : std::uint8_t { None, Sentences, Events, Totals };

    void readLine(std::string_view line) override
    {
        const std::optional<Heading> totals =
            contains(line, totalsTitle) ? Heading::find(line, "Unique Tag") : std::nullopt;
        if (const std::optional<Heading> heading = totals ? totals : eventHeading(line)) {
            open(totals ? Print::Totals : Print::Events, line.substr(0, heading->start));
            m_separator = heading->separator;
        } else if (!readSentence(line) && m_print != Print::None) {
            // A line from another source does not end a print.
            const std::optional<std::string_view> text = m_prefix.strip(line);
            if (text && m_print == Print::Sentences)
                close();
            else if (text)
                readRow(*text);
            if (isLastLineOpen() && contains(line, " took "))
                report(problem::truncated, "The log ends inside an operator's line.");
        }
    }

    // "CONV_2D took 249561 ticks (9 ms)."
    bool readSentence(std::string_view line)
    {
        const std::size_t verb = line.rfind(" took ");
        if (verb == line.npos || !line.ends_with(" ms)."))
            return false;
        std::string_view rest = line.substr(verb + 6);
        const std::optional<std::uint32_t> ticks = parseTicks(takeWord(rest));
        const std::size_t start = line.substr(0, verb).find_last_of(" \t]>") + 1;
        const std::string_view tag = line.substr(start, verb - start);
        if (!ticks || !rest.starts_with("ticks (") || !isOperator(tag))
            return false;
        if (m_print != Print::Sentences)
            open(Print::Sentences, line.substr(0, start));
        add(tag, *ticks);
        // The milliseconds are rounded down.
        const double milliseconds = amountAfter(rest, "(").value_or(0);
        m_lowestRate = std::max(m_lowestRate, *ticks * 1e3 / (milliseconds + 1));
        m_highestRate = milliseconds > 0 ? std::min(m_highestRate, *ticks * 1e3 / milliseconds) : m_highestRate;
        return true;
    }

    void readRow(std::string_view text)
    {
        const std::vector<std::string> fields = splitFields(text, m_separator);
        const std::optional<std::uint32_t> ticks = parseTicks(fields.empty() ? "" : fields.back());
        if (m_print == Print::Totals && ticks && fields.size() == 2) {
            if (fields[0] == "total number of ticks")
                close(true);
            else if (isOperator(fields[0]) && !isLastLineOpen())
                add(fields[0], *ticks);
            return;
        }
        // Rows are numbered, so other lines between them do no harm.
        const std::optional<std::size_t> index = m_print == Print::Events && ticks && fields.size() == 3
                                                     ? parseNumber<std::size_t>(fields[0])
                                                     : std::nullopt;
        if (!index)
            return;
        if (*index != m_nextIndex)
            m_lacksRows = true;
        m_nextIndex = *index + 1;
        if (isOperator(fields[1]))
            add(fields[1], *ticks);
    }

    void add(std::string_view tag, std::uint32_t ticks)
    {
        constexpr std::size_t maxPrintEvents = 10'000'000;
        if (m_events.size() == maxPrintEvents)
            throw LimitExceeded(maxPrintEvents, "events in a row");
        m_events.push_back({std::string(tag), ticks});
    }

    void open(Print print, std::string_view prefix)
    {
        close();
        m_print = print;
        m_prefix = LogPrefix(prefix);
    }

    void close(bool hasSum = false)
    {
        if (m_lacksRows)
            report(problem::lostData,
                   "A table lacks some of its numbered rows. It counts only if there is no whole one.");
        if (m_print == Print::Totals && !m_events.empty() && (hasSum || m_totals.empty())) {
            m_totals = std::move(m_events);
            m_areTotalsWhole = hasSum;
        } else if (m_lacksRows) {
            m_damaged = std::move(m_events);
        } else if (m_print != Print::Totals) {
            m_passes.addPrint(std::move(m_events));
        }
        m_events = {};
        m_print = Print::None;
        m_nextIndex = 0;
        m_lacksRows = false;
    }

    RepeatedTables::Averages networkOfTotals()
    {
        if (!m_areTotalsWhole)
            report(problem::truncated, "The table ends before its total.");
        builder().addNote("Each row is all the operators of one type, over a number of inferences that the log does "
                          "not give. LogCsv() prints each operator.");
        ReportedTable table;
        for (const Event &event : m_totals) {
            Layer &layer = table.add(layerOfTag(event.tag, 0), event.ticks);
            layer.name = event.tag;
            layer.isNumbered = false;
        }
        return {{}, std::move(table.layers)};
    }

    Status conclude() override
    {
        close();
        if (m_passes.isEmpty())
            m_passes.addPrint(std::move(m_damaged));
        std::vector<RepeatedTables::Averages> networks = m_passes.take();
        if (networks.empty() && !m_totals.empty())
            networks.push_back(networkOfTotals());
        if (networks.empty())
            return refuse("This log of LiteRT Micro has no operator. Give the profiler to the interpreter, and call "
                          "LogCsv() after Invoke().");
        const auto tookTime = [](const Layer &layer) { return layer.reported->mean > 0; };
        if (std::ranges::none_of(networks | std::views::transform(&RepeatedTables::Averages::layers) | std::views::join,
                                 tookTime))
            return refuse("Every operator took 0 ticks, so this platform has no timer. Implement "
                          "tflite::GetCurrentTimeTicks() for it.");

        // A platform that gives no rate prints as if it were 1.
        if (m_lowestRate > 100 && m_highestRate >= m_lowestRate && m_highestRate <= 1.06 * m_lowestRate)
            builder().addNote(fmt::format("By the log's milliseconds, ticks come at about {}.",
                                          formatQuantity((m_lowestRate + m_highestRate) / 2, "Hz")));
        builder().setFormat("litert-micro");
        const ProcessId process = builder().addProcess({.name = "LiteRT Micro"});
        Capabilities capabilities = reportedLayers;
        capabilities.isRepeatable = true;
        capabilities.costUnit = CostUnit::Ticks;
        for (auto &[info, layers] : networks) {
            info.process = process;
            addReportedNetwork(builder(), std::move(info), std::move(layers), capabilities);
        }
        return {};
    }

    Passes m_passes;
    Print m_print = Print::None;
    LogPrefix m_prefix;
    char m_separator = ',';
    std::vector<Event> m_events;
    std::size_t m_nextIndex = 0;
    bool m_lacksRows = false;
    std::vector<Event> m_damaged;
    std::vector<Event> m_totals; // The last table of them.
    bool m_areTotalsWhole = false;
    double m_lowestRate = 0; // Of ticks, in a second.
    double m_highestRate = std::numeric_limits<double>::infinity();
};

bool isSerialLog(Bytes head)
{
    const std::string_view text = asText(head);
    constexpr std::size_t longestHeading = 24;
    for (std::size_t at = text.find("Ticks"); at != text.npos; at = text.find("Ticks", at + 1)) {
        const std::size_t start = at - std::min(at, longestHeading);
        if (eventHeading(text.substr(start, at + 5 - start)))
            return true;
    }
    return contains(text, totalsTitle) || (contains(text, " ticks (") && contains(text, " took "));
}

} // namespace
} // namespace layerline::micro

layerline::Format layerline::liteRtMicroFormat()
{
    return {"the output of LiteRT Micro's MicroProfiler", micro::isSerialLog, makeReaderOf<micro::SerialLogReader>};
}
