#include "app/commands/export.h"
#include "captures.h"
#include "support/litert_writer.h"
#include "support/model_writer.h"
#include "support/profile_writer.h"
#include "support/simulation.h"
#include "window_fixture.h"

#include <QTabBar>
#include <QTest>

#include <set>

using namespace layerline;
using namespace layerline::test;

namespace {

std::string exported(WindowFixture &ui, std::string_view extension)
{
    const auto format = std::ranges::find(exportFormats(), extension, &ExportFormat::extension);
    const std::filesystem::path path = ui.folder / ("out" + std::string(extension));
    const Status status = exportTo(path, *format, ui.window->exportSource());
    return status ? std::string(asText(readFile(path))) : status.error().message;
}

} // namespace

class DocumentTest : public QObject
{
    Q_OBJECT

private slots:
    void aProfileWithoutATimelineGivesItsRoomToTheGraphAndTheTable()
    {
        WindowFixture ui;
        ui.open(diamondCapture());
        const int graphHeight = ui.panel("Graph").height();
        const int tableHeight = ui.panel("Layers").height();
        const LiteRtRows rows{{"QUANTIZE", "[in]:0", 400},
                              {"TfLiteNnapiDelegate", "[body]:9", 6000},
                              {"RESIZE_BILINEAR", "[up]:5", 2600}};
        ui.open(ui.folder.write("litert.log", asBytes(liteRtLog(liteRtBlock(rows)))));
        for (const char *title : {"Timeline", "Inferences", "Executions"})
            QVERIFY2(!ui.panel(title).isVisible(), title);
        QVERIFY(ui.panel("Graph").height() > graphHeight && ui.panel("Layers").height() > tableHeight);
        ui.clickCell("Layers", "Operator", "RESIZE_BILINEAR");
        QCOMPARE(ui.selection().layer, LayerId{2});
        QVERIFY(exported(ui, ".html").find("RESIZE_BILINEAR") != std::string::npos);

        ui.open(diamondCapture());
        QVERIFY(ui.panel("Timeline").isVisible() && ui.panel("Executions").isVisible());
    }

    void aFileReopensWithItsChoices()
    {
        WindowFixture ui;
        std::vector<std::string> workloads;
        for (const int layer : {0, 1, 2}) {
            workloads.push_back(profilerEvent("conv" + std::to_string(layer) + "_NeonConvolution2dWorkload_Execute",
                                              3 + layer, {profilerWallClock(3 + layer, {10.0 * layer}, {10})}));
        }
        const auto file = ui.folder.write("profile.log", asBytes(profilerDocument({0}, workloads)));
        ui.window->start({.file = file, .model = ui.folder.write("chain.onnx", asBytes(onnxChain(3)))});
        ui.settle();
        const TimeRange mark = ui.session().document.trace().extent;
        ui.session().time.toggleMark(mark, "load <b>");
        ui.session().document.setBudget(5000);
        ui.session().document.setLeavesOutWarmUp(true);

        ui.open(diamondCapture());
        QVERIFY(!ui.session().document->model() && ui.session().time.marks().empty());
        QVERIFY(!ui.session().document->coverage.leavesOutWarmUp);
        ui.open(file);
        QVERIFY(ui.session().document->model() && ui.session().document->coverage.leavesOutWarmUp);
        QVERIFY(ui.session().time.marks() == std::vector<Mark>({{mark, "load <b>"}}));
        QCOMPARE(ui.session().document->budget, 5000);
    }

    void filesOpenInTabsThatKeepTheirOwnState()
    {
        WindowFixture ui;
        const auto first = ui.folder.write("first.bin", diamondCapture());
        ui.drop({first});
        ui.session().selection.selectLayer(leftLayer);
        const auto &tabs = *ui.frame->findChild<QTabBar *>("files");
        QVERIFY(!tabs.isVisible());
        ui.drop({ui.folder.write("second.bin", diamondCapture()), sourcePath("resources/example.bin.zst")});
        QVERIFY(tabs.isVisible() && tabs.count() == 3);
        QCOMPARE(ui.frame->windowTitle(), "example.bin.zst – Layerline");
        ui.press(Qt::Key_PageUp, Qt::ControlModifier);
        QVERIFY(ui.window->file() == ui.folder / "second.bin" && !ui.selection().layer);
        ui.press(Qt::Key_BracketRight);
        QCOMPARE(ui.selection().scope, Scope::Inference);
        ui.drop({first});
        QVERIFY(tabs.count() == 3 && ui.selection().layer == leftLayer && ui.selection().scope == Scope::All);
        ui.press(Qt::Key_W, Qt::ControlModifier);
        QCOMPARE(ui.frame->windowTitle(), "second.bin – Layerline");
        ui.press(Qt::Key_W, Qt::ControlModifier);
        QVERIFY(!tabs.isVisible() && ui.window->title() == "example.bin.zst");
    }

    void aChangedFileOffersAReloadThatKeepsTheSelection()
    {
        WindowFixture ui;
        ui.open(diamondCapture());
        ui.session().selection.selectInference(stalledInference);
        ui.session().selection.selectLayer(leftLayer);
        const Selection before = ui.selection();
        const TracePtr first = ui.session().document->recorded();
        std::filesystem::last_write_time(ui.folder / "capture.bin",
                                         std::filesystem::file_time_type::clock::now() + std::chrono::hours(1));
        QTRY_VERIFY(ui.banners().contains("The file has changed on disk."));
        ui.press(Qt::Key_F5);
        QVERIFY(ui.session().document->recorded() != first && ui.banners().isEmpty());
        QVERIFY(ui.selection() == before);
    }

    void everyExportCoversWhatIsOnShowAndSaysSo()
    {
        Simulation simulation = Simulation::convolutional();
        simulation.factor = [](std::size_t at, std::size_t) { return at < 2 ? 4 : 1; };
        WindowFixture ui;
        ui.window->showPage(nullptr);
        ui.session().setSnapshot(simulation.run());
        ui.settle();
        std::set<std::string> coverages;
        const auto check = [&](std::uint32_t inferences) {
            ui.settle();
            const auto shown = ui.session().summaries.scoped();
            QCOMPARE(shown->statistics.latency->count, inferences);
            QVERIFY(coverages.insert(shown->coverage()).second);
            for (const std::string_view extension : {".html", ".csv", ".svg"})
                QVERIFY2(exported(ui, extension).find(shown->coverage()) != std::string::npos, extension.data());
        };
        check(50);
        ui.session().document.setLeavesOutWarmUp(true);
        check(48);
        ui.session().selection.selectRange({InferenceId{10}, InferenceId{30}});
        check(20);
    }
};

QTEST_MAIN(DocumentTest)
#include "tst_document.moc"
