#include "app/commands/summary.h"

#include "model/analysis/answer.h"
#include "model/analysis/summary.h"
#include "model/base/text.h"
#include "model/statistics/statistics.h"
#include "model/tables/layer_table.h"

#include <fmt/format.h>

#include <cmath>
#include <iostream>

namespace layerline {
namespace {

std::vector<const Counter *> sampledCounters(const Trace &trace)
{
    std::vector<const Counter *> counters;
    for (const Counter &counter : trace.counters) {
        if (!counter.samples.empty())
            counters.push_back(&counter);
    }
    std::ranges::stable_sort(
        counters, {}, [](const Counter *counter) { return std::pair(counter->info.process, counter->info.uid); });
    return counters;
}

Json latencyJson(const Summary &summary)
{
    const std::optional<Distribution> &known = summary.statistics.latency;
    const Figures latency = known.value_or(Distribution());
    const bool isCounted = latency.count > 0 || summary.graph().hasTimeline;
    return {{"count", isCounted ? Json(latency.count) : orNull(summary.network().info.profiledInferences)},
            {"total_ns", isCounted && latency.hasMean ? Json(latency.total) : Json()},
            {"min_ns", orNull(latency.min)},
            {"median_ns", orNull(latency.median)},
            {"p95_ns", orNull(latency.p95)},
            {"max_ns", orNull(latency.max)},
            {"mean_ns", known && latency.hasMean ? Json(scaledTime(1, latency.mean)) : Json()}};
}

Json networkJson(const SummaryPtr &summary, bool hasModel, Grouping grouping)
{
    const Graph &graph = summary->graph();
    const Table table = layerTableForPrograms(summary);
    Json layers = rowsJson(table.only({"name", "backend", "count", "total_ns", "min_ns", "median_ns", "p95_ns",
                                       "max_ns", "mean_ns", "mean_cycles", "self_ns", "share", "op", "precision"}));
    const Json ofModel = hasModel ? rowsJson(table.only({"macs", "weight_bytes", "model_name"})) : Json();
    for (const LayerId id : graph.ids()) {
        Json &layer = layers[raw(id)];
        layer["inputs"] = graph[id].inputs;
        layer["kernels"] = Json::array();
        for (const auto &[name, total] : summary->statistics[id].kernels)
            layer["kernels"].push_back({{"name", summary->trace->strings[name]}, {"total_ns", total}});
        for (const auto &[key, value] : graph[id].attributes)
            layer["attributes"][key] = value;
        layer["parent"] = orNull(graph[id].parent);
        if (const Boxed<Operation> &operation = graph[id].operation; hasModel) {
            layer["output_shape"] =
                operation && !operation->outputs.empty() ? Json(operation->outputs[0].shape) : Json();
            layer.update(ofModel[raw(id)]);
        }
    }
    Json shapeGroups = Json::array();
    for (const ShapeGroup &group : summary->shapeGroups)
        shapeGroups.push_back({{"inferences", group.inferences}, {"median_ns", group.median}});
    Json network{{"pid", orNull((*summary->trace)[summary->network().info.process].pid)},
                 {"basis", graph.hasTimeline  ? "spans"
                           : graph.isEstimate ? "estimated"
                                              : "reported"},
                 {"timing", summary->canBlameLayers() ? "execution" : "launch"},
                 {"inferences", latencyJson(*summary)},
                 {"unaccounted_ns", orNull(summary->unaccounted())},
                 {"shape_groups", std::move(shapeGroups)},
                 {"critical_path_gain", orNull(summary->criticalPathGain)},
                 {"layers", std::move(layers)}};
    if (grouping != Grouping::None) {
        network["groups"] = Json::array();
        for (const CostGroup &group : summary->groups(grouping)) {
            Json entry{{"name", group.name}, {"share", summary->shareOf(group.totals)}, {"layers", group.layers}};
            putCost(entry, "self_ns", group.totals.self, graph.costUnit);
            network["groups"].push_back(std::move(entry));
        }
    }
    return network;
}

Json findingsJson(std::span<const SummaryPtr> networks)
{
    std::vector<Finding> findings;
    for (const SummaryPtr &summary : networks)
        findings.insert(findings.end(), summary->findings.begin(), summary->findings.end());
    if (networks.size() > 1)
        std::ranges::stable_sort(findings, std::greater(), &Finding::atStake);
    Json list = Json::array();
    for (const Finding &found : findings) {
        const auto &range = found.inferences;
        list.push_back(
            {{"kind", found.kind},
             {"message", found.message()},
             {"advice", found.advice},
             {"layers", found.layers},
             {"network", found.network},

             {"inferences",
              range ? Json{{"first", range->first}, {"count", raw(range->end) - raw(range->first)}} : Json()}});
        putCost(list.back(), "at_stake_ns", found.atStake, found.unit);
    }
    return list;
}

Json counterJson(const Counter &counter)
{
    constexpr double largestExactInteger = 9007199254740992.0;
    const double sum = counter.sum();
    const bool isInteger = sum == std::round(sum) && std::abs(sum) <= largestExactInteger;
    return {{"name", counter.info.name},
            {"units", counter.info.units},
            {"samples", counter.samples.size()},
            {"sum", isInteger ? Json(static_cast<std::int64_t>(sum)) : Json(sum)}};
}

void printCosts(const SummaryPtr &summary, const SummaryOptions &options, bool hasModel)
{
    Table table = layerTableForPeople(summary, options.grouping)
                      .only({"name", "layers", "backend", "share", "count", "self_ns", "total_ns", "min_ns",
                             summary->graph().hasTimeline ? "median_ns" : "mean_ns", "p95_ns", "max_ns", "op",
                             hasModel ? "output" : "", hasModel ? "macs" : "", hasModel ? "mac_rate" : ""});
    const std::size_t all = std::exchange(
        table.rowCount, options.top > 0 ? std::min<std::size_t>(options.top, table.rowCount) : table.rowCount);
    std::cout << '\n';
    printTable(table);
    double rest = 0;
    for (std::size_t row = table.rowCount; row < all; ++row)
        rest += summary->shareOf(summary->totalsOf(table.layersOf(row)));
    if (table.rowCount < all)
        std::cout << fmt::format("  and {} more, with {}. --top 0 lists all.\n", formatCount(all - table.rowCount),
                                 formatPercent(rest));
}

void printNetwork(const SummaryPtr &summary, const SummaryOptions &options, bool hasModel)
{
    const Graph &graph = summary->graph();
    const auto &latency = summary->statistics.latency;
    std::string size = formatCount(graph.layers.size(), graph.hasLayers ? "layer" : "name");
    const std::uint64_t count = latency ? latency->count : summary->network().info.reportedInferences();
    if ((graph.hasLayers && graph.hasTimeline) || count > 0)
        size += ", " + formatCount(count, "inference");
    std::cout << '\n'
              << printable(fmt::format("{} of {}: {}", summary->title(),
                                       summary->trace->processesOf(summary->network()), size))
              << '\n';
    const Answer answer = Answer::of(*summary);
    if (!answer.latency.empty())
        std::cout << fmt::format("Latency: {}{}{}\n", answer.latency, answer.spread.empty() ? "" : ", ", answer.spread);
    const std::span groups(summary->shapeGroups);
    constexpr std::size_t mostGroups = 5;
    for (const ShapeGroup &group : groups.first(groups.size() > 1 ? std::min(groups.size(), mostGroups) : 0)) {
        std::cout << fmt::format("  median {} for {} on {}\n", formatDuration(group.median),
                                 formatCount(group.inferences, "inference"),
                                 printable(shortened(summary->trace->strings[group.shapes], 80)));
    }
    if (groups.size() > mostGroups)
        std::cout << fmt::format("  and {} more sets of shapes\n", formatCount(groups.size() - mostGroups));
    for (const std::string &sentence : answer.sentences(*summary))
        std::cout << printable(sentence) << '\n';
    if (!summary->findings.empty())
        std::cout << "\nFindings, by the time at stake:\n";
    for (const Finding &found : summary->findings) {
        const std::string advice =
            found.kind == finding::warmUp ? fmt::format(" --skip {} leaves it out.", raw(found.inferences->end)) : "";
        const std::string indent(graph.costUnit == CostUnit::Time ? 12 : 16, ' ');
        std::cout << fmt::format("{:>{}}  {}\n{}{}{}\n", found.stake(), indent.size() - 2, printable(found.headline),
                                 indent, printable(found.evidence), advice);
        if (!found.advice.empty())
            std::cout << indent << printable(found.advice) << '\n';
    }
    if (!graph.layers.empty())
        printCosts(summary, options, hasModel);
}

void printSummary(const Document &document, const SummaryOptions &options)
{
    const Trace &trace = *document.trace();
    std::cout << fmt::format("{} ({}): {}\n", printable(document.name()), trace.format, trace.describeSize());
    if (document.coverage.skip > 0)
        std::cout << fmt::format("Left out of each network: the first {}\n",
                                 formatCount(document.coverage.skip, "inference"));
    if (document.model())
        std::cout << "Model: " << printable(document.model()->attachment.report()) << '\n';
    for (const std::string &note : trace.notes)
        std::cout << "Note: " << printable(note) << '\n';
    for (const SummaryPtr &summary : summarise(document))
        printNetwork(summary, options, document.model() != nullptr);
    if (const auto counters = sampledCounters(trace); !counters.empty()) {
        std::cout << '\n';
        printTable(
            {counters.size(),
             {{{}, "Counter", Unit::Text, [&](std::size_t row) { return counters[row]->info.name; }},
              {{}, "Samples", Unit::Count, [&](std::size_t row) { return counters[row]->samples.size(); }},
              {{}, "Sum", Unit::Id, [&](std::size_t row) { return fmt::format("{:.15g}", counters[row]->sum()); }},
              {{}, "Units", Unit::Text, [&](std::size_t row) { return counters[row]->info.units; }}}});
    }
}

} // namespace

Json summaryJson(const Document &document, Grouping grouping)
{
    const Trace &trace = *document.trace();
    const Attachment *model = document.model() ? &document.model()->attachment : nullptr;
    const std::vector<SummaryPtr> summaries = summarise(document);
    Json networks = Json::array();
    for (const SummaryPtr &summary : summaries)
        networks.push_back(networkJson(summary, model != nullptr, grouping));
    Json counters = Json::array();
    for (const Counter *counter : sampledCounters(trace))
        counters.push_back(counterJson(*counter));
    Json problems = Json::array();
    for (const Problem &found : trace.problems) {
        problems.push_back({{"kind", found.kind},
                            {"count", found.count},
                            {"offset", orNull(found.offset)},
                            {"message", found.message}});
    }
    Json summary{{"schema", 1},
                 {"format", trace.format},
                 {"spans", trace.drawnSpanCount()},
                 {"threads", trace.threadsWithEvents()},
                 {"networks", std::move(networks)},
                 {"counters", std::move(counters)},
                 {"problems", std::move(problems)},
                 {"findings", findingsJson(summaries)},
                 {"notes", trace.notes}};
    if (model)
        summary["model"] = {
            {"matched_layers", model->matchedLayers()}, {"layers", model->layers()}, {"message", model->report()}};
    return summary;
}

ExitCode runSummary(const SummaryOptions &options)
{
    const Result<Document> document = openDocument(options.document);
    if (!document)
        return fail(document.error());
    if (options.json)
        printJson(summaryJson(*document, options.grouping));
    else
        printSummary(*document, options);
    return ExitCode::Done;
}

} // namespace layerline
