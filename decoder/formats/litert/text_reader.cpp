#include "decoder/formats/formats.h"
#include "decoder/formats/litert/networks.h"
#include "decoder/formats/litert/tables.h"
#include "decoder/text/line_splitter.h"
#include "model/base/parsing.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline::litert {
namespace {

constexpr std::size_t maxTextLineBytes = std::size_t{1} << 20;
constexpr std::size_t mostLogFacts = 1000;
constexpr std::string_view initialisationHeading = "Profiling Info for Benchmark Initialization";
constexpr std::string_view inferenceHeading = "Operator-wise Profiling Info";
constexpr std::string_view runOrderTitle = "= Run Order =";
constexpr std::string_view slowestTitle = "= Top by Computation Time =";

// The text between two marks, the second being the last of its kind.
std::optional<std::string_view> between(std::string_view line, std::string_view before, std::string_view after)
{
    const std::size_t start = line.find(before);
    if (start == line.npos)
        return std::nullopt;
    line.remove_prefix(start + before.size());
    const std::size_t end = line.rfind(after);
    return end == line.npos ? std::nullopt : std::optional(line.substr(0, end));
}

class TextReader final : public Reader
{
public:
    explicit TextReader(TraceBuilder &builder) : m_builder(builder) {}

    Status feed(Bytes bytes) override
    {
        std::string text(asText(bytes));
        std::ranges::replace(text, '\r', '\n');
        m_lines.split(m_isFull ? "" : std::string_view(text), [this](const Line &line) {
            readLine(line);
            return !m_isFull && !m_hasOtherColumns;
        });
        if (m_hasOtherColumns) {
            return refuse(fmt::format("The columns of the table at byte {} are not those that LiteRT writes. Open the "
                                      "file as benchmark_model saved it.",
                                      m_offset));
        }
        return {};
    }

    Status finish() override
    {
        // A last row that was cut can still parse, with a part of its name or of its index.
        const std::string_view last = m_lines.partialLine();
        if (!m_isFull && (!parseRow(last) || contains(last, "100%") || contains(last, "100.000%")))
            readLine({last, m_lines.offset()});
        endRun();
        if (m_runs.empty())
            return refuse(whyEmpty());
        if (m_hasUnfinishedRun) {
            m_builder.problems().report(problem::truncated, std::nullopt,
                                        "A benchmark's output ends before the times of its operators.");
        }
        addRuns(std::move(m_runs), m_builder);
        return {};
    }

private:
    enum class Part : std::uint8_t { Unknown, Initialisation, Inferences };

    void readLine(const Line &line)
    {
        m_offset = line.offset;
        std::string_view text = withoutTrailing(withoutStyling(line.text, m_plainLine), " \t");
        // Logcat's "process" format.
        if (constexpr std::string_view tag = "  (tflite)"; text.ends_with(tag))
            text.remove_suffix(tag.size());
        if (line.isCut) {
            if (m_tables)
                m_builder.problems().report(problem::limit, m_offset, "A line of over 1 MiB was left out.");
        } else if (isChangedHeading(text)) {
            m_hasOtherColumns = true;
        } else if (!readRow(text) && !readHeading(text) && !readFigures(text)) {
            readLogLine(text);
        }
    }

    bool readRow(std::string_view line)
    {
        std::optional<TableRow> row = parseRow(m_prefix.strip(line).value_or(line));
        if (!row)
            return false;
        // Without its title, a table is known only by the names that LiteRT gives.
        if (!m_tables && !row->row.name.starts_with('[') && !contains(row->row.name, "/"))
            return true;
        if (!m_tables)
            beginBlock(0, "");
        if (++m_rowCount > maxRows)
            stopAt(maxRows, "rows");
        else
            m_tables->addRow(std::move(*row));
        return true;
    }

