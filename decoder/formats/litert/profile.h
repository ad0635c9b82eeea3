#pragma once

// What benchmark_model reports of one run, whether as text, CSV or protobuf.

#include "model/trace/network.h"

#include <map>
#include <set>

namespace layerline::litert {

constexpr std::size_t maxRows = 500'000;
constexpr std::size_t maxBlocks = 10'000;

// Figures above these are damage. They keep every product of them finite.
constexpr double longestCall = 1e15;
constexpr double mostCalls = 1e12;

struct Row {
    std::string type;
    std::string name; // "[outputs]:node", "Delegate/kernel:number", or "AllocateTensors/0" for the runtime's own work.
    ReportedCost cost;

    double costOfInference() const { return cost.mean * cost.calls; }
};

// The rows of one subgraph, or those inside all delegates.
struct Block {
    std::optional<std::uint32_t> subgraph = 0; // Empty for the rows inside delegates.
    std::string name;
    std::vector<Row> rows;
    std::optional<Figures> timings; // Of the sum of its rows, over the inferences that ran it.
    bool isWhole = true;
};

struct Run {
    std::string model;
    std::vector<Block> blocks;
    std::optional<Figures> wallTime;
    std::optional<double> initialisation; // In nanoseconds.
    std::string appliedDelegate;          // As the log calls it: "GPU", "EXTERNAL".
    std::set<std::string, std::less<>> delegateTypes;
    std::map<std::string, std::string, std::less<>> refusals; // Why a delegate did not take a type of operator.
};

} // namespace layerline::litert
