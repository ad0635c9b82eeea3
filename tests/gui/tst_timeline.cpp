#include "captures.h"
#include "decoder/armnn/stream_reader.h"
#include "model/base/parsing.h"
#include "support/onnx_profile_writer.h"
#include "support/profile_writer.h"
#include "support/stream_generator.h"
#include "views/graph/graph_canvas.h"
#include "views/kit/theme.h"
#include "views/timeline/timeline_view.h"
#include "views/toolbar/search_box.h"
#include "window_fixture.h"

#include <QClipboard>
#include <QInputDialog>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QTest>
#include <QTextBrowser>
#include <fmt/format.h>

using namespace layerline;
using namespace layerline::test;

namespace {

// As PyTorch writes it: steps of 1 ms, the fourth with a slow convolution, each launching a kernel. Then idle threads.
std::string steppedTrace(int idleThreads = 0)
{
    std::vector<std::string> events;
    const auto slice = [&](const std::string &name, int pid, int tid, int time, int duration,
                           const std::string &more = "") {
        events.push_back(fmt::format("{{'ph':'X','name':'{}','pid':{},'tid':{},'ts':{},'dur':{}{}}}", name, pid, tid,
                                     time, duration, more));
    };
    for (int step = 0, time = 0; step < 8; ++step) {
        const int stall = step == 3 ? 2000 : 0;
        slice(fmt::format("ProfilerStep#{}", step), 1, 1, time, 1000 + stall);
        slice("conv2d", 1, 1, time + 100, 500 + stall, step == 5 ? ",'args':{'dims':'7x7'}" : "");
        slice("conv", 1, 1, time + 200, 200);
        slice("launch", 1, 1, time + 700 + stall, 50);
        slice("gemm_kernel", 2, 7, time + 800 + stall, 150);
        events.push_back(fmt::format("{{'ph':'s','id':{},'pid':1,'tid':1,'ts':{}}}", step, time + 700 + stall));
        events.push_back(
            fmt::format("{{'ph':'f','bp':'e','id':{},'pid':2,'tid':7,'ts':{}}}", step, time + 800 + stall));
        time += 1100 + stall;
    }
    for (int thread = 0; thread < idleThreads; ++thread)
        slice("poll", 3, 100 + thread, 10, 5000);
    return withQuotes(chromeList(events));
}

class Window : public WindowFixture
{
public:
    explicit Window(int idleThreads = 0) { open(asBytes(steppedTrace(idleThreads))); }

    const Trace &trace() { return session().document.trace(); }
    TimelineView &timeline() { return find<TimelineView>(); }
    QPoint centreOf(SpanId span) { return timeline().rectOf(span).center().toPoint(); }

    SpanId spanNamed(std::string_view name, std::size_t which = 0)
    {
        return toVector(trace().spans.ids() | std::views::filter([&](SpanId id) { return trace().nameOf(id) == name; }))
            .at(which);
    }

    void search(const QString &text)
    {
        find<SearchBox>().clear();
        find<SearchBox>().setFocus();
        QTest::keyClicks(QApplication::focusWidget(), text);
        press(Qt::Key_Return);
    }
};

} // namespace

class TimelineTest : public QObject
{
    Q_OBJECT

private slots:
    void anAreaAddsUpWhatLiesInItOnItsTracks()
    {
        Window ui;
        const QRect step = ui.timeline().rectOf(ui.spanNamed("ProfilerStep#3")).toRect();
        const QPoint from(step.left() + 1, step.center().y());
        ui.drag(ui.timeline().viewport(), from, {step.right() - 1, from.y()});
        QVERIFY(ui.panel("Area").isVisible());
        QCOMPARE(ui.column("Area", "Name"), QStringList({"conv2d", "ProfilerStep#3", "conv", "launch"}));
        QCOMPARE(ui.column("Area", "Self"), QStringList({"2300000", "450000", "200000", "50000"}));
        QCOMPARE(ui.column("Area", "Total").mid(0, 2), QStringList({"2500000", "3000000"}));

        ui.drag(ui.timeline().viewport(), from, {step.right() - 1, ui.centreOf(ui.spanNamed("gemm_kernel")).y()});
        ui.clickCell("Area", "Name", "gemm_kernel");
        QVERIFY(ui.selection().span == ui.spanNamed("gemm_kernel", 3));

        ui.session().time.setArea(Area{{150'000, 300'000}});
        ui.settle();
        QCOMPARE(ui.column("Area", "Self"), QStringList({"100000", "50000", "0"}));
        ui.press(Qt::Key_Escape);
        QVERIFY(!ui.panel("Area").isVisible());
    }

