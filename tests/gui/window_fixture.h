#pragma once

#include "app/window/tabbed_window.h"
#include "app/window/workspace.h"
#include "support/files.h"

#include <QSettings>

namespace layerline::test {

// The real window, shown and active, with settings of its own.
class WindowFixture
{
public:
    explicit WindowFixture(QSize size = {1600, 950}, const std::filesystem::path &settingsToStartFrom = {});

    // These two return once the window has settled.
    void open(const std::filesystem::path &path);
    void open(Bytes content) { open(folder.write("capture.bin", content)); }
    // Waits for loading and every job. Throws if that takes over a minute.
    void settle();
    // To the widget that has the keys, and then settles.
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void click(QWidget *widget, QPoint position, Qt::KeyboardModifiers modifiers = {});
    void drag(QWidget *widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
    void drop(const std::vector<std::filesystem::path> &paths, QWidget *onto = nullptr);
    // Right-clicks, and picks that command of the menu. Throws if it is not offered.
    void pickFromMenu(QWidget *widget, QPoint position, const QString &command);
    void hover(QWidget *widget, QPointF position);
    void wheel(QWidget *widget, QPointF position, int turn, Qt::KeyboardModifiers modifiers = {});
    // The first link in the details with that text.
    void clickLink(const QString &text);
    // A menu command, by its text without the ampersand.
    void trigger(const QString &command);

    Session &session() { return window->session(); }
    const Selection &selection() { return *session().selection; }
    Panel &panel(const QString &title) { return *window->findChild<Panel *>(title); }
    template <typename Widget>
    Widget &find(const QString &panelTitle = {})
    {
        return *(panelTitle.isEmpty() ? static_cast<QWidget &>(*window) : panel(panelTitle)).findChild<Widget *>();
    }
    QStringList banners();

    // Of the table or tree in a panel, with cells as they are copied. These throw if there is no such column.
    QStringList column(const QString &panelTitle, const QString &heading);
    QString selectedCell(const QString &panelTitle, const QString &heading);
    void clickCell(const QString &panelTitle, const QString &heading, const QString &text);
    void clickHeading(const QString &panelTitle, const QString &heading);

    ScratchFolder folder;
    std::unique_ptr<QSettings> settings;
    std::unique_ptr<TabbedWindow> frame;
    MainWindow *window = nullptr; // The tab in front when the window last settled.
};

QColor colourAt(QWidget &widget, QPointF position);

} // namespace layerline::test
