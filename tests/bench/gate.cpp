// How often `compare --fail-over 10` is wrong. Give it FOLDER LAYER pairs: FOLDER/same holds ten or more runs of one
// build, and FOLDER/slower five or more of a build in which LAYER is slower. With none, it takes the samples' repeats.
#include "support/files.h"
#include "support/gate_rates.h"

#include <fmt/format.h>

using namespace layerline;
using namespace layerline::test;

int main(int argc, char **argv)
{
    std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.empty() && haveSamples())
        arguments = {samplePath("repeats/armnn"), "block2/conv3x3", samplePath("repeats/onnxruntime"), "/blocks.2/dw"};
    for (std::size_t at = 0; at + 1 < arguments.size(); at += 2) {
        const Side same = sideOfFolder(arguments[at] + "/same");
        const Side slower = sideOfFolder(arguments[at] + "/slower");
        const LayerId heaviest = same.groups(Grouping::None).front().layers.front();
        fmt::print("{}\n", arguments[at]);
        for (const std::size_t count : {1, 3, 5}) {
            fmt::print("  {} a side: unchanged flagged {:5.1f}%, slower layer found {:5.1f}%; planted: everything by "
                       "20% fails {:5.1f}%, the heaviest layer by 25% {:5.1f}%\n",
                       count, 100 * GateRates::of(same, nullptr, count).flagged,
                       100 * GateRates::of(same, &slower, count, arguments[at + 1]).found,
                       100 * GateRates::of(same, nullptr, count, {}, [](Side &side) { slowDown(side, 1.2); }).failed,
                       100 * GateRates::of(same, nullptr, count, same.graph()[heaviest].name, [&](Side &side) {
                                 slowDown(side, 1.25, heaviest);
                             }).found);
        }
    }
}
