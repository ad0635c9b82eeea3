#pragma once

#include "model/document/document.h"
#include "model/statistics/costs.h"

namespace layerline {

// What is kept of one run, which is one process's use of a network. Runs differ from each other far more than the
// inferences of one do, so the run is the unit of every comparison.
struct RunTimes {
    struct OfLayer {
        // The logarithm of its median time in an inference, or with no inferences, in an execution.
        double level = 0;
        double reachDown = 0; // How far the run's own noise leaves that open.
        double reachUp = 0;
        double cost = 0;        // In an inference, or with no inferences, in all.
        Nanoseconds median = 0; // Of its executions, or their mean if only that is known.
        bool hasFewValues = false;
    };

    std::vector<std::optional<OfLayer>> layers;
    std::optional<Nanoseconds> latency;
    std::optional<Nanoseconds> p95;
    std::uint64_t inferences = 0;
    double gap = 0; // Without the profiler's own part, which a busy machine makes many times as long.
    // What an inference takes when nothing stalls it: its parts' medians together. On a busy machine the median latency
    // is several times that.
    double steady = 0;
    double whole = 0; // The same in the unit of its layers, against which their costs are weighed.

    // The shift that its layers share, against these levels.
    double speedAgainst(std::span<const std::optional<double>> levels) const;
};

// The runs of one network in one build. Its costs, and the ids of all its layers, are those of the first.
struct Side : Costs {
    std::string name;
    std::vector<RunTimes> runs;

    static Side of(const Costs &costs, std::string name = {}, const std::stop_token &stop = {});
    // False for costs that are of another network, or that lack the inferences which the others have.
    bool add(const Costs &costs, const std::stop_token &stop = {});

    bool hasInferences() const { return statistics.latency || !graph().hasTimeline; }
    // Each of these is the median over the runs.
    std::optional<Nanoseconds> median(std::optional<Nanoseconds> RunTimes::*figure) const;
    std::optional<Nanoseconds> medianOfLayer(LayerId layer) const;
    double costOf(LayerId layer) const;
    // Its latency; or where layers are counted in cycles, their sum.
    std::optional<Nanoseconds> wholeCost() const;

    // "5 runs of 30 inferences"
    std::string size() const;
};

// A side for each network of its first run.
struct Build {
    std::string name;
    TracePtr first;
    std::vector<Side> networks; // Without runs for one that never ran.

    // False if nothing of the run could be used.
    bool add(const Document &run, const std::stop_token &stop = {});
};

// Enough of a layer's durations for a histogram, or with no layer, of the latencies. None for reported figures.
std::vector<Nanoseconds> sampleTimes(const Costs &side, std::optional<LayerId> layer);

} // namespace layerline
