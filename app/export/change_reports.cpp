#include "app/export/change_reports.h"

#include "app/export/charts.h"
#include "app/export/html_page.h"
#include "model/base/text.h"
#include "model/compare/charts.h"
#include "model/tables/change_table.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace layerline {
namespace {

using report::tagged;
using report::writeTable;

constexpr std::string_view markdownSign = "<!-- Written by Layerline -->\n";
constexpr std::string_view muted = R"( class="muted")";

// A word joiner keeps code hosts from making a mention, a reference or a link of it.
std::string inMarkdown(std::string_view text)
{
    std::string safe;
    for (const char letter : printable(text))
        safe += std::string_view(R"(\`*_[]|~$!)").find(letter) == std::string_view::npos ? std::string(1, letter)
                                                                                         : std::string{'\\', letter};
    return absl::StrReplaceAll(safe, {{"&", "&amp;"},
                                      {"<", "&lt;"},
                                      {">", "&gt;"},
                                      {"@", "@&#8288;"},
                                      {"#", "&#35;&#8288;"},
                                      {"://", ":&#8288;//"},
                                      {"www.", "www&#8288;."}});
}

void writeMarkdownTable(std::ostream &out, const Table &table, std::size_t mostRows)
{
    const auto line = [&](const auto &cellOf) {
        for (const TableColumn &column : table.columns)
            out << "| " << cellOf(column) << ' ';
        out << "|\n";
    };
    out << '\n';
    line([](const TableColumn &column) { return column.title; });
    line([](const TableColumn &column) { return column.isNumber() ? "--:" : "---"; });
    for (std::size_t row = 0; row < std::min(table.rowCount, mostRows); ++row)
        line([row](const TableColumn &column) { return inMarkdown(shortened(column.text(row), 80)); });
    if (table.rowCount > mostRows)
        out << fmt::format("\nAnd {} more.\n", formatCount(table.rowCount - mostRows));
}

std::string titleOf(std::span<const Trend> trends)
{
    return fmt::format("Trend from {} to {}", trends.front().builds.front().name, trends.front().builds.back().name);
}

} // namespace

std::vector<std::string> ChangeReport::remarks() const
{
    std::vector<std::string> all;
    if (gate) {
        all.push_back(fmt::format("The limit of {}% {}.", gate->percent,
                                  !gate->exceeded.empty()  ? "is exceeded"
                                  : gate->unjudged.empty() ? "holds"
                                                           : "could not be judged"));
        all.insert(all.end(), gate->unjudged.begin(), gate->unjudged.end());
    }
    for (const Side &side : comparison.added)
        all.push_back("Only in the new capture: " + side.title());
    for (const Side &side : comparison.removed)
        all.push_back("Only in the base capture: " + side.title());
    return all;
}

void writeComparisonSection(std::ostream &out, const ComparisonPtr &comparison)
{
    out << "<section>\n"
        << tagged("h2", "What changed in " + comparison->changed.title())
        << tagged("p", describeSides(*comparison), muted) << tagged("p", verdictOf(*comparison), R"( class="latency")");
    for (const std::string &sentence : describe(*comparison))
        out << tagged("p", sentence);
    out << "<div class=\"row\">";
    if (const Bridge bridge = Bridge::of(*comparison); !bridge.steps.empty()) {
        report::Svg svg;
        bridge.paint(svg, {0, 0, svg.width = 600, svg.height = bridge.height()}, report::palette);
        out << "<div class=\"chart\"><h3>From the old latency to the new</h3>"
            << svg.element("From the old latency to the new") << "</div>";
    }
    for (const auto &[by, title] : {std::pair(RollUp::Work, "By operator"), {RollUp::Backend, "By backend"}}) {
        if (const Table kinds = kindTable(*comparison, by); kinds.rowCount > 1) {
            writeTable(out << "<div>" << tagged("h3", title), kinds);
            out << "</div>";
        }
    }
    out << "</div><div class=\"row\"><div class=\"table\"><h3>Layers</h3>";
    writeTable(out, changeTableForPeople(comparison),
               [&](std::size_t row) { return nameOf(comparison->layers[row].change); });
    out << "</div>";
    if (const Graph &graph = comparison->changed.graph(); graph.hasLayers && !graph.layers.empty())
        out << "<div><h3>Graph</h3><div class=\"graph\" tabindex=\"0\">\n"
            << report::drawChanges(comparison).element("The new graph, coloured by change") << "</div></div>";
    out << "</div>\n</section>\n";
}

