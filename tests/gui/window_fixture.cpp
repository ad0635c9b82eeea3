#include "window_fixture.h"

#include "app/window/banners.h"
#include "views/kit/theme.h"

#include <QAction>
#include <QApplication>
#include <QStandardPaths>
#include <QTest>

namespace layerline::test {

WindowFixture::WindowFixture(QSize size, const std::filesystem::path &settingsToStartFrom)
{
    QStandardPaths::setTestModeEnabled(true);
    if (!settingsToStartFrom.empty())
        folder.write("settings.conf", readFile(settingsToStartFrom));
    settings = std::make_unique<QSettings>(QString::fromStdString(folder / "settings.conf"), QSettings::IniFormat);
    applyTheme(settings->value("theme") == "dark");
    window = std::make_unique<MainWindow>(*settings);
    if (settingsToStartFrom.empty())
        window->resize(size);
    window->show();
    window->activateWindow();
    if (!QTest::qWaitForWindowActive(window.get(), 30'000))
        throw std::runtime_error("The window did not get the keys.");
}

void WindowFixture::open(const std::filesystem::path &path)
{
    window->openFile(path);
    settle();
}

void WindowFixture::settle()
{
    for (int round = 0; round < 2; ++round) {
        QCoreApplication::processEvents();
        if (!QTest::qWaitFor([&] { return window->isSettled(); }, 60'000))
            throw std::runtime_error("The window did not settle.");
    }
}

void WindowFixture::press(Qt::Key key, Qt::KeyboardModifiers modifiers)
{
    QTest::keyClick(QApplication::focusWidget() ? QApplication::focusWidget() : window.get(), key, modifiers);
    settle();
}

void WindowFixture::click(QWidget *widget, QPoint position, Qt::KeyboardModifiers modifiers)
{
    QTest::mouseClick(widget, Qt::LeftButton, modifiers, position);
    settle();
}

void WindowFixture::drag(QWidget *widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers)
{
    QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
    QTest::mouseMove(widget, (from + to) / 2);
    QTest::mouseMove(widget, to);
    QTest::mouseRelease(widget, Qt::LeftButton, modifiers, to);
    settle();
}

void WindowFixture::trigger(const QString &command)
{
    auto *action = window->findChild<QAction *>(command);
    if (!action)
        throw std::runtime_error("There is no command " + command.toStdString());
    action->trigger();
    settle();
}

QStringList WindowFixture::banners()
{
    return find<Banners>().texts();
}

} // namespace layerline::test
