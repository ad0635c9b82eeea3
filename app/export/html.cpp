#include "app/export/charts.h"
#include "app/export/report.h"
#include "model/analysis/answer.h"
#include "model/analysis/budget.h"
#include "model/graph/wording.h"
#include "model/nnapi/call_tree.h"
#include "model/statistics/area.h"
#include "model/tables/change_table.h"
#include "model/tables/layer_table.h"
#include "model/tables/nnapi_tables.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace layerline {
namespace {

using report::escaped;

constexpr std::string_view styleSheet = R"(
:root { color-scheme: light; font: 14px/1.45 Inter, system-ui, sans-serif; color: @text; background: @window }
body { max-width: 1200px; margin: 0 auto; padding: 28px 20px; overflow-wrap: anywhere; font-variant-ligatures: none }
h1 { font-size: 24px; margin: 0 }
h2 { font-size: 18px; margin: 0 }
h3 { font-size: 11.5px; margin: 26px 0 8px; letter-spacing: .06em; text-transform: uppercase; color: @muted }
p { margin: 3px 0 }
section { background: @surface; border: 1px solid @line; border-radius: 10px; margin-top: 20px; padding: 22px 24px }
.muted { color: @muted }
.problem { border-left: 3px solid @warning; padding-left: 10px; margin-top: 10px }
.latency { margin-top: 12px; font-size: 22px; font-weight: 600 }
ol { list-style: none; margin: 0; padding: 0 }
li { display: grid; grid-template-columns: 70px 1fr; gap: 16px; padding: 8px 0; border-top: 1px solid @window }
li > b { text-align: right; color: @warning }
.row { display: flex; flex-wrap: wrap; gap: 0 30px; align-items: flex-start }
.row > div { min-width: 0; max-width: 100% }
.chart svg { max-width: 100%; height: auto }
.table { flex: 1 1 560px; overflow-x: auto }
.graph { overflow: auto; max-height: 1200px; border: 1px solid @line; border-radius: 8px }
svg { display: block }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums }
th { color: @muted; font-weight: 500 }
th, td { padding: 4px 7px; text-align: left; white-space: nowrap; border-bottom: 1px solid @window }
.number, .bar { text-align: right }
td:first-child { white-space: normal; min-width: 130px }
.bar { background: linear-gradient(90deg, @heat var(--w), transparent 0) 0 50% / 100% 70% no-repeat; width: 80px }
.slower { color: @warning; font-weight: 600 }
.faster { color: @better; font-weight: 600 }
@media print { :root { background: @surface } .graph { max-height: none } section { border: 0; padding: 0 } }
)";

std::string tagged(std::string_view tag, std::string_view text, std::string_view attributes = {})
{
    return fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, escaped(text));
}

std::string colouredStyleSheet()
{
    using report::hex;
    const Palette &of = report::palette;
    return absl::StrReplaceAll(std::string(styleSheet), {{"@text", hex(of.text)},
                                                         {"@window", hex(of.window)},
                                                         {"@muted", hex(of.mutedText)},
                                                         {"@surface", hex(of.surface)},
                                                         {"@line", hex(of.line)},
                                                         {"@warning", hex(of.warning)},
                                                         {"@heat", hex(of.heat(0.4))},
                                                         {"@better", hex(of.change(-1))}});
}

void writeAnswer(std::ostream &out, const Summary &summary)
{
    const Answer answer = Answer::of(summary);
    if (!answer.latency.empty())
        out << tagged("p", answer.latency, R"( class="latency")")
            << tagged("p", answer.spreadOver(summary), R"( class="muted")");
    for (const std::string &sentence : answer.sentences(summary))
        out << tagged("p", sentence);
}

void writeFindings(std::ostream &out, const std::vector<Finding> &findings)
{
    out << "<h3>Findings, by the time at stake</h3>\n";
    if (findings.empty())
        out << "<p>Nothing stands out.</p>\n";
    out << "<ol>\n";
    for (const Finding &found : findings) {
        out << fmt::format("<li><b>{}</b><div><b>{}</b><br><span class=\"muted\">{}</span><br>{}</div></li>\n",
                           formatDuration(found.atStake), escaped(found.headline), escaped(found.evidence),
                           escaped(found.advice));
    }
    out << "</ol>\n";
}

void writeTable(std::ostream &out, const Table &table, const std::function<std::string_view(std::size_t)> &classOf = {})
{
    const auto alignment = [](const TableColumn &column) { return column.isNumber() ? R"( class="number")" : ""; };
    out << "<table>\n<tr>";
    for (const TableColumn &column : table.columns)
        out << tagged("th", column.title, alignment(column));
    const double largest = table.largestShare();
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        out << "</tr>\n" << (classOf ? fmt::format("<tr class=\"{}\">", classOf(row)) : "<tr>");
        for (const TableColumn &column : table.columns) {
            out << tagged("td", column.text(row),
                          column.unit != Unit::Share
                              ? alignment(column)
                              : fmt::format(R"( class="bar" style="--w:{:.1f}%")",
                                            100 * std::get<double>(*column.exactCell(row)) / largest));
        }
    }
    out << "</tr>\n</table>";
}

