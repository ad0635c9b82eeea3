#include "model/base/parsing.h"
#include "model/compare/verdict.h"
#include "support/simulation.h"
#include "support/stream_writer.h"
#include "views/analysis/heat_map_panel.h"
#include "views/compare/baseline.h"
#include "views/inferences/latency_chart.h"
#include "views/kit/table.h"
#include "views/kit/theme.h"
#include "window_fixture.h"

#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenuBar>
#include <QTabBar>
#include <QTest>

using namespace layerline;
using namespace layerline::test;

namespace {

// Two inferences of warm-up, a stall of layer 12 in inference 20, and everything slow in inference 35.
Simulation eventful()
{
    Simulation simulation = Simulation::convolutional();
    simulation.noise = 0.02;
    simulation.factor = [](std::size_t at, std::size_t layer) {
        return at < 2 ? 4 : at == 20 && layer == 12 ? 400 : at == 35 ? 2 : 1;
    };
    return simulation;
}

class Window : public WindowFixture
{
public:
    explicit Window(const Simulation &simulation, QSize size = {1366, 768}) : WindowFixture(size) { show(simulation); }

    void show(const Simulation &simulation)
    {
        window->closeCapture();
        window->showPage(nullptr);
        session().setSnapshot(simulation.run());
        settle();
    }

    QString words(const QString &title)
    {
        QString text;
        for (const QLabel *label : panel(title).findChildren<QLabel *>())
            text += label->isVisible() ? label->text() + '\n' : QString();
        return text;
    }

    QString cell(const QString &title, int row, int column)
    {
        return find<TableView>(title).model()->index(row, column).data().toString();
    }

    void clickRow(QAbstractItemView &view, int row)
    {
        view.scrollTo(view.model()->index(row, 0));
        click(view.viewport(), view.visualRect(view.model()->index(row, 0)).center());
    }

    void clickFinding(const QString &part)
    {
        press(Qt::Key_I);
        auto &list = find<QListWidget>("Findings");
        clickRow(list, list.row(list.findItems(part, Qt::MatchContains).at(0)));
    }

    // Runs a command that asks for a file.
    void triggerWithFile(const QString &command, const std::filesystem::path &path)
    {
        QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
        QTimer answer;
        QObject::connect(&answer, &QTimer::timeout, [&] {
            if (auto *dialog = qobject_cast<QFileDialog *>(QApplication::activeModalWidget())) {
                dialog->setOption(QFileDialog::DontConfirmOverwrite);
                dialog->findChild<QLineEdit *>("fileNameEdit")->setText(QString::fromStdString(path));
                static_cast<QDialog *>(dialog)->accept();
            }
        });
        answer.start(10);
        trigger(command);
    }

    const Highlights &highlights() { return session().highlights; }
    const std::shared_ptr<const Comparison> &comparison() { return find<Baseline>().comparison(); }
};

} // namespace

class AnalysisTest : public QObject
{
    Q_OBJECT

private slots:
    void aFindingSelectsWhatItTalksAbout()
    {
        Window ui(eventful());
        ui.clickFinding("layers take 5");
        QVERIFY(raw(*ui.selection().layer) < 3);
        QVERIFY(std::ranges::is_permutation(ui.highlights()->layers, idsBetween<LayerId>(0, 3)));
        ui.clickFinding("far slower");
        QCOMPARE(ui.selection().inference, InferenceId{20});
        QCOMPARE(ui.selection().layer, LayerId{12});
        ui.press(Qt::Key_Escape);
        QVERIFY(ui.highlights()->layers.empty());
        ui.clickFinding("warm-up");
        QCOMPARE(ui.selection().range, InferenceRange{.end = InferenceId{2}});
        ui.press(Qt::Key_Home);
        QCOMPARE(ui.highlights()->layers.size(), 3U);
    }

