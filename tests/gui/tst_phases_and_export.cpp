#include "app/commands/export.h"
#include "support/atrace_writer.h"
#include "support/model_writer.h"
#include "support/profile_writer.h"
#include "views/phases/phase_chart.h"
#include "views/phases/phase_table.h"
#include "views/state/span_text.h"
#include "views/timeline/timeline_panel.h"
#include "window_fixture.h"

#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QPushButton>
#include <QTest>
#include <QTimer>
#include <fmt/format.h>

#include <set>

using namespace layerline;
using namespace layerline::test;
using nnapi::Phase;
using nnapi::StackLayer;

namespace {

// Two runs, of 3 and 20 timed executions.
AtraceWriter twoRuns()
{
    AtraceWriter writer;
    addNnapiBenchmark(writer, 0, 3);
    addNnapiBenchmark(writer, 100'000, 20);
    return writer;
}

class PhasesFixture : public WindowFixture
{
public:
    explicit PhasesFixture(const AtraceWriter &writer = twoRuns()) { open(asBytes(writer.text())); }

    PhaseTable &table() { return *static_cast<PhaseTable *>(panel("Phases").findChild<TableView *>()); }
    QString textOf(PhaseCell cell) { return table().indexOf(cell).data().toString(); }
    void clickCell(PhaseCell cell) { click(table().viewport(), table().visualRect(table().indexOf(cell)).center()); }

    void choose(const QString &name, int index)
    {
        panel("Phases").window()->findChild<QComboBox *>(name)->setFocus();
        press(Qt::Key_Home);
        for (int step = 0; step < index; ++step)
            press(Qt::Key_Down);
    }

    SpanId firstNamed(std::string_view part)
    {
        const Trace &trace = session().document.trace();
        const auto ids = trace.spans.ids();
        return *std::ranges::find_if(ids, [&](SpanId span) { return trace.nameOf(span).find(part) != part.npos; });
    }

    QColor colourOf(std::string_view part) { return SpanLook(session().owners()).colourOf(firstNamed(part)); }

    std::multiset<std::string> highlighted()
    {
        std::multiset<std::string> names;
        const auto &isHighlighted = session().highlights->spanStyle.isHighlighted;
        for (const SpanId span : session().document.trace().spans.ids()) {
            if (isHighlighted && isHighlighted(session().document.trace(), span))
                names.emplace(session().document.trace().nameOf(span));
        }
        return names;
    }
};

// Picks the menu's item and types the name of a file in the fixture's folder, agreeing to replace it. It does not wait
// for the end.
void startExport(WindowFixture &fixture, std::string_view extension, const QString &name)
{
    fixture.settings->setValue("export/folder", QString::fromStdString(fixture.folder / ""));
    QTimer user;
    QObject::connect(&user, &QTimer::timeout, [&] {
        if (auto *dialog = qobject_cast<QFileDialog *>(QApplication::activeModalWidget())) {
            dialog->setOption(QFileDialog::DontConfirmOverwrite);
            dialog->findChild<QLineEdit *>("fileNameEdit")->setText(name);
            static_cast<QDialog *>(dialog)->accept();
        }
    });
    user.start(10);
    fixture.window->findChild<QAction *>("Export " + plain(extension))->trigger();
}

} // namespace

class PhasesAndExportTest : public QObject
{
    Q_OBJECT

private slots:
    void initTestCase() { QApplication::setAttribute(Qt::AA_DontUseNativeDialogs); }

    void anNnapiTraceOpensOnItsPhasesAndHasNoGraph()
    {
        PhasesFixture fixture;
        QVERIFY(fixture.panel("Phases").isVisible());
        QVERIFY(!fixture.panel("Graph").isVisible());
        QVERIFY(fixture.panel("Timeline").isAncestorOf(QApplication::focusWidget()));
        QCOMPARE(fixture.session().selection.network()->inferences.size(), 27U);
        QVERIFY(fixture.panel("Inferences").emptyText().isEmpty() && fixture.panel("Executions").emptyText().isEmpty());

        fixture.open(asBytes(AtraceWriter().span(0, 5, "draw").span(6, 9, "draw").text()));
        QVERIFY(!fixture.panel("Phases").isVisible() && fixture.panel("Layers").isVisible());
        QVERIFY(!fixture.session().highlights->spanStyle.colour);
        QCOMPARE(fixture.session().summaries.current()->statistics[LayerId{}].total(), 8000);
    }

    void aPanelNamedOnTheCommandLineStaysInFront()
    {
        WindowFixture fixture;
        fixture.window->start(
            {.file = fixture.folder.write("trace.txt", asBytes(twoRuns().text())), .panel = "Events"});
        fixture.settle();
        QVERIFY(fixture.panel("Events").isVisible());
    }

