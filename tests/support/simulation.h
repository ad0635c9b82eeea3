#pragma once

#include "model/trace/trace_builder.h"

#include <functional>
#include <random>

namespace layerline::test {

// A network whose layers run one after another, for as long as a test says. Their names and backends mean
// what they do in Arm NN.
struct Simulation {
    Capabilities capabilities;
    std::vector<Layer> layers;
    std::vector<Nanoseconds> times;
    std::size_t inferenceCount = 50;
    Nanoseconds gap = 0; // Before each layer.
    // Skewed noise: the logarithm's deviation for each execution and for each whole inference, and the chance that an
    // execution stalls for up to twenty times its length.
    double noise = 0;
    double sharedNoise = 0;
    double stallChance = 0;
    std::uint32_t seed = 1;
    std::function<double(std::size_t inference, std::size_t layer)> factor;
    std::function<std::string(std::size_t inference)> shapes;

    // Layers named "layer0" and so on, on CpuAcc, each reading the one before.
    static Simulation chain(std::vector<Nanoseconds> times);
    // Eight heavy layers, then twelve tiny ones, in the proportions of a real convolutional network.
    static Simulation convolutional();

    // Another run of it on a busy machine, with the variation of real ones: of a run's speed, of heavy and of light
    // layers against that, within a run, and in stalls. The figures are fitted to 16 runs each of Arm NN and ONNX
    // Runtime.
    Simulation rerun(std::uint32_t withSeed) const;
    LayerId add(std::string name, Nanoseconds time, std::vector<LayerId> inputs, std::string backend = "CpuAcc");
    // On a thread of its own, from time zero.
    NetworkId addTo(TraceBuilder &builder) const;
    TracePtr run() const;
};

} // namespace layerline::test
