#include "decoder/formats/formats.h"

#include "decoder/formats/armnn_profiler/document.h"
#include "decoder/formats/armnn_profiler/log_lines.h"
#include "decoder/formats/armnn_profiler/prints.h"
#include "decoder/formats/armnn_profiler/profile.h"
#include "decoder/formats/armnn_profiler/workloads.h"
#include "decoder/text/json_text.h"
#include "decoder/text/line_splitter.h"
#include "model/base/parsing.h"
#include "model/base/text.h"

#include <fmt/format.h>

#include <utility>

namespace layerline {
namespace {

using namespace profiler;

constexpr std::size_t maxLineBytes = std::size_t{256} << 20;
constexpr std::size_t maxOtherLines = 50'000'000; // Than those with one value of a list.
constexpr std::size_t maxFallbackNotes = 20;
constexpr std::size_t previewRuns = 500;
constexpr std::string_view documentKey = "\"ArmNN\"";
constexpr std::string_view versionMark = "ArmNN v";

// Where `"ArmNN": {` starts.
std::optional<std::size_t> findDocument(std::string_view line)
{
    for (std::size_t at = line.find(documentKey); at != std::string_view::npos; at = line.find(documentKey, at + 1)) {
        const std::size_t colon = skipSpace(line, at + documentKey.size());
        if (!line.substr(colon).starts_with(':'))
            continue;
        if (const std::size_t brace = skipSpace(line, colon + 1); brace == line.size() || line[brace] == '{')
            return at;
    }
    return std::nullopt;
}

bool isArmNnLogLine(std::string_view line)
{
    return std::ranges::any_of(std::array{"Info:", "Warning:", "Error:", "Debug:", "Trace:", "Fatal:", "INFO:"},
                               [&](std::string_view severity) { return contains(line, severity); });
}

bool holdsInference(const Profile &profile)
{
    return std::ranges::count(profile.runs, Phase::Inference, &Run::phase) > 0;
}

Profile startOf(const Profile &profile)
{
    const auto first = profile.runs | std::views::take(previewRuns);
    return {.runs = {first.begin(), first.end()}, .details = profile.details, .isTable = profile.isTable};
}

class OutputReader final : public Reader
{
public:
    explicit OutputReader(TraceBuilder &builder) : m_builder(builder) {}

    Status feed(Bytes bytes) override
    {
        m_lines.split(asText(bytes), [this](const Line &line) {
            endLine(line);
            return m_otherLines <= maxOtherLines;
        });
        if (m_otherLines > maxOtherLines) {
            std::ignore = finish(); // Keeps what was read.
            throw LimitExceeded(maxOtherLines, "lines");
        }
        return {};
    }

    Status finish() override
    {
        const std::string_view last = trimmed(m_lines.partialLine());
        const bool endsInRow = m_table && !last.empty();
        // A row without its line end may have lost the end of its last word.
        if (!endsInRow || last.ends_with("Unknown") || last.ends_with("Acc") || last.ends_with("Ref") ||
            contains(last, "Event Stats - Name"))
            m_lines.split("\n", [this](const Line &line) {
                endLine(line);
                return true;
            });
        endDocument();
        if (m_table) {
            m_builder.problems().report(
                problem::truncated, m_lines.offset(),
                "The Event Sequence table is not followed by Event Stats, so its last rows may be missing.");
        }
        endTable();
        if (m_prints.profiles().empty() && m_fragment)
            keep(std::move(*m_fragment), {});
        if (m_prints.profiles().empty())
            return refuseEmpty();

        m_prints.reportDoubts(m_builder.problems());
        writeNetworks(m_prints.profiles(), m_labels, process(), m_builder);
        if (m_builder.spanCount() == 0)
            m_builder.addNote("This profile has workload details but no times. Run with -e, or with the detail level "
                              "DetailsWithEvents, to get both.");
        else if (std::ranges::none_of(m_prints.profiles(), holdsInference))
            m_builder.addNote("This profile holds no inference. Print it after the last one, and keep the profiler "
                              "enabled until then.");
        noteFallbacks();
        return {};
    }

