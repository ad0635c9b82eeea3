#include "captures.h"
#include "support/profile_writer.h"
#include "views/kit/column_table.h"
#include "views/kit/plot.h"
#include "window_fixture.h"

#include "app/window/start_page.h"
#include "views/kit/theme.h"
#include "views/timeline/timeline_panel.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QComboBox>
#include <QDialog>
#include <QDockWidget>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTest>
#include <QTextBrowser>
#include <QToolButton>
#include <QToolTip>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace layerline;
using namespace layerline::test;

class WindowTest : public QObject
{
    Q_OBJECT

    static void filter(WindowFixture &ui, const QString &panel, const QString &text)
    {
        auto *box = ui.panel(panel).header()->findChild<QLineEdit *>();
        box->clear();
        QTest::keyClicks(box, text);
        ui.settle();
    }

private slots:
    void tablesSortFilterAndCopy()
    {
        WindowFixture ui;
        for (const char *title : {"Layers", "Events", "Entities", "Problems"}) {
            auto *model = ui.find<QAbstractItemView>(title).model();
            new QAbstractItemModelTester(model, QAbstractItemModelTester::FailureReportingMode::QtTest, model);
        }
        ui.open(diamondCapture());
        ui.clickHeading("Layers", "Layer");
        QCOMPARE(ui.column("Layers", "Layer"), QStringList({"add", "conv", "input", "left", "output", "right"}));
        filter(ui, "Layers", "put");
        QCOMPARE(ui.column("Layers", "Layer"), QStringList({"input", "output"}));
        ui.clickCell("Layers", "Layer", "output");
        ui.press(Qt::Key_C, Qt::ControlModifier);
        const QStringList copied = QApplication::clipboard()->text().split('\n');
        QCOMPARE(copied[1].split('\t').value(copied[0].split('\t').indexOf("Total (ns)")), "800000");
        filter(ui, "Layers", "no such layer");
        QVERIFY(ui.panel("Layers").emptyText().contains("filter"));

        ui.trigger("Events");
        QCOMPARE(ui.column("Events", "Timestamp (ns)").front(), QString::number(firstTimestamp));
        filter(ui, "Events", "conv");
        QCOMPARE(ui.column("Events", "Entity"), QStringList(2 * diamondInferences, "conv"));
        const QStringList ascending = ui.column("Events", "Timestamp (ns)");
        ui.clickHeading("Events", "Timestamp (ns)");
        QCOMPARE(ui.column("Events", "Timestamp (ns)").front(), ascending.back());

        ui.trigger("Entities");
        filter(ui, "Entities", "left");
        QCOMPARE(ui.column("Entities", "Type"), QStringList{"layer"});
    }

    // From 2,000 rows on, their cells are read on two threads.
    void aLongTableSortsWithEmptyCellsLastAndTiesInOrder()
    {
        constexpr std::size_t rows = 5001;
        const auto value = [](std::size_t row) { return row % 10 == 0 ? Cell() : std::uint64_t{row * 7919 % 1000}; };
        ColumnTable view;
        view.setTable({.rowCount = rows, .columns = {{.key = "count", .unit = Unit::Count, .cell = value}}});
        for (const Qt::SortOrder order : {Qt::AscendingOrder, Qt::DescendingOrder}) {
            view.sortByColumn(0, order);
            const auto rank = [&](int shown) {
                const std::size_t row = view.positionOf(shown);
                const auto number = static_cast<int>(std::get<std::uint64_t>(value(row).value_or(std::uint64_t{0})));
                return std::tuple(!value(row), order == Qt::AscendingOrder ? number : -number, row);
            };
            QCOMPARE(view.model()->rowCount(), rows);
            for (int shown = 1; shown < view.model()->rowCount(); ++shown)
                QVERIFY(rank(shown - 1) < rank(shown));
        }
    }

    void aCutFileShowsWhatIsReadableAndSaysWhere()
    {
        WindowFixture ui;
        const Buffer whole = diamondCapture();
        ui.open(Bytes(whole).first(whole.size() * 2 / 3));
        QVERIFY(ui.session().selection.network()->inferences.size() > 5);
        QCOMPARE(ui.banners().size(), 1);
        auto *button = ui.window->findChild<QToolButton *>("problems");
        ui.click(button, button->rect().center());
        QVERIFY(ui.panel("Problems").isVisible());
        const qsizetype row = ui.column("Problems", "Kind").indexOf("truncated");
        QVERIFY(ui.column("Problems", "At byte").value(row).toULongLong() > whole.size() / 2);
    }

