#include "decoder/formats/formats.h"
#include "decoder/reported/reports.h"
#include "decoder/text/fields.h"
#include "decoder/text/log_prefix.h"
#include "decoder/text/onnx_names.h"
#include "decoder/text/text_readers.h"
#include "model/base/parsing.h"

#include <absl/strings/ascii.h>

#include <map>

namespace layerline::qnn {
namespace {

// One figure of an execution, from either layout.
struct Figure {
    std::string_view identifier;
    double value = 0;
    bool isInCycles = false; // Otherwise in microseconds.
};

// One inference of a graph, or the average of them.
struct Execution {
    ReportedTable table;
    std::optional<double> statedCycles;
    bool hasCycles = false;
    bool isOpenedByNetRun = false;

    void addWhole(const Figure &figure)
    {
        if (figure.identifier == "Accelerator (execute) time (cycles)")
            statedCycles = figure.value;
        else if (figure.identifier == "Accelerator (execute) time")
            table.layerTime = figure.value * 1e3;
        else if (figure.identifier == "QNN (execute) time" && !table.latency)
            table.latency = figure.value * 1e3;
    }

    void addNode(const Figure &figure)
    {
        // The linting level puts further figures under each node.
        const std::size_t id = figure.identifier.rfind("OpId_");
        if (figure.isInCycles != statedCycles.has_value() || (figure.isInCycles && id == figure.identifier.npos))
            return;
        hasCycles = figure.isInCycles;
        const std::string_view name = withoutTrailing(figure.identifier.substr(0, id), ": ");
        const bool isEnd = isOneOf(name, {"Input", "Output"});
        const std::string_view source = onnxSourceName(name);
        Layer &layer = table.add({.name = std::string(name),
                                  .backend = hasCycles ? "HTP" : "QNN",
                                  .role = isEnd ? LayerRole::Boundary : LayerRole::Compute,
                                  .backendClass = BackendClass::Accelerator,
                                  .module = moduleOfPath(source),
                                  .sourceName = std::string(source == name ? "" : source)},
                                 figure.value * (hasCycles ? 1 : 1e3));
        layer.attributes.push_back({"identifier", std::string(figure.identifier)});
    }

    bool addsUp() const
    {
        return table.layers.empty() || !statedCycles ||
               std::abs(table.sum() - *statedCycles) <= *statedCycles / 1000 + static_cast<double>(table.layers.size());
    }
};

// "Graph 0: name" or "Graph 0 (name):"
std::string graphName(std::string_view text)
{
    const std::size_t start = std::min(text.find_first_of(":("), text.size() - 1) + 1;
    return std::string(trimmed(text.substr(start, text.ends_with("):") ? text.size() - 2 - start : text.npos)));
}

class ViewerReader final : public LineReader
{
public:
    using LineReader::LineReader;

private:
    enum class Section : std::uint8_t { Other, Average, Min, Max };

    void readLine(std::string_view line) override
    {
        if (const std::optional<Heading> heading = Heading::find(line, "Msg Timestamp")) {
            close();
            m_prefix = LogPrefix(line.substr(0, heading->start));
            m_separator = heading->separator;
        } else if (contains(line, " Stats:") || contains(line, " Stats (")) {
            close();
            m_separator.reset();
            const std::size_t start = line.find("Execute Stats (");
            m_prefix = LogPrefix(line.substr(0, start == line.npos ? 0 : start));
            m_section = start == line.npos            ? Section::Other
                        : contains(line, "(Average)") ? Section::Average
                        : contains(line, "(Min)")     ? Section::Min
                        : contains(line, "(Max)")     ? Section::Max
                                                      : Section::Other;
        } else if (const std::optional<std::string_view> text = m_prefix.strip(line); text && m_separator) {
            readRow(splitFields(*text, *m_separator, 8));
        } else if (text && m_section != Section::Other) {
            readStatistic(trimmed(*text));
        }
    }

    void readRow(const std::vector<std::string> &fields)
    {
        if (fields.size() < 7)
            return;
        const std::optional<double> value = parseAmount(fields[2]);
        if (!value || !isOneOf(fields[3], {"US", "CYCLES"}))
            return;
        const Figure figure{fields[6], *value, fields[3] == "CYCLES"};
        if (fields[4] == "NETRUN") {
            close();
            if (fields[1] == "EXECUTE" && !isLastLineOpen())
                m_execution = {.table = {.name = graphName(fields[6]), .latency = *value * 1e3},
                               .isOpenedByNetRun = true};
        } else if (fields[5] == "ROOT") {
            m_execution.addWhole(figure);
            if (!m_execution.isOpenedByNetRun && m_execution.table.latency)
                close();
        } else if (isOneOf(fields[1], {"EXECUTE", "NODE"})) {
            m_execution.addNode(figure);
        }
    }

