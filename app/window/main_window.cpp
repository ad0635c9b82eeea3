#include "app/window/main_window.h"

#include "app/document/builds.h"
#include "app/window/banners.h"
#include "app/window/pictures.h"
#include "app/window/recent_files.h"
#include "app/window/requested_view.h"
#include "app/window/start_page.h"
#include "app/window/status_bar.h"
#include "app/window/view_commands.h"
#include "app/window/workspace.h"
#include "decoder/loader.h"
#include "decoder/model_loader.h"
#include "views/breakdown/breakdown_page.h"
#include "views/kit/strings.h"
#include "views/kit/theme.h"
#include "views/toolbar/network_box.h"
#include "views/toolbar/search_box.h"

#include <QBoxLayout>
#include <QCoreApplication>
#include <QFileDialog>
#include <QLabel>
#include <QMenuBar>
#include <QPointer>
#include <QPushButton>
#include <QSettings>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolBar>
#include <QToolButton>

namespace layerline {
namespace {

// The same in the build folder and where it is installed.
std::filesystem::path examplePath()
{
    const std::filesystem::path programs = QCoreApplication::applicationDirPath().toStdString();
    const std::filesystem::path installed = programs / "../share/layerline/example.bin.zst";
    return std::filesystem::exists(installed) ? installed.lexically_normal() : LAYERLINE_EXAMPLE;
}

} // namespace

MainWindow::MainWindow(QSettings &settings, bool isInteractive)
    : m_settings(settings),
      m_isInteractive(isInteractive),
      m_pages(new QStackedWidget),
      m_startPage(new StartPage),
      m_workspace(new Workspace(m_session.owners())),
      m_pageTabs(new QTabBar),
      m_banners(new Banners),
      m_toolBar(addToolBar(tr("Tools"))),
      m_search(new SearchBox(m_session.owners())),
      m_statusBar(new StatusBar(m_session.document, m_loader))
{
    setWindowFlags(Qt::Widget);
    setContextMenuPolicy(Qt::NoContextMenu);

    auto *centre = new QWidget;
    auto *layout = new QVBoxLayout(centre);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(m_banners);
    layout->addWidget(m_pages, 1);
    m_pages->addWidget(m_startPage);
    m_pages->addWidget(m_workspace);
    setCentralWidget(centre);

    for (const auto &[name, title] : {std::pair(MenuName::File, tr("&File")),
                                      {MenuName::Edit, tr("&Edit")},
                                      {MenuName::Device, tr("&Device")},
                                      {MenuName::View, tr("&View")},
                                      {MenuName::Go, tr("&Go")},
                                      {MenuName::Analyse, tr("&Analyse")},
                                      {MenuName::Help, tr("&Help")}})
        m_menus[name] = menuBar()->addMenu(title);
    setStatusBar(m_statusBar);
    buildFileMenu();
    addViewCommands(*this, *m_workspace, *m_search, m_menus);
    buildPages();
    for (const auto make : {makeSelectionFeature, makeSystemTraceFeature, makeStepsFeature, makeTrendFeature,
                            makeResumingFeature, makeLiveFeature, makeModelsFeature, makeAnalysisFeature,
                            makeComparingFeature, makePhasesFeature, makeExportsFeature})
        m_features.push_back(make(*this));
    addPictureMenu(*this, *m_workspace);
    m_menus[MenuName::File]->addSeparator();
    addCommand(MenuName::File, tr("&Close"), QKeySequence::Close, [this] { emit closeWanted(); });
    addCommand(MenuName::File, tr("&Quit"), QKeySequence("Ctrl+Q"), [this] { window()->close(); });
    buildToolBar();
    for (const Panel *panel : findChildren<Panel *>())
        connect(panel, &Panel::menuRequested, this, &MainWindow::showContextMenu);
    connect(m_menus[MenuName::File], &QMenu::aboutToShow, this, &MainWindow::showRecentFiles);

    connect(&m_loader, &FileLoader::snapshotReady, this,
            [this](const TracePtr &snapshot) { m_session.setSnapshot(snapshot); });
    connect(&m_loader, &FileLoader::finished, this, &MainWindow::finishLoading);
    connect(&m_loader, &FileLoader::refused, this, [this](const Refusal &refusal) {
        closeCapture();
        m_failure = refusal;
        m_startPage->setError(plain(refusal.message));
    });

    connect(&m_session.document, &OpenDocument::changed, this, &MainWindow::updateBars);

    connect(m_startPage, &StartPage::fileChosen, this, [this](const QString &path) { openFile(path.toStdString()); });
    connect(m_search, &SearchBox::dismissed, this, [this] { m_workspace->takeKeys(); });

    m_workspace->restoreLayout(m_settings.value("window/layout").toByteArray());
    showRecentFiles();
    closeCapture();
}

// The views refer to the session and the features to the views, so they go in that order and before the members.
MainWindow::~MainWindow()
{
    for (QObject *owner : std::initializer_list<QObject *>{&m_session.document, &m_session.selection, &m_session.time,
                                                           &m_session.summaries, &m_session.highlights})
        owner->blockSignals(true);
    m_features.clear();
    delete takeCentralWidget();
}

void MainWindow::buildFileMenu()
{
    QAction *open = addCommand(MenuName::File, tr("&Open…"), QKeySequence::Open, [this] {
        const QString near = recentFiles(m_settings).value(0);
        if (const QString path =
                QFileDialog::getOpenFileName(this, tr("Open a capture or a model"), QFileInfo(near).path());
            !path.isEmpty())
            openAnother(path.toStdString());
    });
    open->setIcon(icon("open"));
    addToToolBar(open);
    addToStartPage(open);
    m_recentMenu = addSubmenu(MenuName::File, tr("Open &recent"));
    addToStartPage(addCommand(MenuName::File, tr("Open the &example"), {}, [this] { openAnother(examplePath()); }));
    m_menus[MenuName::File]->addSeparator();
}

QWidget *MainWindow::framed(Panel *panel)
{
    auto *page = new QWidget;
    auto *layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(Workspace::makeTitleBar(makeLabel(panel->windowTitle(), "panelTitle"), panel->header()));
    layout->addWidget(panel, 1);
    return page;
}

void MainWindow::addPage(Panel *panel)
{
    m_pages->addWidget(framed(panel));
    m_pageTabs->addTab(panel->windowTitle());
}

void MainWindow::buildPages()
{
    m_pageTabs->setAccessibleName(tr("Pages"));
    m_pageTabs->setObjectName("pages");
    m_pageTabs->setDrawBase(false);
    m_pageTabs->addTab(tr("Inspect"));
    auto *breakdown = new BreakdownPage(m_session.owners());
    addPage(breakdown);
    connect(m_pageTabs, &QTabBar::currentChanged, this, [this](int index) { m_pages->setCurrentIndex(index + 1); });
    m_menus[MenuName::Go]->addSeparator();
    addCommand(MenuName::Go, tr("Breakdown or Inspect"), QKeySequence("Ctrl+0"), [this, breakdown] {
        bringForward(m_pageTabs->currentIndex() == 0 ? breakdown : m_workspace->panel(tr("Details")));
    });
}

void MainWindow::buildToolBar()
{
    m_toolBar->setMovable(false);
    m_toolBar->setIconSize({16, 16});
    m_toolBar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);