    bool readHeading(std::string_view line)
    {
        if (contains(line, initialisationHeading) || contains(line, inferenceHeading)) {
            endBlock();
            endRunIfRead();
            m_part = contains(line, inferenceHeading) ? Part::Inferences : Part::Initialisation;
        } else if (const auto primary = between(line, "Primary graph ", "profile:")) {
            beginBlock(0, between(*primary, "name: ", ")").value_or(""));
        } else if (const auto subgraph = between(line, "Subgraph (index: ", "profile:")) {
            beginBlock(leadingNumber<std::uint32_t>(*subgraph).value_or(0),
                       between(*subgraph, "name: ", ")").value_or(""));
        } else if (contains(line, "Delegate internal:")) {
            beginBlock(std::nullopt, "");
        } else if (const std::size_t title = std::min(line.find(runOrderTitle), line.find(slowestTitle));
                   title != line.npos) {
            const bool isRunOrder = contains(line, runOrderTitle);
            if (!m_tables || (isRunOrder && m_tables->hasRows()))
                beginBlock(0, "");
            m_prefix = LogPrefix(withoutTrailing(line.substr(0, title), "=\"'"));
            m_tables->beginTable(isRunOrder, m_prefix);
        } else {
            return false;
        }
        return true;
    }

    bool readFigures(std::string_view line)
    {
        if (const std::size_t end = line.find(" nodes observed"); end != line.npos) {
            const std::string_view number = line.substr(0, end);
            const auto count = parseNumber<std::uint64_t>(number.substr(number.find_last_not_of("0123456789") + 1));
            if (m_tables && count)
                m_tables->setRowCount(*count);
            endBlock();
        } else if (contains(line, "Timings (microseconds):")) {
            if (m_tables)
                m_tables->setTimings(parseFigures(line));
        } else if (const std::optional<Figures> figures = parseFigures(line); figures && !contains(line, "Memory (")) {
            // The measured inferences follow the warm-up.
            beginPreamble();
            m_run.wallTime = figures;
        } else {
            return false;
        }
        return true;
    }

    void readLogLine(std::string_view line)
    {
        if (line.ends_with("STARTING!")) {
            endRun();
        } else if (const auto model = between(line, "Graph: [", "]")) {
            beginPreamble();
            m_run.model = *model;
        } else if (const auto file = between(line, "export profiling data to: [", "]")) {
            m_outputFile = *file;
        } else if (const auto output = between(line, "Op profiling output file: [", "]")) {
            m_outputFile = *output;
        } else if (contains(line, "Enable op profiling: [1]")) {
            m_wasAskedFor = true;
        } else if (const auto applied = between(line, "pplied ", " delegate, and")) {
            m_run.appliedDelegate = *applied;
        } else if (const auto type = between(line, "with delegate (", ") node")) {
            if (m_run.delegateTypes.size() < mostLogFacts)
                m_run.delegateTypes.emplace(*type);
        } else if (const auto delegate = between(line, "operations are not supported by ", " delegate")) {
            m_refuser = *delegate;
        } else if (contains(line, "operations will run on")) {
            m_refuser.clear();
        } else if (!m_refuser.empty()) {
            readRefusal(line);
        }
    }

    // "RESHAPE: Tensor has bad input dims size: 5.", or "CUSTOM name: reason". A logger's prefix may hold colons too.
    void readRefusal(std::string_view line)
    {
        constexpr std::size_t longestReason = 300;
        constexpr std::string_view capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
        line = line.substr(0, 2 * longestReason);
        for (std::size_t colon = line.find(": "); colon != line.npos; colon = line.find(": ", colon + 1)) {
            std::string_view before = line.substr(0, colon);
            const std::string_view type = before.substr(before.find_last_of(" \t") + 1);
            before.remove_suffix(type.size());
            const bool isBuiltin = type.size() > 1 && type.find_first_not_of(capitals) == type.npos &&
                                   !isOneOf(type, {"ERROR", "WARNING", "INFO", "VERBOSE"}) && !parseNumber<int>(type);
            if ((!isBuiltin && !before.ends_with("CUSTOM ")) || m_run.refusals.size() == mostLogFacts)
                continue;
            std::string &reason = m_run.refusals[std::string(type)];
            if (reason.size() < longestReason) {
                reason += reason.empty() ? fmt::format("Not supported by the {} delegate: ", m_refuser) : " Or: ";
                reason += line.substr(colon + 2);
            }
            return;
        }
    }

    void beginBlock(std::optional<std::uint32_t> subgraph, std::string_view name)
    {
        endBlock();
        if (std::ranges::count(m_run.blocks, subgraph, &Block::subgraph) > 0)
            endRun();
        m_tables.emplace(subgraph, std::string(name), m_offset);
    }

