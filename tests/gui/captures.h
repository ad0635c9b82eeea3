#pragma once

#include "support/stream_writer.h"

namespace layerline::test {

// The ids of diamondLayers().
constexpr LayerId inputLayer{0}, convLayer{1}, leftLayer{2}, rightLayer{3}, addLayer{4};

constexpr Nanoseconds firstTimestamp = 1'700'000'000'000'000'001; // No double holds it.
constexpr std::size_t diamondInferences = 20;
constexpr InferenceId stalledInference{13};

// diamondLayers(), with conv the heaviest. Each inference is a little slower than the last, and left stalls in one.
inline Buffer diamondCapture()
{
    Nanoseconds time = firstTimestamp;
    StreamWriter writer;
    const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers(), time);
    for (const InferenceId id : idsBetween<InferenceId>(0, diamondInferences)) {
        const Nanoseconds left = id == stalledInference ? 900'000 : 200'000;
        const std::array<Nanoseconds, 6> durations{50'000, 400'000 + Nanoseconds{raw(id)}, left, 100'000, 60'000,
                                                   40'000};
        time = writer.inference(network, time, durations, 5'000) + 100'000;
    }
    return writer.take();
}

} // namespace layerline::test
