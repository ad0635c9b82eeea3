// The CPU time of each analysis, beside that of one plain pass over the same executions; and the heat map's frames.

#include "model/base/text.h"
#include "model/compare/comparison.h"
#include "support/simulation.h"
#include "views/analysis/heat_map_panel.h"
#include "views/kit/theme.h"
#include "views/state/session.h"

#include <QApplication>
#include <fmt/format.h>

#include <ctime>

using namespace layerline;

namespace {

std::vector<double> millisecondsOf(int runs, const std::function<void()> &work)
{
    std::vector<double> times;
    for (int run = 0; run < runs; ++run) {
        const std::clock_t start = std::clock();
        work();
        times.push_back(1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    std::ranges::sort(times);
    return times;
}

void measureFrames(const Costs &side)
{
    Session session;
    session.setSnapshot(side.trace);
    while (Job::anyRunning())
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    HeatMapView view(session.owners());
    view.setMap(computeHeatMap(*side.trace, side.usual, {}), std::make_shared<Summary>(Summary{side}));
    QImage screen(1920, 1080, QImage::Format_RGB32);
    view.resize(screen.size());
    const double steady = millisecondsOf(100, [&] { view.render(&screen); })[98];
    const double resizing = millisecondsOf(100, [&] {
        view.resize(view.width() - 1, view.height());
        view.render(&screen);
    })[98];
    fmt::print("  heat map frame at 1920x1080, p99: {:.1f} ms, {:.1f} ms while resizing (target 16 ms)\n", steady,
               resizing);
}

void measure(std::size_t layerCount, std::size_t inferenceCount)
{
    auto simulation = test::Simulation::chain(std::vector<Nanoseconds>(layerCount, 50'000));
    simulation.inferenceCount = inferenceCount;
    simulation.noise = 0.1;
    simulation.stallChance = 0.01;
    const TracePtr trace = simulation.run();
    const Costs side = Costs::of(trace, {});

    Nanoseconds total = 0;
    const double pass = millisecondsOf(3, [&] {
        total = 0;
        forEachExecution(*trace, {}, {}, {}, [&](LayerId, SpanId, Nanoseconds duration) { total += duration; });
    })[0];
    fmt::print("{} layers, {} inferences, {} in all: one pass takes {:.0f} ms\n", layerCount, inferenceCount,
               formatDuration(total), pass);
    const auto report = [&](std::string_view name, const std::function<void()> &work) {
        const double time = millisecondsOf(3, work)[0];
        fmt::print("  {:10} {:5.0f} ms, {:.1f} passes\n", name, time, time / pass);
    };
    report("findings", [&] { Summary::of(Costs::of(trace, side.statistics)); });
    report("heat map", [&] { computeHeatMap(*trace, side.usual, {}); });
    const InferenceId middle = toId<InferenceId>(inferenceCount / 2);
    report("compare", [&] {
        compare(Side::of(Costs::of(trace, {}, {.end = middle})), Side::of(Costs::of(trace, {}, {.first = middle})));
    });
    measureFrames(side);
}

} // namespace

int main(int argc, char **argv)
{
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    applyTheme(false);
    measure(20, 100'000);
    measure(10'000, 200);
    measure(20, 1'000'000);
}