    // A print lists each workload's times for all inferences before the next workload's, and a later print may replace
    // it: so nothing is certain until the end.
    TracePtr preview() override
    {
        std::vector<Profile> profiles;
        for (const Profile &profile : m_prints.profiles())
            profiles.push_back(startOf(profile));
        ProblemList ignored;
        if (profiles.empty() && m_document)
            profiles.push_back(readProfile(m_document->peek(previewRuns), false, m_labels, ignored));
        else if (profiles.empty() && m_table)
            profiles.push_back(startOf(m_table->profile()));
        TraceBuilder builder;
        writeNetworks(profiles, m_labels, process(), builder);
        if (builder.spanCount() == 0)
            return nullptr;
        auto trace = std::make_shared<Trace>(*builder.snapshot());
        trace->isPreview = true;
        return trace;
    }

private:
    Process process() const
    {
        Process process{.name = "Arm NN"};
        if (!m_version.empty())
            process.attributes.push_back({"version", m_version});
        return process;
    }

    void endLine(const Line &whole)
    {
        if (whole.isCut) {
            m_builder.problems().report(problem::limit, m_lines.offset(),
                                        fmt::format("A line was read only up to {} MiB.", maxLineBytes >> 20));
        }

        const std::string_view line = withoutTrailing(whole.text, "\r");
        const std::optional<std::string_view> own = m_document ? m_prefix.strip(line) : std::nullopt;
        if (own && m_document->addValueLine(*own))
            endDocumentIfClosed();
        else
            readParts(withoutStyling(line, m_plainLine));
    }

    // A carriage return by itself ends a line too.
    void readParts(std::string_view line)
    {
        for (std::size_t end = line.find('\r'); end != std::string_view::npos; end = line.find('\r')) {
            readDocuments(line.substr(0, end));
            line.remove_prefix(end + 1);
        }
        readDocuments(line);
    }

    // Any number of them may start in one line.
    void readDocuments(std::string_view line)
    {
        ++m_otherLines;
        const bool isBlank = line.empty();
        while (const auto start = findDocument(line)) {
            std::string_view before = trimmed(line.substr(0, *start));
            before.remove_suffix(before.ends_with('{') ? 1 : 0);
            endDocument();
            endTable();
            m_prefix = LogPrefix(before);
            m_document.emplace();
            m_hasStarted = true;
            m_documentOffset = m_lines.offset();
            line.remove_prefix(*start);
            line.remove_prefix(m_document->addLine(line));
            endDocumentIfClosed();
        }
        if (isBlank || !line.empty())
            readLine(line);
    }

    // A terminal or a log's buffer keeps only the end of a long print.
    void startIfTopIsMissing(std::string_view line)
    {
        const std::size_t quote = std::min(line.find('"'), line.size());
        const std::size_t row = line.find("EnqueueWorkload");
        if (soleEventKey(trimmed(line.substr(quote)))) {
            m_prefix = LogPrefix(line.substr(0, quote));
            m_document = DocumentParser::forFragment();
        } else if (row != line.npos && !m_isInRepeat && SequenceTable(m_labels).addRow(line.substr(row))) {
            m_prefix = LogPrefix(line.substr(0, row));
            m_table.emplace(m_labels);
        } else {
            return;
        }
        m_hasStarted = true;
        m_builder.problems().report(problem::truncated, m_lines.offset(),
                                    "The top of a profile is missing, and with it any layers and times that it held. "
                                    "Redirect the output to a file, to keep all of it.");
    }

    void readLine(std::string_view line)
    {
        if (!m_hasStarted)
            startIfTopIsMissing(line);
        const std::optional<std::string_view> own = m_prefix.strip(line);
        if (m_document && own && m_document->accepts(*own)) {
            m_document->addLine(*own);
            endDocumentIfClosed();
            return;
        }
        if (m_table && own && (trimmed(*own).empty() || m_table->addRow(*own)))
            return;
        if (readLogLine(line) || !own || isArmNnLogLine(line))
            return;
        if ((m_document && !m_document->isFragment()) || m_table) {
            m_builder.problems().report(problem::damaged, m_lines.offset(),
                                        "A line in the middle of the profile is no part of it, and was skipped.");
        }
    }

    // Returns whether it was understood.
    bool readLogLine(std::string_view line)
    {

        if (const std::size_t heading = line.find(sequenceHeading); heading != std::string_view::npos) {
            endDocument();
            endTable();
            m_prefix = LogPrefix(line.substr(0, heading));
            m_hasStarted = true;
            if (!m_isInRepeat)
                m_table.emplace(m_labels);
        } else if (contains(line, "Event Stats - Name")) {
            endTable();
        } else if (contains(line, "> Begin Inference: ") || contains(line, "> End Inference: ")) {
            m_isInRepeat = contains(line, "> Begin");
        } else if (const std::size_t mark = line.find(versionMark); mark != std::string_view::npos) {
            const std::string_view rest = line.substr(mark + versionMark.size());
            m_version = rest.substr(0, rest.find_first_not_of("0123456789."));
        } else {
            return m_fallbacks.addLine(line);
        }
        return true;
    }

