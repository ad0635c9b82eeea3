#include "captures.h"
#include "support/live_peers.h"
#include "support/stream_generator.h"
#include "window_fixture.h"

#include <QAbstractButton>
#include <QDialog>
#include <QDrag>
#include <QLabel>
#include <QMenu>
#include <QMessageBox>
#include <QTest>
#include <QTimer>

#include <random>

using namespace layerline;
using namespace layerline::test;

namespace {

// Clicks, drags, types and resizes at random, without waiting for the window to settle.
class RandomUser
{
public:
    RandomUser(WindowFixture &ui, std::uint32_t seed) : m_ui(ui), m_random(seed)
    {
        ui.settings->setValue("live/unsavedFolder", (ui.folder / "unsaved").c_str());
        // Some dialogs and menus block whoever opened them.
        QObject::connect(&m_dismisser, &QTimer::timeout, &dismiss);
        m_dismisser.start(10);
    }

    std::size_t below(std::size_t count) { return m_random() % count; }

    void act()
    {
        dismiss();
        if (const std::size_t choice = below(100); choice < 55)
            useMouse();
        else if (choice < 80)
            useKey();
        else if (choice < 97)
            useCommand();
        else
            m_ui.frame->resize(640 + static_cast<int>(below(900)), 480 + static_cast<int>(below(500)));
        QCoreApplication::processEvents();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        checkSelection();
    }

    std::size_t stepsWithLayer = 0;

private:
    static void dismiss()
    {
        QDrag::cancel(); // Dragged text would wait for the real mouse.
        if (QWidget *popup = QApplication::activePopupWidget())
            popup->close();
        auto *question = qobject_cast<QMessageBox *>(QApplication::activeModalWidget());
        if (question && question->button(QMessageBox::Discard))
            question->button(QMessageBox::Discard)->click();
        else if (auto *dialog = qobject_cast<QDialog *>(QApplication::activeModalWidget()))
            dialog->reject();
    }

    QPoint pointIn(const QWidget &widget)
    {
        return {static_cast<int>(below(std::max(1, widget.width()))),
                static_cast<int>(below(std::max(1, widget.height())))};
    }

    Qt::KeyboardModifiers modifiers()
    {
        return std::array{Qt::ShiftModifier, Qt::ControlModifier, Qt::NoModifier}[std::min<std::size_t>(below(8), 2)];
    }

    void useMouse()
    {
        const QPoint position = pointIn(*m_ui.window);
        const QPointer<QWidget> widget = m_ui.window->childAt(position);
        // A drag on a title bar would tear off a dock, and grab the real pointer.
        if (!widget || !m_ui.window->workspace().isAncestorOf(widget) || qobject_cast<QLabel *>(widget) ||
            widget->objectName() == "panelTitleBar")
            return;
        const QPoint at = widget->mapFrom(m_ui.window, position);
        if (const std::size_t choice = below(10); choice < 4) {
            QTest::mouseClick(widget, choice == 0 ? Qt::RightButton : Qt::LeftButton, modifiers(), at);
        } else if (choice < 6) {
            m_ui.wheel(widget, at, static_cast<int>(below(1200)) - 600, modifiers());
        } else if (choice < 7) {
            QTest::mouseDClick(widget, Qt::LeftButton, {}, at);
        } else if (choice < 8) {
            m_ui.hover(widget, at);
            QHelpEvent help(QEvent::ToolTip, at, widget->mapToGlobal(at));
            QApplication::sendEvent(widget, &help);
        } else {
            QTest::mousePress(widget, Qt::LeftButton, modifiers(), at);
            QCoreApplication::processEvents(); // A snapshot may arrive in the middle of a drag.
            if (const QPoint to = widget ? pointIn(*widget) : QPoint(); widget) {
                QTest::mouseMove(widget, to);
                QTest::mouseRelease(widget, Qt::LeftButton, {}, to);
            }
        }
    }

    void useKey()
    {
        constexpr std::array keys{Qt::Key_Up,       Qt::Key_Down, Qt::Key_Left,   Qt::Key_Right, Qt::Key_Tab,
                                  Qt::Key_PageDown, Qt::Key_Home, Qt::Key_Return, Qt::Key_Space, Qt::Key_Slash,
                                  Qt::Key_Escape,   Qt::Key_O,    Qt::Key_Period, Qt::Key_1,     Qt::Key_Backspace};
        QWidget *focus = m_ui.window->focusWidget();
        if (focus && focus->isVisible() && m_ui.session().selection.network())
            QTest::keyClick(focus, keys[below(keys.size())], below(5) == 0 ? Qt::ShiftModifier : Qt::NoModifier);
    }

