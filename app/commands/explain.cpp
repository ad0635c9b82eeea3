#include "app/commands/explain.h"

#include "app/commands/json.h"
#include "decoder/loader.h"
#include "model/base/text.h"
#include "model/tables/excess_table.h"

#include <fmt/format.h>

#include <iostream>

namespace layerline {
namespace {

std::string_view causeName(const Summary &summary, const Explanation &why)
{
    if (summary.warmUp && why.cause != Cause::Preempted && raw(why.inference.inference) < summary.warmUp->count)
        return "warm-up";
    switch (why.cause) {
    case Cause::NotSlow:
        return "none";
    case Cause::OneLayer:
        return "one-layer";
    case Cause::SeveralLayers:
        return "several-layers";
    case Cause::Gaps:
        return "gaps";
    case Cause::LessOverlap:
        return "less-overlap";
    case Cause::Everything:
        return "all-layers";
    case Cause::Shapes:
        return "shape";
    case Cause::Profiler:
        return "profiler";
    case Cause::Preempted:
        return "preempted";
    case Cause::Frequency:
        return "frequency";
    case Cause::NotKnown:
        break;
    }
    return "not-known";
}

Json explanationJson(const Summary &summary, const Explanation &why)
{
    Json layers = Json::array();
    for (const LayerExcess &part : std::span(why.layers).first(summary.canBlameLayers() ? why.layers.size() : 0))
        layers.push_back({{"name", summary.graph()[part.layer].name}, {"excess_ns", part.excess()}});
    return {{"schema", 1},
            {"network", why.inference.network},
            {"inference", why.inference.inference},
            {"latency_ns", why.latency},
            {"median_ns", why.median},
            {"cause", causeName(summary, why)},
            {"off_cpu_ns", why.machine ? Json(why.machine->offCpu) : Json()},
            {"preempted_ns", why.machine ? Json(why.machine->preempted) : Json()},
            {"slow_clock_ns", why.machine && why.machine->pace ? Json(why.machine->slowClock) : Json()},
            {"message", describeCause(*summary.trace, why)},
            {"layers", std::move(layers)}};
}

void printExplanation(const Summary &summary, const Explanation &why)
{
    constexpr std::size_t mostRows = 10;
    const std::string warmUp = causeName(summary, why) == "warm-up" ? "It is warm-up." : "";
    for (const std::string &line : {fmt::format("{}: {}.", summary.title(), describeExcess(why)), warmUp,
                                    describeCause(*summary.trace, why), describeMeanwhile(*summary.trace, why)})
        std::cout << (line.empty() ? "" : printable(line) + '\n');
    if (!summary.canBlameLayers())
        return;
    Table table = excessTable(summary.graph(), why);
    table.rowCount = std::min(table.rowCount, mostRows);
    std::cout << '\n';
    printTable(table);
}

} // namespace

ExitCode runExplain(const ExplainOptions &options)
{
    const Result<Document> document = openDocument(options.document);
    if (!document)
        return fail(document.error());
    std::vector<SummaryPtr> summaries = summarise(*document);
    std::erase_if(summaries, [&](const SummaryPtr &summary) {
        return !summary->typical || summary->statistics.latency->count < 2 ||
               (options.network && raw(summary->statistics.network) != options.network);
    });
    if (summaries.empty())
        return fail(
            aboutFile(options.document.file,
                      {"It takes the times of several inferences of a network to tell a slow one. Record more."}));
    const Summary &summary =
        options.inference ? *summaries.front() : **std::ranges::max_element(summaries, {}, &Summary::worstRatio);
    const InferenceId id = options.inference          ? InferenceId{*options.inference}
                           : summary.outliers.empty() ? *slowestInference(summary.network(), summary.statistics.range)
                                                      : summary.worstOutlier;
    if (!summary.network().contains(id)) {
        return fail(aboutFile(options.document.file,
                              {fmt::format("There is no inference {}. Choose one of {}, counting from 0.", raw(id),
                                           summary.network().inferences.size())}));
    }
    const Explanation why = explainInference(summary, id);
    if (options.json)
        printJson(explanationJson(summary, why));
    else
        printExplanation(summary, why);
    return ExitCode::Done;
}

} // namespace layerline
