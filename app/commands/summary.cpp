#include "app/commands/summary.h"

#include "model/statistics.h"
#include "model/text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <iostream>

namespace layerline {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
Json orNull(const std::optional<T> &value)
{
    return value ? Json(*value) : Json();
}

NetworkStatistics statisticsAfter(const Trace &trace, NetworkId network, std::uint32_t skip)
{
    return computeStatistics(trace, network, {.first = InferenceId{skip}});
}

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

Json toJson(const std::optional<Distribution> &distribution)
{
    const auto member = [&](Nanoseconds Distribution::*field) {
        return distribution ? Json(*distribution.*field) : Json();
    };
    return {{"count", distribution ? distribution->count : 0},
            {"total_ns", distribution ? distribution->total : 0},
            {"min_ns", member(&Distribution::min)},
            {"median_ns", member(&Distribution::median)},
            {"p95_ns", member(&Distribution::p95)},
            {"max_ns", member(&Distribution::max)}};
}

Json networkJson(const Trace &trace, const NetworkStatistics &statistics)
{
    const Network &network = trace[statistics.network];
    Json layers = Json::array();
    for (const LayerId id : network.graph->ids()) {
        const Layer &layer = (*network.graph)[id];
        Json entry{{"name", layer.name}, {"backend", orNull(layer.backend)}, {"inputs", layer.inputs}};
        entry.update(toJson(statistics[id].durations));
        layers.push_back(std::move(entry));
    }
    return {{"pid", orNull(trace[network.info.process].pid)},
            {"inferences", toJson(statistics.latency)},
            {"layers", std::move(layers)}};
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

void printNetwork(const Trace &trace, const NetworkStatistics &statistics)
{
    const Network &network = trace[statistics.network];
    const Graph &graph = *network.graph;
    const auto &latency = statistics.latency;
    std::cout << '\n'
              << printable(fmt::format("{} of {}: {}, {}", trace.title(statistics.network),
                                       trace.title(network.info.process), formatCount(graph.layers.size(), "layer"),
                                       formatCount(latency ? latency->count : 0, "inference")))
              << '\n';
    if (latency) {
        std::cout << fmt::format("Latency: median {}, p95 {}, min {}, max {}\n", formatDuration(latency->median),
                                 formatDuration(latency->p95), formatDuration(latency->min),
                                 formatDuration(latency->max));
    }
    if (graph.layers.empty())
        return;

    std::vector<LayerId> byCost = toVector(graph.ids());
    std::ranges::stable_sort(byCost, std::greater(), [&](LayerId id) { return statistics[id].total(); });
    TextTable table({{"Layer", TextTable::Align::Left},
                     {"Backend", TextTable::Align::Left},
                     {"Share"},
                     {"Count"},
                     {"Total"},
                     {"Min"},
                     {"Median"},
                     {"p95"},
                     {"Max"}});
    for (const LayerId id : byCost) {
        std::vector<std::string> row{graph[id].name, graph[id].backend.value_or("-")};
        if (const auto &times = statistics[id].durations) {
            row.insert(row.end(), {formatPercent(statistics.share(id)), formatCount(times->count)});
            for (const Nanoseconds time : {times->total, times->min, times->median, times->p95, times->max})
                row.push_back(formatDuration(time));
        } else {
            row.insert(row.end(), {"-", "0"});
        }
        table.addRow(row);
    }
    std::cout << '\n';
    table.print();
}

void printSummary(const Trace &trace, const SummaryOptions &options)
{
    std::cout << fmt::format("{} ({}): {} on {} over {}\n", printable(options.file.filename().string()), trace.format,
                             formatCount(trace.drawnSpanCount(), "span"),
                             formatCount(trace.threadsWithEvents().size(), "thread"),
                             formatDuration(trace.extent.duration()));
    if (options.skip > 0)
        std::cout << fmt::format("Left out of each network: the first {}\n", formatCount(options.skip, "inference"));
    for (const std::string &note : trace.notes)
        std::cout << "Note: " << printable(note) << '\n';
    for (const NetworkId network : trace.networkIds())
        printNetwork(trace, statisticsAfter(trace, network, options.skip));

    if (const auto counters = sampledCounters(trace); !counters.empty()) {
        TextTable table({{"Counter", TextTable::Align::Left}, {"Samples"}, {"Sum"}, {"Units", TextTable::Align::Left}});
        for (const Counter *counter : counters) {
            table.addRow({counter->info.name, formatCount(counter->samples.size()),
                          fmt::format("{:.15g}", counter->sum()), counter->info.units});
        }
        std::cout << '\n';
        table.print();
    }
}

} // namespace

Json summaryJson(const Trace &trace, std::uint32_t skip)
{
    Json networks = Json::array();
    for (const NetworkId network : trace.networkIds())
        networks.push_back(networkJson(trace, statisticsAfter(trace, network, skip)));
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
    return {{"schema", 1},
            {"format", trace.format},
            {"spans", trace.drawnSpanCount()},
            {"threads", trace.threadsWithEvents()},
            {"networks", std::move(networks)},
            {"counters", std::move(counters)},
            {"problems", std::move(problems)},
            {"findings", Json::array()},
            {"notes", trace.notes}};
}

ExitCode runSummary(const SummaryOptions &options)
{
    const Result<TracePtr> trace = loadForCommand(options.file);
    if (!trace)
        return fail(trace.error());
    if (options.json)
        printJson(summaryJson(**trace, options.skip));
    else
        printSummary(**trace, options);
    return ExitCode::Done;
}

} // namespace layerline
