#include "decoder/formats/openvino/counters.h"

#include "decoder/text/fields.h"
#include "model/base/parsing.h"

#include <map>

namespace layerline::openvino {
namespace {

using Device = std::pair<BackendClass, std::string_view>;

Device deviceOfKernel(std::string_view kernel)
{
    if (isOneOf(kernel, {"DPU", "Shave", "SW", "DMA", "UPA"}))
        return {BackendClass::Accelerator, "NPU"};
    if (contains(kernel, "gpu") || contains(kernel, "jit:") || contains(kernel, "__"))
        return {BackendClass::Gpu, "GPU"};
    return {BackendClass::Cpu, "CPU"};
}

// Only some kernels' names tell their device, so each piece of the network goes by those that take most of its time.
void setDevices(std::vector<Layer> &layers)
{
    const auto pieceOf = [](const Layer &layer) {
        return std::string_view(layer.name)
            .substr(0, layer.name.starts_with("subgraph") ? layer.name.find(": ") + 1 : 0);
    };
    std::map<std::string_view, std::map<Device, double>> times;
    for (const Layer &layer : layers)
        times[pieceOf(layer)][deviceOfKernel(layer.attributes.front().value)] += layer.reported->mean;
    for (Layer &layer : layers) {
        const Device device =
            std::ranges::max_element(times[pieceOf(layer)], {}, [](const auto &each) { return each.second; })->first;
        layer.backendClass = device.first;
        layer.backend = device.second;
    }
}

} // namespace

Layer describedLayer(std::string_view name, std::string_view type, std::string_view kernel)
{
    constexpr std::string_view split = "/WithoutBiases";
    const std::string_view source = name.substr(0, name.size() - (name.ends_with(split) ? split.size() : 0));
    const bool isConversion = isOneOf(type, {"Reorder", "Convert", "reorder", "FakeQuantize"});
    const bool isEnd = isOneOf(type, {"Parameter", "Result", "Input", "Output"});
    return {.name = std::string(name),
            .operation = Operation{.type = std::string(type),
                                   .precision = std::string(precisionNamed(kernel.substr(kernel.rfind('_') + 1)))},
            .attributes = {{"kernel", std::string(kernel)}},
            .role = isConversion ? LayerRole::Conversion
                    : isEnd      ? LayerRole::Boundary
                                 : LayerRole::Compute,
            .module = type == "Reorder" ? "" : moduleOfPath(source),
            .sourceName = std::string(source == name ? "" : source)};
}

void Counters::add(const Counter &counter)
{
    const bool hasRun = counter.status.ends_with("EXECUTED") || counter.nanoseconds > 0;
    Layer &layer = m_table.add(describedLayer(counter.name, counter.type, counter.kernel),
                               hasRun ? std::optional(counter.nanoseconds) : std::nullopt);
    layer.isNameCut = counter.mayBeCut && counter.name.ends_with(Layer::cutMark);
}

void Counters::closeTable(Ending ending, std::optional<double> total)
{
    ReportedTable table = std::exchange(m_table, {});
    if (table.layers.empty())
        return;
    // Each row is rounded to a microsecond.
    const bool addsUp =
        !total || std::abs(table.sum() - *total) <= 1000 * static_cast<double>(table.layers.size()) + *total / 100;
    if (ending == Ending::Cut)
        m_builder.problems().report(
            problem::truncated, std::nullopt,
            "A table of counters ends before its total. It counts only if there is no whole one.");
    else if (!addsUp)
        m_builder.problems().report(
            problem::lostData, std::nullopt,
            "The counters of a table do not add up to its total: some rows are missing or damaged.");
    table.isWhole = ending == Ending::Whole && addsUp;
    table.latency = table.isWhole ? table.sum() : total;
    if (m_isSorted) {
        std::ranges::stable_sort(
            table.layers, {}, [](const Layer &layer) { return std::pair(std::string_view(layer.name), layer.type()); });
        for (Layer &layer : table.layers)
            layer.isNameCut = false; // Their order no longer tells them apart.
    }
    // A request that never ran has nothing to add to the mean.
    if (table.sum() > 0)
        m_tables.add(std::move(table));
}

void Counters::closeRun(const std::optional<Figures> &latency)
{
    closeTable(Ending::Cut);
    for (auto &[info, layers] : std::exchange(m_tables, {}).take()) {
        std::erase_if(layers, [](const Layer &layer) { return !layer.reported; });
        for (Layer &layer : layers)
            layer.reported = {.mean = layer.reported->mean};
        setDevices(layers);
        m_builder.setFormat("openvino");
        m_hasNetworks = true;
        addReportedNetwork(m_builder,
                           {.process = m_builder.addProcess({.name = "OpenVINO"}),
                            .reportedLatency = latency || !info.reportedLatency
                                                   ? latency
                                                   : Figures{.mean = info.reportedLatency->mean},
                            .onUnaccountedTime = "Requests wait for each other, and inputs and outputs are copied. Try "
                                                 "-hint latency, and tensors in the model's own layout and precision."},
                           std::move(layers));
    }
}

Status Counters::conclude(const std::optional<Figures> &latency)
{
    closeRun(latency);
    return m_hasNetworks
               ? Status()
               : refuse("These counters of OpenVINO have no layer that ran. Run benchmark_app with -pc or "
                        "-report_type average_counters, and keep all that it writes, with its columns unchanged.");
}

} // namespace layerline::openvino
