#include "app/export/drawings.h"
#include "app/export/markup.h"
#include "app/export/report.h"
#include "model/analysis/findings.h"
#include "model/graph/wording.h"
#include "model/statistics/robust.h"

#include <fmt/core.h>

namespace layerline {
namespace {

using report::escaped;

constexpr std::string_view styleSheet = R"(
:root { color-scheme: light; font: 14px/1.45 Inter, system-ui, sans-serif; color: #1C2430; background: #F1F3F6 }
body { max-width: 1200px; margin: 0 auto; padding: 28px 20px; overflow-wrap: anywhere; font-variant-ligatures: none }
h1 { font-size: 24px; margin: 0 }
h2 { font-size: 18px; margin: 0 }
h3 { font-size: 11.5px; margin: 26px 0 8px; letter-spacing: .06em; text-transform: uppercase; color: #5B6675 }
p { margin: 3px 0 }
section { background: #FFF; border: 1px solid #D9DEE5; border-radius: 10px; margin-top: 20px; padding: 22px 24px }
.muted, dt { color: #5B6675 }
.problem { border-left: 3px solid #B3420A; padding-left: 10px; margin-top: 10px }
dl { display: flex; flex-wrap: wrap; gap: 8px 40px; margin: 14px 0 0 }
dt { font-size: 12px }
dd { margin: 0; font-size: 20px; font-weight: 600 }
ol { list-style: none; margin: 0; padding: 0 }
li { display: grid; grid-template-columns: 70px 1fr; gap: 16px; padding: 8px 0; border-top: 1px solid #E9ECF0 }
li > b { text-align: right; color: #B3420A }
.row { display: flex; flex-wrap: wrap; gap: 0 30px; align-items: flex-start }
.row > div { min-width: 0; max-width: 100% }
.chart svg { max-width: 100%; height: auto }
.table { flex: 1 1 560px; overflow-x: auto }
.graph { overflow: auto; max-height: 1200px; border: 1px solid #D9DEE5; border-radius: 8px }
svg { display: block }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums }
th { color: #5B6675; font-weight: 500 }
th, td { padding: 4px 7px; text-align: right; white-space: nowrap; border-bottom: 1px solid #E9ECF0 }
tr > :nth-child(-n+2) { text-align: left }
td:first-child { white-space: normal; min-width: 130px }
.bar { background: linear-gradient(90deg, #FBC98C var(--w), transparent 0) 0 50% / 100% 70% no-repeat; width: 80px }
.slower { color: #B3420A; font-weight: 600 }
.faster { color: #0B7568; font-weight: 600 }
@media print { :root { background: #FFF } .graph { max-height: none } section { border: 0; padding: 0 } }
)";

std::string tagged(std::string_view tag, std::initializer_list<std::string> texts)
{
    std::string html;
    for (const std::string &text : texts)
        html += fmt::format("<{0}>{1}</{0}>", tag, escaped(text));
    return html;
}

void writeFigures(std::ostream &out, const Distribution &latency)
{
    out << "<dl>";
    for (const auto &[name, time] :
         {std::pair("Median latency", latency.median), std::pair("95th percentile", latency.p95),
          std::pair("Fastest", latency.min), std::pair("Slowest", latency.max)})
        out << fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", name, formatDuration(time));
    out << "</dl>\n";
}

void writeFindings(std::ostream &out, const std::vector<Finding> &findings)
{
    out << "<h3>Findings, by the time at stake</h3>\n";
    if (findings.empty())
        out << "<p>Nothing stands out.</p>\n";
    out << "<ol>\n";
    for (const Finding &found : findings) {
        out << fmt::format("<li><b>{}</b><div><b>{}</b><br><span class=\"muted\">{}</span></div></li>\n",
                           formatDuration(found.atStake), escaped(found.headline), escaped(found.evidence));
    }
    out << "</ol>\n";
}

void writeLayerTable(std::ostream &out, const Graph &graph, const NetworkStatistics &statistics)
{
    const std::vector<LayerId> layers = statistics.heaviestFirst();
    out << "<table>\n<tr>" << tagged("th", {"Layer", "Backend", "Share", "Count", "Total", "Median", "p95", "Max"})
        << "</tr>\n";
    for (const LayerId id : layers) {
        out << "<tr>" << tagged("td", {graph[id].name, graph[id].backend.value_or("")});
        if (const auto &times = statistics[id].durations) {
            out << fmt::format(R"(<td class="bar" style="--w:{:.1f}%">{}</td>)",
                               100 * ratioOf(times->total, statistics[layers.front()].total()),
                               escaped(formatPercent(statistics.share(id))))
                << tagged("td", {formatCount(times->count), formatDuration(times->total), formatDuration(times->median),
                                 formatDuration(times->p95), formatDuration(times->max)});
        } else {
            out << tagged("td", {"", "0", "", "", "", ""});
        }
        out << "</tr>\n";
    }
    out << "</table>";
}

void writeNetwork(std::ostream &out, const Trace &trace, const NetworkStatistics &statistics)
{
    const Network &network = trace[statistics.network];
    const Graph &graph = *network.graph;
    const auto &latency = statistics.latency;
    out << fmt::format(
        "<section>\n<h2>{}</h2>\n<p class=\"muted\">{}: {}, {}{}</p>\n", escaped(trace.title(statistics.network)),
        escaped(trace.title(network.info.process)), formatCount(graph.layers.size(), "layer"),
        formatCount(latency ? latency->count : 0, "inference"),
        raw(statistics.range.first) > 0 ? fmt::format(" after the first {}", formatCount(raw(statistics.range.first)))
                                        : "");
    if (latency)
        writeFigures(out, *latency);
    writeFindings(out, computeFindings(trace, {&statistics, 1}));
    if (latency && latency->count > 1) {
        out << "<div class=\"row\"><div class=\"chart\"><h3>Latency of each inference, outliers ringed</h3>\n"
            << report::drawLatencies(trace, statistics).element("Latency of each inference")
            << "</div><div class=\"chart\"><h3>Distribution</h3>\n"
            << report::drawHistogram(*latency).element("Histogram of the latency") << "</div></div>\n";
    }
    if (!graph.layers.empty()) {
        out << "<div class=\"row\"><div class=\"table\"><h3>Layers</h3>\n";
        writeLayerTable(out, graph, statistics);
        out << "</div>\n";
        if (graph.hasLayers) {
            out << "<div><h3>Graph</h3><div class=\"graph\" tabindex=\"0\">\n"
                << report::drawGraph(trace, statistics, Folding::of(graph)).element("The network's graph")
                << "</div></div>";
        }
        out << "</div>\n";
    }
    out << "</section>\n";
}

void writeComparison(std::ostream &out, const Comparison &comparison)
{
    out << "<section>\n<h2>What changed since the baseline</h2>\n";
    for (const std::string &sentence : describe(comparison))
        out << tagged("p", {sentence});
    out << "<h3>Layers</h3><div class=\"table\"><table>\n<tr>"
        << tagged("th", {"Layer", "Status", "Base", "New", "Ratio", "Without drift", "Cost"}) << "</tr>\n";
    for (const LayerChange &row : comparison.layers) {
        out << fmt::format("<tr class=\"{}\">", nameOf(row.change));
        for (const std::string &cell : cellsOf(comparison, row))
            out << tagged("td", {cell});
        out << "</tr>\n";
    }
    out << "</table></div>\n</section>\n";
}

} // namespace

Report Report::of(TracePtr trace, std::string title, const std::stop_token &stop)
{
    Report report{std::move(trace), std::move(title)};
    for (const NetworkId network : report.trace->networkIds())
        report.networks.push_back(computeStatistics(*report.trace, network, {}, stop));
    return report;
}

void writeHtmlReport(std::ostream &out, const Report &report)
{
    const Trace &trace = *report.trace;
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
<p class="muted">Layerline report · {2} · {3} over {4}</p>
)",
                       escaped(report.title), styleSheet, escaped(trace.format),
                       formatCount(trace.drawnSpanCount(), "span"), formatDuration(trace.extent.duration()));
    for (const Problem &found : trace.problems)
        out << fmt::format("<p class=\"problem\"><b>{}</b> {}</p>\n", escaped(found.kind), escaped(found.message));
    for (const std::string &note : trace.notes)
        out << tagged("p", {"Note: " + note});
    if (report.comparison)
        writeComparison(out, *report.comparison);
    if (report.networks.empty())
        out << "<section>The capture has no network, so there are no layers or inferences to report.</section>\n";
    for (const NetworkStatistics &statistics : report.networks)
        writeNetwork(out, trace, statistics);
    out << "</body>\n</html>\n";
}

} // namespace layerline