    m_search->setMaximumWidth(340);
    m_captureTools = {m_toolBar->addSeparator(), m_toolBar->addWidget(new NetworkBox(m_session.owners())),
                      m_toolBar->addWidget(m_pageTabs), m_toolBar->addWidget(m_search)};
    auto *spacer = new QWidget;
    spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    m_toolBar->addWidget(spacer);
    m_problems =
        m_toolBar->addAction(icon("warning"), {}, this, [this] { bringForward(m_workspace->panel(tr("Problems"))); });
    m_toolBar->widgetForAction(m_problems)->setProperty("role", "warning");
    m_toolBar->widgetForAction(m_problems)->setObjectName("problems");
}

void MainWindow::updateBars()
{
    const Trace &trace = m_session.document.trace();
    m_problems->setVisible(!trace.problems.empty());
    m_problems->setText(countText(trace.problems.size(), "problem"));

    // Only the first note takes room from the views; Problems lists them all.
    if (const std::size_t notes = trace.notes.size(); std::exchange(m_notesShown, notes) < notes) {
        showBanner("notes", plain(trace.notes.front()), notes > 1 ? tr("Show all %1 notes").arg(notes) : QString(),
                   [this] { bringForward(m_workspace->panel(tr("Problems"))); });
    }
}

QAction *MainWindow::addCommand(MenuName menu, const QString &text, const QKeySequence &shortcut,
                                std::function<void()> run)
{
    QAction *action = m_menus[menu]->addAction(text, shortcut, this, std::move(run));
    action->setObjectName(QString(text).remove('&'));
    return action;
}