    void endDocumentIfClosed()
    {
        if (m_document->isClosed())
            endDocument();
    }

    void endDocument()
    {
        if (!m_document)
            return;
        if (m_document->isFragment() && !m_document->excess()) {
            ProblemList ignored;
            m_fragment = readFragment(std::exchange(m_document, std::nullopt)->take(), m_labels, ignored);
            return;
        }
        const bool isWhole = m_document->isClosed() && !m_document->excess();
        if (const auto &excess = m_document->excess()) {
            m_builder.problems().report(problem::limit, m_documentOffset,
                                        fmt::format("A profile was read only up to the limit of {}.", *excess));
        } else if (!isWhole) {
            m_builder.problems().report(problem::truncated, m_documentOffset,
                                        "A profile breaks off before its end. Its later layers are missing, unless an "
                                        "earlier print of the same network was whole.");
        } else if (m_document->isDamaged()) {
            m_builder.problems().report(problem::damaged, m_documentOffset,
                                        "A profile has text in it that is not JSON, which was skipped.");
        }
        ProblemList doubts;
        Profile profile = readProfile(m_document->take(), isWhole, m_labels, doubts);
        m_document.reset();

        // What was cut off would only be reported again, as times that are missing.
        keep(std::move(profile), isWhole ? std::move(doubts) : ProblemList());
    }

    void endTable()
    {
        if (m_table)
            keep(m_table->take(), {});

        m_table.reset();
    }

    void keep(Profile profile, ProblemList doubts)
    {
        if (Profile *first = m_prints.keep(std::move(profile), std::move(doubts)))
            first->fallbacks = m_fallbacks.take();
    }

    void noteFallbacks()
    {
        std::vector<Fallback> all;
        for (const Profile &profile : m_prints.profiles())
            all.insert(all.end(), profile.fallbacks.begin(), profile.fallbacks.end());
        std::ranges::move(m_fallbacks.take(), std::back_inserter(all));
        for (const Fallback &fallback : all | std::views::take(maxFallbackNotes))
            m_builder.addNote("Fallback: " + describe(fallback));
        if (all.size() > maxFallbackNotes)
            m_builder.addNote(
                fmt::format("The log has {}.", formatCount(all.size() - maxFallbackNotes, "more fallback warning")));
    }

    Status refuseEmpty()
    {
        const std::vector<Problem> &problems = m_builder.problems().all();
        if (const auto limit = std::ranges::find(problems, problem::limit, &Problem::kind); limit != problems.end())
            return refuse(limit->message +
                          " No time of Arm NN's was found in that. Check that this is the right file.");
        if (!problems.empty())
            return refuse("Arm NN's profile is cut short or damaged before its first time. Copy all of the output.");
        return refuse("Arm NN's profile has no events. Call EnableProfiling(true) on the network's profiler before "
                      "the first inference, and print after the last.");
    }

    TraceBuilder &m_builder;
    LineSplitter m_lines{maxLineBytes};
    std::size_t m_otherLines = 0;

    std::string m_plainLine;
    LogPrefix m_prefix;
    std::optional<DocumentParser> m_document;
    ByteOffset m_documentOffset = 0;
    std::optional<SequenceTable> m_table;
    bool m_isInRepeat = false; // Among the tables for each inference, which add nothing.
    bool m_hasStarted = false;
    std::optional<Profile> m_fragment; // Of use only if no print with its top follows.
    FallbackReader m_fallbacks;
    std::string m_version;

    StringPool m_labels;
    FullestPrints m_prints;
};

bool holdsProfile(Bytes head)
{
    const std::string_view text = asText(head);
    return findDocument(text) || contains(text, sequenceHeading) || contains(text, "\"Wall clock time") ||
           (contains(text, "EnqueueWorkload") && contains(text, "Workload_Execute") && contains(text, "Unknown"));
}

} // namespace

Format armNnProfilerFormat()
{
    return {"the output of Arm NN's built-in profiler, bare or in a log", holdsProfile, makeReaderOf<OutputReader>};
}

} // namespace layerline