    void theInferenceThatIsChosenOnceAFileIsWholeIsInView()
    {
        WindowFixture ui({1366, 768});
        ui.window->showPage(nullptr);
        const auto &timeline = ui.find<TimelineView>();
        TraceBuilder builder;
        const std::unique_ptr<Reader> reader = armnn::makeStreamReader(builder);
        const Buffer stream = generateStream({.layers = 5, .inferences = 400, .threads = 24, .networks = 1});
        const auto threadOnShow = [&](const TracePtr &snapshot) {
            ui.session().setSnapshot(snapshot);
            ui.settle();
            const SpanId span = snapshot->networks[0][*ui.selection().inference].span;
            return std::pair(snapshot->spans.track(span), timeline.rectOf(span).toAlignedRect());
        };
        QVERIFY(reader->feed(Bytes(stream).first(stream.size() / 2)));
        reader->flush();
        const auto [early, earlyPlace] = threadOnShow(builder.snapshot());
        QVERIFY(reader->feed(Bytes(stream).subspan(stream.size() / 2)) && reader->finish());
        const auto [late, latePlace] = threadOnShow(builder.finish());
        QVERIFY(std::abs(static_cast<int>(early) - static_cast<int>(late)) > 4);
        QVERIFY(timeline.viewport()->rect().contains(earlyPlace.center()));
        QVERIFY(timeline.viewport()->rect().contains(latePlace.center()));
    }

    void tracksArePinnedFilteredAndCollapsed()
    {
        Window ui(60);
        const SpanId kernel = ui.spanNamed("gemm_kernel");
        ui.pickFromMenu(ui.timeline().viewport(), {60, ui.centreOf(kernel).y()}, "Pin this track");
        const QPoint pinned = ui.centreOf(kernel);
        QVERIFY(pinned.y() < ui.centreOf(ui.spanNamed("conv")).y());
        ui.timeline().verticalScrollBar()->setValue(500);
        QCOMPARE(ui.centreOf(kernel), pinned);
        ui.click(ui.timeline().viewport(), pinned);
        QVERIFY(ui.selection().span == kernel);

        auto *filter = ui.panel("Timeline").header()->findChild<QLineEdit *>();
        QTest::keyClicks(filter, "thread 117");
        QCOMPARE(ui.timeline().rows().rows.size(), 3U);
        ui.session().selection.selectSpan(ui.spanNamed("conv"));
        QVERIFY(filter->text().isEmpty());

        ui.click(ui.timeline().viewport(), {10, ui.centreOf(ui.spanNamed("ProfilerStep#0")).y()});
        QVERIFY(ui.timeline().rectOf(ui.spanNamed("conv")).isEmpty());
        ui.session().selection.selectSpan(ui.spanNamed("conv", 1));
        QVERIFY(ui.timeline().viewport()->rect().contains(ui.centreOf(ui.spanNamed("conv", 1))));
    }

    void anArrowLeadsFromALaunchToItsKernel()
    {
        Window ui;
        const SpanId kernel = ui.spanNamed("gemm_kernel", 2);
        ui.session().selection.selectSpan(ui.spanNamed("launch", 2));
        const QRectF to = ui.timeline().rectOf(kernel);
        QCOMPARE(colourAt(*ui.timeline().viewport(), to.topLeft() + QPointF(6, -4)), theme().accent);
        ui.clickLink("gemm_kernel");
        QVERIFY(ui.selection().span == kernel);

        ui.open(asBytes(withQuotes(
            chromeList(onnxEvents({{{.name = "a", .duration = 9, .provider = "CUDA", .kernels = {40, 60}}}})))));
        QCOMPARE(ui.trace().flows.size(), 2U);
        QCOMPARE(ui.trace().nameOf(ui.trace().flows[1].from), "Launch a");
        QVERIFY(ui.trace().siteOf(ui.trace().flows[1].to).role == SiteRole::Kernel);
    }

    void aMarkIsNamedAndTheReportListsIt()
    {
        Window ui;
        ui.pickFromMenu(ui.timeline().viewport(), ui.centreOf(ui.spanNamed("ProfilerStep#3")), "Mark or unmark");
        ui.press(Qt::Key_F2);
        auto *dialog = qobject_cast<QInputDialog *>(QApplication::activeModalWidget());
        QTest::keyClicks(dialog->findChild<QLineEdit *>(), "the <stall>\r");
        QCOMPARE(ui.session().time.marks().at(0).name, "the <stall>");
        QVERIFY(exportTo(ui.folder / "a.html", **exportFormatOf("a.html"), ui.window->exportSource()));
        QVERIFY(contains(asText(readFile(ui.folder / "a.html")), "<td>the &lt;stall&gt;</td><td>conv2d, 2.30 ms</td>"));
    }

