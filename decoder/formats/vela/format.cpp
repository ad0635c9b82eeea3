#include "decoder/formats/formats.h"
#include "decoder/reported/reports.h"
#include "decoder/text/fields.h"
#include "decoder/text/log_prefix.h"
#include "decoder/text/text_readers.h"
#include "model/base/parsing.h"
#include "model/base/text.h"
#include "model/operators/companions.h"

#include <fmt/format.h>

#include <array>

namespace layerline::vela {
namespace {

constexpr std::array<std::string_view, 5> limits{"computing", "SRAM access", "DRAM access", "on-chip flash access",
                                                 "off-chip flash access"};

// The new compiler has one more column, the third.
struct Row {
    std::string type;
    std::string scheduledAs;
    std::string target = "NPU";
    std::string name;
    double memory = 0;
    double cycles = 0;
    double percent = 0;
    std::array<double, limits.size()> limitCycles{};
    double macs = 0;
    double utilisation = 0;

    static std::optional<Row> of(std::string_view text, char separator, bool hasTarget, std::size_t addedColumns)
    {
        const std::size_t first = hasTarget ? 3 : 2;
        std::array<double, 12> numbers{};
        const std::vector<std::string> fields = splitFields(text, separator, first + numbers.size() + 1 + addedColumns);
        // On the console, an empty name leaves no trace.
        if (fields.size() < first + numbers.size() + (separator == ',' ? 1 : 0))
            return std::nullopt;
        for (std::size_t at = 0; at < numbers.size(); ++at) {
            const std::optional<double> number = parseAmount(fields[first + at]);
            if (!number)
                return std::nullopt;
            numbers[at] = *number;
        }
        return Row{fields[0],
                   fields[1],
                   hasTarget ? fields[2] : "NPU",
                   fields.size() > first + numbers.size() ? fields[first + numbers.size()] : "",
                   numbers[0],
                   numbers[2],
                   numbers[3],
                   {numbers[4], numbers[5], numbers[6], numbers[7], numbers[8]},
                   numbers[9],
                   numbers[11]};
    }
};

Layer layerOf(const Row &row, std::size_t position)
{
    Layer layer = numberedLayer(row.type, position);
    if (!row.name.empty()) {
        layer.name = row.name;
        layer.isNumbered = false;
    }
    // A converter joins the paths of all that it fused with semicolons.
    for (std::string_view paths = row.name; layer.module.empty() && !paths.empty();)
        layer.module = moduleOfPath(takeUntil(paths, ";"));
    if (row.target == "CPU") {
        layer.backend = "CPU";
        layer.fallbackReason = "";
        return layer;
    }
    layer.backend = "Ethos-U";
    layer.backendClass = BackendClass::Accelerator;
    if (isOneOf(row.type, {"QUANTIZE", "Quantize", "DEQUANTIZE", "Dequantize", "CAST", "Cast"}))
        layer.role = LayerRole::Conversion;
    layer.attributes = {{"scheduled as", row.scheduledAs}, {"memory in use", formatQuantity(row.memory, "B")}};
    if (row.macs > 0) {
        layer.operation->macs = static_cast<std::uint64_t>(row.macs);
        layer.attributes.push_back({"MAC utilisation", formatPercent(row.utilisation / 100)});
    }
    if (const auto *most = std::ranges::max_element(row.limitCycles); *most > 0)
        layer.attributes.push_back({"limited by", std::string(limits[most - row.limitCycles.begin()])});
    for (std::size_t at = 0; at < limits.size(); ++at) {
        if (row.limitCycles[at] > 0)
            layer.attributes.push_back({std::string(limits[at]), formatCost(row.limitCycles[at], CostUnit::Cycles)});
    }
    return layer;
}

class TableReader final : public LineReader
{
public:
    using LineReader::LineReader;

private:
    void readLine(std::string_view line) override
    {
        for (const std::string_view title : {"TFLite_operator", "TOSA_operator", "Original Operator"}) {
            if (const std::optional<Heading> heading = Heading::find(line, title);
                heading && contains(line, "Op Cycles")) {
                m_prefix = LogPrefix(line.substr(0, heading->start));
                m_separator = heading->separator;
                m_hasTarget = contains(line, "Target");
                const std::size_t columns =
                    m_separator == ' ' ? 0 : splitFields(line.substr(heading->start), *m_separator).size();
                m_addedColumns = columns - std::min<std::size_t>(columns, m_hasTarget ? 16 : 15);
                m_isAfterHeading = true;
                return;
            }
        }
        if (const std::optional<double> megahertz = amountAfter(line, "Accelerator clock");
            megahertz >= 1 && line.ends_with("MHz"))
            m_hertz = *megahertz * 1e6;
        m_hasCpuOperators |= amountAfter(line, "CPU operators =") > 0;

        const std::optional<std::string_view> text = m_separator ? m_prefix.strip(line) : std::nullopt;
        if (const std::optional<Row> row =
                text ? Row::of(*text, *m_separator, m_hasTarget, m_addedColumns) : std::nullopt)
            add(*row);
        else if (text && m_separator != ' ' && std::ranges::count(*text, *m_separator) > 2)
            report(isLastLineOpen() ? problem::truncated : problem::damaged,
                   "A row could not be read, and was left out.");
    }

