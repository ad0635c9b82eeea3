// The size of a recording beside the raw stream's and plain zstd's, and what ten times the input costs to open.

#include "app/export/llcap_writer.h"
#include "measure.h"
#include "support/stream_generator.h"

#include <fmt/format.h>
#include <zstd.h>

#include <fstream>
#include <random>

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

} // namespace

int main()
{
    const ScratchFolder folder;
    record(folder / "small.llcap", 4000);
    const Sizes sizes = record(folder / "large.llcap", 40'000);
    fmt::print("4 million executions, {:.0f} MB: .llcap is 1/{:.1f} of that (target: 1/6), plain zstd -3 is 1/{:.1f}\n",
               sizes.raw / 1e6, sizes.raw / sizes.recording, sizes.raw / sizes.plainZstd);
    const auto costOf = [&](std::string_view name) {
        return measure(3, [&] { return load(folder / name)->problems.empty(); });
    };
    const Cost tenth = costOf("small.llcap");
    const Cost whole = costOf("large.llcap");
    fmt::print("opened in {:.2f} s of CPU and {:.0f} MiB; first spans after {:.0f} ms (target: 300 ms)\n",
               whole.seconds, whole.mebibytes, millisecondsToFirstSpans(folder / "large.llcap"));
    printScaling(tenth, whole);
}
