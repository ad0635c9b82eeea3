#include "app/commands/summary.h"

#include "app/commands/findings.h"
#include "app/commands/json.h"
#include "decoder/formats/model_files/model_loader.h"
#include "decoder/loader.h"
#include "model/base/text.h"
#include "model/operators/macs.h"
#include "model/statistics/statistics.h"

#include <fmt/core.h>

#include <cmath>
#include <iostream>

namespace layerline {
namespace {

std::vector<NetworkStatistics> statisticsAfter(const Trace &trace, std::uint32_t skip)
{
    std::vector<NetworkStatistics> networks;
    for (const NetworkId network : trace.networkIds())
        networks.push_back(computeStatistics(trace, network, {.first = InferenceId{skip}}));
    return networks;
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

Json operationJson(const Operation &operation)
{
    const auto textOrNull = [](const std::string &text) { return text.empty() ? Json() : Json(text); };
    return {{"op", textOrNull(operation.type)},
            {"output_shape", operation.outputs.empty() ? Json() : Json(operation.outputs[0].shape)},
            {"macs", orNull(operation.macs)},
            {"weight_bytes", orNull(operation.weightBytes)},
            {"model_name", textOrNull(operation.modelName)}};
}

Json networkJson(const Trace &trace, const NetworkStatistics &statistics, bool withOperations)
{
    const Network &network = trace[statistics.network];
    Json layers = Json::array();
    for (const LayerId id : network.graph->ids()) {
        const Layer &layer = (*network.graph)[id];
        Json entry{{"name", layer.name}, {"backend", orNull(layer.backend)}, {"inputs", layer.inputs}};
        entry.update(toJson(statistics[id].durations));
        if (withOperations)
            entry.update(operationJson(layer.operation.value_or(Operation())));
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

std::vector<std::string> operationCells(const Layer &layer, const LayerStatistics &statistics)
{
    const Operation operation = layer.operation.value_or(Operation());
    const std::optional<double> rate = macRate(layer, statistics);
    return {operation.type.empty() ? "-" : operation.type,
            operation.outputs.empty() ? "-" : formatShape(operation.outputs[0].shape),
            operation.macs ? formatQuantity(static_cast<double>(*operation.macs)) : "-",
            rate ? formatQuantity(*rate) : "-"};
}

void printNetwork(const Trace &trace, const NetworkStatistics &statistics, bool withOperations)
{
    const Network &network = trace[statistics.network];
    const Graph &graph = *network.graph;
    const auto &latency = statistics.latency;
    // Without a graph, the layers are only the names of spans.
    const bool hasLayers = graph.hasLayers;
    std::string size = formatCount(graph.layers.size(), hasLayers ? "layer" : "name");
    if (hasLayers || latency)
        size += ", " + formatCount(latency ? latency->count : 0, "inference");
    std::cout << '\n'
              << printable(fmt::format("{} of {}: {}", trace.title(statistics.network),
                                       trace.title(network.info.process), size))
              << '\n';
    if (latency) {
        std::cout << fmt::format("Latency: median {}, p95 {}, min {}, max {}\n", formatDuration(latency->median),
                                 formatDuration(latency->p95), formatDuration(latency->min),
                                 formatDuration(latency->max));
    }
    if (graph.layers.empty())
        return;

    std::vector<TextTable::Heading> headings{{hasLayers ? "Layer" : "Name", TextTable::Align::Left},
                                             {"Share"},
                                             {"Count"},
                                             {"Total"},
                                             {"Min"},
                                             {"Median"},
                                             {"p95"},
                                             {"Max"}};
    if (hasLayers)
        headings.insert(headings.begin() + 1, {"Backend", TextTable::Align::Left});
    if (withOperations) {
        headings.insert(
            headings.end(),
            {{"Operator", TextTable::Align::Left}, {"Output", TextTable::Align::Left}, {"MACs"}, {"MACs/s"}});
    }
    TextTable table(headings);
    for (const LayerId id : statistics.heaviestFirst()) {
        std::vector<std::string> row{graph[id].name};
        if (hasLayers)
            row.push_back(graph[id].backend.value_or("-"));
        if (const auto &times = statistics[id].durations) {
            row.insert(row.end(), {formatPercent(statistics.share(id)), formatCount(times->count)});
            for (const Nanoseconds time : {times->total, times->min, times->median, times->p95, times->max})
                row.push_back(formatDuration(time));
        } else {
            row.insert(row.end(), {"-", "0"});
        }
        if (withOperations) {
            const auto cells = operationCells(graph[id], statistics[id]);
            row.resize(headings.size() - cells.size());
            row.insert(row.end(), cells.begin(), cells.end());
        }
        table.addRow(row);
    }
    std::cout << '\n';
    table.print();
}

void printSummary(const Trace &trace, const SummaryOptions &options, const Attachment *model)
{
    const std::size_t threads = trace.threadsWithEvents().size();
    std::cout << fmt::format("{} ({}): {}{} over {}\n", printable(options.file.filename().string()), trace.format,
                             formatCount(trace.drawnSpanCount(), "span"),
                             threads > 0 ? " on " + formatCount(threads, "thread") : "",
                             formatDuration(trace.extent.duration()));
    if (options.skip > 0)
        std::cout << fmt::format("Left out of each network: the first {}\n", formatCount(options.skip, "inference"));
    if (model)
        std::cout << "Model: " << printable(model->report()) << '\n';
    for (const std::string &note : trace.notes)
        std::cout << "Note: " << printable(note) << '\n';
    const std::vector<NetworkStatistics> networks = statisticsAfter(trace, options.skip);
    std::vector<std::vector<Finding>> findings(networks.size());
    for (Finding &found : computeFindings(trace, networks))
        findings[raw(found.network)].push_back(std::move(found));
    for (const NetworkStatistics &statistics : networks) {
        printNetwork(trace, statistics, model != nullptr);
        printFindings(findings[raw(statistics.network)]);
    }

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

Json summaryJson(const Trace &trace, std::uint32_t skip, const Attachment *model)
{
    const std::vector<NetworkStatistics> statistics = statisticsAfter(trace, skip);
    Json networks = Json::array();
    for (const NetworkStatistics &network : statistics)
        networks.push_back(networkJson(trace, network, model != nullptr));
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
                 {"findings", findingsJson(trace, statistics)},
                 {"notes", trace.notes}};
    if (model)
        summary["model"] = {
            {"matched_layers", model->matchedLayers()}, {"layers", model->layers()}, {"message", model->report()}};
    return summary;
}

Result<DescribedTrace> loadWithModel(const std::filesystem::path &file,
                                     const std::optional<std::filesystem::path> &modelPath)
{
    // The model first, so that a mistake in its name does not cost the reading of a long capture.
    const Result<ModelFile> model = modelPath ? loadModel(*modelPath) : ModelFile();
    if (!model)
        return tl::unexpected(model.error());
    const Result<TracePtr> trace = loadForCommand(file);
    if (!trace)
        return tl::unexpected(trace.error());
    if (!modelPath)
        return DescribedTrace{.trace = *trace};
    const Result<Attachment> attachment = Attachment::make(**trace, *model);
    if (!attachment)
        return tl::unexpected(aboutFile(*modelPath, attachment.error()));
    return DescribedTrace{attachment->applyTo(**trace), *attachment};
}

ExitCode runSummary(const SummaryOptions &options)
{
    const Result<DescribedTrace> loaded = loadWithModel(options.file, options.model);
    if (!loaded)
        return fail(loaded.error());
    const Attachment *model = loaded->model ? &*loaded->model : nullptr;
    if (options.json)
        printJson(summaryJson(*loaded->trace, options.skip, model));
    else
        printSummary(*loaded->trace, options, model);
    return ExitCode::Done;
}

} // namespace layerline