    void oneSwitchLeavesWarmUpOut()
    {
        Window ui(eventful());
        ui.press(Qt::Key_I);
        QCOMPARE(ui.session().summaries.current()->warmUp->count, 2U);
        auto *box = ui.panel("Findings").header()->findChild<QCheckBox *>();
        ui.click(box, {8, box->height() / 2});
        QCOMPARE(ui.session().summaries.current()->statistics.latency->count, 48U);
        QVERIFY(ui.find<QListWidget>("Findings").findItems("warm-up", Qt::MatchContains).isEmpty());
        ui.press(Qt::Key_W, Qt::ShiftModifier);
        QCOMPARE(ui.session().summaries.current()->statistics.latency->count, 50U);
        QVERIFY(!box->isChecked());

        ui.show(Simulation::chain({100, 100, 100}));
        QVERIFY(!box->isVisible());
        QCOMPARE(ui.panel("Findings").emptyText(), "Nothing stands out in this network.");
    }

    void aKeyStepsThroughOutliersAndExplainsThem()
    {
        Window ui(eventful());
        QCOMPARE(ui.session().summaries.current()->outliers, (std::vector{InferenceId{20}, InferenceId{35}}));
        ui.session().selection.selectInference(InferenceId{5});
        ui.press(Qt::Key_O);
        const QAbstractItemModelTester tester(ui.find<TableView>("Why slow").model());
        QVERIFY2(ui.words("Why slow").contains("One layer stalled: layer12"), qPrintable(ui.words("Why slow")));
        QCOMPARE(ui.panel("Why slow").subtitle(), "Outlier 1 of 2");
        ui.clickRow(ui.find<TableView>("Why slow"), 0);
        QCOMPARE(ui.selection().layer, LayerId{12});

        const QAbstractItemModel &parts = *ui.find<TableView>("Why slow").model();
        Nanoseconds sum = 0;
        for (int row = 0; row < parts.rowCount(); ++row)
            sum += parts.index(row, 3).data(TableCells::CopyRole).toLongLong();
        QCOMPARE(sum, (*ui.session().selection.network())[InferenceId{20}].latency -
                          *ui.session().summaries.current()->statistics.latency->median);

        ui.press(Qt::Key_O);
        QVERIFY(ui.words("Why slow").contains("Everything slowed"));
        ui.press(Qt::Key_O);
        QCOMPARE(ui.selection().inference, InferenceId{20});
        ui.press(Qt::Key_O, Qt::ShiftModifier);
        QCOMPARE(ui.selection().inference, InferenceId{35});

        Simulation steady = Simulation::convolutional();
        steady.factor = [](std::size_t at, std::size_t) { return at == 9 ? 1.1 : 1; };
        ui.show(steady);
        ui.press(Qt::Key_O);
        QCOMPARE(ui.selection().inference, InferenceId{9});
    }

    void aKeyShowsTheCriticalPath()
    {
        Simulation simulation;
        const LayerId input = simulation.add("input", 10, {});
        const LayerId light = simulation.add("light", 30, {input});
        const LayerId heavy = simulation.add("heavy", 50, {input});
        const LayerId join = simulation.add("join", 10, {light, heavy});
        Window ui(simulation);
        ui.press(Qt::Key_C);
        ui.session().selection.selectLayer(light);
        QCOMPARE(ui.highlights()->layers, (std::vector{input, heavy, join}));
        ui.press(Qt::Key_C);
        QVERIFY(ui.highlights()->layers.empty());
    }