    void searchTakesExactNamesFirstAndThenArguments()
    {
        Window ui;
        ui.search("CONV");
        QCOMPARE(ui.find<SearchBox>().countText(), "1 of 16");
        for (std::size_t at = 0; at < 10; ++at) {
            QVERIFY(ui.selection().span == ui.spanNamed(at < 8 ? "conv" : "conv2d", at % 8));
            ui.press(Qt::Key_Return);
        }
        ui.search("7x7");
        QVERIFY(ui.selection().span == ui.spanNamed("conv2d", 5));
    }

    void goingToASpanZoomsToItButAClickDoesNot()
    {
        Window ui;
        const SpanId launch = ui.spanNamed("launch", 6);
        const TimeRange whole = ui.session().time.visibleRange();
        ui.click(ui.timeline().viewport(), ui.centreOf(launch));
        QVERIFY(ui.selection().span == launch && ui.session().time.visibleRange() == whole);
        ui.trigger("Events");
        ui.clickHeading("Events", "Duration");
        QCOMPARE(ui.column("Events", "Duration").back(), "3000000");
        ui.clickCell("Events", "Entity", "launch");
        QVERIFY(ui.timeline().rectOf(*ui.selection().span).width() > 50);
        QVERIFY(ui.timeline().viewport()->rect().contains(ui.centreOf(*ui.selection().span)));
    }

    void aRepeatedSpanBecomesTheInferenceAndStaysIt()
    {
        Window ui(1);
        QVERIFY(ui.banners().join(' ').contains("ProfilerStep#N repeats") && !ui.panel("Inferences").isVisible());
        ui.pickFromMenu(ui.timeline().viewport(), ui.centreOf(ui.spanNamed("ProfilerStep#1")),
                        "Make this span the inference");
        for (int opening = 0; opening < 2; ++opening) {
            const SummaryPtr summary = ui.session().summaries.current();
            QCOMPARE(summary->statistics.latency->count, 8U);
            QCOMPARE(summary->outliers, std::vector{InferenceId{3}});
            QCOMPARE(briefCause(*summary, InferenceId{3}), "conv2d stalled");
            QCOMPARE(ui.column("Layers", "Name").mid(0, 4), QStringList({"conv2d", "conv", "gemm_kernel", "launch"}));
            QVERIFY(ui.panel("Inferences").isVisible() && ui.banners().isEmpty() && ui.trace().flows.size() == 8);
            ui.press(Qt::Key_F5);
        }
        ui.trigger("Back to the file's own inferences");
        QVERIFY(ui.session().selection.network()->inferences.empty());

        const auto explain = [&](const char *name) {
            return runLayerline({"explain", ui.folder / "capture.bin", "--inference-span", name});
        };
        QVERIFY(contains(explain("ProfilerStep#N").output, "Inference 3 took 3.00 ms"));
        QCOMPARE(explain("absent").exitCode, 2);
    }

    void everyViewHasTheMenuAndCopies()
    {
        WindowFixture ui;
        ui.open(diamondCapture());
        auto &canvas = ui.find<GraphCanvas>("Graph");
        canvas.reveal(rightLayer);
        ui.pickFromMenu(&canvas, canvas.rectOf(rightLayer).center().toPoint(), "Only this backend");
        QCOMPARE(ui.column("Layers", "Layer"), QStringList{"right"});
        ui.window->findChild<QWidget *>("banner")->findChild<QPushButton *>()->click();
        QCOMPARE(ui.column("Layers", "Layer").size(), 6);

        ui.pickFromMenu(&ui.panel("Executions"), {60, 50}, "Zoom to the selection");
        QCOMPARE(ui.selection().layer, convLayer);
        QVERIFY(ui.session().time.visibleRange().duration() < 450'000);
        ui.press(Qt::Key_0, Qt::ControlModifier);
        ui.pickFromMenu(&ui.panel("Breakdown"), {5, 5}, "Show in the graph");
        QVERIFY(canvas.isVisible() && QRectF(canvas.graphArea()).contains(canvas.rectOf(convLayer)));

        for (const char *title : {"Inferences", "Graph", "Timeline", "Executions", "Details", "Layers", "Events",
                                  "Entities", "Latencies", "Findings", "Why slow", "Heat map", "Breakdown"}) {
            ui.window->bringForward(&ui.panel(title));
            ui.settle();
            QApplication::clipboard()->clear();
            ui.press(Qt::Key_C, Qt::ControlModifier);
            QVERIFY2(QApplication::clipboard()->text().size() > 20, title);
            QApplication::clipboard()->clear();
            ui.pickFromMenu(&ui.panel(title), ui.panel(title).rect().center(), "Copy");
            QVERIFY2(!QApplication::clipboard()->text().isEmpty(), title);
        }
    }
};

QTEST_MAIN(TimelineTest)
#include "tst_timeline.moc"