    void aRefusedFileIsExplainedOnTheStartPage()
    {
        WindowFixture ui;
        ui.open(Bytes());
        QVERIFY(ui.find<StartPage>().isVisible());
        QVERIFY(ui.find<StartPage>().error().contains("capture.bin: The file is empty"));
        ui.open(ui.folder / "missing.bin");
        QVERIFY(ui.find<StartPage>().error().contains("missing.bin"));
    }

    void startPageOpensTheExampleAndThenOffersItAsRecent()
    {
        WindowFixture ui;
        auto *example = ui.window->findChild<QPushButton *>("Open the example");
        ui.click(example, example->rect().center());
        QCOMPARE(ui.session().selection.network()->inferences.size(), 200U);
        ui.trigger("Close");
        QVERIFY(!ui.session().selection.network());
        for (QPushButton *button : ui.find<StartPage>().findChildren<QPushButton *>()) {
            if (button->isVisible() && button->text() == "example.bin.zst") {
                ui.click(button, button->rect().center());
                break;
            }
        }
        QVERIFY(ui.session().selection.network());
    }

    void aDroppedFileOpens()
    {
        WindowFixture ui;
        ui.drop({ui.folder.write("dropped ü.bin", diamondCapture())});
        QCOMPARE(ui.frame->windowTitle(), "dropped ü.bin – Layerline");
        QCOMPARE(ui.session().selection.network()->inferences.size(), diamondInferences);
    }

    // Through a pipe, so that the test decides how far the loading gets.
    void viewsFillInWhileLoadingAndCancelKeepsThem()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        WindowFixture ui;
        QCOMPARE(mkfifo((ui.folder / "pipe").c_str(), 0600), 0);
        const int pipe = ::open((ui.folder / "pipe").c_str(), O_RDWR | O_NONBLOCK);
        Buffer waiting;
        Nanoseconds time = 2000;
        QTimer feeder;
        connect(&feeder, &QTimer::timeout, [&] {
            while (waiting.size() < 65'536) {
                time = writer.inference(network, time, std::array<Nanoseconds, 6>{1, 2, 3, 4, 5, 6});
                waiting = joined({waiting, writer.take()});
            }
            waiting.erase(waiting.begin(),
                          waiting.begin() + std::max<ssize_t>(0, write(pipe, waiting.data(), waiting.size())));
        });
        feeder.start(1);
        ui.window->openFile(ui.folder / "pipe");
        QTRY_VERIFY_WITH_TIMEOUT(
            ui.session().summaries.current() && ui.session().summaries.current()->statistics.latency, 60'000);
        QVERIFY(!ui.session().document.trace().isComplete);
        auto *cancel = ui.window->findChild<QToolButton *>("Cancel");
        QVERIFY(cancel->isVisible());
        ui.click(cancel, cancel->rect().center());
        close(pipe);
        QVERIFY(!cancel->isVisible());
        QVERIFY(problemKinds(ui.session().document.trace()).starts_with("cancelled"));
        QCOMPARE(ui.column("Layers", "Layer").size(), 6);
    }

    void layoutAndThemeAreRemembered()
    {
        WindowFixture first({1300, 800});
        first.open(diamondCapture());
        first.trigger("Dark theme");
        first.window->findChild<QDockWidget *>("Details dock")->toggleViewAction()->trigger();
        first.frame->close();
        first.settings->sync();
        expectRestored(first.folder / "settings.conf");
    }

    void settingsOfVersion1StillOpen() { expectRestored(sourcePath("tests/fixtures/settings/version1.conf")); }

    void textFromATraceStaysText()
    {
        const std::string name = "=1+1 <b>bold</b> &amp; <img src=x>";
        StreamWriter writer;
        writer.inference(writer.begin().loadNetwork({{"in"}, {name, {0}}, {"out", {1}}}), 2000,
                         std::array<Nanoseconds, 3>{10, 5000, 10});
        WindowFixture ui;
        ui.open(writer.take());
        ui.clickCell("Layers", "Layer", name.c_str());
        QVERIFY(ui.find<QTextBrowser>("Details").toPlainText().startsWith(name.c_str()));
        ui.press(Qt::Key_C, Qt::ControlModifier);
        QVERIFY(QApplication::clipboard()->text().contains("\n'=1+1"));

        auto &timeline = ui.find<TimelineView>();
        const QPoint at = timeline.rectOf(*ui.session().selection.focusSpan()).center().toPoint();
        QHelpEvent help(QEvent::ToolTip, at, timeline.viewport()->mapToGlobal(at));
        QApplication::sendEvent(timeline.viewport(), &help);
        QTextDocument tip;
        tip.setHtml(QToolTip::text());
        QVERIFY2(tip.toPlainText().startsWith(name.c_str()), qPrintable(tip.toPlainText()));
    }

