#pragma once

#include "model/analysis/summary.h"

namespace layerline {

// The inferences that took longer than a budget, and why.
struct Misses {
    Nanoseconds budget = 0;
    std::uint64_t inferences = 0;
    std::uint64_t missed = 0;
    std::vector<std::pair<std::string, std::uint64_t>> causes; // The commonest first. Of a sample, if many missed.

    // Of a network with a timeline. If it is stopped, the result is partial and should be thrown away.
    static Misses of(const Summary &summary, Nanoseconds budget, const std::stop_token &stop = {});
    // "14 of 300 inferences (4.7%) miss the budget of 10.0 ms: conv1 stalled (9), warm-up (3), gaps (2)."
    std::string sentence() const;
};

// "conv1 stalled", "warm-up". Empty for an inference that took the usual time.
std::string briefCause(const Summary &summary, InferenceId id);

} // namespace layerline
