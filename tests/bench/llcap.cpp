// The size of a recording beside the raw stream's and plain zstd's, and what ten times the input costs to open.

#include "decoder/llcap/blocks.h"
#include "support/stream_generator.h"

#include <fmt/core.h>
#include <zstd.h>

#include <fstream>
#include <random>
#include <sys/resource.h>

using namespace layerline;
using namespace layerline::test;

namespace {

struct Sizes {
    double raw = 0;
    double plainZstd = 0;
    double recording = 0;
};

// A branching network of 100 layers on two threads, as a live connection at 30 inferences a second records it: a
// record for each inference, and a block for every twelve.
Sizes record(const std::filesystem::path &path, std::size_t inferences)
{
    const std::vector<LayerSpec> layers = branchingLayers(100);
    StreamWriter writer;
    const std::array networks{writer.begin().loadNetwork(layers), writer.loadNetwork(layers)};
    std::mt19937 random(1);
    std::lognormal_distribution jitter(0.0, 0.1);
    std::vector<Nanoseconds> durations(layers.size());
    std::ofstream file(path, std::ios::binary);
    llcap::BlockWriter blocks;
    Buffer stream;
    Sizes sizes;
    for (std::size_t index = 0; index < inferences; ++index) {
        for (std::size_t layer = 0; layer < layers.size(); ++layer)
            durations[layer] = std::llround(static_cast<double>(5000 << layer % 8) * jitter(random));
        writer.switchThread(100 + index % 2);
        writer.inference(networks[index % 2], static_cast<Nanoseconds>(index + 1) * 33'333'333, durations,
                         std::llround(3000 * jitter(random)));
        const Buffer bytes = writer.take();
        blocks.add(llcap::Data{{}, bytes});
        blocks.add(llcap::Pause{});
        stream.insert(stream.end(), bytes.begin(), bytes.end());
        if (const bool isLast = index + 1 == inferences; isLast || index % 12 == 11) {
            file << asText(blocks.seal(isLast));
            Buffer room(ZSTD_compressBound(stream.size()));
            sizes.plainZstd +=
                static_cast<double>(ZSTD_compress(room.data(), room.size(), stream.data(), stream.size(), 3));
            sizes.raw += static_cast<double>(std::exchange(stream, {}).size());
        }
    }
    sizes.recording = static_cast<double>(file.tellp());
    return sizes;
}

struct Cost {
    double seconds = std::numeric_limits<double>::max();
    double mebibytes = 0;
};

// The best of three. The memory is the most that any child has had, so the smaller file must come first.
Cost summarise(const std::filesystem::path &path)
{
    Cost cost;
    for (int round = 0; round < 3; ++round) {
        const auto start = std::chrono::steady_clock::now();
        if (const ProgramResult result = runLayerline({"summary", path}); result.exitCode != 0)
            throw std::runtime_error(result.errors);
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        cost.seconds = std::min(cost.seconds, elapsed.count());
    }
    rusage usage{};
    ::getrusage(RUSAGE_CHILDREN, &usage);
    cost.mebibytes = static_cast<double>(usage.ru_maxrss) / 1024;
    return cost;
}

} // namespace

int main()
{
    const ScratchFolder folder;
    record(folder / "small.llcap", 4000);
    const Sizes sizes = record(folder / "large.llcap", 40'000);
    fmt::print("4 million executions, {:.0f} MB: .llcap is 1/{:.1f} of that (target: 1/6), plain zstd -3 is 1/{:.1f}\n",
               sizes.raw / 1e6, sizes.raw / sizes.recording, sizes.raw / sizes.plainZstd);
    const Cost small = summarise(folder / "small.llcap");
    const Cost large = summarise(folder / "large.llcap");
    fmt::print("summary of ten times the input: {:.2f} s to {:.2f} s, {:.1f}x; {:.0f} MiB to {:.0f} MiB, {:.1f}x "
               "(target: 11x each)\n",
               small.seconds, large.seconds, large.seconds / small.seconds, small.mebibytes, large.mebibytes,
               large.mebibytes / small.mebibytes);
}
