// What ten times the layers, networks, threads, tracks or runs cost whole commands, the window's first picture
// included. Each thing has the same amount of work at both sizes. With an argument, only that case.

#include "measure.h"
#include "support/stream_generator.h"

#include <fmt/os.h>

#include <fstream>
#include <random>

using namespace layerline;
using namespace layerline::test;

namespace {

using Path = std::filesystem::path;

// The inferences take the networks and the threads in turn.
void writeStream(const Path &path, const StreamRecipe &recipe)
{
    std::minstd_rand random(recipe.seed);
    StreamWriter writer;
    writer.begin();
    std::vector<WrittenNetwork> networks;
    while (networks.size() < recipe.networks)
        networks.push_back(writer.loadNetwork(branchingLayers(recipe.layers)));
    std::ofstream file(path, std::ios::binary);
    std::vector<Nanoseconds> durations(recipe.layers);
    Nanoseconds time = 1'000'000;
    for (std::size_t inference = 0; inference < recipe.inferences; ++inference) {
        for (std::size_t layer = 0; layer < recipe.layers; ++layer)
            durations[layer] = static_cast<Nanoseconds>((5000 + random() % 500) << layer % 6);
        file << asText(writer.take());
        writer.switchThread(5000 + inference % recipe.threads);
        time = writer.inference(networks[inference % networks.size()], time, durations) + 1000;
    }
    file << asText(writer.take());
}

void writeTracks(const Path &path, std::size_t tracks)
{
    auto file = fmt::output_file(path.string());
    for (std::size_t at = 0; at < 20 * tracks; ++at) {
        file.print(R"({}{{"pid":{},"tid":{},"ts":{},"dur":5,"ph":"X","name":"op{}"}})", at == 0 ? "[" : ",\n",
                   1 + at % tracks / 10, 1 + at % tracks, 10 * at, at % 50);
    }
    file.print("]");
}

void writeRuns(const Path &path, std::size_t runs)
{
    for (std::uint32_t run = 0; run < 2 * runs; ++run) {
        const Path side = path / (run < runs ? "base" : "new");
        std::filesystem::create_directories(side);
        writeStream(side / fmt::format("{}.bin", run),
                    {.inferences = 50, .threads = 1, .networks = 1, .seed = run + 1});
    }
}

struct Case {
    std::string_view things;
    std::size_t most;
    void (*write)(const Path &, std::size_t count);
};

const std::array cases{
    Case{"layers", 50'000, [](const Path &path, std::size_t count) { writeStream(path, {count, 20, 1, 1}); }},
    Case{"networks", 5'000, [](const Path &path, std::size_t count) { writeStream(path, {20, 10 * count, 1, count}); }},
    Case{"threads", 10'000, [](const Path &path, std::size_t count) { writeStream(path, {20, 5 * count, count, 1}); }},
    Case{"tracks", 50'000, writeTracks},
    Case{"runs", 200, writeRuns},
};

// Of the command, and of the window.
std::array<ProgramCost, 2> costsOf(const Case &each, std::size_t count)
{
    const ScratchFolder folder;
    const Path input = folder / "input";
    apart([&] { each.write(input, count); });
    using Arguments = std::vector<std::string>;
    const bool areRuns = std::filesystem::is_directory(input);
    Arguments window = areRuns ? Arguments{input / "new", "--baseline", input / "base"} : Arguments{input};
    window.insert(window.end(), {"--screenshot", folder / "picture.png"});

    std::array<ProgramCost, 2> costs;
    for (int round = 0; round < 3; ++round)
        costs[0].run(builtProgram("layerline"),
                     areRuns ? Arguments{"compare", input / "base", input / "new"} : Arguments{"summary", input});
    costs[1].run(builtProgram("layerline"), window);
    return costs;
}

} // namespace

int main(int argumentCount, char **arguments)
{
    for (const Case &each : cases) {
        if (argumentCount > 1 && arguments[1] != each.things)
            continue;
        const auto tenth = costsOf(each, each.most / 10);
        const auto whole = costsOf(each, each.most);
        for (const std::size_t at : {0, 1}) {
            fmt::print("{} {}, {}: {:.2f} s of CPU, {:.0f} MiB\n", each.most, each.things,
                       at == 0 ? "command" : "window", whole[at].seconds, whole[at].mebibytes);
            printScaling(tenth[at], whole[at]);
        }
    }
}
