#pragma once

#include "app/window/feature.h"
#include "app/window/file_loader.h"

#include <QMainWindow>

#include <map>

class QStackedWidget;
class QTabBar;

namespace layerline {

class Banners;
class SearchBox;
class StartPage;
class StatusBar;
class Workspace;

// One capture with the frame around its views: menus, bars and pages. It is a tab of a TabbedWindow.
class MainWindow : public QMainWindow, public Shell
{
    Q_OBJECT

public:
    explicit MainWindow(QSettings &settings, bool isInteractive = true);
    ~MainWindow() override;

    // Does what the command line asks, once the window is shown.
    void start(const WindowOptions &options);
    // Nothing is loading or being computed.
    bool isSettled() const;
    const std::optional<Refusal> &failure() const { return m_failure; }
    Workspace &workspace() const { return *m_workspace; }
    void openAnother(const std::filesystem::path &path) override;
    void takeDroppedFile(const std::filesystem::path &path);
    void showAboveViews(QWidget *tabs);
    const QString &title() const { return m_title; }

    QWidget &widget() override { return *this; }
    Session &session() override { return m_session; }
    QSettings &settings() override { return m_settings; }
    bool isInteractive() const override { return m_isInteractive; }
    QAction *addCommand(MenuName menu, const QString &text, const QKeySequence &shortcut,
                        std::function<void()> run) override;
    QMenu *addSubmenu(MenuName menu, const QString &title) override;
    void addToContextMenu(QAction *action) override { m_contextCommands << action; }
    void addToToolBar(QAction *action) override;
    void addToStartPage(QAction *action) override;
    void addToStatusBar(QWidget *widget) override;
    void addTab(Panel *panel) override;
    void setTabShown(Panel *panel, bool isShown) override;
    void bringForward(Panel *panel) override;
    void showPage(QWidget *page) override;
    void addPage(Panel *panel) override;
    QWidget *framed(Panel *panel) override;
    void openTrend(const std::filesystem::path &folder) override;
    void showBanner(const QString &key, const QString &text, const QString &button = {},
                    std::function<void()> run = {}) override;
    void fail(const Refusal &refusal) override;

    void openFile(const std::filesystem::path &path) override;
    void rememberFile(const std::filesystem::path &path) override;
    void suggestModel(const std::filesystem::path &path) override;
    ExportSource exportSource() const override;
    bool closeCapture() override;
    bool beginLive(const QString &title) override;

signals:
    void tabWanted(const std::filesystem::path &path);
    void trendTabWanted(const std::filesystem::path &folder);
    void closeWanted();
    void titleChanged();

private:
    void buildFileMenu();
    void buildPages();
    void buildToolBar();

    void updateBars();

    void finishLoading();
    void showRecentFiles();
    void setTitle(const QString &title);
    void showContextMenu(const QList<QAction *> &own, QPoint position);
    std::optional<std::filesystem::path> modelAlone();

    QSettings &m_settings;
    bool m_isInteractive;
    Session m_session;
    FileLoader m_loader;

    std::optional<Refusal> m_failure;
    std::optional<WindowOptions> m_requested; // Until its file has loaded.
    std::size_t m_notesShown = 0;

    QStackedWidget *m_pages;
    StartPage *m_startPage;
    Workspace *m_workspace;
    QTabBar *m_pageTabs; // In the order of m_pages after the start page.
    Banners *m_banners;
    std::map<MenuName, QMenu *> m_menus;
    QMenu *m_recentMenu = nullptr;
    QToolBar *m_toolBar;

    SearchBox *m_search;
    QList<QAction *> m_captureTools; // Shown only with a capture.
    QList<QAction *> m_contextCommands;
    QString m_title;
    QAction *m_problems = nullptr;
    StatusBar *m_statusBar;
    std::vector<std::unique_ptr<Feature>> m_features;
};

} // namespace layerline