void writeNetwork(std::ostream &out, const SummaryPtr &summary, std::optional<Nanoseconds> budget)
{
    const Graph &graph = summary->graph();
    const auto &latency = summary->statistics.latency;
    out << fmt::format("<section>\n<h2>{}</h2>\n<p class=\"muted\">{}: {}. This section covers {}.</p>\n",
                       escaped(summary->title()), escaped(summary->trace->processesOf(summary->network())),
                       formatCount(graph.layers.size(), graph.noun()), summary->coverage());
    writeAnswer(out, *summary);
    if (budget && summary->typical)
        out << tagged("p", Misses::of(*summary, *budget).sentence());
    writeFindings(out, summary->findings);
    if (summary->typical && latency->count > 1) {
        out << "<div class=\"row\"><div class=\"chart\"><h3>Latency of each inference, outliers ringed</h3>\n"
            << report::drawLatencies(*summary).element("Latency of each inference")
            << "</div><div class=\"chart\"><h3>Distribution</h3>\n"
            << report::drawHistogram(*latency).element("Histogram of the latency") << "</div></div>\n";
    }
    if (!graph.layers.empty()) {
        out << "<div class=\"row\"><div class=\"table\"><h3>Layers</h3>\n";
        writeTable(out, layerTableForPeople(summary).only({"name", "backend", "share", "count", "self_ns", "total_ns",
                                                           graph.hasTimeline ? "median_ns" : "mean_ns", "p95_ns",
                                                           "max_ns", "macs", "mac_rate", "weight_bytes"}));
        out << "</div>\n";
        if (graph.hasLayers) {
            out << "<div><h3>Graph</h3><div class=\"graph\" tabindex=\"0\">\n"
                << report::drawGraph(summary, Folding::of(graph)).element("The network's graph") << "</div></div>";
        }
        out << "</div>\n";
    }
    out << "</section>\n";
}

void writeMarks(std::ostream &out, const Trace &trace, const std::vector<Mark> &marks)
{
    const auto costliest = [&](std::size_t row) {
        const std::vector<AreaSum> sums = sumByName(trace, {marks[row].time});
        return sums.empty() ? Cell() : fmt::format("{}, {}", shortened(sums[0].name, 80), formatDuration(sums[0].self));
    };
    out << "<section>\n<h2>Marks</h2>\n";
    writeTable(out, {marks.size(),
                     {{{}, "Mark", Unit::Text, [&](std::size_t row) { return marks[row].name; }},
                      {{}, "Most self time", Unit::Text, costliest},
                      {{},
                       "Since the start",
                       Unit::Time,
                       [&](std::size_t row) { return marks[row].time.begin - trace.extent.begin; }},
                      {{}, "Duration", Unit::Time, [&](std::size_t row) { return marks[row].time.duration(); }}}});
    out << "</section>\n";
}

void writePhases(std::ostream &out, const Trace &trace)
{
    for (const nnapi::Accounts accounts = nnapi::account(trace); const nnapi::Run &run : accounts.runs) {
        out << "<section>\n"
            << tagged("h2", "NNAPI phases · " + titleOf(trace, run))
            << tagged("p",
                      fmt::format("The whole run of {}, in wall-clock milliseconds. {}",
                                  formatCount(run.whole.executions, "execution"), nnapiTablesLegend),
                      R"( class="muted")");
        for (const auto &[title, table] : nnapiTables(run))
            writeTable(out << tagged("h3", title), table);
        out << "</section>\n";
    }
}

void writeComparison(std::ostream &out, const std::shared_ptr<const Comparison> &comparison)
{
    out << "<section>\n<h2>What changed since the baseline</h2>\n"
        << tagged("p",
                  fmt::format("This section holds {} of {} against the baseline's {}.", comparison->changed.coverage(),
                              comparison->changed.title(), comparison->base.coverage()),
                  R"( class="muted")");
    for (const std::string &sentence : describe(*comparison))
        out << tagged("p", sentence);
    out << "<h3>Layers</h3><div class=\"table\">";
    writeTable(out, changeTableForPeople(comparison),
               [&](std::size_t row) { return nameOf(comparison->layers[row].change); });
    out << "</div>\n</section>\n";
}

} // namespace

void writeHtmlReport(std::ostream &out, const Report &report)
{
    const Trace &trace = *report.document.trace();
    out << fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0} · Layerline</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
<p class="muted">Layerline report · {2} · {3}</p>
)",
                       escaped(report.document.name()), colouredStyleSheet(), escaped(trace.format),
                       trace.describeSize());
    for (const Problem &found : trace.problems)
        out << fmt::format("<p class=\"problem\"><b>{}</b> {}</p>\n", escaped(found.kind), escaped(found.message));
    for (const std::string &note : trace.notes)
        out << tagged("p", "Note: " + note);
    if (report.comparison)
        writeComparison(out, report.comparison);
    if (report.networks.empty())
        out << "<section>The capture has no network, so there are no layers or inferences to report.</section>\n";
    for (const SummaryPtr &summary : report.networks)
        writeNetwork(out, summary, report.document.budget);
    if (!report.marks.empty())
        writeMarks(out, trace, report.marks);
    if (nnapi::hasMarks(trace))
        writePhases(out, trace);
    out << "</body>\n</html>\n";
}

} // namespace layerline
