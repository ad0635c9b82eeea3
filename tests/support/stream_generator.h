#pragma once

// Arm NN streams of any size, as a busy application would send them.

#include "support/stream_writer.h"

#include <functional>

namespace layerline::test {

struct StreamRecipe {
    std::size_t layers = 100;
    std::size_t inferences = 100; // In all, taken in turn by whichever thread is free.
    std::size_t threads = 2;
    std::size_t networks = 2; // Threads share them if there are fewer.
    std::uint32_t seed = 1;
    StreamOptions options;
};

// What a reader should find in a generated stream.
struct GeneratedNetwork {
    std::size_t inferences = 0;
    Nanoseconds latencyTotal = 0;
    std::vector<Nanoseconds> layerTotals;
};

// A stem, then residual and inception blocks in name scopes, some with long skip edges, and one output.
std::vector<LayerSpec> branchingLayers(std::size_t count, std::uint32_t seed = 1);

// Hands over the stream a megabyte or so at a time. The threads run at once, so their packets and GUIDs interleave.
std::vector<GeneratedNetwork> generateStream(const StreamRecipe &recipe, const std::function<void(Bytes)> &take);
Buffer generateStream(const StreamRecipe &recipe);
std::vector<GeneratedNetwork> generateStream(const StreamRecipe &recipe, const std::filesystem::path &file);

} // namespace layerline::test
