#include "app/export/change_reports.h"
#include "app/export/charts.h"
#include "app/export/html_page.h"
#include "app/export/report.h"
#include "model/analysis/answer.h"
#include "model/analysis/budget.h"
#include "model/graph/wording.h"
#include "model/nnapi/call_tree.h"
#include "model/statistics/area.h"
#include "model/tables/layer_table.h"
#include "model/tables/nnapi_tables.h"

#include <fmt/format.h>

namespace layerline {
namespace {

using report::escaped;
using report::tagged;
using report::writeTable;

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
                           found.stake(), escaped(found.headline), escaped(found.evidence), escaped(found.advice));
    }
    out << "</ol>\n";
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

} // namespace

void writeHtmlReport(std::ostream &out, const Report &report)
{
    const Trace &trace = *report.document.trace();
    report::beginPage(out, report.document.name(),
                      fmt::format("Layerline report · {} · {}", trace.format, trace.describeSize()));
    for (const Problem &found : trace.problems)
        out << fmt::format("<p class=\"problem\"><b>{}</b> {}</p>\n", escaped(found.kind), escaped(found.message));
    for (const std::string &note : trace.notes)
        out << tagged("p", "Note: " + note);
    if (report.comparison)
        writeComparisonSection(out, report.comparison);
    if (report.networks.empty())
        out << "<section>The capture has no network, so there are no layers or inferences to report.</section>\n";
    for (const SummaryPtr &summary : report.networks)
        writeNetwork(out, summary, report.document.budget);
    if (!report.marks.empty())
        writeMarks(out, trace, report.marks);
    if (nnapi::hasMarks(trace))
        writePhases(out, trace);
    report::endPage(out);
}

} // namespace layerline
