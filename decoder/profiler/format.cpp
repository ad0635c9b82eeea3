#include "decoder/profiler/format.h"

#include "decoder/chrome/json_text.h"
#include "decoder/profiler/log_lines.h"
#include "decoder/profiler/measurements.h"
#include "decoder/profiler/network_writer.h"
#include "decoder/profiler/words.h"
#include "decoder/profiler/workloads.h"
#include "model/text.h"

#include <fmt/core.h>

#include <map>
#include <utility>

namespace layerline::profiler {
namespace {

constexpr std::size_t maxLineBytes = std::size_t{256} << 20;
constexpr std::size_t maxFallbackNotes = 20;
constexpr std::string_view documentKey = "\"ArmNN\"";
constexpr std::string_view versionMark = "ArmNN v";

// Where `"ArmNN": {` starts.
std::optional<std::size_t> findDocument(std::string_view line)
{
    for (std::size_t at = line.find(documentKey); at != std::string_view::npos; at = line.find(documentKey, at + 1)) {
        const std::size_t colon = chrome::skipSpace(line, at + documentKey.size());
        if (!line.substr(colon).starts_with(':'))
            continue;
        if (const std::size_t brace = chrome::skipSpace(line, colon + 1); brace == line.size() || line[brace] == '{')
            return at;
    }
    return std::nullopt;
}

bool isArmNnLogLine(std::string_view line)
{
    return std::ranges::any_of(std::array{"Info:", "Warning:", "Error:", "Debug:", "Trace:", "Fatal:", "INFO:"},
                               [&](std::string_view severity) { return contains(line, severity); });
}

// What a text is, if it is something that users bring and that is not read.
std::optional<std::string_view> knownStranger(std::string_view text)
{
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        return "The file is UTF-16, as PowerShell's > writes it. Save it as UTF-8.";
    if (contains(text, "= Run Order =") || contains(text, "Operator-wise Profiling Info") ||
        contains(text, "Profiling Info for Benchmark Initialization")) {
        return "This is a LiteRT (TFLite) operator profile, which is not supported: its tables hold only averages. "
               "Record a Perfetto trace of the run, or the Arm NN delegate's profile, and open that.";
    }
    if (contains(text, "\"ph\"") && contains(text, "\"ts\""))
        return "The file has Chrome trace events, but does not start as a trace does. Remove what comes before its "
               "opening [ or {\"traceEvents\".";
    if (contains(text, "Event Stats - Name"))
        return "This is Arm NN's Event Stats table, which holds only averages. Include the Event Sequence table that "
               "comes before it.";
    return std::nullopt;
}

class OutputReader final : public Reader
{
public:
    explicit OutputReader(TraceBuilder &builder) : m_builder(builder) { builder.setFormat("armnn-profiler"); }

    Status feed(Bytes bytes) override
    {
        for (std::string_view text = asText(bytes); !text.empty();) {
            const std::size_t end = std::min(text.find('\n'), text.size());
            m_line += text.substr(0, std::min(end, maxLineBytes - m_line.size()));
            m_lineBytes += end;
            if (end < text.size())
                endLine();
            text.remove_prefix(std::min(end + 1, text.size()));
        }
        return {};
    }

    Status finish() override
    {
        const bool endsInRow = m_table && !trimmed(m_line).empty();
        // A row without its line end may have lost the end of its last word.
        if (!endsInRow || m_line.ends_with("Unknown") || m_line.ends_with("Acc") || m_line.ends_with("Ref"))
            endLine();
        endDocument();
        if (m_table) {
            m_builder.problems().report(
                problem::truncated, m_offset,
                "The Event Sequence table is not followed by Event Stats, so its last rows may be missing.");
        }
        endTable();
        if (m_profiles.empty())
            return refuseEmpty();

        for (const ProblemList &doubts : m_doubts) {
            for (const Problem &doubt : doubts.all())
                m_builder.problems().report(doubt.kind, doubt.offset, doubt.message, doubt.count);
        }
        Process process{.name = "Arm NN"};
        if (!m_version.empty())
            process.attributes.push_back({"version", m_version});
        writeNetworks(m_profiles, m_builder.addProcess(std::move(process)), m_builder);
        if (m_builder.spanCount() == 0)
            m_builder.addNote("This profile has workload details but no times. Run with -e, or with the detail level "
                              "DetailsWithEvents, to get both.");
        noteFallbacks();
        return {};
    }

private:
    // The start and duration of a root event. Each later print of a network repeats those of the earlier ones.
    using RunKey = std::pair<std::optional<Nanoseconds>, Nanoseconds>;

