#include "app/export/drawings.h"

#include "app/export/markup.h"
#include "app/export/report.h"
#include "model/base/scales.h"
#include "model/graph/layout.h"
#include "model/graph/structure.h"
#include "model/graph/wording.h"
#include "model/statistics/decimation.h"
#include "model/statistics/inference_times.h"
#include "model/statistics/latency.h"
#include "model/statistics/robust.h"

#include <fmt/core.h>

namespace layerline::report {
namespace {

constexpr double chartHeight = 190;
constexpr double plotTop = 12;
constexpr double plotBottom = chartHeight - 24;

std::string label(double x, double y, std::string_view text, std::string_view anchor = "start",
                  std::string_view fill = colour::muted, std::string_view more = "")
{
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}"{}>{}</text>)", x, y, anchor, fill,
                       more, escaped(text));
}

std::string stroke(std::string_view path, std::string_view ink, double width = 1, bool isDashed = false)
{
    return fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}"{}/>)"
                       "\n",
                       path, ink, width, isDashed ? R"( stroke-dasharray="5 3")" : "");
}

std::string box(double x, double y, double width, double height, std::string_view fill, std::string_view more = "")
{
    return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"{}/>)", x, y, width,
                       height, fill, more);
}

std::string pathOf(const LayoutEdge &edge)
{
    constexpr double stubLength = 12;
    const LayoutPoint &first = edge.points.front();
    const LayoutPoint &last = edge.points.back();
    if (edge.isStub)
        return fmt::format("M{:.1f} {:.1f}v{}M{:.1f} {:.1f}v-{}", first.x, first.y, stubLength, last.x, last.y,
                           stubLength);
    std::string path = fmt::format("M{:.1f} {:.1f}", first.x, first.y);
    for (std::size_t at = 1; at < edge.points.size(); ++at) {
        const LayoutPoint &from = edge.points[at - 1];
        const LayoutPoint &to = edge.points[at];
        path +=
            fmt::format("C{0:.1f} {1:.1f} {2:.1f} {1:.1f} {2:.1f} {3:.1f}", from.x, (from.y + to.y) / 2, to.x, to.y);
    }
    return path + "m-3 -4l3 4l3 -4";
}

class GraphPainter
{
public:
    GraphPainter(const Trace &trace, const NetworkStatistics &statistics, const Folding &folding)
        : m_graph(*trace[statistics.network].graph),
          m_statistics(statistics),
          m_folding(folding),
          m_layout(layOutGraph(m_graph, folding)),
          m_stepOnPath(m_layout.nodes.size())
    {
        const UsualTimes usual = usualTimes(trace, statistics);
        const auto path = findCriticalPath(m_graph, usual.costs);
        if (path && path->time < scaledTime(usual.layerCost, 0.95)) {
            std::size_t steps = 0;
            for (const LayerId id : path->layers) {
                if (auto &step = m_stepOnPath[m_layout.nodeOfLayer[raw(id)]]; !step)
                    step = steps++;
            }
        }
        for (const LayoutNode &node : m_layout.nodes)
            m_heaviest = std::max(m_heaviest, timeOf(node));
    }

    Drawing draw(std::string_view title)
    {
        constexpr double margin = 16;
        constexpr double top = 84;
        constexpr double legendWidth = 330;
        std::string body;
        bool hasCrossings = false;
        for (const LayoutEdge &edge : m_layout.edges) {
            const auto from = backendOf(m_layout.nodes[edge.from]);
            const auto to = backendOf(m_layout.nodes[edge.to]);
            const bool crosses = from && to && from != to;
            const bool isCritical = m_stepOnPath[edge.from] && *m_stepOnPath[edge.from] + 1 == m_stepOnPath[edge.to];
            hasCrossings = hasCrossings || crosses;
            body += stroke(pathOf(edge),
                           crosses      ? colour::warning
                           : isCritical ? colour::text
                                        : colour::edge,
                           crosses || isCritical ? 1.8 : 1, crosses);
        }
        for (std::size_t node = 0; node < m_layout.nodes.size(); ++node)
            body += drawNode(node);

        const double width = std::max(m_layout.width, legendWidth);
        std::string legend =
            label(margin, 24, shortened(title, 44), "start", colour::text, R"( font-size="13" font-weight="600")");
        for (int step = 0; step < 5; ++step)
            legend += box(margin + 14 * step, 35, 14, 10, heatColour(step / 4.0));
        legend += label(margin + 78, 44,
                        "share of time, up to " +
                            formatPercent(ratioOf(m_heaviest, std::max<Nanoseconds>(m_statistics.layerTotal, 1))));
        double x = margin;
        if (std::ranges::find(m_stepOnPath, std::optional<std::size_t>(0)) != m_stepOnPath.end()) {
            legend += stroke(fmt::format("M{} 60h24", x), colour::text, 1.8) + label(x + 30, 64, "critical path");
            x += 120;
        }
        if (hasCrossings)
            legend +=
                stroke(fmt::format("M{} 60h24", x), colour::warning, 1.8, true) + label(x + 30, 64, "backend crossing");
        if (!m_graph.hasEdges)
            legend += label(margin, 78, "The capture has no edges: layers stand in order.");
        return {fmt::format("{}\n<g transform=\"translate({:.1f} {})\">\n{}</g>", legend,
                            margin + (width - m_layout.width) / 2, top, body),
                width + 2 * margin, m_layout.height + top + margin};
    }

private:
    Nanoseconds timeOf(const GraphNode &node) const
    {
        Nanoseconds time = 0;
        for (const LayerId id : node.layers)
            time = boundedSum(time, m_statistics[id].total());
        return time;
    }

