#pragma once

#include "views/kit/panel.h"

#include <QMainWindow>

class QStackedWidget;
class QTabBar;

namespace layerline {

class GraphPanel;

// The views, in docks that the user can rearrange. The tables share one dock as tabs.
class Workspace : public QMainWindow
{
    Q_OBJECT

public:
    explicit Workspace(Session &session);

    void addTab(Panel *panel);
    void setTabShown(Panel *panel, bool isShown);
    void bringForward(Panel *panel);
    Panel *panel(const QString &title) const { return findChild<Panel *>(title); }
    GraphPanel *graph() const { return m_graph; }
    // With the tab that is in front for the tables.
    std::vector<Panel *> shownPanels() const;
    const std::vector<QDockWidget *> &docks() const { return m_docks; }

    QByteArray saveLayout();
    void restoreLayout(const QByteArray &layout);
    void resetLayout();

protected:
    void resizeEvent(QResizeEvent *event) override;
    bool event(QEvent *event) override;

private:
    QDockWidget *makeDock(const QString &name, QWidget *content, QWidget *title, QWidget *tools);
    QDockWidget *makeDock(Panel *panel);
    void showTab(int index);
    void applyDefaultSizes();
    // Panels that a kind of capture can never fill give their room to the others.
    void giveWay();

    Session &m_session;
    GraphPanel *m_graph;
    QTabBar *m_tabs;
    QStackedWidget *m_tabPages;
    QStackedWidget *m_tabHeaders;
    std::vector<QDockWidget *> m_docks;
    std::vector<QDockWidget *> m_givingWay;
    bool m_hasContent = false;
    bool m_hasDefaultSizes = true; // Until the user moves something, sizes follow the window's.
};

} // namespace layerline