    void add(const Row &row)
    {
        const bool isOnCpu = row.target == "CPU";
        const bool isAfterHeading = std::exchange(m_isAfterHeading, false);
        Layer *last = m_table.layers.empty() ? nullptr : &m_table.layers.back();
        if (last && !isOnCpu && row.cycles == 0 && row.name == last->name && row.type == last->type()) {
            last->fused.push_back(row.scheduledAs);
            return;
        }
        m_partitions += !isOnCpu && (isAfterHeading || last->fallbackReason) ? 1 : 0;
        m_percent += row.cycles > 0 ? row.percent : 0;
        m_table.add(layerOf(row, m_table.layers.size()), isOnCpu ? std::nullopt : std::optional(row.cycles));
    }

    Status conclude() override
    {
        if (m_table.sum() == 0 && (!m_separator || !builder().problems().all().empty()))
            return refuse("The columns or numbers of Vela's table were changed. Open the file as Vela wrote it.");
        if (m_table.sum() == 0)
            return refuse(
                "Vela's table has no operator that runs on the NPU. Its warnings say why each was left on the CPU.");
        // The console rounds each percentage to two decimals.
        const double slack = 0.001 + (m_separator == ' ' ? 0.005 * static_cast<double>(m_table.layers.size()) : 0.05);
        if (m_percent > 150)
            return refuse("The rows add up to far over 100%: they are of several networks, or include a total. Open "
                          "one per-layer CSV as Vela wrote it.");
        if (m_percent < 100 - slack) {
            builder().problems().report(
                isLastLineOpen() ? problem::truncated : problem::lostData, std::nullopt,
                fmt::format("Rows with {} of the cycles are missing. Shares and the latency are of the rest.",
                            formatPercent(1 - m_percent / 100)));
        }
        Graph graph{reportedLayers, std::move(m_table.layers)};
        graph.isEstimate = graph.isRepeatable = true;
        graph.costUnit = CostUnit::Cycles;
        if (m_hertz)
            applyClock(graph, *m_hertz);
        builder().setFormat("vela");
        builder().addNote("These are Vela's estimates for the NPU alone. Nothing was run.");
        const Capabilities capabilities = graph;
        addReportedNetwork(builder(),
                           {.process = builder().addProcess({.name = "Vela"}),
                            .hasUnlistedFallback = !m_hasTarget && (m_partitions > 1 || m_hasCpuOperators),
                            .partitions = m_partitions},
                           std::move(graph.layers), capabilities);
        return {};
    }

    ReportedTable m_table;
    LogPrefix m_prefix;
    std::optional<char> m_separator; // Set by a heading.
    bool m_hasTarget = false;
    std::size_t m_addedColumns = 0; // After the name, by a spreadsheet.
    bool m_isAfterHeading = false;
    bool m_hasCpuOperators = false;
    std::uint32_t m_partitions = 0;
    double m_percent = 0;
    std::optional<double> m_hertz;
};

bool isTable(Bytes head)
{
    return contains(asText(head), "NNG Operator") && contains(asText(head), "Op Cycles");
}

bool isSummary(std::string_view head)
{
    return contains(head, "accelerator_configuration") && contains(head, "core_clock");
}

Result<ModelFile> readSummary(std::string_view text)
{
    std::string_view line;
    while (!text.empty() && !isSummary(line))
        line = takeUntil(text, "\n");
    const Heading heading = Heading::find(line, "experiment").value_or(Heading{0, ','});
    const std::vector<std::string> titles = splitFields(line.substr(heading.start), heading.separator);
    text = trimmed(text);
    const std::vector<std::string> values = splitFields(
        LogPrefix(line.substr(0, heading.start)).strip(takeUntil(text, "\n")).value_or(""), heading.separator);
    const auto amount = [&](std::string_view title) {
        const auto at = static_cast<std::size_t>(std::ranges::find(titles, title) - titles.begin());
        return at + 1 < std::min(titles.size(), values.size()) ? parseAmount(values[at]) : std::nullopt;
    };
    const std::optional<double> hertz = amount("core_clock");
    const std::optional<double> seconds = amount("inference_time");
    if (!(hertz >= 1) || !seconds)
        return refuse("Vela's summary lacks its clock or its time. Copy the file again.");
    return ModelFile{.clock = EstimatedClock{*hertz, *seconds * *hertz}};
}

} // namespace
} // namespace layerline::vela

layerline::Format layerline::velaFormat()
{
    return {"Vela's per-layer estimates", vela::isTable, makeReaderOf<vela::TableReader>};
}

layerline::CompanionFormat layerline::velaSummaryFormat()
{
    return {"This is Vela's summary, which has no layers. Open the per-layer CSV that --verbose-performance writes, "
            "and give this file as its --model.",
            vela::isSummary, vela::readSummary};
}
