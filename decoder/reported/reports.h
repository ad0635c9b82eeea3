#pragma once

// For runtimes that print a table of layers for each inference, or one of averages.

#include "model/trace/trace_builder.h"

#include <absl/container/flat_hash_map.h>

namespace layerline {

constexpr std::size_t maxReportedLayers = 200'000;
constexpr std::size_t maxReportedCosts = 100'000'000;

struct ReportedTable {
    std::string name; // Of its network.
    std::vector<Layer> layers;
    std::optional<double> latency;
    std::optional<double> layerTime; // Where its layers are counted in cycles.
    bool isWhole = true;

    Layer &add(Layer layer, std::optional<double> cost);
    double sum() const;
};

// Tables with the same rows are inferences of one network.
class RepeatedTables
{
public:
    struct Averages {
        NetworkInfo info;
        std::vector<Layer> layers;
    };

    void add(ReportedTable table);
    bool isEmpty() const { return m_networks.empty(); }

    // Tables that lack rows count only if there is no whole one.
    std::vector<Averages> take();

private:
    struct Repeats {
        ReportedTable first;
        std::vector<std::vector<double>> costs; // By layer, and then by table.
        std::vector<Nanoseconds> latencies;
        std::vector<double> layerTimes;
        std::uint64_t count = 0;
    };

    static Averages averagesOf(Repeats &repeats);

    std::vector<Repeats> m_networks;
    absl::flat_hash_map<std::string, std::size_t> m_byRows;
    std::size_t m_layerCount = 0;
    std::size_t m_costCount = 0;
};

void addReportedNetwork(TraceBuilder &builder, NetworkInfo info, std::vector<Layer> layers,
                        Capabilities capabilities = reportedLayers);

// A layer that its file knows only by type and position, as "CONV_2D:4".
Layer numberedLayer(std::string_view type, std::size_t position);

} // namespace layerline
