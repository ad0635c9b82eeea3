#pragma once

#include "app/window/main_window.h"

#include <QDockWidget>
#include <QPointer>

class QStackedLayout;

namespace layerline {

// The program's window: a tab for each open capture. Those behind go on loading and recording.
class TabbedWindow : public QWidget
{
    Q_OBJECT

public:
    explicit TabbedWindow(QSettings &settings, bool isInteractive = true);

    MainWindow &current() const { return tabAt(-1); }

protected:
    void closeEvent(QCloseEvent *event) override;
    void dragEnterEvent(QDragEnterEvent *event) override;
    void dropEvent(QDropEvent *event) override;

private:
    MainWindow &tabAt(int index) const;
    MainWindow &addTab();
    void open(const std::filesystem::path &path);
    void showTab(int index);
    void closeTab(int index);
    void updateTitles();

    QSettings &m_settings;
    bool m_isInteractive;
    QStackedLayout *m_pages;
    QTabBar *m_tabs; // It moves into the tab in front, below that one's tool bar.
    QList<QPointer<QDockWidget>> m_floatingBehind;
};

} // namespace layerline