void writeChangeHtml(std::ostream &out, const ChangeReport &report)
{
    report::beginPage(out, fmt::format("From {} to {}", report.baseName, report.changedName), "Layerline comparison");
    for (const std::string &remark : report.remarks())
        out << tagged("p", remark, R"( class="problem")");
    for (const ComparisonPtr &comparison : report.comparison.networks)
        writeComparisonSection(out, comparison);
    report::endPage(out);
}

void writeChangeMarkdown(std::ostream &out, const ChangeReport &report)
{
    constexpr std::size_t mostRows = 10;
    out << markdownSign << "## From " << inMarkdown(report.baseName) << " to " << inMarkdown(report.changedName)
        << '\n';
    for (const std::string &remark : report.remarks())
        out << "\n**" << inMarkdown(remark) << "**\n";
    for (const ComparisonPtr &comparison : report.comparison.networks) {
        out << "\n### " << inMarkdown(comparison->changed.title() + ". " + verdictOf(*comparison)) << "\n\n"
            << inMarkdown(describeSides(*comparison)) << "\n\n";
        for (const std::string &sentence : describe(*comparison))
            out << "- " << (std::isalnum(static_cast<unsigned char>(sentence[0])) ? "" : "&#8288;")
                << inMarkdown(sentence) << '\n';
        if (const Table kinds = kindTable(*comparison, RollUp::Work); comparison->hasOtherGraph() && kinds.rowCount > 1)
            writeMarkdownTable(out, kinds, mostRows / 2);
        Table layers = changeTableForPeople(comparison)
                           .only({"label", "verdict", "base", "new", "own_ratio", "interval", "cost_ns"});
        layers.rowCount -= comparison->count(Change::Same);
        if (layers.rowCount > 0)
            writeMarkdownTable(out, layers, mostRows);
    }
}

void writeTrendHtml(std::ostream &out, std::span<const Trend> trends)
{
    constexpr std::size_t mostCharts = 6;
    report::beginPage(out, titleOf(trends), "Layerline trend");
    for (const Trend &trend : trends) {
        out << "<section>\n" << tagged("h2", trend.title);
        for (const std::string &sentence : trend.sentences())
            out << tagged("p", sentence);
        const auto chart = [&](std::optional<std::size_t> layer) {
            report::Svg svg;
            paintTrend(svg, {0, 16, svg.width = 1100, (svg.height = layer ? 180 : 260) - 16}, report::palette, trend,
                       layer);
            out << "<div class=\"chart\">"
                << svg.element(layer ? trend.layers[*layer].name : "Median latency of each build") << "</div>\n";
        };
        chart(std::nullopt);
        const std::vector<std::size_t> layers = layersByChange(trend);
        for (const std::size_t layer : layers | std::views::take(mostCharts)) {
            if (std::ranges::count(trend.changes, layer, &Trend::Step::layer) > 0)
                chart(layer);
        }
        writeTable(out << "<h3>Builds</h3>", buildTable(trend));
        writeTable(out << "<h3>Layers</h3>", trendLayerTable(trend, layers));
        out << "</section>\n";
    }
    report::endPage(out);
}

void writeTrendMarkdown(std::ostream &out, std::span<const Trend> trends)
{
    out << markdownSign << "## " << inMarkdown(titleOf(trends)) << '\n';
    for (const Trend &trend : trends) {
        out << "\n### " << inMarkdown(trend.title) << "\n\n";
        for (const std::string &sentence : trend.sentences())
            out << "- " << inMarkdown(sentence) << '\n';
        writeMarkdownTable(out, buildTable(trend), trend.builds.size());
    }
}

} // namespace layerline
