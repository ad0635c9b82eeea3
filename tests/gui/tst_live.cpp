// The window on a live connection, with the real relay and the real Arm NN.

#include "app/commands/summary.h"
#include "support/live_peers.h"
#include "views/live/dialogs.h"
#include "views/timeline/timeline_view.h"
#include "window_fixture.h"

#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QPushButton>
#include <QScrollBar>
#include <QSpinBox>
#include <QTest>
#include <QTextBrowser>
#include <QTimer>
#include <nlohmann/json.hpp>

using namespace layerline;
using namespace layerline::test;

namespace {

QString textOf(const QWidget &widget)
{
    QStringList texts;
    for (const QLabel *label : widget.findChildren<QLabel *>()) {
        if (label->isVisible())
            texts << label->text();
    }
    return texts.join('\n');
}

class LiveWindow : public WindowFixture
{
public:
    LiveWindow() : WindowFixture({1366, 768})
    {
        settings->setValue("live/unsavedFolder", unsavedFolder().c_str());
        settings->setValue("live/saveFolder", (folder / "").c_str());
        QObject::connect(&m_answerer, &QTimer::timeout, [this] { answer(); });
        m_answerer.start(5);
    }

    std::filesystem::path unsavedFolder() const { return folder / "layerline/unsaved"; }
    std::ptrdiff_t unsavedCount() const
    {
        return std::distance(std::filesystem::directory_iterator(unsavedFolder()), {});
    }

    // The window never settles while data arrives, so these do not wait for it.
    void key(Qt::Key key, Qt::KeyboardModifiers modifiers = {})
    {
        waitUntil("the keys", [&] {
            if (!window->isActiveWindow())
                window->activateWindow();
            return window->isActiveWindow();
        });
        QTest::keyClick(window, key, modifiers);
    }
    template <typename Dialog>
    Dialog &dialog()
    {
        waitUntil("a dialog", [] { return dynamic_cast<Dialog *>(QApplication::activeModalWidget()) != nullptr; });
        return dynamic_cast<Dialog &>(*QApplication::activeModalWidget());
    }
    void clickButton(const QString &text)
    {
        for (QPushButton *button : window->findChildren<QPushButton *>()) {
            if (button->isVisible() && button->text() == text) {
                QTest::mouseClick(button, Qt::LeftButton);
                return;
            }
        }
        throw std::runtime_error("There is no button " + text.toStdString());
    }
    void waitForText(const QString &text)
    {
        waitUntil(text.toStdString(), [&] { return textOf(*window).contains(text); });
    }

    void connectTo(const std::string &target)
    {
        window->start({.connect = target});
        waitForText("Start the application now");
    }
    std::size_t inferences()
    {
        std::size_t count = 0;
        for (const Network &network : session().document.trace().networks)
            count += network.inferences.endRow();
        return count;
    }
    void waitForInferences(std::size_t count)
    {
        waitUntil("inferences on show", [&] { return inferences() >= count; });
    }

    QMessageBox::StandardButton choice = QMessageBox::Cancel;
    std::filesystem::path saveAs;
    int questions = 0;

private:
    // These two dialogs block whoever opened them.
    void answer()
    {
        if (auto *question = qobject_cast<QMessageBox *>(QApplication::activeModalWidget())) {
            ++questions;
            question->button(choice)->click();
        } else if (auto *files = qobject_cast<QFileDialog *>(QApplication::activeModalWidget())) {
            auto *name = files->findChild<QLineEdit *>("fileNameEdit");
            name->setText(saveAs.lexically_relative(folder / "").c_str());
            QTest::keyClick(name, saveAs.empty() ? Qt::Key_Escape : Qt::Key_Return);
            std::filesystem::remove(folder / "vanishing"); // So that saving there fails, even for root.
        }
    }

    QTimer m_answerer;
};

// An application that runs when it is told to.
class Puppet
{
public:
    explicit Puppet(std::uint32_t pid = 4242, Nanoseconds start = 1000)
        : m_writer({.pid = pid}), m_network(m_writer.begin().loadNetwork(diamondLayers(), start)), m_time(start + 1000)
    {
    }