QMenu *MainWindow::addSubmenu(MenuName menu, const QString &title)
{
    return m_menus[menu]->addMenu(title);
}

void MainWindow::addToToolBar(QAction *action)
{
    action->setIconText(action->text().remove('&').remove("…"));
    m_toolBar->addAction(action);
}

void MainWindow::addToStartPage(QAction *action)
{
    m_startPage->addButton(action);
}

void MainWindow::addToStatusBar(QWidget *widget)
{
    statusBar()->addPermanentWidget(widget);
}

void MainWindow::addTab(Panel *panel)
{
    m_workspace->addTab(panel);
}

void MainWindow::setTabShown(Panel *panel, bool isShown)
{
    m_workspace->setTabShown(panel, isShown);
}

void MainWindow::bringForward(Panel *panel)
{
    int shown = 0;
    for (int page = 0; page < m_pageTabs->count(); ++page) {
        if (m_pages->widget(page + 1)->isAncestorOf(panel))
            shown = page;
    }
    m_pageTabs->setCurrentIndex(shown);
    m_workspace->bringForward(panel);
}

void MainWindow::showPage(QWidget *page)
{
    if (page && m_pages->indexOf(page) < 0)
        m_pages->addWidget(page);
    m_pageTabs->setCurrentIndex(0);
    m_pages->setCurrentWidget(page ? page : m_workspace);
    for (QAction *tool : m_captureTools)
        tool->setVisible(!page);
    for (const MenuName menu : {MenuName::Edit, MenuName::Go, MenuName::Analyse})
        m_menus[menu]->menuAction()->setEnabled(!page);
    for (QAction *action : m_menus[MenuName::View]->actions()) {
        if (!action->isCheckable())
            action->setEnabled(!page);
    }
    if (page)
        page->setFocus();
    else
        m_workspace->takeKeys();
}

void MainWindow::showBanner(const QString &key, const QString &text, const QString &button, std::function<void()> run)
{
    m_banners->set(key, text, button, std::move(run));
}

void MainWindow::fail(const Refusal &refusal)
{
    m_failure = refusal;
    showBanner("failure", plain(refusal.message));
}

void MainWindow::start(const WindowOptions &options)
{
    if (options.file) {
        // Beside a baseline it may be a folder of runs, whose first is on show.
        const std::vector runs = options.baseline ? runsIn(*options.file) : std::vector<std::filesystem::path>();
        openFile(runs.empty() ? *options.file : runs.front());
        m_requested = options;
    }
    for (const auto &feature : m_features)
        feature->start(options);
}

bool MainWindow::isSettled() const
{
    return !Job::anyRunning() && std::ranges::none_of(m_features, &Feature::isBusy);
}

bool MainWindow::closeCapture()
{
    if (!std::ranges::all_of(m_features, &Feature::mayCloseCapture))
        return false;
    std::ranges::for_each(m_features, &Feature::captureClosing);
    m_loader.abandon();
    m_statusBar->showLoading(false);

    m_requested.reset();
    m_banners->clear();
    m_notesShown = 0;
    m_session.reset();
    m_startPage->setError({});
    showPage(m_startPage);
    setTitle({});
    return true;
}