    std::optional<std::string> backendOf(const GraphNode &node) const
    {
        return node.group ? std::nullopt : m_graph[node.layers.front()].backend;
    }

    std::string drawNode(std::size_t position) const
    {
        constexpr double width = GraphLayout::nodeWidth;
        const LayoutNode &node = m_layout.nodes[position];
        const std::string name = asUtf8(node.group ? m_folding[*node.group].name : m_graph[node.layers.front()].name);
        const Nanoseconds time = timeOf(node);
        const double level = time > 0 ? ratioOf(time, m_heaviest) : 0;
        const std::string_view ink = level > 0.88 ? "#FFFFFF" : colour::text;
        const std::optional<Distribution> &durations = m_statistics[node.layers.front()].durations;
        std::string figures = time > 0 ? formatPercent(ratioOf(time, m_statistics.layerTotal)) : "";
        if (!node.group && time > 0)
            figures += " · " + formatDuration(durations->median);
        const std::string badge =
            node.group ? formatCount(node.layers.size(), "layer") : shortened(asUtf8(backendOf(node).value_or("")), 13);
        const auto [x, y] = node.topLeft;
        return fmt::format(
            "<g><title>{}</title>{}{}{}{}</g>\n", escaped(name),
            box(x, y, width, GraphLayout::nodeHeight, heatColour(level),
                fmt::format(R"( rx="6" stroke="{}" stroke-width="{}")",
                            m_stepOnPath[position] ? colour::text : colour::line, m_stepOnPath[position] ? 1.4 : 1)),
            label(x + 8, y + 16, shortened(printable(name), 23), "start", ink, R"( font-weight="600")"),
            label(x + 8, y + 30, figures, "start", ink, R"( font-size="9.5")"),
            label(x + width - 7, y + 30, badge, "end", ink, R"( font-size="9")"));
    }

    const Graph &m_graph;
    const NetworkStatistics &m_statistics;
    const Folding &m_folding;
    GraphLayout m_layout;
    std::vector<std::optional<std::size_t>> m_stepOnPath; // By node: its place on the critical path.
    Nanoseconds m_heaviest = 0;
};

} // namespace

std::string Drawing::element(std::string_view name) const
{
    return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
                       R"(viewBox="0 0 {0:.0f} {1:.0f}" role="img" aria-label="{2}" )"
                       R"(font-family="Inter, Helvetica, Arial, sans-serif" font-size="11" )"
                       R"(style="font-variant-ligatures:none">)"
                       "\n{3}\n</svg>\n",
                       width, height, escaped(name), content);
}

Drawing drawGraph(const Trace &trace, const NetworkStatistics &statistics, const Folding &folding)
{
    return GraphPainter(trace, statistics, folding).draw(trace.title(statistics.network));
}