    void theTableShowsEachRunPartAndMeasure()
    {
        PhasesFixture fixture;
        const QAbstractItemModelTester tester(fixture.table().model());
        fixture.choose("Run", 0);
        QCOMPARE(fixture.panel("Phases").subtitle(), "5 executions");
        QCOMPARE(fixture.textOf({StackLayer::Runtime, Phase::Compilation}), "5.00 ms");
        QCOMPARE(fixture.textOf({StackLayer::Application, Phase::Compilation}), "n/a");
        fixture.choose("Self or total time", 1);
        QCOMPARE(fixture.textOf({StackLayer::Runtime, Phase::Compilation}), "30.0 ms");

        const PhaseCell cpu{StackLayer::Cpu, Phase::Execution};
        QCOMPARE(fixture.textOf(cpu), "1.00 ms");
        fixture.choose("Part of the run", 1);
        QCOMPARE(fixture.textOf(cpu), "400 µs");
        fixture.choose("Part of the run", 2);
        QCOMPARE(fixture.textOf(cpu), "600 µs");
        fixture.choose("Run", 1);
        QCOMPARE(fixture.textOf(cpu), "4.00 ms");
        fixture.choose("Overall or per execution", 1);
        QCOMPARE(fixture.textOf(cpu), "200 µs");
    }

    void theRunFollowsTheChosenInference()
    {
        PhasesFixture fixture;
        for (const auto &[inference, text] : {std::pair(0U, "5 executions"), {26U, "22 executions"}}) {
            fixture.session().selection.selectInference(InferenceId{inference});
            fixture.settle();
            QCOMPARE(fixture.panel("Phases").subtitle(), text);
        }
    }

