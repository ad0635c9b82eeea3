#include "app/commands/compare.h"

#include "app/commands/json.h"
#include "decoder/loader.h"
#include "model/compare/comparison.h"
#include "model/graph/wording.h"

#include <fmt/core.h>

#include <iostream>

namespace layerline {
namespace {

struct Outcome {
    std::vector<Comparison> comparisons;
    std::vector<ComparedSide> added;
    std::vector<ComparedSide> removed;
};

std::string titleOf(const ComparedSide &side)
{
    return side.trace->title(side.statistics.network);
}

// A gate must not pass because there was nothing to look at.
Result<TracePtr> loadSide(const std::filesystem::path &file, std::uint32_t skip)
{
    Result<TracePtr> trace = loadForCommand(file);
    if (!trace)
        return trace;
    const auto hasRows = [&](const Network &network) {
        return !spanRows(network, {.first = InferenceId{skip}}).empty();
    };
    if (std::ranges::any_of((*trace)->networks, hasRows))
        return trace;
    const std::string cause = skip > 0 && !(*trace)->networks.empty()
                                  ? fmt::format("No inference is left after the first {}. Lower --skip.", skip)
                                  : "It holds no inference or layer to compare. Record while a network runs.";
    return tl::unexpected(aboutFile(file, {cause}));
}

Outcome compareAll(const TracePtr &base, const TracePtr &changed, InferenceRange range)
{
    Outcome outcome;
    for (const Match<NetworkId> &match : matchNetworks(*base, *changed)) {
        ComparedSide before = match.base ? ComparedSide::of(base, *match.base, range) : ComparedSide();
        ComparedSide after = match.changed ? ComparedSide::of(changed, *match.changed, range) : ComparedSide();
        if (before.hasTimes() && after.hasTimes())
            outcome.comparisons.push_back(compare(std::move(before), std::move(after)));
        else if (after.hasTimes())
            outcome.added.push_back(std::move(after));
        else if (before.hasTimes())
            outcome.removed.push_back(std::move(before));
    }
    return outcome;
}

Json sideJson(const ComparedSide &side)
{
    const auto &latency = side.statistics.latency;
    return {{"network", side.statistics.network},
            {"title", titleOf(side)},
            {"inferences", latency ? latency->count : 0},
            {"median_ns", latency ? Json(latency->median) : Json()}};
}

Json comparisonJson(const Comparison &comparison)
{
    Json layers = Json::array();
    for (const LayerChange &row : comparison.layers) {
        layers.push_back({{"name", comparison.layerOf(row).name},
                          {"status", nameOf(row.change)},
                          {"base_median_ns", orNull(row.baseMedian)},
                          {"new_median_ns", orNull(row.changedMedian)},
                          {"ratio", orNull(row.ratio())},
                          {"own_ratio", orNull(row.ownRatio)},
                          {"cost_ns", row.cost},
                          {"p_value", orNull(row.pValue)},
                          {"base_name", row.layer.base ? Json(comparison.base.graph()[*row.layer.base].name) : Json()},
                          {"base_layer", orNull(row.layer.base)},
                          {"new_layer", orNull(row.layer.changed)}});
    }
    return {{"latency_ratio", orNull(comparison.latencyRatio)},
            {"drift_ratio", orNull(comparison.driftRatio)},
            {"latency_status", nameOf(comparison.latencyChange)},
            {"latency_p_value", orNull(comparison.latencyPValue)},
            {"noise_judged", comparison.canJudgeNoise()},
            {"base", sideJson(comparison.base)},
            {"new", sideJson(comparison.changed)},
            {"notes", describe(comparison)},
            {"layers", std::move(layers)}};
}

Json outcomeJson(const Outcome &outcome)
{
    const auto listOf = [](const auto &items, auto toJson) {
        Json list = Json::array();
        for (const auto &item : items)
            list.push_back(toJson(item));
        return list;
    };
    return {{"schema", 1},
            {"networks", listOf(outcome.comparisons, comparisonJson)},
            {"added_networks", listOf(outcome.added, sideJson)},
            {"removed_networks", listOf(outcome.removed, sideJson)}};
}

void printComparison(const Comparison &comparison)
{
    std::cout << fmt::format("\n{}: {} against {}\n", printable(titleOf(comparison.changed)),
                             formatCount(comparison.changed.usual.inferenceCount, "inference"),
                             formatCount(comparison.base.usual.inferenceCount));
    for (const std::string &sentence : describe(comparison))
        std::cout << printable(sentence) << '\n';
    if (comparison.layers.empty())
        return;
    TextTable table({{"Layer", TextTable::Align::Left},
                     {"Status", TextTable::Align::Left},
                     {"Base"},
                     {"New"},
                     {"Ratio"},
                     {"Without drift"},
                     {"Cost"}});
    for (const LayerChange &row : comparison.layers)
        table.addRow(cellsOf(comparison, row));
    std::cout << '\n';
    table.print();
}

void printOutcome(const Outcome &outcome, const CompareOptions &options)
{
    std::cout << printable(fmt::format("From {} to {}", options.base.string(), options.changed.string())) << '\n';
    for (const Comparison &comparison : outcome.comparisons)
        printComparison(comparison);
    for (const ComparedSide &side : outcome.added)
        std::cout << "\nOnly in the new capture: " << printable(titleOf(side)) << '\n';
    for (const ComparedSide &side : outcome.removed)
        std::cout << "\nOnly in the base capture: " << printable(titleOf(side)) << '\n';
}

ExitCode applyLimit(const Outcome &outcome, double percent)
{
    ExitCode code = ExitCode::Done;
    for (const Comparison &comparison : outcome.comparisons) {
        const auto say = [&](const std::string &text) {
            std::cerr << printable(fmt::format("layerline: {}: {}", titleOf(comparison.changed), text)) << '\n';
        };
        const auto exceeded = [&](std::string_view what, double ratio, std::string_view against) {
            say(fmt::format("{} is {} slower{}, over the limit of {}%.", what, formatPercent(ratio - 1), against,
                            percent));
            code = ExitCode::LimitExceeded;
        };
        if (comparison.isLatencySlowerBy(percent))
            exceeded("the latency", *comparison.latencyRatio, "");
        for (const LayerChange *row : comparison.layersSlowerBy(percent))
            exceeded(comparison.labelOf(*row), *row->ownRatio, " than the other layers");
        if (!comparison.canJudgeNoise())
            say("too few inferences to judge noise, so --fail-over may miss a slowdown. Record more.");
    }
    return code;
}

} // namespace

ExitCode runCompare(const CompareOptions &options)
{
    const Result<TracePtr> base = loadSide(options.base, options.skip);
    if (!base)
        return fail(base.error());
    const Result<TracePtr> changed = loadSide(options.changed, options.skip);
    if (!changed)
        return fail(changed.error());
    const Outcome outcome = compareAll(*base, *changed, {.first = InferenceId{options.skip}});
    if (outcome.comparisons.empty()) {
        return fail(aboutFile(options.changed, {fmt::format("No network ran both in it and in {}. Compare two "
                                                            "captures of the same application.",
                                                            options.base.string())}));
    }
    if (options.json)
        printJson(outcomeJson(outcome));
    else
        printOutcome(outcome, options);
    return options.failOverPercent ? applyLimit(outcome, *options.failOverPercent) : ExitCode::Done;
}

} // namespace layerline
