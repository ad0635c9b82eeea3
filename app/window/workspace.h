#pragma once

#include "views/kit/panel.h"

#include <QMainWindow>

class QStackedWidget;
class QTabBar;

namespace layerline {

class GraphPanel;

// The views, in docks that the user can rearrange. The tables share one dock as tabs.
class Workspace : public QMainWindow, public Uses<OpenDocument, SelectionState>
{
    Q_OBJECT

public:
    explicit Workspace(const UsesAll &state);

    // Around a page's title and tools, as docks have.
    static QWidget *makeTitleBar(QWidget *title, QWidget *tools);
    void addTab(Panel *panel);
    void setTabShown(Panel *panel, bool isShown);
    void bringForward(Panel *panel);
    // Gives them to a view, where single letters are commands and not typing.
    void takeKeys();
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
    void arrangeDocks();
    void applyDefaultSizes();
    // Panels that a kind of capture can never fill give their room to the others.
    void suitLayoutToCapture();

    GraphPanel *m_graph;
    QTabBar *m_tabs;
    QStackedWidget *m_tabPages;
    QStackedWidget *m_tabHeaders;
    std::vector<QDockWidget *> m_docks;
    std::vector<QDockWidget *> m_unfillable;    // Hidden by us, not by the user.
    std::optional<QByteArray> m_timelineLayout; // Set aside while a capture without a timeline is on show.
    bool m_hasContent = false;
    bool m_hasDefaultSizes = true; // Until the user moves something, sizes follow the window's.
};

} // namespace layerline
