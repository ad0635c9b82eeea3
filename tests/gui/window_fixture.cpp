#include "window_fixture.h"

#include "app/window/banners.h"
#include "views/kit/table.h"
#include "views/kit/theme.h"

#include <QAction>
#include <QApplication>
#include <QDropEvent>
#include <QHeaderView>
#include <QMenu>
#include <QMimeData>
#include <QStandardPaths>
#include <QTest>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTreeView>

namespace layerline::test {
namespace {

std::pair<QAbstractItemView *, int> findColumn(const Panel &panel, const QString &heading)
{
    QAbstractItemView *view = panel.findChild<QTableView *>();
    view = view ? view : panel.findChild<QTreeView *>();
    for (int column = 0; view && column < view->model()->columnCount(); ++column) {
        if (view->model()->headerData(column, Qt::Horizontal).toString().remove("↑").remove("↓").trimmed() == heading)
            return {view, column};
    }
    throw std::runtime_error("There is no column " + heading.toStdString());
}

QString cellText(const QModelIndex &index)
{
    return index.data(index.data(TableCells::CopyRole).isValid() ? int{TableCells::CopyRole} : int{Qt::DisplayRole})
        .toString();
}

} // namespace

WindowFixture::WindowFixture(QSize size, const std::filesystem::path &settingsToStartFrom)
{
    QStandardPaths::setTestModeEnabled(true);
    if (!settingsToStartFrom.empty())
        folder.write("settings.conf", readFile(settingsToStartFrom));
    settings = std::make_unique<QSettings>(QString::fromStdString(folder / "settings.conf"), QSettings::IniFormat);
    applyTheme(settings->value("theme") == "dark");
    frame = std::make_unique<TabbedWindow>(*settings);
    window = &frame->current();
    if (settingsToStartFrom.empty())
        frame->resize(size);
    frame->show();
    frame->activateWindow();
    if (!QTest::qWaitForWindowActive(frame.get(), 30'000))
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
        window = &frame->current();
        if (!QTest::qWaitFor([&] { return window->isSettled(); }, 60'000))
            throw std::runtime_error("The window did not settle.");
    }
}

void WindowFixture::press(Qt::Key key, Qt::KeyboardModifiers modifiers)
{
    QTest::keyClick(QApplication::focusWidget() ? QApplication::focusWidget() : window, key, modifiers);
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

void WindowFixture::drop(const std::vector<std::filesystem::path> &paths, QWidget *onto)
{
    const QPoint at = onto ? onto->mapTo(frame.get(), onto->rect().center()) : QPoint(300, 300);
    QList<QUrl> urls;
    for (const std::filesystem::path &path : paths)
        urls << QUrl::fromLocalFile(path.c_str());
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter(at, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(frame->windowHandle(), &enter);
    QDropEvent release(at, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(frame->windowHandle(), &release);
    settle();
}

void WindowFixture::pickFromMenu(QWidget *widget, QPoint position, const QString &command)
{
    QTest::mouseClick(frame->windowHandle(), Qt::RightButton, {}, widget->mapTo(frame.get(), position));
    auto *menu = qobject_cast<QMenu *>(QApplication::activePopupWidget());
    for (QAction *action : menu ? menu->actions() : QList<QAction *>()) {
        if (action->isVisible() && action->text().remove('&') == command)
            return click(menu, menu->actionGeometry(action).center());
    }
    throw std::runtime_error("The menu does not offer " + command.toStdString());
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

void WindowFixture::hover(QWidget *widget, QPointF position)
{
    QMouseEvent move(QEvent::MouseMove, position, widget->mapToGlobal(position), Qt::NoButton, {}, {});
    QApplication::sendEvent(widget, &move);
}

void WindowFixture::wheel(QWidget *widget, QPointF position, int turn, Qt::KeyboardModifiers modifiers)
{
    QWheelEvent event(position, widget->mapToGlobal(position), {}, {0, turn}, {}, modifiers, Qt::NoScrollPhase, false);
    QApplication::sendEvent(widget, &event);
}

void WindowFixture::clickLink(const QString &text)
{
    auto &browser = find<QTextBrowser>("Details");
    QTextCursor cursor = browser.document()->find(text);
    while (!cursor.isNull() && !cursor.charFormat().isAnchor())
        cursor = browser.document()->find(text, cursor);
    if (cursor.isNull())
        throw std::runtime_error("There is no link " + text.toStdString());
    cursor.setPosition(cursor.selectionStart() + 1);
    browser.setTextCursor(cursor);
    click(browser.viewport(), browser.cursorRect().center());
}

QStringList WindowFixture::column(const QString &panelTitle, const QString &heading)
{
    const auto [view, column] = findColumn(panel(panelTitle), heading);
    QStringList cells;
    for (int row = 0; row < view->model()->rowCount(); ++row)
        cells << cellText(view->model()->index(row, column));
    return cells;
}

QString WindowFixture::selectedCell(const QString &panelTitle, const QString &heading)
{
    const auto [view, column] = findColumn(panel(panelTitle), heading);
    return cellText(view->selectionModel()->selectedRows(column).value(0));
}

void WindowFixture::clickCell(const QString &panelTitle, const QString &heading, const QString &text)
{
    const auto [view, section] = findColumn(panel(panelTitle), heading);
    const QModelIndex cell = view->model()->index(static_cast<int>(column(panelTitle, heading).indexOf(text)), section);
    if (!cell.isValid())
        throw std::runtime_error("There is no cell " + text.toStdString());
    view->scrollTo(cell);
    click(view->viewport(), view->visualRect(cell).center());
}

void WindowFixture::clickHeading(const QString &panelTitle, const QString &heading)
{
    const auto [view, column] = findColumn(panel(panelTitle), heading);
    const auto *table = qobject_cast<QTableView *>(view);
    QHeaderView *header = table ? table->horizontalHeader() : static_cast<QTreeView *>(view)->header();
    click(header->viewport(),
          {header->sectionViewportPosition(column) + header->sectionSize(column) / 2, header->height() / 2});
}

QColor colourAt(QWidget &widget, QPointF position)
{
    const QPoint pixel(static_cast<int>(position.x()), static_cast<int>(position.y()));
    return widget.grab(QRect(pixel, QSize(1, 1))).toImage().pixelColor(0, 0);
}

} // namespace layerline::test
