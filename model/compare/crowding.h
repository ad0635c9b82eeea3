#pragma once

#include <optional>
#include <vector>

namespace layerline {

// By layer, logarithms of times.
using LayerSamples = std::vector<std::vector<double>>;

// A run whose thread had only part of a CPU. There a heavy layer is interrupted more often than not, so its median is
// the scheduler's, and only its fastest executions are its own.
struct Crowding {
    double slowdown = 0;      // As a shift.
    double shortestStall = 0; // About one turn on the CPU, in nanoseconds.

    // From samples whose inferences' own speed is taken out, so that a slower clock is no stall. Stalls must be spread
    // over the layers, which tells them from a layer that is at times slow of itself.
    static std::optional<Crowding> of(const LayerSamples &samples);

    static void keepFastest(std::vector<double> &values);
    // A layer that outlasts a turn may never have run in one piece.
    double reachBelow(double level) const;
};

} // namespace layerline
