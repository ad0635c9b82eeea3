// Frame times and reaction times of the real widgets, on a huge capture beside a small one.

#include "support/stream_generator.h"
#include "window_fixture.h"

#include "decoder/loader.h"
#include "views/graph/graph_panel.h"
#include "views/inferences/latency_panel.h"
#include "views/kit/theme.h"
#include "views/timeline/timeline_panel.h"
#include "views/toolbar/search_box.h"

#include <QApplication>
#include <QComboBox>
#include <QElapsedTimer>
#include <QTableView>
#include <QTest>
#include <fmt/format.h>

#include <random>

using namespace layerline;
using namespace layerline::test;

namespace {

constexpr QSize screenSize(1920, 1080);

// Through the real reader, without gigabytes on disk.
TracePtr generate(const StreamRecipe &recipe)
{
    TraceBuilder builder;
    std::unique_ptr<Reader> reader;
    generateStream(recipe, [&](Bytes bytes) {
        if (!reader)
            reader = makeReader(bytes, builder).value();
        if (!reader->feed(bytes))
            throw std::runtime_error("The stream was refused.");
    });
    std::ignore = reader->finish();
    return builder.finish();
}

double millisecondsOf(const std::function<void()> &work)
{
    QElapsedTimer timer;
    timer.start();
    work();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

void settle()
{
    std::ignore = QTest::qWaitFor([] { return !Job::anyRunning(); }, 120'000);
    QCoreApplication::processEvents();
}

// Each step is timed with the painting that it causes.
double p99Of(std::size_t count, const std::function<void(std::mt19937 &)> &step, bool settlesBetween = false)
{
    std::mt19937 random(1);
    std::vector<double> times;
    while (times.size() < count) {
        times.push_back(millisecondsOf([&] {
            step(random);
            QCoreApplication::processEvents();
        }));
        if (settlesBetween)
            settle();
    }
    std::ranges::sort(times);
    return times[(99 * count + 99) / 100 - 1];
}

void report(std::string_view what, double value, double target, std::string_view unit = "ms")
{
    fmt::print("{:<66}{:8.1f} {:<2}  {:5.2f} of the target, {:g}{}\n", what, value, unit, value / target, target,
               value > target ? "  MISSED" : "");
    std::fflush(stdout);
}

double uniform(std::mt19937 &random)
{
    return std::uniform_real_distribution()(random);
}

template <typename View>
struct Stage {
    Stage(TracePtr trace, QSize size)
    {
        view.resize(size);
        view.show();
        std::ignore = QTest::qWaitForWindowExposed(&view);
        session.setSnapshot(std::move(trace));
        settle();
    }

    Session session;
    View view{session.owners()};
};

// Every frame is at a new place and a new zoom, from a microsecond to the whole, so nothing is cached.
double timelineFrame(TracePtr trace)
{
    Stage<TimelinePanel> stage(std::move(trace), screenSize);
    const TimeRange whole = stage.session.document.trace().extent;
    return p99Of(600, [&](std::mt19937 &random) {
        const auto longest = static_cast<double>(whole.duration());
        const double width = 1000 * std::pow(longest / 1000, uniform(random));
        const Nanoseconds begin = whole.begin + std::llround((longest - width) * uniform(random));
        stage.session.time.setVisibleRange({begin, begin + std::llround(width)});
    });
}

// Until all that they started has been computed and drawn.
void measureCommands(WindowFixture &ui)
{
    Session &session = ui.session();
    ui.trigger("Stop comparing");
    const auto measure = [&](const char *title, std::string_view what, const std::function<void(bool)> &step) {
        ui.window->bringForward(&ui.panel(title));
        settle();
        bool isOn = false;
        report(fmt::format("  {}, until all is drawn", what),
               p99Of(6,
                     [&](std::mt19937 &) {
                         step(isOn = !isOn);
                         while (Job::anyRunning())
                             QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
                     }),
               100);
    };
    const auto choose = [&](const char *title, int index) {
        auto *box = ui.panel(title).header()->findChild<QComboBox *>();
        box->setCurrentIndex(index);
        emit box->activated(index);
    };
    if (session.selection.network()->graph->layers.size() < 1000)
        return;
    measure("Layers", "opening Breakdown",
            [&](bool isOn) { ui.window->bringForward(&ui.panel(isOn ? "Breakdown" : "Layers")); });
    measure("Breakdown", "another grouping there", [&](bool isOn) { choose("Breakdown", isOn ? 3 : 1); });
    measure("Layers", "folding or unfolding the graph",
            [&](bool isOn) { ui.window->workspace().graph()->foldAll(!isOn); });
    measure("Layers", "a search", [&](bool isOn) { ui.find<SearchBox>().setText(isOn ? "layer" : ""); });
    measure("Layers", "only one backend", [&](bool isOn) {
        session.highlights.set(&Emphasis::onlyBackend, isOn ? std::optional<std::string>("CpuRef") : std::nullopt);
    });
    measure("Area", "the area of ten inferences", [&](bool isOn) {
        session.time.setArea(Area{session.selection.rangeTime({InferenceId{isOn ? 1U : 0U}, InferenceId{10}})});
    });
    measure("Layers", "a budget", [&](bool isOn) {
        session.document.setBudget(isOn ? session.summaries.current()->statistics.latency->p95 : std::nullopt);
    });
}

void measureReactions(const TracePtr &trace, std::string_view size)
{
    WindowFixture ui(screenSize);
    ui.window->showPage(nullptr);
    ui.session().setSnapshot(trace);
    settle();
    const Network &network = *ui.session().selection.network();
    double layer = 0;
    double inference = 0;
    double sort = 0;
    ui.session().selection.selectRange({.end = toId<InferenceId>(network.inferences.size() / 2)});
    ui.trigger("Make this range or capture the baseline");
    for (const char *title :
         {"Layers", "Events", "Entities", "Latencies", "Findings", "Why slow", "Heat map", "Breakdown", "Compare"}) {
        ui.session().selection.clearSelection();
        ui.window->bringForward(&ui.panel(title));
        settle();
        const auto worst = [](double &slowest, const std::function<void(std::mt19937 &)> &step) {
            slowest = std::max(slowest, p99Of(8, step, true));
        };
        if (auto *table = ui.panel(title).findChild<QTableView *>())
            worst(sort, [&](std::mt19937 &random) { table->sortByColumn(int(random() % 4), Qt::DescendingOrder); });
        worst(layer, [&](std::mt19937 &random) {
            ui.session().selection.selectLayer(toId<LayerId>(random() % network.graph->layers.size()));
        });
        worst(inference, [&](std::mt19937 &random) {
            ui.session().selection.selectInference(toId<InferenceId>(random() % network.inferences.size()));
        });
    }
    fmt::print("The whole window with each tab in front, {}; the slowest of 8 tries in each\n", size);
    report("  selecting a layer", layer, 50);
    report("  selecting an inference", inference, 50);
    report("  sorting a table", sort, 50);
    measureCommands(ui);
}

// Enough to fill the screen with lanes.
constexpr std::size_t threads = 24;

void measureFrames()
{
    const std::size_t millions = QApplication::arguments().value(2, "100").toULong();
    const double hugeFrame =
        timelineFrame(generate({.layers = 100, .inferences = 10'000 * millions, .threads = threads}));
    const double smallFrame = timelineFrame(generate({.layers = 100, .inferences = 200, .threads = threads}));
    report(fmt::format("Timeline frame, {} million executions, p99", millions), hugeFrame, 16);
    report(fmt::format("  against 20,000 executions ({:.1f} ms)", smallFrame), hugeFrame / smallFrame, 2, "x");
}

void measureHugeCapture()
{
    measureReactions(generate({.layers = 100, .inferences = 200'000, .threads = threads}), "20 million executions");
}

void measureLatencyChart()
{
    Stage<LatencyPanel> stage(generate({.layers = 5, .inferences = 1'000'000, .networks = 1}), {1920, 180});
    auto &chart = *stage.view.findChild<LatencyChart *>();
    report("Latency chart, a million inferences, rebuilt and drawn, p99",
           p99Of(200, [&](std::mt19937 &) { chart.rebuild(); }), 16);
}

void measureGraph()
{
    Stage<GraphPanel> stage(generate({.layers = 10'000, .inferences = 10, .threads = 1, .networks = 1}), screenSize);
    report("Graph of 10,000 layers, unfolded, laid out and drawn", millisecondsOf([&] {
               stage.view.foldAll(false);
               settle();
           }),
           1000);
    auto &canvas = *stage.view.findChild<GraphCanvas *>();
    report("  a frame at any zoom, p99",
           p99Of(400,
                 [&](std::mt19937 &random) {
                     canvas.zoomBy(2 * std::pow(0.001, uniform(random)) / canvas.scale());
                     canvas.reveal(toId<LayerId>(random() % 9'000));
                 }),
           16);
    stage.view.hide();
    measureReactions(generate({.layers = 10'000, .inferences = 100, .threads = 1, .networks = 1}), "10,000 layers");
}

void measureLoading()
{
    WindowFixture ui(screenSize);
    generateStream({.layers = 100, .inferences = 20'000}, ui.folder / "capture.bin");
    const auto isUseful = [&] {
        return ui.session().summaries.current() && ui.window->workspace().graph()->emptyText().isEmpty();
    };
    report("First picture of 2 million executions, with graph and statistics", millisecondsOf([&] {
               ui.window->openFile(ui.folder / "capture.bin");
               while (!isUseful())
                   QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
               QCoreApplication::processEvents();
           }),
           300);
    ui.settle();
}

} // namespace

int main(int argumentCount, char **arguments)
{
    const QApplication application(argumentCount, arguments);
    applyTheme(false);
    const QString only = QApplication::arguments().value(1);
    for (const auto &[name, measure] : {std::pair("loading", &measureLoading),
                                        {"frames", &measureFrames},
                                        {"reactions", &measureHugeCapture},
                                        {"latency", &measureLatencyChart},
                                        {"graph", &measureGraph}}) {
        if (only.isEmpty() || only == name)
            measure();
    }
}
