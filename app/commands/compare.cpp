#include "app/commands/compare.h"

#include "app/commands/json.h"
#include "app/document/open.h"
#include "decoder/loader.h"
#include "model/compare/comparison.h"
#include "model/graph/wording.h"
#include "model/tables/change_table.h"

#include <fmt/core.h>

#include <iostream>

namespace layerline {
namespace {

struct Outcome {
    std::vector<std::shared_ptr<const Comparison>> comparisons;
    std::vector<Costs> added;
    std::vector<Costs> removed;
};

// A gate must not pass because there was nothing to look at.
Result<Document> openSide(const std::filesystem::path &file, std::uint32_t skip)
{
    Result<Document> document = openDocument({.file = file, .skip = skip});
    if (!document)
        return document;
    const Trace &trace = *document->recorded();
    const auto hasCosts = [&](NetworkId id) {
        return !trace[id].graph->hasTimeline || !spanRows(trace[id], document->rangeOf(id)).empty();
    };
    if (std::ranges::any_of(trace.networkIds(), hasCosts))
        return document;
    const std::string cause = skip > 0 && !trace.networks.empty()
                                  ? fmt::format("No inference is left after the first {}. Lower --skip.", skip)
                                  : "It holds no inference or layer to compare. Record while a network runs.";
    return tl::unexpected(aboutFile(file, {cause}));
}

Outcome compareAll(const Document &base, const Document &changed)
{
    const auto costsOf = [](const Document &side, std::optional<NetworkId> network) {
        return network ? Costs::of(side.recorded(), *network, side.rangeOf(*network)) : Costs();
    };
    Outcome outcome;
    for (const Match<NetworkId> &match : matchNetworks(*base.recorded(), *changed.recorded())) {
        Costs before = costsOf(base, match.base);
        Costs after = costsOf(changed, match.changed);
        if (before.hasTimes() && after.hasTimes())
            outcome.comparisons.push_back(std::make_shared<Comparison>(compare(std::move(before), std::move(after))));
        else if (after.hasTimes())
            outcome.added.push_back(std::move(after));
        else if (before.hasTimes())
            outcome.removed.push_back(std::move(before));
    }
    return outcome;
}

Json sideJson(const Costs &side)
{
    const auto &latency = side.statistics.latency;
    return {{"network", side.statistics.network},
            {"title", side.title()},
            {"inferences", latency ? latency->count : 0},
            {"median_ns", latency ? orNull(latency->median) : Json()}};
}

Json comparisonJson(const std::shared_ptr<const Comparison> &shared)
{
    const Comparison &comparison = *shared;
    Json layers = rowsJson(
        changeTableForPrograms(shared).only({"name", "status", "base_median_ns", "new_median_ns", "ratio", "own_ratio",
                                             "cost_ns", "p_value", "base_name", "base_layer", "new_layer"}));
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

void printComparison(const std::shared_ptr<const Comparison> &shared)
{
    const Comparison &comparison = *shared;
    std::cout << fmt::format("\n{}: {} against {}\n", printable(comparison.changed.title()),
                             formatCount(comparison.changed.usual.inferenceCount, "inference"),
                             formatCount(comparison.base.usual.inferenceCount));
    for (const std::string &sentence : describe(comparison))
        std::cout << printable(sentence) << '\n';
    if (comparison.layers.empty())
        return;
    std::cout << '\n';
    printTable(changeTableForPeople(shared));
}

void printOutcome(const Outcome &outcome, const CompareOptions &options)
{
    std::cout << printable(fmt::format("From {} to {}", options.base.string(), options.changed.string())) << '\n';
    std::ranges::for_each(outcome.comparisons, printComparison);
    for (const Costs &side : outcome.added)
        std::cout << "\nOnly in the new capture: " << printable(side.title()) << '\n';
    for (const Costs &side : outcome.removed)
        std::cout << "\nOnly in the base capture: " << printable(side.title()) << '\n';
}

ExitCode applyLimit(const Outcome &outcome, double percent)
{
    ExitCode code = ExitCode::Done;
    for (const auto &shared : outcome.comparisons) {
        const Comparison &comparison = *shared;
        const auto say = [&](const std::string &text) {
            std::cerr << printable(fmt::format("layerline: {}: {}", comparison.changed.title(), text)) << '\n';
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
            say(comparison.base.graph().hasTimeline && comparison.changed.graph().hasTimeline
                    ? "too few inferences to judge noise, so --fail-over may miss a slowdown. Record more."
                    : "averages cannot show a layer's noise, so --fail-over may miss a slowdown.");
    }
    return code;
}

} // namespace

ExitCode runCompare(const CompareOptions &options)
{
    const Result<Document> base = openSide(options.base, options.skip);
    if (!base)
        return fail(base.error());
    const Result<Document> changed = openSide(options.changed, options.skip);
    if (!changed)
        return fail(changed.error());
    const Outcome outcome = compareAll(*base, *changed);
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
