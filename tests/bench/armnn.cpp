// Huge Arm NN streams: `layerline summary` beside a plain read of the file, then what the window asks of the model.
// It writes 3 GB to the temporary folder. With a FILE, it only writes the stream of 2 million executions there.

#include "measure.h"

#include "decoder/armnn/stream_reader.h"
#include "decoder/io/file_source.h"
#include "model/graph/layout.h"
#include "model/statistics/statistics.h"
#include "model/trace/entity_index.h"
#include "model/trace/event_list.h"
#include "model/trace/navigation.h"
#include "model/trace/search.h"
#include "support/stream_generator.h"

#include <fcntl.h>
#include <thread>

using namespace layerline;
using namespace layerline::test;

namespace {

using Clock = std::chrono::steady_clock;
using Path = std::filesystem::path;

constexpr int rounds = 5;

StreamRecipe recipeFor(std::size_t executions, std::size_t networks = 2)
{
    return {.layers = 100, .inferences = executions / 100, .threads = 4, .networks = networks};
}

double secondsOf(const std::function<void()> &work)
{
    const Clock::time_point start = Clock::now();
    work();
    return std::chrono::duration<double>(Clock::now() - start).count();
}

void readPlainly(const Path &path)
{
    struct alignas(4096) Block : std::array<std::uint8_t, recognitionBytes> {
    };
    const auto block = std::make_unique_for_overwrite<Block>();
    const int file = ::open(path.c_str(), O_RDONLY);
    while (::read(file, block->data(), block->size()) > 0) {
    }
    ::close(file);
}

struct Summary : ProgramCost {
    double readSeconds = 1e9;
};

// The best of some rounds, each a plain read and then the whole program.
Summary summarise(const Path &path)
{
    Summary best;
    for (int round = 0; round < rounds; ++round) {
        best.readSeconds = std::min(best.readSeconds, secondsOf([&] { readPlainly(path); }));
        best.run(builtProgram("layerline"), {"summary", path});
    }
    return best;
}

void benchmarkLoading()
{
    const ScratchFolder folder;
    const Path path = folder / "capture";
    const auto run = [&](std::size_t executions) {
        // In a process of its own, since the next ones start with this one's memory.
        measure(1, [&] {
            const std::vector<GeneratedNetwork> written = generateStream(recipeFor(executions), path);
            const TracePtr trace = load(path);
            return trace->problems.empty() &&
                   computeStatistics(*trace, NetworkId{1}).layers[50].total() == written[1].layerTotals[50];
        });
        const Summary summary = summarise(path);
        fmt::print("summary of {} million executions, {} MB: {:.3f} s ({:.3f} s of CPU), {:.0f} MiB\n"
                   "  {:.1f}x the plain read of {:.3f} s\n",
                   executions / 1'000'000, std::filesystem::file_size(path) / 1'000'000, summary.wallSeconds,
                   summary.seconds, summary.mebibytes, summary.wallSeconds / summary.readSeconds, summary.readSeconds);
        return Cost{summary.wallSeconds, summary.mebibytes};
    };
    const Cost tenth = run(1'000'000);
    run(2'000'000);
    const Cost whole = run(10'000'000);
    printScaling(tenth, whole);
    fmt::print("  {:.1f} bytes of peak memory for each further execution (target: 28)\n",
               (whole.mebibytes - tenth.mebibytes) * (1 << 20) / 9e6);
    fmt::print("  first snapshot after {:.0f} ms (target: 300)\n", millisecondsToFirstSpans(path));
}

// Prints how long it takes, and the longest that it goes on when stopped at several moments.
void report(std::string_view title, const std::function<void(const std::stop_token &)> &work)
{
    const double whole = std::min(secondsOf([&] { work({}); }), secondsOf([&] { work({}); }));
    double slowestStop = 0;
    for (const double part : {0.2, 0.5, 0.8}) {
        std::jthread worker(work);
        std::this_thread::sleep_for(std::chrono::duration<double>(whole * part));
        slowestStop = std::max(slowestStop, secondsOf([&] { worker = {}; }));
    }
    fmt::print("  {:<42} {:6.1f} ms; stops within {:.0f} ms\n", title, whole * 1000, slowestStop * 1000);
}

void benchmarkQueries()
{
    TraceBuilder builder;
    const std::unique_ptr<Reader> reader = armnn::makeStreamReader(builder);
    generateStream(recipeFor(20'000'000, 1), [&](Bytes bytes) { reader->feed(bytes); });
    reader->finish();
    const TracePtr trace = builder.finish();
    fmt::print("20 million executions of one network, {} spans\n", trace->spans.size());

    using Stop = const std::stop_token &;
    report("statistics of all", [&](Stop stop) { computeStatistics(*trace, {}, {}, stop); });
    report("statistics of one inference",
           [&](Stop stop) { computeStatistics(*trace, {}, InferenceRange::only(InferenceId{100'000}), stop); });
    report("search of names", [&](Stop) { searchNames(*trace, "n"); });
    report("search of every span too", [&](Stop stop) { search(*trace, "n", stop); });
    using Order = EventQuery::Order;
    for (const auto &[title, query] :
         {std::pair("events by time", EventQuery()),
          {"events by time, descending", {.isDescending = true}},
          {"events by entity", {.order = Order::Entity}},
          {"events by thread, descending", {.order = Order::Thread, .isDescending = true}},
          {"events of one layer", {.filter = "block3/conv1"}},
          {"events of one inference", {.window = trace->spans.time(trace->networks[0].inferences[100'000].span)}}})
        report(title, [&, &query = query](Stop stop) { EventList(trace, query, stop).size(); });
    report("entity index", [&](Stop stop) { EntityIndex(trace, stop).roots(); });
    const EntityIndex index(trace);
    report("executions of one workload", [&](Stop stop) { index.below(*index.workloadOf(SpanId{50}), stop); });
}

void benchmarkLayout()
{
    const TracePtr trace = load(generateStream({.layers = 10'000, .inferences = 1, .threads = 1, .networks = 1}));
    const Graph &graph = *trace->networks[0].graph;
    fmt::print("10,000 layers with {} long skip edges (target: 1,000 ms)\n",
               std::ranges::count_if(layOutGraph(graph).edges, &LayoutEdge::isStub));
    report("layout, unfolded", [&](const std::stop_token &stop) { layOutGraph(graph, {}, stop); });
    report("folding and layout", [&](const std::stop_token &stop) { layOutGraph(graph, Folding::of(graph), stop); });
}

} // namespace

int main(int argc, char **argv)
{
    if (argc > 1) {
        generateStream(recipeFor(2'000'000), Path(argv[1]));
        return 0;
    }
    benchmarkLoading();
    benchmarkQueries();
    benchmarkLayout();
}