    void theHeatMapShowsALoneStallAndLeadsToIt()
    {
        constexpr InferenceId stalled{17'777};
        Simulation simulation = Simulation::chain({1000, 50, 2000});
        simulation.inferenceCount = 30'000;
        simulation.factor = [](std::size_t at, std::size_t layer) { return at == raw(stalled) && layer == 1 ? 4 : 1; };
        Window ui(simulation);
        ui.press(Qt::Key_H);
        auto &map = ui.find<HeatMapView>();
        const auto centre = [&] { return (map.rectOf(stalled, LayerId{1})->center() - QPointF(0.49, 0)).toPoint(); };
        QCOMPARE(colourAt(map, centre()), theme().change(1));

        ui.drag(&map, centre() - QPoint(20, 0), centre() + QPoint(20, 0));
        QVERIFY(ui.selection().range->contains(stalled));
        QVERIFY(!map.rectOf(InferenceId{0}, LayerId{1}));
        ui.click(&map, centre());
        QCOMPARE(ui.selection().inference, stalled);
        QCOMPARE(ui.selection().layer, LayerId{1});
        QVERIFY(!map.rectOf(InferenceId{0}, LayerId{1}));
        ui.press(Qt::Key_Down);
        QCOMPARE(ui.selection().layer, LayerId{2});
        ui.press(Qt::Key_Escape);
        QVERIFY(map.rectOf(InferenceId{0}, LayerId{1}));
    }

    void theHeatMapHasARowForGaps()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork({{"in"}, {"out", {0}}});
        for (Nanoseconds at = 1; at <= 10; ++at)
            writer.inference(network, at * 10'000'000, std::array<Nanoseconds, 2>{100'000, 100'000},
                             at == 8 ? 900'000 : 30'000);
        WindowFixture ui;
        ui.open(writer.take());
        ui.press(Qt::Key_H);
        auto &map = ui.find<HeatMapView>();
        const auto gapOf = [&](InferenceId id) {
            return QPoint(map.rectOf(id, {})->center().toPoint().x(), map.gapsRow().center().y());
        };
        QCOMPARE(colourAt(map, gapOf(InferenceId{7})), theme().change(1));
        QCOMPARE(colourAt(map, gapOf(InferenceId{6})), theme().change(0));
        ui.click(&map, gapOf(InferenceId{7}));
        QCOMPARE(ui.selection().inference, InferenceId{7});
    }

    void theListOfInferencesSortsAndABudgetSaysWhoMissedItAndWhy()
    {
        Window ui(eventful());
        ui.window->bringForward(&ui.panel("Latencies"));
        ui.settle();
        QCOMPARE(ui.column("Latencies", "Why slow").mid(2, 3),
                 QStringList({"layer12 stalled", "everything slowed", ""}));
        ui.clickCell("Latencies", "Inference", "35");
        QCOMPARE(ui.selection().inference, InferenceId{35});
        ui.clickHeading("Latencies", "Inference");
        QCOMPARE(ui.column("Latencies", "Inference").mid(0, 2), QStringList({"0", "1"}));
        QCOMPARE(ui.selectedCell("Latencies", "Inference"), "35");

        auto *budget = ui.window->findChild<QWidget *>("budget");
        budget->setFocus(Qt::TabFocusReason);
        QTest::keyClick(budget, Qt::Key_A, Qt::ControlModifier);
        QTest::keyClicks(budget, "2.5\r");
        ui.settle();
        QCOMPARE(ui.panel("Inferences").subtitle(), "4 of 50 inferences (8.0%) miss the budget of 2.50 ms: warm-up "
                                                    "(2), everything slowed (1), layer12 stalled (1).");
        auto &chart = ui.find<LatencyChart>();
        QCOMPARE(colourAt(chart, chart.toPixel({10, 2'500'000})), theme().warning);
    }

    void twoRangesOfOneCaptureCompare()
    {
        Simulation simulation = eventful();
        simulation.factor = [](std::size_t at, std::size_t layer) { return at >= 20 && at < 40 && layer == 4 ? 2 : 1; };
        Window ui(simulation);
        ui.session().selection.selectRange({InferenceId{0}, InferenceId{20}});
        ui.press(Qt::Key_B);
        QCOMPARE(describeSides(*ui.comparison()), "Base: inferences 0 to 19. New: 30 inferences after the first 20.");
        ui.session().selection.selectRange({InferenceId{20}, InferenceId{40}});
        ui.settle();
        QCOMPARE(ui.cell("Compare", 0, 0) + " " + ui.cell("Compare", 0, 1), "layer4 slower");
        QCOMPARE(ui.highlights()->graphColouring->valueOf(std::array{LayerId{3}})->level, 0.0);
        QVERIFY(ui.highlights()->graphColouring->valueOf(std::array{LayerId{4}})->level > 0.9);
        QVERIFY(ui.highlights()->graphColouring->valueOf(std::array{LayerId{3}, LayerId{4}})->label.starts_with("+1"));
        QWidget &histograms = *ui.panel("Compare").findChild<QWidget *>("histograms");
        const QImage ofLatency = histograms.grab().toImage();

        auto &table = ui.find<TableView>("Compare");
        ui.clickRow(table, 0);
        QVERIFY(histograms.grab().toImage() != ofLatency);
        table.sortByColumn(8, Qt::AscendingOrder);
        QCOMPARE(ui.cell("Compare", 0, 0), "layer0");
        QCOMPARE(table.currentIndex().row(), 4);
        QCOMPARE(ui.selection().layer, LayerId{4});

        ui.session().selection.selectRange({InferenceId{40}, InferenceId{50}});
        ui.settle();
        QVERIFY(ui.words("Compare").contains("No layer changed"));
        ui.press(Qt::Key_B, Qt::ShiftModifier);
        QVERIFY(!ui.highlights()->graphColouring);
    }

