// The CPU time of each analysis, beside that of one plain pass over the same executions.

#include "model/analysis/comparison.h"
#include "model/analysis/findings.h"
#include "model/analysis/heat_map.h"
#include "support/simulation.h"

#include <fmt/core.h>

#include <ctime>

using namespace layerline;

namespace {

double millisecondsOf(const std::function<void()> &work)
{
    double best = std::numeric_limits<double>::max();
    for (int run = 0; run < 3; ++run) {
        const std::clock_t start = std::clock();
        work();
        best = std::min(best, 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    return best;
}

void measure(std::size_t layerCount, std::size_t inferenceCount)
{
    auto simulation = test::Simulation::chain(std::vector<Nanoseconds>(layerCount, 50'000));
    simulation.inferenceCount = inferenceCount;
    simulation.noise = 0.1;
    simulation.stallChance = 0.01;
    const TracePtr trace = simulation.run();
    ++simulation.seed;
    const ComparedSide base = ComparedSide::of(trace, {});
    const ComparedSide changed = ComparedSide::of(simulation.run(), {});

    Nanoseconds total = 0;
    const double pass = millisecondsOf([&] {
        total = 0;
        forEachExecution(*trace, {}, {}, {}, [&](LayerId, SpanId, Nanoseconds duration) { total += duration; });
    });
    fmt::print("{} layers, {} inferences, {} ns: one pass {:.0f} ms\n", layerCount, inferenceCount, total, pass);
    const auto report = [&](std::string_view name, const std::function<void()> &work) {
        const double time = millisecondsOf(work);
        fmt::print("  {:10} {:5.0f} ms, {:.1f} passes\n", name, time, time / pass);
    };
    report("findings", [&] { computeFindings(*trace, {&base.statistics, 1}); });
    report("heat map", [&] { computeHeatMap(*trace, base.usual, {}); });
    report("compare", [&] { compare(base, changed); });
}

} // namespace

int main()
{
    measure(20, 100'000);
    measure(10'000, 200);
    measure(2, 1'000'000);
}
