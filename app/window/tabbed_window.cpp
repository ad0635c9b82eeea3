#include "app/window/tabbed_window.h"

#include "app/window/workspace.h"
#include "decoder/model_loader.h"
#include "views/kit/files.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"

#include "decoder/loader.h"
#include <QCloseEvent>
#include <QDockWidget>
#include <QScreen>
#include <QSettings>
#include <QStackedLayout>
#include <QTabBar>
#include <QToolButton>

namespace layerline {

TabbedWindow::TabbedWindow(QSettings &settings, bool isInteractive)
    : m_settings(settings), m_isInteractive(isInteractive), m_pages(new QStackedLayout(this)), m_tabs(new QTabBar(this))
{
    setWindowIcon(QIcon(":/icons/layerline.svg"));
    setAcceptDrops(true);
    setMinimumSize(640, 480);
    m_tabs->setObjectName("files");
    m_tabs->setAccessibleName(tr("Open files"));
    m_tabs->setDrawBase(false);
    m_tabs->setExpanding(false);
    connect(m_tabs, &QTabBar::currentChanged, this, &TabbedWindow::showTab);
    addTab();

    constexpr QSize frameAllowance(8, 40);
    if (!restoreGeometry(m_settings.value("window/geometry").toByteArray()))
        resize(QSize(1600, 1000).boundedTo(screen()->availableSize() - frameAllowance));
}

MainWindow &TabbedWindow::tabAt(int index) const
{
    return *static_cast<MainWindow *>(index < 0 ? m_pages->currentWidget() : m_pages->widget(index));
}

MainWindow &TabbedWindow::addTab()
{
    auto *tab = new MainWindow(m_settings, m_isInteractive);
    const auto close = [this, tab] { closeTab(m_pages->indexOf(tab)); };
    connect(tab, &MainWindow::tabWanted, this, &TabbedWindow::open);
    connect(tab, &MainWindow::trendTabWanted, this,
            [this](const std::filesystem::path &folder) { addTab().openTrend(folder); });
    connect(tab, &MainWindow::closeWanted, this, close);
    connect(tab, &MainWindow::titleChanged, this, &TabbedWindow::updateTitles);
    const auto step = [this](int by) {
        m_tabs->setCurrentIndex((m_tabs->currentIndex() + by + m_tabs->count()) % m_tabs->count());
    };
    tab->addCommand(MenuName::Go, tr("Next file"), QKeySequence("Ctrl+PgDown"), [step] { step(1); });
    tab->addCommand(MenuName::Go, tr("Previous file"), QKeySequence("Ctrl+PgUp"), [step] { step(-1); });

    auto *button = new QToolButton;
    button->setIcon(icon("close"));
    button->setIconSize({12, 12});
    button->setAccessibleName(tr("Close this file"));
    connect(button, &QToolButton::clicked, tab, close, Qt::QueuedConnection);
    const int index = m_pages->addWidget(tab);
    m_tabs->addTab({});
    m_tabs->setTabButton(index, QTabBar::RightSide, button);
    m_tabs->setCurrentIndex(index);
    return *tab;
}

void TabbedWindow::open(const std::filesystem::path &path)
{
    for (int index = 0; index < m_pages->count(); ++index) {
        if (std::error_code ignored; std::filesystem::equivalent(tabAt(index).file().value_or(""), path, ignored))
            return m_tabs->setCurrentIndex(index);
    }
    addTab().openFile(path);
}

void TabbedWindow::showTab(int index)
{
    // A floating panel is a window of its own, which would stay beside another file's.
    for (QDockWidget *dock : current().workspace().docks()) {
        if (dock->isFloating() && dock->isVisible()) {
            m_floatingBehind << dock;
            dock->hide();
        }
    }
    m_pages->setCurrentIndex(index);
    for (QDockWidget *dock : current().workspace().docks()) {
        if (m_floatingBehind.removeOne(dock))
            dock->show();
    }
    current().showAboveViews(m_tabs);
    current().workspace().takeKeys();
    updateTitles();
}

void TabbedWindow::closeTab(int index)
{
    MainWindow &tab = tabAt(index);
    if (!tab.closeCapture() || m_pages->count() == 1)
        return;
    if (index == m_tabs->currentIndex())
        m_tabs->setCurrentIndex(index > 0 ? index - 1 : 1);
    m_pages->removeWidget(&tab);
    m_tabs->removeTab(index);
    tab.deleteLater();
    updateTitles();
}

void TabbedWindow::updateTitles()
{
    for (int index = 0; index < m_tabs->count(); ++index) {
        const QString title = tabAt(index).title().isEmpty() ? tr("Start") : tabAt(index).title();
        m_tabs->setTabText(index, fontMetrics().elidedText(title, Qt::ElideMiddle, 280).replace('&', "&&"));
        m_tabs->setTabToolTip(index, tooltip(title, {plain(tabAt(index).file().value_or("").parent_path().string())}));
    }
    m_tabs->setVisible(m_tabs->count() > 1);
    setWindowTitle(current().title().isEmpty() ? "Layerline" : current().title() + " – Layerline");
}

void TabbedWindow::closeEvent(QCloseEvent *event)
{
    Workspace &inFront = current().workspace();
    for (int index = 0; index < m_pages->count(); ++index) {
        // It may have a question about unsaved data.
        m_tabs->setCurrentIndex(index);
        if (!tabAt(index).closeCapture())
            return event->ignore();
    }
    constexpr int settingsVersion = 1;
    m_settings.setValue("version", settingsVersion);
    m_settings.setValue("window/geometry", saveGeometry());
    m_settings.setValue("window/layout", inFront.saveLayout());
}

void TabbedWindow::dragEnterEvent(QDragEnterEvent *event)
{
    if (!localFiles(*event->mimeData()).empty())
        event->acceptProposedAction();
}

void TabbedWindow::dropEvent(QDropEvent *event)
{
    event->acceptProposedAction();
    std::vector<std::filesystem::path> paths = localFiles(*event->mimeData());
    // A model or a system trace that comes with captures is meant for the last of them, whose tab is then in front.
    std::ranges::stable_partition(paths, std::not_fn(isSystemTraceFile));
    std::ranges::stable_partition(paths, std::not_fn(isModelFile));
    for (const std::filesystem::path &path : paths)
        current().takeDroppedFile(path);
}

} // namespace layerline
