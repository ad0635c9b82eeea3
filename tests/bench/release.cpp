// Whole commands of this build beside those of the released one, which `./dev bench` builds, and an .llcap beside the
// stream that it holds. The two of a pair run in turn.

#include "app/export/plan.h"
#include "measure.h"
#include "support/atrace_writer.h"
#include "support/stream_generator.h"

#include <fstream>

using namespace layerline;
using namespace layerline::test;

namespace {

using Path = std::filesystem::path;

struct Command {
    Path program;
    std::vector<std::string> arguments;
};

void compare(std::string_view title, const Command &before, const Command &now, std::string_view targets)
{
    constexpr int rounds = 9;
    ::sync(); // Or the writing of the input would take a core.
    ProgramCost was;
    ProgramCost is;
    for (int round = 0; round < rounds; ++round) {
        was.run(before.program, before.arguments);
        is.run(now.program, now.arguments);
    }
    fmt::print("{}: {:.3f} s ({:.3f} s of CPU), {:.0f} MiB, against {:.3f} s ({:.3f} s), {:.0f} MiB\n"
               "  {:.2f}x as fast, in {:.2f} of the memory ({})\n",
               title, is.wallSeconds, is.seconds, is.mebibytes, was.wallSeconds, was.seconds, was.mebibytes,
               was.wallSeconds / is.wallSeconds, is.mebibytes / was.mebibytes, targets);
}

} // namespace

int main()
{
    const Path program = builtProgram("layerline");
    const Path released = builtProgram("released/layerline");
    const ScratchFolder folder;
    const auto againstReleased = [&](std::string_view title, const std::vector<std::string> &arguments,
                                     std::string_view targets) {
        compare(title, {released, arguments}, {program, arguments}, targets);
    };

    const Path stream = folder / "stream.bin";
    const Path recording = folder / "recording.llcap";
    apart([&] { generateStream({.layers = 100, .inferences = 20'000, .threads = 4}, stream); });
    ProgramCost().run(program, {"export", stream, "-o", recording});
    againstReleased("summary of an Arm NN stream, 2 million executions", {"summary", stream}, "target: 1.6x");
    compare("the same as .llcap, against the stream", {program, {"summary", stream}}, {program, {"summary", recording}},
            "target: 1x");

    const Path text = folder / "trace.txt";
    const Path trackEvents = folder / "trace.pftrace";
    apart([&] {
        AtraceWriter writer;
        addNnapiBenchmark(writer, 1'000'000'000, 166'664);
        std::ofstream(text, std::ios::binary) << writer.text();
        std::ofstream file(trackEvents, std::ios::binary);
        exports::writePerfetto(*writer.load(), file);
    });
    againstReleased("nnapi of atrace text, a million spans", {"nnapi", text}, "targets: 2x, 0.5");
    againstReleased("nnapi of Perfetto track events, a million spans", {"nnapi", trackEvents}, "targets: 2x, 0.33");
}