    void aBaselineOutlastsItsCapture()
    {
        Simulation simulation = Simulation::convolutional();
        Window ui(simulation);
        ui.press(Qt::Key_B);
        simulation.factor = [](std::size_t, std::size_t layer) { return layer == 1 ? 1.1 : 0.5; };
        simulation.layers[1].name = "<b>bold</b>";
        ui.show(simulation);
        ui.press(Qt::Key_C, Qt::ShiftModifier);
        QVERIFY2(ui.words("Compare").contains("<b>bold</b> is 2.20× slower"), qPrintable(ui.words("Compare")));
        for (const QLabel *label : ui.panel("Compare").findChildren<QLabel *>())
            QCOMPARE(label->textFormat(), Qt::PlainText);
    }

    void aBaselineIsOpenedFromAFileAndTheDifferencesExported()
    {
        Window ui(eventful());
        const auto example = sourcePath("resources/example.bin.zst");
        const auto baseline = ui.folder.write("base.csv", readFile(example));
        ui.window->start({.file = example, .baseline = baseline});
        ui.settle();
        QVERIFY(ui.panel("Compare").isVisible());
        QCOMPARE(ui.comparison()->latency->ratio, 1.0);

        ui.triggerWithFile("Export the differences…", ui.folder / "out.csv");
        QCOMPARE(std::ranges::count(readFile(ui.folder / "out.csv"), '\n'), std::ssize(ui.comparison()->layers) + 1);
        ui.triggerWithFile("Export the differences…", baseline);
        QCOMPARE(readFile(baseline), readFile(example));
        QVERIFY(ui.window->failure());

        ui.triggerWithFile("Compare with a baseline…", ui.folder.write("noise.bin", Buffer(100, 0xEE)));
        QVERIFY(!ui.comparison());
        QVERIFY(ui.banners().join(' ').contains("noise.bin"));
    }

    void bothSidesMayBeFoldersOfRuns()
    {
        Window ui(eventful());
        for (const char *name : {"before/1.bin", "before/2.bin", "after/1.bin", "after/2.bin", "after/3.bin"}) {
            std::filesystem::create_directories((ui.folder / name).parent_path());
            ui.folder.write(name, readFile(sourcePath("resources/example.bin.zst")));
        }
        ui.window->start({.file = ui.folder / "after", .baseline = ui.folder / "before"});
        ui.settle();
        QCOMPARE(ui.comparison()->base.runs.size(), 2);
        QCOMPARE(ui.comparison()->changed.runs.size(), 3);
        QCOMPARE(ui.comparison()->changed.name, "after");
    }

    void aLiveCaptureIsHeldAgainstWhatRanBefore()
    {
        Simulation simulation = Simulation::convolutional();
        simulation.factor = [](std::size_t at, std::size_t layer) { return at >= 50 && layer == 2 ? 2 : 1; };
        const auto snapshotAfter = [&](std::size_t inferences) {
            simulation.inferenceCount = inferences;
            TraceBuilder builder;
            simulation.addTo(builder);
            return builder.snapshot();
        };
        Window ui(simulation);
        ui.window->beginLive("device");
        ui.session().setSnapshot(snapshotAfter(50));
        ui.settle();
        ui.press(Qt::Key_B);
        QVERIFY(!ui.comparison());
        ui.session().setSnapshot(snapshotAfter(80));
        ui.settle();
        QCOMPARE(ui.cell("Compare", 0, 0) + " " + ui.cell("Compare", 0, 1), "layer2 slower");
    }