    void run(int inferences)
    {
        while (inferences-- > 0)
            m_time = m_writer.inference(m_network, m_time, std::vector<Nanoseconds>(6, 1'000'000)) + 1'000'000;
        writeAll(m_socket.get(), m_writer.take());
    }

private:
    StreamWriter m_writer;
    WrittenNetwork m_network;
    Descriptor m_socket = connectTo(relay::applicationSocketName);
    Nanoseconds m_time;
};

} // namespace

class LiveWindowTest : public QObject
{
    Q_OBJECT

private slots:
    void initTestCase() { QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs); }
    void init() { m_relay.emplace(); }
    void cleanup()
    {
        m_relay.reset();
        waitForRelayToExit();
    }

    void connectWatchSaveAndReopenByKeyboard()
    {
        m_relay.reset();
        withRealArmNn([&] {
            const TcpRelay relay;
            LiveWindow live;
            live.key(Qt::Key_K, Qt::ControlModifier);
            auto &dialog = live.dialog<ConnectDialog>();
            auto *field = dialog.findChild<QComboBox *>();
            QTest::keyClicks(field, "board\r");
            QVERIFY(textOf(dialog).contains("\"board\" is not a target"));
            field->clearEditText();
            QTest::keyClicks(field, QString::fromStdString(relay.target + '\r'));
            live.waitForText("Start the application now");
            QVERIFY(textOf(*live.window).contains("m_TimelineEnabled = true"));

            Device first(30);
            Device second(40);
            first.finish();
            second.finish();
            live.waitForText("2 processes exited");
            live.waitForText("Nothing lost");
            live.waitForText("not saved");
            live.saveAs = live.folder / "run";
            live.key(Qt::Key_S, Qt::ControlModifier);
            live.key(Qt::Key_K, Qt::ControlModifier | Qt::ShiftModifier);
            live.waitForText("Disconnected");
            live.settle();
            QCOMPARE(inferenceCounts(live.session().document.trace()), Counts({30, 40}));
            QCOMPARE(live.panel("Graph").emptyText(), "");
            const std::string shown = summaryJson(*live.session().document).dump();

            live.open(live.folder / "run.llcap");
            QCOMPARE(live.questions, 0);
            QCOMPARE(live.unsavedCount(), 0);
            QCOMPARE(summaryJson(*live.session().document).dump(), shown);
            live.key(Qt::Key_K, Qt::ControlModifier);
            QCOMPARE(live.dialog<ConnectDialog>().target().toStdString(), relay.target);
        });
    }

    void followingMovesOnToARestartedProcess()
    {
        LiveWindow live;
        live.connectTo(m_relay->target);
        auto &timeline = live.find<TimelineView>();
        const auto newestIsInView = [&] {
            const Inference &newest = live.session().selection.network()->inferences.back();
            return QRectF(timeline.viewport()->rect()).contains(timeline.rectOf(newest.span).center());
        };
        for (std::uint32_t run = 0; run < 4; ++run) {
            Puppet(100 + run, 1000 + run * Nanoseconds{500'000'000}).run(20);
            live.waitForInferences(20 * std::size_t{run + 1});
            QCOMPARE(live.selection().network, NetworkId{run});
            QTRY_VERIFY(newestIsInView());
        }
        QTRY_VERIFY(live.session().summaries.current());
        live.key(Qt::Key_O);
        timeline.verticalScrollBar()->setValue(0);
        live.key(Qt::Key_End);
        QVERIFY(newestIsInView() && live.selection().scope == Scope::All);
        QVERIFY(live.session().time.visibleRange().duration() > 100'000'000);
        live.choice = QMessageBox::Discard;
    }

    void followsUntilTheUserTakesOverAndPausesOnlyTheView()
    {
        LiveWindow live;
        live.connectTo(m_relay->target);
        const Session &session = live.session();
        Puppet application;
        for (const std::size_t count : {20, 40}) {
            application.run(20);
            live.waitForInferences(count);
            QCOMPARE(live.selection().inference, toId<InferenceId>(count - 1));
            QVERIFY(session.time.visibleRange().touches(
                {session.document.trace().extent.end, session.document.trace().extent.end}));
        }
        // Details rests between refreshes, and must not come to rest on older figures.
        const auto *details = live.panel("Details").findChild<QTextBrowser *>();
        waitUntil("the newest details", [&] { return details->toPlainText().contains("· 40 inferences"); });
        live.key(Qt::Key_A);
        QVERIFY(!session.document.isFollowing());
        live.key(Qt::Key_End);
        QVERIFY(session.document.isFollowing());

        live.session().selection.selectLayer(LayerId{2});
        const Selection selection = live.selection();
        const TimeRange view = session.time.visibleRange();
        const QRect graph = live.panel("Graph").geometry();
        application.run(20);
        live.waitForInferences(60);
        live.settle();
        QCOMPARE(session.summaries.current()->statistics.latency->count, 60);
        QVERIFY(live.selection() == selection && session.time.visibleRange() == view);
        QCOMPARE(live.panel("Graph").geometry(), graph);

        live.key(Qt::Key_P);
        application.run(20);
        waitUntil("the recording to grow", [&] {
            const auto recorded = loadFile(*std::filesystem::directory_iterator(live.unsavedFolder()));
            return recorded && inferenceCounts(**recorded) == Counts{80};
        });
        QCOMPARE(live.inferences(), 60);
        live.key(Qt::Key_End);
        live.waitForInferences(80);
        QCOMPARE(live.selection().inference, InferenceId{79});
    }

    void countersAreChosenWhileTheApplicationRuns()
    {
        m_relay.reset();
        withRealArmNn([&] {
            const TcpRelay relay;
            LiveWindow live;
            live.connectTo(relay.target);
            Device device(6000);
            const auto waitFor = [&](const std::function<bool()> &condition) {
                waitUntil("samples", [&] { return condition() || !device.isRunning(); });
                checkArmNnHadBuffers(device.output());
            };
            const auto samples = [&](std::size_t uid) {
                return live.session().document.trace().counters.at(uid).samples;
            };
            waitFor([&] { return live.inferences() > 0 && !samples(0).empty(); });
            live.window->findChild<QAction *>("Counters…")->trigger();
            auto &dialog = live.dialog<CountersDialog>();
            auto *list = dialog.findChild<QListWidget *>();
            QCOMPARE(list->item(4)->text(), "Inferences run");
            for (int row = 0; row < 4; ++row) {
                list->setCurrentRow(row);
                QTest::keyClick(list, Qt::Key_Space);
            }
            dialog.findChild<QSpinBox *>()->setValue(100);
            live.clickButton("Apply");
            waitFor([&] { return samples(4).size() >= samples(0).size() + 4; });
            const auto chosen = samples(4);
            QVERIFY(chosen.back().time - chosen[chosen.endRow() - 2].time >= 100'000'000);
        });
    }

    void pastTheMemoryLimitTheViewSaysSoAndSaveHasEverything()
    {
        LiveWindow live;
        live.settings->setValue("live/memoryMiB", 1);
        live.connectTo(m_relay->target);
        Puppet application;
        application.run(5000);
        live.waitForInferences(5000);
        live.waitForText("The oldest inferences have left this view");
        QVERIFY(inferenceCounts(live.session().document.trace()).at(0) < 4000);
        live.waitForText("Covers all 5,000 inferences");
        live.saveAs = live.folder / "all.llcap";
        live.key(Qt::Key_S, Qt::ControlModifier);
        QCOMPARE(inferenceCounts(*load(live.saveAs)), Counts{5000});
    }

    void closingAsksAboutUnsavedData()
    {
        LiveWindow live;
        live.connectTo(m_relay->target);
        Puppet application;
        application.run(5);
        live.waitForInferences(5);
        QVERIFY(!live.frame->close());
        live.choice = QMessageBox::Save;
        QVERIFY(!live.frame->close());
        std::filesystem::create_directory(live.folder / "vanishing");
        live.saveAs = live.folder / "vanishing/no.llcap";
        QVERIFY(!live.frame->close());
        live.waitForText("no.llcap: Cannot write it");
        live.saveAs = live.folder / "kept.llcap";
        QVERIFY(live.window->closeCapture());
        QCOMPARE(live.questions, 4);
        QCOMPARE(inferenceCounts(*load(live.saveAs)), Counts{5});
        QCOMPARE(problemKinds(*load(live.saveAs)), "");

        live.window->start({.connect = m_relay->target});
        live.waitForInferences(5);
        live.choice = QMessageBox::Discard;
        QVERIFY(live.frame->close());
        QCOMPARE(live.unsavedCount(), 0);
    }

    void afterACrashTheNextStartOffersTheRecording()
    {
        LiveWindow live;
        const std::string home = live.folder / "";
        RunningProgram other("env", {"XDG_DATA_HOME=" + home, "XDG_CONFIG_HOME=" + home, "QT_QPA_PLATFORM=offscreen",
                                     builtProgram("layerline"), "--connect", m_relay->target});
        Puppet application;
        application.run(7);
        waitUntil("the other window to record", [&] {
            std::error_code ignored;
            const std::filesystem::directory_iterator first(live.unsavedFolder(), ignored);
            const auto recorded = first == end(first) ? Result<TracePtr>(refuse("")) : loadFile(*first);
            return recorded && inferenceCounts(**recorded) == Counts{7};
        });
        live.window->start({});
        QCOMPARE(live.banners(), QStringList());

        other.signal(SIGKILL);
        other.wait();
        live.window->start({});
        live.clickButton("Open it");
        live.settle();
        QCOMPARE(live.inferences(), 7);
        QVERIFY(!live.window->closeCapture());
        live.saveAs = live.folder / "rescued.llcap";
        live.key(Qt::Key_S, Qt::ControlModifier);
        live.settle();
        QCOMPARE(live.window->file(), live.saveAs);
        QCOMPARE(live.inferences(), 7);
        QCOMPARE(live.unsavedCount(), 0);
    }

    void failuresAndLossesAreShown()
    {
        const std::string target = m_relay->target;
        m_relay.reset();
        LiveWindow live;
        live.window->start({.connect = target});
        live.waitForText("Start `layerline-relay --listen");
        m_relay.emplace(Arguments{"--listen", target.substr(4), "--buffer", "64K"});
        Puppet application;
        application.run(1000);
        live.clickButton("Try again");
        live.waitForText("inferences lost");
        live.waitForText("1 process");
        m_relay.reset();
        live.waitForText("Reconnecting");
        live.waitForText("Trying again.");
        live.key(Qt::Key_K, Qt::ControlModifier | Qt::ShiftModifier);
        live.waitForText("Disconnected");
        QVERIFY(live.inferences() > 0 && !live.session().document.isLive());
    }

    void aScreenshotWaitsForTheLinkAndItsData()
    {
        const ScratchFolder folder;
        const auto screenshot = [&](const std::string &target) {
            return runLayerline({"--connect", target, "--screenshot", folder / "out.png", "--size", "1366x768"});
        };
        const std::string unused = relay::listenTcp("0").address;
        VERIFY_SAYS(screenshot("tcp:" + unused).errors, "Cannot connect");
        QCOMPARE(screenshot("board").exitCode, 2);
        QVERIFY(!std::filesystem::exists(folder / "out.png"));
        Puppet application;
        application.run(20);
        QCOMPARE(screenshot("local").exitCode, 0);
        // Only the views have colour, and orange is time.
        const QImage picture((folder / "out.png").c_str());
        int orange = 0;
        for (int y = 0; y < picture.height(); y += 4) {
            for (int x = 0; x < picture.width(); x += 4)
                orange += qRed(picture.pixel(x, y)) - qBlue(picture.pixel(x, y)) > 100;
        }
        QVERIFY(orange > 500);
    }

private:
    std::optional<TcpRelay> m_relay;
};

QTEST_MAIN(LiveWindowTest)
#include "tst_live.moc"
