#include "app/window/login_prompt.h"
#include "support/disturbed_run.h"
#include "views/kit/theme.h"
#include "views/timeline/timeline_view.h"
#include "window_fixture.h"

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTabBar>
#include <QTest>

using namespace layerline;
using namespace layerline::test;

class MachineViewsTest : public QObject
{
    Q_OBJECT

private slots:
    void aDroppedSystemTraceJoinsTheCapture()
    {
        const DisturbedRun run(3'000'000'000);
        for (const bool isTogether : {false, true}) {
            WindowFixture app;
            const std::filesystem::path capture = app.folder.write("run.bin", run.stream);
            const std::filesystem::path system = app.folder.write("system.txt", asBytes(run.text));
            if (!isTogether)
                app.open(capture);
            app.drop(isTogether ? std::vector{system, capture} : std::vector{system});
            QVERIFY(app.session().document->systemTrace == system &&
                    !app.frame->findChild<QTabBar *>("files")->isVisible());

            app.session().selection.selectInference(DisturbedRun::preempted);
            app.trigger("Why slow");
            QCOMPARE(app.column("Why slow", "Part").front(), "Waiting for a CPU");

            auto &timeline = app.find<TimelineView>();
            const TimelineRow *state = timeline.rows().find(MachineRow{MachineRow::Kind::Thread, 4242});
            QVERIFY(state && timeline.rows().find(MachineRow{MachineRow::Kind::Cpu, 0}));
            const Nanoseconds begin = app.session().selection.selectedTime()->begin;
            const QPointF lost(timeline.scale().toX(begin + 11'000'000), timeline.rectOf(*state).center().y());
            QCOMPARE(colourAt(*timeline.viewport(), lost), theme().heat(0.9));
            app.click(timeline.viewport(), {40, lost.toPoint().y()});

            app.trigger("Reload");
            QVERIFY(app.session().document.trace().machine);
        }
    }

    void oneOnAnotherClockIsRefusedAndChangesNothing()
    {
        const DisturbedRun run(4'000'000, false);
        WindowFixture app;
        app.open(run.stream);
        app.drop({app.folder.write("system.txt", asBytes(run.text))});
        QVERIFY(app.banners().join("").contains("cannot be related"));
        QVERIFY(!app.session().document.trace().machine);
    }

    void sshsQuestionsGetTheirKindOfAnswer()
    {
        LoginPrompt password("<b>pi@board</b>'s password: ", {});
        password.show();
        auto *secret = password.findChild<QLineEdit *>();
        QTest::keyClicks(secret, "se cret");
        QTest::keyClick(secret, Qt::Key_Return);
        QVERIFY(password.result() == QDialog::Accepted && secret->echoMode() == QLineEdit::Password);
        QCOMPARE(password.answer(), "se cret");
        QCOMPARE(password.findChild<QLabel *>()->textFormat(), Qt::PlainText);

        LoginPrompt host("Are you sure you want to continue connecting (yes/no/[fingerprint])? ", {});
        host.show();
        QTest::keyClick(&host, Qt::Key_Return);
        QVERIFY(!host.findChild<QLineEdit *>() && !host.isVisible() && host.result() == QDialog::Rejected);
    }
};

QTEST_MAIN(MachineViewsTest)
#include "tst_machine.moc"