    void endLine()
    {
        if (m_lineBytes > maxLineBytes) {
            m_builder.problems().report(problem::limit, m_offset,
                                        fmt::format("A line was read only up to {} MiB.", maxLineBytes >> 20));
        }
        std::string_view line = m_line;
        if (m_offset == 0 && !m_stranger)
            m_stranger = knownStranger(line);
        if (line.starts_with(chrome::byteOrderMark))
            line.remove_prefix(chrome::byteOrderMark.size());
        line = line.substr(0, line.find_last_not_of('\r') + 1);
        while (const auto start = findDocument(line)) {
            std::string_view before = trimmed(line.substr(0, *start));
            before.remove_suffix(before.ends_with('{') ? 1 : 0);
            endDocument();
            endTable();
            m_prefix = LogPrefix(before);
            m_document.emplace();
            m_documentOffset = m_offset;
            line.remove_prefix(*start);
            line.remove_prefix(m_document->addLine(line));
            if (m_document->isClosed())
                endDocument();
        }
        if (!line.empty() || m_line.empty() || m_table)
            readLine(line);
        m_offset += std::exchange(m_lineBytes, 0) + 1;
        m_line.clear();
    }

    void readLine(std::string_view line)
    {
        const std::optional<std::string_view> own = m_prefix.strip(line);
        if (m_document && own && m_document->accepts(*own)) {
            m_document->addLine(*own);
            if (m_document->isClosed())
                endDocument();
            return;
        }
        if (m_table && own && (trimmed(*own).empty() || m_table->addRow(*own)))
            return;
        if (readLogLine(line) || !own || isArmNnLogLine(line))
            return;
        if (m_document || m_table) {
            m_builder.problems().report(problem::damaged, m_offset,
                                        "A line in the middle of the profile is no part of it, and was skipped.");
        }
    }

