#include "app/export/charts.h"

#include "app/export/report.h"
#include "model/base/text.h"
#include "model/compare/charts.h"
#include "model/graph/painter.h"
#include "model/graph/wording.h"
#include "model/statistics/decimation.h"
#include "model/statistics/robust.h"

#include <fmt/format.h>

namespace layerline::report {
namespace {

constexpr double chartHeight = 190;
constexpr double plotTop = 12;
constexpr double plotBottom = chartHeight - 24;

Svg drawSheet(const Costs &costs, const GraphPicture &picture, const GraphPainter &painter, const std::string &caption)
{
    constexpr double margin = 16;
    Svg graph;
    graph.width = picture.layout.width + margin;
    graph.height = picture.layout.height + margin;
    painter.paint(graph, {0, 0, graph.width, graph.height}, 1);

    Svg sheet;
    const double width = std::max(picture.layout.width, 360.0);
    sheet.width = width + 2 * margin;
    sheet.text({margin, 10, width, 18}, costs.title(), {13, true}, palette.text);
    sheet.text({margin, 28, width, 18}, caption, {}, palette.mutedText);
    painter.paintLegend(sheet, {margin, 46, width});
    sheet.place(graph, {margin + (width - picture.layout.width) / 2, 94});
    return sheet;
}

GraphPicture pictureOf(const Costs &costs, const Folding &folding)
{
    return {costs.statistics.network, costs.network().graph, folding, layOutGraph(costs.graph(), folding)};
}

} // namespace

Svg drawChanges(const ComparisonPtr &comparison)
{
    const GraphPicture picture = pictureOf(comparison->changed, Folding::of(comparison->changed.graph()));
    return drawSheet(comparison->changed, picture, GraphPainter(picture, colouringByChange(comparison), {}, false),
                     "Against the base, without the drift");
}

Svg drawGraph(const SummaryPtr &summary, const Folding &folding)
{
    const GraphPicture picture = pictureOf(*summary, folding);
    const std::vector<GraphColouring> colourings = colouringsOf(summary, picture.layout.nodes);
    const std::optional<CriticalPath> &path = summary->criticalPath;
    const bool showsPath = path && path->time < scaledTime(summary->usual.layerCost, 0.95);
    const GraphPainter painter(picture, colourings.empty() ? std::nullopt : std::optional(colourings[0]),
                               {showsPath ? path->layers : std::span<const LayerId>(), {}, &summary->statistics},
                               false);
    return drawSheet(*summary, picture, painter,
                     "Over " + summary->coverage() + (showsPath ? "; the critical path is bold" : ""));
}

Svg drawLatencies(const Summary &summary)
{
    constexpr double left = 58;
    constexpr double right = 708;
    const Network &network = summary.network();
    const Distribution &latency = *summary.statistics.latency;
    const auto rows = summary.statistics.range.rowsIn(network);
    const double top = std::max(1.0, static_cast<double>(*latency.max) * 1.04);
    const auto yOf = [&](auto time) { return plotBottom - static_cast<double>(time) / top * (plotBottom - plotTop); };
    const auto across = [&](double y) { return fmt::format("M{} {:.1f}H{}", left, y, right); };
    Svg svg;
    svg.width = right + 52;
    svg.height = chartHeight;
    if (summary.warmUp && summary.warmUp->count > rows.front()) {
        const double share = ratioOf(static_cast<Nanoseconds>(summary.warmUp->count - rows.front()), std::ssize(rows));
        const double extent = std::max(2.0, std::min(share, 1.0) * (right - left));
        svg.box({left, plotTop, extent, plotBottom - plotTop}, 0, palette.heat(0.2));
        svg.label({left + extent + 6, plotTop + 4}, "warm-up", "start", palette.warning);
    }
    const double step = std::max(1.0, roundStep(top / 4));
    for (int line = 0; line * step <= top; ++line) {
        svg.path(across(yOf(line * step)), {palette.line});
        svg.label({left - 6, yOf(line * step) + 4}, formatDuration(line * step), "end");
    }

    // A column of several inferences runs from its fastest to its slowest, so no outlier is lost.
    const std::vector<LatencyBucket> columns =
        decimateLatencies(network, rows.front(), rows.back() + 1, static_cast<std::size_t>(right - left) / 2);
    const double pitch = (right - left) / static_cast<double>(columns.size());
    std::string path;
    Svg rings;
    for (std::size_t column = 0; column < columns.size(); ++column) {
        const auto &[firstRow, endRow, shortest, longest] = columns[column];
        const InferenceId slowest =
            *slowestInference(network, {toId<InferenceId>(firstRow), toId<InferenceId>(endRow)});
        const double x = left + (static_cast<double>(column) + 0.5) * pitch;
        path += fmt::format("{}{:.1f} {:.1f}V{:.1f}", column == 0 ? 'M' : 'L', x, yOf(shortest), yOf(longest));
        const std::string title = fmt::format("Inference {}: {}", raw(slowest), formatDuration(longest));
        if (std::ranges::binary_search(summary.outliers, slowest))
            rings.box(LayoutBox{x, yOf(longest)}.grown(3.5), 3.5, palette.surface, {{palette.warning, 1.5}}, title);
        else if (pitch >= 6)
            rings.box(LayoutBox{x, yOf(longest)}.grown(2), 2, palette.accent, {}, title);
    }
    svg.path(path, {palette.accent, 1.2});
    svg.path(across(yOf(*latency.median)), {palette.text, 1, Canvas::Dash::Dashed});
    svg.place(rings, {});
    svg.label({right + 6, yOf(*latency.median) + 4}, "median", "start", palette.text);
    svg.label({left, chartHeight - 6}, mention(toId<InferenceId>(rows.front())));
    svg.label({right, chartHeight - 6}, std::to_string(rows.back()), "end");
    return svg;
}

Svg drawHistogram(const Distribution &latency)
{
    Svg svg;
    svg.width = 330;
    svg.height = chartHeight;
    const double pitch = svg.width / Histogram::binCount;
    const Histogram &histogram = latency.histogram;
    const double fullest = std::max(1U, std::ranges::max(histogram.bins));
    for (std::size_t bin = 0; bin < Histogram::binCount; ++bin) {
        const double height = histogram.bins[bin] / fullest * (plotBottom - plotTop);
        svg.box({static_cast<double>(bin) * pitch, plotBottom - height, pitch - 1.5, height}, 0, palette.accent);
    }
    svg.path(fmt::format("M0 {}H{}", plotBottom, svg.width), {palette.line});
    svg.label({0, chartHeight - 6}, formatDuration(histogram.low));
    svg.label({svg.width, chartHeight - 6},
              formatDuration(histogram.high()) +
                  (histogram.beyond > 0 ? fmt::format(", and {} beyond", formatCount(histogram.beyond)) : ""),
              "end");
    return svg;
}

} // namespace layerline::report

void layerline::writeGraphSvg(std::ostream &out, const Report &report)
{
    report::Svg graphs;
    for (const SummaryPtr &summary : report.networks) {
        if (!summary->graph().layers.empty())
            graphs.place(report::drawGraph(summary, {}), {graphs.width, 0});
    }
    report::Svg sheet;
    sheet.box({0, 0, sheet.width = std::max(graphs.width, 240.0), sheet.height = std::max(graphs.height, 48.0)}, 0,
              report::palette.surface);
    if (graphs.content.empty())
        sheet.label({16, 28}, "The capture has no layers.");
    sheet.place(graphs, {});
    out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" << sheet.element(report.document.name());
}