    void eachNewRunOfALiveNetworkIsHeldAgainstTheBaseline()
    {
        const auto afterRestarts = [](std::size_t count, bool isSaved = false) {
            TraceBuilder builder;
            for (std::size_t run = 0; run <= count; ++run) {
                Simulation simulation = Simulation::convolutional();
                simulation.times[run] *= run > 0 ? 2 : 1;
                simulation.addTo(builder);
            }
            return isSaved ? builder.finish() : builder.snapshot();
        };
        Window ui(Simulation::convolutional());
        ui.window->beginLive("device");
        ui.session().setSnapshot(afterRestarts(0));
        ui.settle();
        ui.press(Qt::Key_W);
        ui.press(Qt::Key_A);
        ui.press(Qt::Key_B);
        for (const std::size_t count : {1, 2}) {
            ui.session().setSnapshot(afterRestarts(count));
            ui.settle();
            QVERIFY2(ui.words("Compare").contains(QString("Slower: layer%1 is 2.00× slower").arg(count)),
                     qPrintable(ui.words("Compare")));
        }

        ui.press(Qt::Key_B, Qt::ShiftModifier);
        ui.window->closeCapture();
        ui.window->showPage(nullptr);
        ui.session().setSnapshot(afterRestarts(2, true));
        ui.settle();
        ui.press(Qt::Key_B);
        QVERIFY(ui.comparison()->base.statistics.network == NetworkId{0} &&
                ui.comparison()->changed.statistics.network == NetworkId{2});
    }

    void runsAreDroppedOnASideAndBuildsOnTheWindow()
    {
        Window ui(eventful());
        std::filesystem::create_directory(ui.folder / "builds");
        std::vector<std::filesystem::path> builds;
        for (Nanoseconds build = 0; build < 6; ++build) {
            StreamWriter writer;
            const WrittenNetwork network = writer.begin().loadNetwork({{"a"}, {"b", {0}}, {"c", {1}}, {"d", {2}}});
            for (Nanoseconds at = 1; at <= 10; ++at)
                writer.inference(
                    network, at * 1'000'000,
                    std::array<Nanoseconds, 4>{50'000, build < 3 ? 50'000 : 150'000, 50'000, 50'000 + build});
            builds.push_back(ui.folder.write("builds/" + std::to_string(8 + build), writer.take()));
        }
        ui.press(Qt::Key_C, Qt::ShiftModifier);
        ui.drop({builds.begin(), builds.begin() + 3}, ui.window->findChild<QWidget *>("base side"));
        ui.drop({builds.begin() + 3, builds.end()}, ui.window->findChild<QWidget *>("new side"));
        QVERIFY(ui.comparison()->hasRepeats && ui.comparison()->changed.runs.size() == 3);
        QVERIFY2(ui.words("Compare").contains("Slower: b is 3.00× slower"), qPrintable(ui.words("Compare")));
        QVERIFY(ui.panel("Graph by change").isVisible());
        ui.triggerWithFile("Export the differences…", ui.folder / "out.md");
        QVERIFY(contains(asText(readFile(ui.folder / "out.md")), "| b | slower |"));

        ui.drop({ui.folder / "builds"}, ui.window->menuBar());
        QVERIFY2(ui.words("Trend").startsWith("From 11 on, b takes 3.00× as long"), qPrintable(ui.words("Trend")));

        QCOMPARE(ui.selectedCell("Trend", "Layer"), "b");
    }

    void everyTabFitsASmallScreenAndSaysWhyItIsEmpty()
    {
        Window ui(eventful());
        ui.session().selection.selectRange({InferenceId{2}, InferenceId{20}});
        ui.press(Qt::Key_B);
        QCOMPARE(ui.window->width(), 1366);
        ui.press(Qt::Key_H);
        const auto *tabs = ui.panel("Heat map").header()->parentWidget()->parentWidget()->findChild<QTabBar *>();
        QVERIFY(tabs->rect().contains(tabs->tabRect(tabs->count() - 1).center()));
        QVERIFY(tabs->width() >= tabs->sizeHint().width());

        ui.window->closeCapture();
        ui.window->showPage(nullptr);
        for (const char *title : {"Findings", "Why slow", "Heat map"}) {
            ui.trigger(title);
            QVERIFY2(ui.panel(title).isVisible() && !ui.panel(title).emptyText().isEmpty(), title);
        }
    }
};

QTEST_MAIN(AnalysisTest)
#include "tst_analysis.moc"