    void aSwitchCountsAsAospDoes()
    {
        AtraceWriter writer;
        writer.span(0, 1000, "[NN_LR_PE]ANeuralNetworksExecution_create");
        writer.span(2000, 12'000, "[NN_LR_PE]ANeuralNetworksExecution_compute").span(3000, 11'000, "[NN_LC_PE]run");
        PhasesFixture fixture(writer);
        QCOMPARE(fixture.textOf({StackLayer::Runtime, Phase::Execution}), "3.00 ms");
        fixture.click(fixture.panel("Phases").header()->findChild<QCheckBox *>(), {6, 9});
        QCOMPARE(fixture.textOf({StackLayer::Runtime, Phase::Execution}), durationText(Nanoseconds{-7'000'000}));

        fixture.open(asBytes(writer.begin(20'000, "[NN_LR_PT]never ends").text()));
        QVERIFY(fixture.panel("Phases").emptyText().contains("still open"));
    }

    void aCellHighlightsItsSpansAndBringsThemIntoView()
    {
        PhasesFixture fixture;
        fixture.choose("Run", 0);
        const TimeRange compilation =
            fixture.session().document.trace().spans.time(fixture.firstNamed("prepareModel::server"));
        QVERIFY(!fixture.session().time.visibleRange().touches(compilation));
        fixture.clickCell({StackLayer::Driver, Phase::Compilation});
        QCOMPARE(fixture.highlighted(), std::multiset<std::string>{"AIDL::ndk::IDevice::prepareModel::server"});
        QVERIFY(fixture.session().time.visibleRange().contains(compilation));
        fixture.press(Qt::Key_Up);
        QCOMPARE(fixture.highlighted(), std::multiset<std::string>{"AIDL::ndk::IDevice::prepareModel::client"});
        fixture.press(Qt::Key_Escape);
        QVERIFY(fixture.highlighted().empty());

        fixture.choose("Part of the run", 1);
        fixture.clickCell({StackLayer::Cpu, Phase::Execution});
        QCOMPARE(fixture.highlighted().size(), 2U);
        fixture.window->bringForward(&fixture.panel("Layers"));
        QVERIFY(fixture.highlighted().empty());
    }

    void theChartStacksTheTableAndPicksItsCells()
    {
        PhasesFixture fixture;
        fixture.choose("Run", 0);
        PhaseChart &chart = fixture.find<PhaseChart>("Phases");
        const PhaseChart::Bar compilation = chart.bars().at(2);
        QCOMPARE(compilation.title, "Compilation");
        QCOMPARE(compilation.time, 30e6);
        QCOMPARE(compilation.segments.size(), 3U);
        const QPoint driver = compilation.segments[2].rect.center().toPoint();
        fixture.click(&chart, driver);
        QCOMPARE(fixture.table().selectedCells(), (std::vector<PhaseCell>{{StackLayer::Driver, Phase::Compilation}}));
        QCOMPARE(fixture.highlighted().size(), 1U);

        fixture.trigger("Colour by phase");
        QCOMPARE(chart.bars().at(4).title, "CPU");
        QCOMPARE(chart.bars().at(4).time, 1e6);
    }

    void spansAreColouredByLayerOrPhaseAndCanStandAlone()
    {
        PhasesFixture fixture;
        QCOMPARE(fixture.colourOf("prepareModel::server"), fixture.colourOf("executeSynchronously::server"));
        QVERIFY(fixture.colourOf("prepareModel::server") != fixture.colourOf("prepareModel::client"));
        fixture.choose("Colour spans by", 1);
        QVERIFY(fixture.colourOf("prepareModel::server") != fixture.colourOf("executeSynchronously::server"));
        QCOMPARE(fixture.colourOf("prepareModel::server"), fixture.colourOf("prepareModel::client"));

        const TimelineView &timeline = fixture.find<TimelineView>("Timeline");
        const int heightOfAll = timeline.rows().height;
        fixture.trigger("Only NNAPI spans");
        QVERIFY(SpanLook(fixture.session().owners()).isHidden(fixture.firstNamed("composite")));
        QVERIFY(!SpanLook(fixture.session().owners()).isHidden(fixture.firstNamed("softmax")));
        QVERIFY(timeline.rows().height < heightOfAll);
        QVERIFY(fixture.find<QCheckBox>("Phases").isChecked());
    }

    void theMenuWritesWhatTheCommandDoes()
    {
        WindowFixture fixture;
        QVERIFY(!fixture.window->findChild<QAction *>("Export .json")->isEnabled());
        const std::filesystem::path example = sourcePath("resources/example.bin.zst");
        fixture.open(example);
        for (const ExportFormat &format : exportFormats()) {
            const std::string extension(format.extension);
            startExport(fixture, extension, "menu");
            fixture.settle();
            QCOMPARE(fixture.banners().back(), "Exported " + plain((fixture.folder / ("menu" + extension)).string()));
            QCOMPARE(runLayerline({"export", example, "-o", fixture.folder / ("command" + extension)}).exitCode, 0);
            QVERIFY(readFile(fixture.folder / ("menu" + extension)) ==
                    readFile(fixture.folder / ("command" + extension)));
        }
    }

    void anExportHasTheAttachedModelsData()
    {
        WindowFixture fixture;
        std::vector<std::string> workloads;
        for (const int layer : {0, 1, 2}) {
            workloads.push_back(profilerEvent(fmt::format("conv{}_NeonConvolution2dWorkload_Execute", layer), 3 + layer,
                                              {profilerWallClock(3 + layer, {10.0 * layer}, {10})}));
        }
        const auto file = fixture.folder.write("profile.log", asBytes(profilerDocument({0}, workloads)));
        const auto model = fixture.folder.write("model.json", asBytes(onnxChain(3)));
        fixture.window->start({.file = file, .model = model});
        fixture.settle();
        startExport(fixture, ".json", "menu");
        fixture.settle();
        const Buffer written = readFile(fixture.folder / "menu.json");
        QVERIFY(asText(written).find(R"("op":"Conv")") != std::string_view::npos);
        QCOMPARE(runLayerline({"export", file, "--model", model, "-o", fixture.folder / "command.json"}).exitCode, 0);
        QVERIFY(readFile(fixture.folder / "command.json") == written);

        startExport(fixture, ".json", "model");
        fixture.settle();
        QCOMPARE(runLayerline({"export", file, "--model", model, "-o", model}).exitCode, 2);
        QVERIFY(asText(readFile(model)) == onnxChain(3));
    }

    void theMenuNeverReplacesTheOpenFile()
    {
        WindowFixture fixture;
        const std::string text = twoRuns().text();
        const std::filesystem::path file = fixture.folder.write("trace.json", asBytes(text));
        fixture.open(file);
        startExport(fixture, ".json", "trace.json");
        fixture.settle();
        QVERIFY(fixture.banners().back().contains("the file being read"));
        QVERIFY(asText(readFile(file)) == text);
    }

    void anExportRunsBesideTheWindowAndCanBeCancelled()
    {
        PhasesFixture fixture;
        startExport(fixture, ".json", "out.json");
        QCOMPARE(fixture.banners().back(), "Exporting out.json…");
        QVERIFY(!fixture.window->findChild<QAction *>("Export .csv")->isEnabled());
        fixture.window->findChildren<QFrame *>("banner").back()->findChild<QPushButton *>()->click();
        fixture.settle();
        QVERIFY(fixture.window->findChild<QAction *>("Export .csv")->isEnabled());
        // It may have been written before the click, and the banner must tell which.
        QCOMPARE(fixture.banners().back().startsWith("Exported"), std::filesystem::exists(fixture.folder / "out.json"));
    }
};

QTEST_MAIN(PhasesAndExportTest)
#include "tst_phases_and_export.moc"