    void endBlock()
    {
        std::optional<Tables> tables = std::exchange(m_tables, std::nullopt);
        m_refuser.clear();
        if (!tables || !tables->hasRows())
            return;
        if (m_part == Part::Initialisation || (m_part == Part::Unknown && tables->isHousekeeping())) {
            ProblemList ignored;
            const Block block = tables->finish(ignored);
            if (block.subgraph == 0U && block.timings)
                m_run.initialisation = block.timings->mean;
            m_hasSeenInitialisation = true;
        } else if (++m_blockCount > maxBlocks) {
            stopAt(maxBlocks, "subgraphs");
        } else if (Block block = tables->finish(m_builder.problems()); !block.rows.empty()) {
            m_run.blocks.push_back(std::move(block));
        }
    }

    // At a line that comes before a run's tables.
    void beginPreamble()
    {
        endBlock();
        endRunIfRead();
    }

    void endRunIfRead()
    {
        if (!m_run.blocks.empty())
            endRun();
    }

    void endRun()
    {
        endBlock();
        if (!m_run.blocks.empty())
            m_runs.push_back(std::move(m_run));
        else
            m_hasUnfinishedRun |= m_part != Part::Unknown;
        m_run = {};
        m_part = Part::Unknown;
    }

    void stopAt(std::size_t limit, std::string_view things)
    {
        m_isFull = true;
        m_builder.problems().report(
            problem::limit, m_offset,
            fmt::format("The profile has over {} {}. The rest was not read.", formatCount(limit), things));
    }

    std::string whyEmpty() const
    {
        if (!m_outputFile.empty())
            return fmt::format("benchmark_model wrote its operator profile to {}. Open that.", printable(m_outputFile));
        if (m_hasSeenInitialisation || m_hasUnfinishedRun || m_wasAskedFor) {
            return "LiteRT's output has no row of times under \"Operator-wise Profiling Info\". Keep all that "
                   "benchmark_model --enable_op_profiling=true prints, unchanged, or open its "
                   "--op_profiling_output_file.";
        }
        return "This is the output of LiteRT's benchmark_model, without the times of its operators. Run it with "
               "--enable_op_profiling=true, and keep all that it prints.";
    }

    TraceBuilder &m_builder;
    LineSplitter m_lines{maxTextLineBytes};
    ByteOffset m_offset = 0;
    std::string m_plainLine;
    LogPrefix m_prefix;

    std::vector<Run> m_runs;
    Run m_run;
    Part m_part = Part::Unknown;
    std::optional<Tables> m_tables;
    std::string m_refuser; // The delegate whose list of unsupported operators is being read.

    std::size_t m_rowCount = 0;
    std::size_t m_blockCount = 0;
    bool m_isFull = false;
    bool m_hasOtherColumns = false;

    std::string m_outputFile;
    bool m_wasAskedFor = false;
    bool m_hasSeenInitialisation = false;
    bool m_hasUnfinishedRun = false;
};

bool startsWithRow(std::string_view text)
{
    constexpr int mostLines = 4;
    for (int line = 0; line < mostLines && !text.empty(); ++line) {
        const std::string_view first = text.substr(0, text.find('\n'));
        if (const auto row = parseRow(first); row && (contains(row->row.name, "]:") || contains(first, "Delegate/")))
            return true;
        text.remove_prefix(std::min(first.size() + 1, text.size()));
    }
    return false;
}

bool isBenchmarkText(Bytes head)
{
    const std::string_view text = asText(head);
    const auto hasAny = [&](std::initializer_list<std::string_view> marks) {
        return std::ranges::any_of(marks, [&](std::string_view mark) { return contains(text, mark); });
    };
    // The Arm NN delegate prints its own profile into this log, and that one has the times inside its partitions.
    if (hasAny({inferenceHeading, initialisationHeading, runOrderTitle, slowestTitle}) || startsWithRow(text))
        return !contains(text, "\"ArmNN\"");
    // These only explain a refusal, so a long text is searched further first.
    return head.size() < recognitionBytes && hasAny({"Running benchmark for at least ", "nference timings in us: "}) &&
           !contains(text, "ArmNN");
}

} // namespace

} // namespace layerline::litert

layerline::Format layerline::liteRtTextFormat()
{
    return {"the operator profile of LiteRT's benchmark_model, as a log or CSV", litert::isBenchmarkText,
            makeReaderOf<litert::TextReader>};
}