void MainWindow::openFile(const std::filesystem::path &path)
{
    std::filesystem::path chosen = path; // It may be the one that closing forgets.
    const std::optional<std::filesystem::path> model = modelAlone();
    if (!closeCapture())
        return;
    m_session.reset(std::move(chosen));
    setTitle(plain(file()->filename().string()));
    showPage(nullptr);
    m_statusBar->showLoading(true);
    m_loader.load(*file());
    if (model && !isModelFile(*file()))
        suggestModel(*model);
}

std::optional<std::filesystem::path> MainWindow::modelAlone()
{
    return m_session.document.trace().capabilities().hasTimes ? std::nullopt : file();
}

void MainWindow::openAnother(const std::filesystem::path &path)
{
    if (m_title.isEmpty() || std::ranges::any_of(m_features, &Feature::wantsNextFile))
        openFile(path);
    else
        emit tabWanted(path);
}

void MainWindow::openTrend(const std::filesystem::path &folder)
{
    if (!m_title.isEmpty())
        return emit trendTabWanted(folder);
    setTitle(tr("Trend of %1").arg(plain(folderName(folder))));
    for (const auto &feature : m_features)
        feature->showTrend(folder);
}

void MainWindow::setTitle(const QString &title)
{
    m_title = title;
    emit titleChanged();
}

void MainWindow::showAboveViews(QWidget *tabs)
{
    static_cast<QVBoxLayout *>(centralWidget()->layout())->insertWidget(0, tabs);
}

void MainWindow::showContextMenu(const QList<QAction *> &own, QPoint position)
{
    auto *menu = new QMenu(this);
    menu->setObjectName("context menu");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (QAction *action : m_contextCommands) {
        if (action->isEnabled())
            menu->addAction(action);
    }
    menu->addSeparator();
    menu->addActions(own);
    menu->popup(position);
}

bool MainWindow::beginLive(const QString &title)
{
    const std::optional<std::filesystem::path> model = modelAlone();
    if (!closeCapture())
        return false;
    m_session.reset({}, true);
    setTitle(title);
    showPage(nullptr);
    if (model)
        suggestModel(*model);
    return true;
}

void MainWindow::rememberFile(const std::filesystem::path &path)
{
    addRecentFile(m_settings, path);
    showRecentFiles();
}

void MainWindow::suggestModel(const std::filesystem::path &path)
{
    for (const auto &feature : m_features)
        feature->suggestModel(path);
}

ExportSource MainWindow::exportSource() const
{
    ExportSource source{*m_session.document};
    source.marks = m_session.time.marks();
    if (const Selection &selection = *m_session.selection; selection.scope == Scope::Range)
        source.document.coverage.ranges[*selection.network] = *selection.range;
    for (const auto &feature : m_features)
        feature->addToExport(source);
    return source;
}

void MainWindow::finishLoading()
{
    m_statusBar->showLoading(false);
    rememberFile(*file());

    const std::vector<Problem> &problems = m_session.document.trace().problems;
    if (const auto first = std::ranges::find_if(problems, &Problem::isSerious); first != problems.end()) {
        showBanner("problems", plain(first->message),
                   problems.size() > 1 ? tr("Show all %1 problems").arg(problems.size()) : tr("Show"),
                   [this] { m_problems->trigger(); });
    }
    std::ranges::for_each(m_features, &Feature::fileLoaded);
    if (const std::optional<WindowOptions> requested = std::exchange(m_requested, std::nullopt))
        showRequestedView(*this, *requested);
}

void MainWindow::showRecentFiles()
{
    QStringList paths = recentFiles(m_settings);
    paths.removeIf([](const QString &path) { return !QFileInfo::exists(path); });
    m_startPage->setRecentFiles(paths);
    m_recentMenu->clear();
    m_recentMenu->setEnabled(!paths.isEmpty());
    for (const QString &path : paths)
        m_recentMenu->addAction(QString(path).replace('&', "&&"), this,
                                [this, path] { openAnother(path.toStdString()); });
}

void MainWindow::takeDroppedFile(const std::filesystem::path &path)
{
    if (std::ranges::none_of(m_features, [&](const auto &feature) { return feature->takeDroppedFile(path); }))
        openAnother(path);
}

} // namespace layerline