    // Those that ask for a file or end the capture are left to the scenario.
    void useCommand()
    {
        QList<QAction *> commands;
        for (const QMenu *menu : m_ui.window->findChildren<QMenu *>()) {
            if (QStringList{"&Edit", "&View", "&Go", "&Analyse", "&Panels"}.contains(menu->title()) &&
                menu->menuAction()->isEnabled())
                commands << menu->actions();
        }
        commands << m_ui.window->findChildren<QAction *>(QRegularExpression("^Pause"));
        commands.removeIf([](const QAction *action) { return action->text().endsWith("…"); });
        commands[static_cast<qsizetype>(below(commands.size()))]->trigger();
    }

    void checkSelection()
    {
        const Selection &selection = m_ui.selection();
        const Network *network = m_ui.session().selection.network();
        QVERIFY(!selection.span || m_ui.session().document.trace().spans.contains(*selection.span));
        QVERIFY(!selection.inference || (network && network->contains(*selection.inference)));
        QVERIFY(!selection.layer || (network && raw(*selection.layer) < network->graph->layers.size()));
        QVERIFY(m_ui.session().time.visibleRange().duration() > 0);
        stepsWithLayer += selection.layer ? 1 : 0;
    }

    WindowFixture &m_ui;
    std::mt19937 m_random;
    QTimer m_dismisser;
};

// LAYERLINE_SEED explores further.
std::uint32_t seed()
{
    return static_cast<std::uint32_t>(qEnvironmentVariableIntValue("LAYERLINE_SEED"));
}

} // namespace

// These two keep memory of their own until the program exits.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's name.
extern "C" const char *__lsan_default_suppressions()
{
    return "leak:libdbus-1\nleak:libfontconfig\n";
}

class RandomUseTest : public QObject
{
    Q_OBJECT

private slots:
    void whileFilesOpenAndClose()
    {
        WindowFixture ui({1366, 768});
        RandomUser user(ui, seed());
        generateStream({.layers = 40, .inferences = 2000, .threads = 3}, ui.folder / "large.bin");
        const Buffer diamond = diamondCapture();
        std::vector<std::filesystem::path> files{ui.folder / "large.bin", sourcePath("resources/example.bin.zst"),
                                                 ui.folder.write("cut.bin", Bytes(diamond).first(diamond.size() / 2))};
        for (const auto &target : std::filesystem::directory_iterator(sourcePath("tests/fuzz/inputs"))) {
            std::vector<std::filesystem::path> inputs(std::filesystem::directory_iterator(target), {});
            std::ranges::sort(inputs);
            files.push_back(inputs[user.below(inputs.size())]);
        }
        std::ranges::sort(files);
        for (const std::filesystem::path &file : files) {
            ui.window->openFile(files[user.below(files.size())]);
            user.act();
            if (user.below(2) == 0)
                ui.window->closeCapture();
            ui.window->openFile(file);
            for (int step = 0; step < 120; ++step) {
                user.act();
                if (step == 40)
                    ui.settle();
            }
            ui.window->workspace().resetLayout();
        }
        QVERIFY(user.stepsWithLayer > 0);
    }

    void whileLive()
    {
        const TcpRelay relay;
        WindowFixture ui({1366, 768});
        RandomUser user(ui, seed());
        ui.window->start({.connect = relay.target});
        for (std::uint32_t process = 1; process <= 3; ++process) {
            const Buffer stream =
                generateStream({.layers = 20, .inferences = 300, .seed = process, .options = {.pid = process}});
            const Descriptor application = connectTo(relay::applicationSocketName);
            constexpr std::size_t steps = 150;
            for (std::size_t step = 0; step < steps; ++step) {
                const std::size_t from = stream.size() * step / steps;
                QVERIFY(writeAll(application.get(),
                                 Bytes(stream).subspan(from, stream.size() * (step + 1) / steps - from)));
                if (step == 20)
                    waitUntil("a network", [&] { return ui.session().selection.network() != nullptr; });
                if (step >= 20)
                    user.act();
            }
            ui.window->workspace().resetLayout();
        }
        ui.session().setPaused(false);
        waitUntil("all networks", [&] { return ui.session().document.trace().networks.size() == 6; });
        QVERIFY(user.stepsWithLayer > 0);
        QVERIFY(ui.window->closeCapture());
    }
};

QTEST_MAIN(RandomUseTest)
#include "tst_random_use.moc"