Drawing drawLatencies(const Trace &trace, const NetworkStatistics &statistics)
{
    constexpr double width = 760;
    constexpr double left = 58;
    constexpr double right = width - 52;
    const Network &network = trace[statistics.network];
    const auto rows = statistics.range.rowsIn(network);

    const double top = std::max(1.0, static_cast<double>(statistics.latency->max) * 1.04);
    const auto yOf = [&](auto time) { return plotBottom - static_cast<double>(time) / top * (plotBottom - plotTop); };

    std::string content;
    const double step = std::max(1.0, roundStep(top / 4));
    for (int line = 0; line * step <= top; ++line) {
        const double time = line * step;
        content += stroke(fmt::format("M{} {:.1f}H{}", left, yOf(time), right), colour::line) +
                   label(left - 6, yOf(time) + 4, formatDuration(time), "end");
    }
    // A column of several inferences runs from its fastest to its slowest, so no outlier is lost.
    const std::vector<LatencyBucket> columns = decimateLatencies(network.inferences, rows.front(), rows.back() + 1,
                                                                 static_cast<std::size_t>(right - left) / 2);
    const double pitch = (right - left) / static_cast<double>(columns.size());
    const std::vector<InferenceId> outliers = findOutliers(network, statistics.range);
    if (const auto warmUp = findWarmUp(network); warmUp && warmUp->count > rows.front()) {
        const double share = ratioOf(static_cast<Nanoseconds>(warmUp->count - rows.front()), std::ssize(rows));
        const double extent = std::max(2.0, share * (right - left));
        content += box(left, plotTop, extent, plotBottom - plotTop, heatColour(0.5), R"( opacity="0.3")") +
                   label(left + extent + 6, plotTop + 4, "warm-up", "start", colour::warning);
    }
    std::string path;
    std::string rings;
    for (std::size_t column = 0; column < columns.size(); ++column) {
        const auto &[firstRow, endRow, shortest, longest] = columns[column];
        const InferenceId slowest =
            *slowestInference(network, {toId<InferenceId>(firstRow), toId<InferenceId>(endRow)});
        const double x = left + (static_cast<double>(column) + 0.5) * pitch;
        path += fmt::format("{}{:.1f} {:.1f}V{:.1f}", column == 0 ? 'M' : 'L', x, yOf(shortest), yOf(longest));
        const bool isOutlier = std::ranges::binary_search(outliers, slowest);
        if (isOutlier || pitch >= 6) {
            rings += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" stroke="{}" stroke-width="1.5">)"
                                 "<title>Inference {}: {}</title></circle>",
                                 x, yOf(longest), isOutlier ? 3.5 : 1.5, isOutlier ? "#FFFFFF" : colour::accent,
                                 isOutlier ? colour::warning : colour::accent, raw(slowest), formatDuration(longest));
        }
    }
    const double median = yOf(statistics.latency->median);
    content += stroke(path, colour::accent, 1.2) +
               stroke(fmt::format("M{} {:.1f}H{}", left, median, right), colour::text, 1, true) +
               label(right + 6, median + 4, "median", "start", colour::text) + rings +
               label(left, chartHeight - 6, mention(toId<InferenceId>(rows.front()))) +
               label(right, chartHeight - 6, std::to_string(rows.back()), "end");
    return {content, width, chartHeight};
}

Drawing drawHistogram(const Distribution &latency)
{
    constexpr double width = 330;
    constexpr double pitch = width / Histogram::binCount;
    const Histogram &histogram = latency.histogram;
    const double fullest = std::max(1U, std::ranges::max(histogram.bins));
    std::string content;
    for (std::size_t bin = 0; bin < Histogram::binCount; ++bin) {
        const double height = histogram.bins[bin] / fullest * (plotBottom - plotTop);
        content += box(static_cast<double>(bin) * pitch, plotBottom - height, pitch - 1.5, height, colour::accent);
    }
    content += stroke(fmt::format("M0 {}H{}", plotBottom, width), colour::line) +
               label(0, chartHeight - 6, formatDuration(histogram.low)) +
               label(width, chartHeight - 6,
                     formatDuration(histogram.high()) +
                         (histogram.beyond > 0 ? fmt::format(", and {} beyond", formatCount(histogram.beyond)) : ""),
                     "end");
    return {content, width, chartHeight};
}

} // namespace layerline::report

void layerline::writeGraphSvg(std::ostream &out, const Report &report)
{
    report::Drawing sheet;
    for (const NetworkStatistics &statistics : report.networks) {
        if ((*report.trace)[statistics.network].graph->layers.empty())
            continue;
        const report::Drawing graph = report::drawGraph(*report.trace, statistics, {});
        sheet.content += fmt::format("<g transform=\"translate({:.0f} 0)\">{}</g>\n", sheet.width, graph.content);
        sheet.width += graph.width;
        sheet.height = std::max(sheet.height, graph.height);
    }
    if (sheet.content.empty())
        sheet = {report::label(16, 28, "The capture has no layers."), 240, 48};
    sheet.content.insert(0, report::box(0, 0, sheet.width, sheet.height, "#FFFFFF"));
    out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" << sheet.element(report.title);
}