    // Returns whether it was understood.
    bool readLogLine(std::string_view line)
    {
        if (!m_stranger)
            m_stranger = knownStranger(line);
        if (const std::size_t heading = line.find(sequenceHeading); heading != std::string_view::npos) {
            endDocument();
            endTable();
            m_prefix = LogPrefix(line.substr(0, heading));
            if (!m_isInRepeat)
                m_table.emplace(m_builder);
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

    void endDocument()
    {
        if (!m_document)
            return;
        const bool isWhole = m_document->isClosed() && !m_document->isTooDeep();
        if (m_document->isTooDeep()) {
            m_builder.problems().report(
                problem::limit, m_documentOffset,
                fmt::format("A profile was read only up to an event nested {} deep.", maxEventDepth));
        } else if (!isWhole) {
            m_builder.problems().report(problem::truncated, m_documentOffset,
                                        "A profile breaks off before its end. Its later layers are missing, unless an "
                                        "earlier print of the same network was whole.");
        } else if (m_document->isDamaged()) {
            m_builder.problems().report(problem::damaged, m_documentOffset,
                                        "A profile has text in it that is not JSON, which was skipped.");
        }
        ProblemList doubts;
        Profile profile = readProfile(m_document->take(), isWhole, m_builder, doubts);
        m_document.reset();
        m_hasSeenDocument = true;
        // What was cut off would only be reported again, as times that are missing.
        keep(std::move(profile), isWhole ? std::move(doubts) : ProblemList());
    }

    void endTable()
    {
        if (m_table)
            keep(m_table->take(), {});
        m_hasSeenDocument = m_hasSeenDocument || m_table;
        m_table.reset();
    }

    static std::vector<RunKey> keysOf(const Profile &profile)
    {
        std::vector<RunKey> keys;
        for (const Run &run : profile.runs) {
            keys.emplace_back(run.steps[0].start, *run.steps[0].duration);
            if (run.phase == Phase::Inference)
                break;
        }
        return keys;
    }

    // Keeps the fullest print of each network: adding them up would count the early inferences again and again.
    void keep(Profile profile, ProblemList doubts)
    {
        const std::vector<RunKey> keys = keysOf(profile);
        std::size_t slot = m_profiles.size();
        for (const RunKey &key : keys) {
            if (const auto known = m_slots.find(key); known != m_slots.end())
                slot = known->second;
        }
        if (keys.empty()) {
            if (profile.details.empty() || (!profile.isWhole && !m_profiles.empty()))
                return;
            const WorkloadDetail &first = profile.details[0];
            slot = m_detailSlots.try_emplace({first.name, first.guid}, slot).first->second;
        }
        for (const RunKey &key : keys)
            m_slots.emplace(key, slot);
        if (slot == m_profiles.size()) {
            if (slot == maxNetworks)
                throw LimitExceeded(maxNetworks, "networks");
            profile.fallbacks = m_fallbacks.take();
            m_profiles.push_back(std::move(profile));
            m_doubts.push_back(std::move(doubts));
            return;
        }
        const auto worth = [](const Profile &each) {
            const auto inferences = std::ranges::count(each.runs, Phase::Inference, &Run::phase);
            return std::tuple(inferences > 0, each.isWhole, inferences, !each.isTable);
        };
        if (worth(profile) >= worth(m_profiles[slot])) {
            profile.fallbacks = std::move(m_profiles[slot].fallbacks);
            m_profiles[slot] = std::move(profile);
            m_doubts[slot] = std::move(doubts);
        }
    }

    void noteFallbacks()
    {
        std::vector<Fallback> all;
        for (const Profile &profile : m_profiles)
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
        if (const std::vector<Problem> &problems = m_builder.problems().all(); !problems.empty())
            return refuse("Arm NN's profile is cut short or damaged before its first time. Copy all of the output.");
        if (m_hasSeenDocument)
            return refuse("Arm NN's profile has no events. Call EnableProfiling(true) on the network's profiler before "
                          "the first inference, and print after the last.");
        if (m_stranger)
            return refuse(std::string(*m_stranger));
        return refuse("The text holds no profile. For one from Arm NN, run ExecuteNetwork with -e, or the delegate "
                      "with enable-internal-profiling, and keep all of its output, from the line \"ArmNN\": { on.");
    }

    TraceBuilder &m_builder;
    std::string m_line;
    std::size_t m_lineBytes = 0;
    ByteOffset m_offset = 0;

    LogPrefix m_prefix;
    std::optional<DocumentParser> m_document;
    ByteOffset m_documentOffset = 0;
    std::optional<SequenceTable> m_table;
    bool m_isInRepeat = false; // Among the tables for each inference, which add nothing.
    FallbackReader m_fallbacks;
    std::string m_version;
    std::optional<std::string_view> m_stranger;
    bool m_hasSeenDocument = false;

    std::vector<Profile> m_profiles;
    std::vector<ProblemList> m_doubts; // For each profile. Those of a print that was replaced go with it.
    std::map<RunKey, std::size_t> m_slots;
    std::map<std::pair<std::string, std::optional<Guid>>, std::size_t> m_detailSlots;
};

bool recognises(Bytes head)
{
    const std::string_view text = asText(head);
    // A profile is printed last, so any long text may hold one.
    const bool isLongText = head.size() >= recognitionBytes && !contains(text, std::string_view("\0", 1));
    return isLongText || findDocument(text) || contains(text, sequenceHeading) || contains(text, versionMark) ||
           contains(text, "\"Wall clock time") || knownStranger(text);
}

} // namespace

Format outputFormat()
{
    return {"the output of Arm NN's built-in profiler, bare or in a log", recognises,
            [](TraceBuilder &builder) -> std::unique_ptr<Reader> { return std::make_unique<OutputReader>(builder); }};
}

} // namespace layerline::profiler