    void readStatistic(std::string_view text)
    {
        if (text.starts_with("Graph ") && text.ends_with(':')) {
            close();
            m_execution.table.name = graphName(text);
            return;
        }
        const std::string unit = absl::AsciiStrToLower(std::string(takeLastWord(text)));
        const std::optional<double> value = parseAmount(takeLastWord(text));
        text = withoutTrailing(text, ": ");
        if (!value || !isOneOf(unit, {"us", "cycles"}))
            return;
        constexpr std::string_view backend = "Backend (";
        if (text == "NetRun")
            m_execution.table.latency = *value * 1e3;
        else if (text.starts_with(backend) && text.ends_with(')'))
            m_execution.addWhole(
                {text.substr(backend.size(), text.size() - backend.size() - 1), *value, unit == "cycles"});
        else
            m_execution.addNode({text, *value, unit == "cycles"});
    }

    void close()
    {
        Execution execution = std::exchange(m_execution, {});
        ReportedTable &table = execution.table;
        if (!table.latency && table.layers.empty())
            return;
        if (!m_separator && m_section != Section::Average) {
            if (table.latency)
                (m_section == Section::Min ? m_ranges[table.name].min : m_ranges[table.name].max) =
                    scaledTime(1, *table.latency);
            return;
        }
        m_hasNodes |= !table.layers.empty();
        table.isWhole = table.latency && execution.addsUp() && (!m_hasNodes || !table.layers.empty());
        if (!table.isWhole)
            report(problem::truncated,
                   "An inference lacks some of its nodes. It counts only if there is no whole one.");
        m_hasCycles |= execution.hasCycles;
        (m_separator ? m_inferences : m_averages).add(std::move(table));
    }

    Status conclude() override
    {
        close();
        const bool areAverages = m_inferences.isEmpty();
        std::vector<RepeatedTables::Averages> networks = (areAverages ? m_averages : m_inferences).take();
        if (networks.empty())
            return refuse("This profile of QNN has no execution. Run qnn-net-run with --profiling_level detailed, and "
                          "keep all that qnn-profile-viewer writes, with its columns unchanged.");
        if (!m_hasNodes)
            builder().addNote("The profile has no nodes. Run qnn-net-run with --profiling_level detailed.");
        builder().setFormat("qnn");
        const ProcessId process = builder().addProcess({.name = "QNN"});
        Capabilities capabilities = reportedLayers;
        capabilities.costUnit = m_hasCycles ? CostUnit::Cycles : CostUnit::Time;
        for (auto &[info, layers] : networks) {
            if (areAverages) {
                info.profiledInferences.reset();
                if (info.reportedLatency)
                    info.reportedLatency = {.mean = info.reportedLatency->mean,
                                            .min = m_ranges[info.name].min,
                                            .max = m_ranges[info.name].max};
            }
            info.process = process;
            info.layerTime = m_hasCycles ? info.layerTime : std::nullopt;
            info.onUnaccountedTime =
                "That is the call to the accelerator, waking it, and collecting this profile. Take the latency from a "
                "run at --profiling_level basic, with --perf_profile burst.";
            addReportedNetwork(builder(), std::move(info), std::move(layers), capabilities);
        }
        return {};
    }

    LogPrefix m_prefix;
    std::optional<char> m_separator; // In the CSV.
    Section m_section = Section::Other;
    Execution m_execution;
    RepeatedTables m_inferences;
    RepeatedTables m_averages;
    std::map<std::string, Figures> m_ranges; // By graph.
    bool m_hasNodes = false;
    bool m_hasCycles = false;
};

bool isViewerOutput(Bytes head)
{
    const std::string_view text = asText(head);
    return (contains(text, "Msg Timestamp") && contains(text, "Event Identifier")) || contains(text, "Execute Stats (");
}

} // namespace
} // namespace layerline::qnn

layerline::Format layerline::qnnFormat()
{
    return {"the output of qnn-profile-viewer, as CSV or text", qnn::isViewerOutput, makeReaderOf<qnn::ViewerReader>};
}