    void keysAreListedAndNoTwoCommandsShareOne()
    {
        WindowFixture ui;
        ui.open(diamondCapture());
        QSet<QKeySequence> taken;
        for (const QAction *action : ui.window->findChildren<QAction *>()) {
            for (const QKeySequence &keys : action->shortcuts()) {
                QVERIFY2(!taken.contains(keys), qPrintable(action->text()));
                taken << keys;
            }
        }
        ui.press(Qt::Key_Question);
        QVERIFY(QApplication::activeModalWidget());
        QStringList labels;
        for (const QLabel *label : QApplication::activeModalWidget()->findChildren<QLabel *>())
            labels << label->text();
        QCOMPARE(labels.value(labels.indexOf("W") + 1), "Zoom in");
    }

    void everyControlHasAName()
    {
        WindowFixture ui;
        ui.open(diamondCapture());
        for (const QWidget *widget : ui.window->findChildren<QWidget *>()) {
            if (!widget->isVisible() || !(widget->focusPolicy() & Qt::TabFocus) || widget->focusProxy())
                continue;
            const auto *button = qobject_cast<const QAbstractButton *>(widget);
            QVERIFY2(!widget->accessibleName().isEmpty() || (button && !button->text().isEmpty()),
                     widget->metaObject()->className());
        }
    }

    void screenshotFollowsItsFlags()
    {
        const ScratchFolder folder;
        const std::string capture = folder.write("capture.bin", diamondCapture());
        const auto shoot = [&](const std::string &layer) {
            return runLayerline({capture, "--screenshot", folder / (layer + ".png"), "--size", "1366x768",
                                 "--select-layer", layer, "--select-inference", "13"});
        };
        QCOMPARE(shoot("left").exitCode, 0);
        QCOMPARE(shoot("conv").exitCode, 0);
        const QImage left((folder / "left.png").c_str());
        QCOMPARE(left.size(), QSize(1366, 768));
        QVERIFY(left != QImage((folder / "conv.png").c_str()));
        const ProgramResult wrong = shoot("nothing");
        QCOMPARE(wrong.exitCode, 2);
        QVERIFY(wrong.errors.find("No layer is named") != std::string::npos);
    }

    void aScreenshotNeverReplacesTheBaseline()
    {
        const ScratchFolder folder;
        const std::string baseline = folder.write("base.png", diamondCapture());
        const ProgramResult result = runLayerline(
            {folder.write("capture.bin", diamondCapture()), "--baseline", baseline, "--screenshot", baseline});
        QCOMPARE(result.exitCode, 2);
        QVERIFY(readFile(baseline) == diamondCapture());
    }

    void whatWasChosenInAPreviewOutlastsIt()
    {
        const auto traceOf = [](const std::string &events) { return load(asBytes(withQuotes("[" + events + "]"))); };
        const std::string late = "{'ph':'X','name':'late','ts':5,'dur':1}";
        auto preview = std::make_shared<Trace>(*traceOf(late));
        preview->isPreview = true;
        Session session;
        session.setSnapshot(preview);
        session.selection.selectSpan(SpanId{0});
        session.time.toggleMark({5000, 6000});
        session.setSnapshot(traceOf("{'ph':'X','name':'early','ts':1,'dur':1}," + late));
        QCOMPARE(session.document.trace().nameOf(session.selection->span.value()), "late");
        QCOMPARE(session.time.marks().size(), 1U);
    }

    void anAxisHasAScaleHoweverFewTicksItHasRoomFor()
    {
        for (int highest = 1; highest < 500; ++highest) {
            const auto ticks = Plot::Axis::round(0, highest, 2, [](double) { return QString(); }).ticks.size();
            QVERIFY(2 <= ticks && ticks <= 4);
        }
    }

private:
    static void expectRestored(const std::filesystem::path &settings)
    {
        WindowFixture ui({}, settings);
        QVERIFY(theme().isDark);
        QCOMPARE(ui.window->size(), QSize(1300, 800));
        QVERIFY(ui.settings->value("recentFiles").toStringList().value(0).endsWith("/capture.bin"));
        ui.open(diamondCapture());
        QVERIFY(!ui.panel("Details").isVisible() && ui.panel("Graph").isVisible());
    }
};

QTEST_MAIN(WindowTest)
#include "tst_window.moc"
