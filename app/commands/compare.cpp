#include "app/commands/compare.h"

#include "app/commands/json.h"
#include "app/document/builds.h"
#include "app/export/change_reports.h"
#include "app/export/output_file.h"
#include "decoder/loader.h"
#include "decoder/model_loader.h"
#include "model/base/text.h"
#include "model/tables/change_table.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <iostream>

namespace layerline {
namespace {

struct OpenBuilds {
    std::vector<Build> builds;
    std::vector<std::filesystem::path> files;
};

std::string reportExtension(const CompareOptions &options)
{
    return absl::AsciiStrToLower(options.output->extension().string());
}

Result<OpenBuilds> openBuilds(const CompareOptions &options)
{
    if (options.output && reportExtension(options) != ".md" && reportExtension(options) != ".html")
        return refuse(*options.output, "The extension does not say what to write. Use .md or .html.");
    BuildOpener opener;
    opener.skip = options.skip;
    opener.inferenceSpan = options.inferenceSpan;
    opener.load = loadForCommand;
    opener.onLeftOut = fail;
    if (options.model) {
        Result<ModelFile> model = loadModel(*options.model);
        if (!model)
            return tl::unexpected(model.error());
        opener.model = std::move(*model);
    }
    OpenBuilds all;
    for (const std::filesystem::path &path : options.builds) {
        Result<Build> build = opener.open(path);
        if (!build)
            return tl::unexpected(build.error());
        all.builds.push_back(std::move(*build));
    }
    all.files = opener.files();
    return opener.misfit() ? Result<OpenBuilds>(tl::unexpected(*opener.misfit())) : std::move(all);
}

template <typename Content, typename Write>
Status writeChangeReport(const CompareOptions &options, const OpenBuilds &opened, const Content &content,
                         Write markdown, Write html)
{
    if (!options.output)
        return {};
    return writeAtomically(*options.output, reportExtension(options), opened.files, [&](std::ostream &out) {
        (reportExtension(options) == ".md" ? markdown : html)(out, content);
        return Status();
    });
}

template <typename Items, typename ToJson>
Json listOf(const Items &items, ToJson toJson)
{
    Json list = Json::array();
    for (const auto &item : items)
        list.push_back(toJson(item));
    return list;
}

Json sideJson(const Side &side)
{
    std::uint64_t inferences = 0;
    for (const RunTimes &run : side.runs)
        inferences += run.inferences;
    return {{"network", side.statistics.network},
            {"title", side.title()},
            {"name", side.name},
            {"runs", side.runs.size()},
            {"inferences", inferences},
            {"median_ns", side.statistics.latency && side.statistics.latency->median
                              ? orNull(side.median(&RunTimes::latency))
                              : Json()},
            {"p95_ns", orNull(side.median(&RunTimes::p95))}};
}

Json comparisonJson(const ComparisonPtr &comparison)
{
    Json layers = rowsJson(changeTableForPrograms(comparison)
                               .only({"name", "status", "base_median_ns", "new_median_ns", "ratio", "own_ratio",
                                      "own_ratio_low", "own_ratio_high", "smallest_change", "cost_ns", "p_value",
                                      "base_name", "base_layer", "new_layer", "base_backend", "new_backend"}));
    for (std::size_t row = 0; row < layers.size(); ++row) {
        const LayerMatch &match = comparison->layers[row].layer;
        layers[row]["base_parts"] =
            listOf(match.baseParts, [&](LayerId id) { return comparison->base.graph()[id].name; });
        layers[row]["new_parts"] =
            listOf(match.changedParts, [&](LayerId id) { return comparison->changed.graph()[id].name; });
    }
    Json network;
    for (const auto &[key, estimate] : {std::pair("latency_ratio", comparison->latency),
                                        {"drift_ratio", comparison->drift},
                                        {"p95_ratio", comparison->tail},
                                        {"steady_ratio", comparison->steady}}) {
        const bool hasInterval = estimate && std::isfinite(estimate->high);
        network[key] = estimate ? Json(estimate->ratio) : Json();
        network[key + std::string("_low")] = hasInterval ? Json(estimate->low) : Json();
        network[key + std::string("_high")] = hasInterval ? Json(estimate->high) : Json();
    }
    network.update({{"smallest_change", comparison->steady ? Json(comparison->steady->resolution()) : Json()},
                    {"latency_status", nameOf(comparison->latencyChange)},
                    {"latency_p_value", comparison->latency ? orNull(comparison->steady->pValue) : Json()},
                    {"noise_judged", comparison->canJudgeNoise()},
                    {"base", sideJson(comparison->base)},
                    {"new", sideJson(comparison->changed)},
                    {"verdict", verdictOf(*comparison)},
                    {"notes", describe(*comparison)},
                    {"operators", rowsJson(kindTable(*comparison, RollUp::Operator))},
                    {"backends", rowsJson(kindTable(*comparison, RollUp::Backend))},
                    {"layers", std::move(layers)}});
    return network;
}

void printComparison(const ComparisonPtr &comparison)
{
    constexpr std::size_t mostKinds = 8;
    constexpr std::size_t mostLayers = 40;
    std::cout << '\n'
              << printable(comparison->changed.title() + ". " + verdictOf(*comparison)) << '\n'
              << printable(describeSides(*comparison)) << '\n';
    for (const std::string &sentence : describe(*comparison))
        std::cout << printable(sentence) << '\n';
    const auto print = [](Table table, std::size_t mostRows) {
        const std::size_t all = std::exchange(table.rowCount, std::min(table.rowCount, mostRows));
        std::cout << '\n';
        printTable(table);
        if (all > mostRows)
            std::cout << fmt::format("  and {} more. --json and -o OUT.html list all.\n", formatCount(all - mostRows));
    };
    if (const Table kinds = kindTable(*comparison, RollUp::Work); comparison->hasOtherGraph() && kinds.rowCount > 1)
        print(kinds, mostKinds);
    if (!comparison->layers.empty())
        print(changeTableForPeople(comparison), mostLayers);
}

Json trendJson(const Trend &trend)
{
    const auto stepJson = [&](const Trend::Step &step) {
        Json change{{"build", step.build},
                    {"layer", step.layer ? Json(trend.layers[*step.layer].name) : Json()},
                    {"ratio", orNull(step.ratio)},
                    {"status", nameOf(step.change)}};
        putCost(change, "cost_ns", step.cost, trend.costUnit);
        return change;
    };
    const auto seriesJson = [&](const Trend::Series &layer) {
        Json series{{"name", layer.name}};
        putCost(series, "costs_ns", listOf(layer.costs, orNull<Nanoseconds>), trend.costUnit);
        return series;
    };
    return {{"title", trend.title},
            {"builds", rowsJson(buildTable(trend))},
            {"changes", listOf(trend.changes, stepJson)},
            {"layers", listOf(trend.layers, seriesJson)}};
}

} // namespace

ExitCode runCompare(const CompareOptions &options)
{
    if (options.failOverPercent && (*options.failOverPercent < 0 || !std::isfinite(*options.failOverPercent)))
        return fail({"--fail-over: give a percentage, 0 or more."});
    const Result<OpenBuilds> opened = openBuilds(options);
    if (!opened)
        return fail(opened.error());
    const Build &base = opened->builds.front();
    const Build &changed = opened->builds.back();
    ChangeReport report{base.name, changed.name, BuildComparison::of(base, changed)};
    if (report.comparison.networks.empty())
        return fail(aboutFile(changed.name, {fmt::format("No network ran to the end of an inference both in it and in "
                                                         "{}. Compare two whole captures of the same application.",
                                                         base.name)}));
    if (options.failOverPercent)
        report.gate = Gate::of(report.comparison, *options.failOverPercent);
    if (const Status written = writeChangeReport(options, *opened, report, writeChangeMarkdown, writeChangeHtml);
        !written)
        return fail(written.error());

    if (options.json) {
        printJson({{"schema", 1},
                   {"networks", listOf(report.comparison.networks, comparisonJson)},
                   {"added_networks", listOf(report.comparison.added, sideJson)},
                   {"removed_networks", listOf(report.comparison.removed, sideJson)}});
    } else {
        std::cout << printable(fmt::format("From {} to {}", base.name, changed.name)) << '\n';
        std::ranges::for_each(report.comparison.networks, printComparison);
        for (const std::string &remark : report.remarks())
            std::cout << '\n' << printable(remark) << '\n';
    }
    if (!report.gate)
        return ExitCode::Done;
    for (const std::string &reason : report.gate->exceeded)
        fail({reason});
    for (const std::string &reason : report.gate->unjudged)
        fail(aboutFile(changed.name, {reason}));
    return !report.gate->exceeded.empty()  ? ExitCode::LimitExceeded
           : report.gate->unjudged.empty() ? ExitCode::Done
                                           : ExitCode::Refused;
}

ExitCode runTrend(const CompareOptions &options)
{
    if (options.builds.size() < 2)
        return fail({"A trend takes two builds or more, oldest first. Give a file or a folder of runs for each."});
    Result<OpenBuilds> opened = openBuilds(options);
    if (!opened)
        return fail(opened.error());
    nameByWhatDiffers(opened->builds);
    const std::vector<Trend> trends = Trend::of(opened->builds);
    if (trends.empty())
        return fail(aboutFile(options.builds.back(), {"No network ran in the newest build. Record while one runs."}));
    if (const Status written = writeChangeReport(options, *opened, trends, writeTrendMarkdown, writeTrendHtml);
        !written)
        return fail(written.error());
    if (options.json) {
        printJson({{"schema", 1}, {"networks", listOf(trends, trendJson)}});
        return ExitCode::Done;
    }
    for (const Trend &trend : trends) {
        std::cout << (&trend == trends.data() ? "" : "\n")
                  << printable(fmt::format("{} over {}", trend.title, formatCount(trend.builds.size(), "build")))
                  << '\n';
        for (const std::string &sentence : trend.sentences())
            std::cout << printable(sentence) << '\n';
        std::cout << '\n';
        printTable(buildTable(trend));
    }
    return ExitCode::Done;
}

} // namespace layerline
