#include "app/window/workspace.h"

#include "views/details/details_panel.h"
#include "views/graph/graph_panel.h"
#include "views/inferences/latencies_panel.h"
#include "views/inferences/latency_panel.h"
#include "views/inferences/waterfall_panel.h"
#include "views/tables/entities_panel.h"
#include "views/tables/events_panel.h"
#include "views/tables/layers_panel.h"
#include "views/tables/problems_panel.h"
#include "views/timeline/area_panel.h"
#include "views/timeline/timeline_panel.h"

#include <QAction>
#include <QApplication>
#include <QDockWidget>
#include <QHBoxLayout>
#include <QLabel>
#include <QMouseEvent>
#include <QStackedWidget>
#include <QStyle>
#include <QTabBar>

namespace layerline {
namespace {

enum DockIndex : std::uint8_t { Inferences, GraphDock, Timeline, Executions, DetailsDock, Tables };

constexpr int layoutVersion = 1;

// A dock takes its title bar's height from the size hint.
class TitleBar : public QFrame
{
public:
    QSize sizeHint() const override { return {100, fontMetrics().height() + 12}; }
    QSize minimumSizeHint() const override { return sizeHint(); }
};

} // namespace

Workspace::Workspace(const UsesAll &state)
    : Uses(state),
      m_graph(new GraphPanel(state)),
      m_tabs(new QTabBar),
      m_tabPages(new QStackedWidget),
      m_tabHeaders(new QStackedWidget)
{
    setWindowFlags(Qt::Widget);
    setDockOptions(AllowNestedDocks | AllowTabbedDocks);
    setContextMenuPolicy(Qt::NoContextMenu);
    m_tabs->setDrawBase(false);
    m_tabs->setExpanding(false);
    m_tabs->setAccessibleName(tr("Tables"));
    connect(m_tabs, &QTabBar::currentChanged, this, &Workspace::showTab);
    m_docks = {makeDock(new LatencyPanel(state)),  makeDock(m_graph),
               makeDock(new TimelinePanel(state)), makeDock(new WaterfallPanel(state)),
               makeDock(new DetailsPanel(state)),  makeDock(tr("Tables"), m_tabPages, m_tabs, m_tabHeaders)};
    addTab(new ProblemsPanel(state));
    addTab(new LayersPanel(state));
    addTab(new EventsPanel(state));
    addTab(new EntitiesPanel(state));
    addTab(new LatenciesPanel(state));
    auto *area = new AreaPanel(state);
    addTab(area);
    setTabShown(area, false);
    connect(findChild<TimelineView *>(), &TimelineView::areaChosen, this, [this, area] {
        setTabShown(area, true);
        m_tabs->setCurrentIndex(m_tabPages->indexOf(area));
    });
    connect(&state.m_time, &VisibleTime::areaChanged, this, [this, area, &time = state.m_time] {
        if (!time.area())
            setTabShown(area, false);
    });
    m_tabs->setCurrentIndex(0);
    resetLayout();
    connect(&m_document, &OpenDocument::changed, this, &Workspace::suitLayoutToCapture);
}

QWidget *Workspace::makeTitleBar(QWidget *title, QWidget *tools)
{
    const bool isTabs = qobject_cast<QTabBar *>(title);
    auto *bar = new TitleBar;
    bar->setObjectName("panelTitleBar");
    auto *layout = new QHBoxLayout(bar);
    layout->setContentsMargins(isTabs ? 0 : 10, 0, 6, 1);
    layout->setSpacing(10);
    layout->addWidget(title, 0, isTabs ? Qt::AlignBottom : Qt::AlignVCenter);
    layout->addWidget(tools, 1);
    return bar;
}

QDockWidget *Workspace::makeDock(const QString &name, QWidget *content, QWidget *title, QWidget *tools)
{
    auto *dock = new QDockWidget(name, this);
    dock->setObjectName(name + " dock");
    dock->setTitleBarWidget(makeTitleBar(title, tools));
    dock->setWidget(content);
    connect(dock, &QDockWidget::topLevelChanged, this, [this] { m_hasDefaultSizes = false; });
    return dock;
}

QDockWidget *Workspace::makeDock(Panel *panel)
{
    // The title shows which panel has the keys.
    QLabel *title = makeLabel(panel->windowTitle(), "panelTitle");
    connect(qApp, &QApplication::focusChanged, title, [title, panel](QWidget *, QWidget *now) {
        title->setProperty("focused", panel->isAncestorOf(now));
        title->style()->polish(title);
    });
    return makeDock(panel->windowTitle(), panel, title, panel->header());
}

void Workspace::addTab(Panel *panel)
{
    const int index = std::max(0, m_tabs->count() - 1);
    m_tabPages->insertWidget(index, panel);
    m_tabHeaders->insertWidget(index, panel->header());
    m_tabs->insertTab(index, panel->windowTitle());
    showTab(m_tabs->currentIndex());
}

void Workspace::showTab(int index)
{
    m_tabPages->setCurrentIndex(index);
    m_tabHeaders->setCurrentIndex(index);
}

void Workspace::setTabShown(Panel *panel, bool isShown)
{
    if (m_tabs->isTabVisible(m_tabPages->indexOf(panel)) == isShown)
        return;
    if (!isShown && m_tabPages->currentWidget() == panel)
        m_tabs->setCurrentIndex(0);
    m_tabs->setTabVisible(m_tabPages->indexOf(panel), isShown);
    // Qt 6.4 lays the tabs out again only when something else about them is set.
    m_tabs->setElideMode(m_tabs->elideMode());
    m_tabs->updateGeometry();
}

void Workspace::bringForward(Panel *panel)
{
    if (const int index = m_tabPages->indexOf(panel); index >= 0) {
        setTabShown(panel, true);
        m_tabs->setCurrentIndex(index);
    }
    for (QDockWidget *dock : m_docks) {
        if (dock->isAncestorOf(panel)) {
            dock->show();
            dock->raise();
        }
    }
    panel->setFocus();
}

void Workspace::takeKeys()
{
    m_docks[m_docks[Timeline]->isHidden() ? GraphDock : Timeline]->widget()->setFocus();
}

std::vector<Panel *> Workspace::shownPanels() const
{
    std::vector<Panel *> panels;
    for (QDockWidget *dock : m_docks) {
        if (dock->isVisible())
            panels.push_back(
                static_cast<Panel *>(dock == m_docks[Tables] ? m_tabPages->currentWidget() : dock->widget()));
    }
    return panels;
}

void Workspace::resetLayout()
{
    arrangeDocks();
    suitLayoutToCapture();
    applyDefaultSizes();
}

void Workspace::arrangeDocks()
{
    m_hasDefaultSizes = false; // It may be resized while some docks are out of the layout.
    m_unfillable.clear();
    for (QDockWidget *dock : m_docks) {
        dock->setFloating(false);
        removeDockWidget(dock);
    }
    addDockWidget(Qt::LeftDockWidgetArea, m_docks[Inferences]);
    splitDockWidget(m_docks[Inferences], m_docks[DetailsDock], Qt::Horizontal);
    splitDockWidget(m_docks[Inferences], m_docks[GraphDock], Qt::Vertical);
    splitDockWidget(m_docks[GraphDock], m_docks[Tables], m_timelineLayout ? Qt::Horizontal : Qt::Vertical);
    splitDockWidget(m_docks[m_timelineLayout ? Tables : GraphDock], m_docks[Timeline], Qt::Horizontal);
    splitDockWidget(m_docks[Timeline], m_docks[Executions], Qt::Vertical);
    for (QDockWidget *dock : m_docks)
        dock->show();
    m_hasDefaultSizes = true;
}

void Workspace::applyDefaultSizes()
{
    if (!m_hasDefaultSizes)
        return;
    const auto part = [](int whole, double fraction) { return static_cast<int>(whole * fraction); };
    const int top = m_docks[Inferences]->isHidden() ? 1 : std::clamp(part(height(), 0.15), 104, 180);
    // A trace without a graph may have the phases there, whose table needs this much.
    const int bottom = std::max(part(height(), 0.25), m_docks[GraphDock]->isHidden() ? std::min(210, height() / 3) : 0);
    const int middle = height() - top - bottom;
    const int graph =
        m_docks[GraphDock]->isHidden() ? 0 : std::clamp(part(width(), m_timelineLayout ? 0.24 : 0.27), 300, 560);
    const int details = std::clamp(part(width(), 0.23), 300, 440);

    // The timeline gets what its rows need, within reason, and the waterfall the rest.
    const auto *view = findChild<TimelineView *>();
    const int wanted = view->rows().height + 3 * view->overviewBand().height() + 16;
    const int timeline = std::clamp(wanted, part(middle, 0.34), part(middle, 0.62));
    resizeDocks({m_docks[Inferences], m_docks[m_docks[GraphDock]->isHidden() ? Timeline : GraphDock], m_docks[Tables]},
                {top, middle, bottom}, Qt::Vertical);
    resizeDocks({m_docks[Timeline], m_docks[Executions]}, {timeline, middle - timeline}, Qt::Vertical);
    resizeDocks({m_docks[Inferences], m_docks[m_docks[GraphDock]->isHidden() ? Timeline : GraphDock], m_docks[Tables]},
                {top, middle, bottom}, Qt::Vertical);
    // Widths that do not add up exactly would shift by a pixel with a later layout.
    const int separators =
        (graph > 0 ? 2 : 1) * style()->pixelMetric(QStyle::PM_DockWidgetSeparatorExtent, nullptr, this);
    resizeDocks({m_docks[DetailsDock]}, {details}, Qt::Horizontal);
    resizeDocks({m_docks[GraphDock], m_docks[m_timelineLayout ? Tables : Timeline], m_docks[DetailsDock]},
                {std::max(graph, 1), std::max(width() - graph - details - separators, 1), details}, Qt::Horizontal);
}

void Workspace::resizeEvent(QResizeEvent *event)
{
    QMainWindow::resizeEvent(event);
    applyDefaultSizes();
}

bool Workspace::event(QEvent *event)
{
    // A press on no child is one on a separator.
    if (event->type() == QEvent::MouseButtonPress && !childAt(static_cast<QMouseEvent *>(event)->pos()))
        m_hasDefaultSizes = false;
    return QMainWindow::event(event);
}

void Workspace::suitLayoutToCapture()
{
    const Trace &trace = m_document.trace();
    const Capabilities can = trace.capabilities();
    if (can.hasTimeline == m_timelineLayout.has_value()) {
        const std::optional<QByteArray> setAside =
            std::exchange(m_timelineLayout, can.hasTimeline ? std::nullopt : std::optional(saveLayout()));
        arrangeDocks();
        restoreLayout(setAside.value_or(QByteArray()));
        QMetaObject::invokeMethod(
            this,
            [this] {
                if (isVisible())
                    takeKeys();
            },
            Qt::QueuedConnection);
    }
    const bool isKnown = trace.isComplete && (!trace.spans.ids().empty() || trace.machine || !can.hasTimeline);
    const bool hasGraph = !isKnown || can.hasLayers;
    const bool ranOnce =
        std::ranges::none_of(trace.networks, [](const Network &network) { return network.inferences.size() > 1; });
    const auto hasRun = [](const Network &network) { return !network.inferences.empty(); };
    const bool hasInferences = can.hasTimeline && (hasGraph || std::ranges::any_of(trace.networks, hasRun));
    for (const auto &[index, isNeeded] : {std::pair(GraphDock, hasGraph),
                                          {Inferences, hasInferences && !(isKnown && ranOnce)},
                                          {Executions, hasInferences},
                                          {Timeline, can.hasTimeline}}) {
        QDockWidget *dock = m_docks[index];
        if (isNeeded && std::erase(m_unfillable, dock) > 0) {
            dock->show();
        } else if (!isNeeded && !dock->isHidden()) {
            m_unfillable.push_back(dock);
            dock->hide();
        }
    }
    for (Panel *tab : m_tabPages->findChildren<Panel *>()) {
        if (tab->needsTimeline)
            setTabShown(tab, can.hasTimeline);
    }
    setTabShown(panel(tr("Entities")), !isKnown || trace.facts.size() > 0);
    setTabShown(panel(tr("Latencies")), hasInferences && !(isKnown && ranOnce));
    // The sizes follow a capture when it first shows what it holds and when it is whole, not with every snapshot.
    const bool hasContent = trace.isComplete || (m_selection.network() && !m_selection.network()->inferences.empty());
    if (std::exchange(m_hasContent, hasContent) != hasContent || isKnown)
        QMetaObject::invokeMethod(this, &Workspace::applyDefaultSizes, Qt::QueuedConnection);
}

QByteArray Workspace::saveLayout()
{
    if (m_timelineLayout)
        return *m_timelineLayout;
    if (m_hasDefaultSizes && std::ranges::all_of(m_docks, [&](QDockWidget *dock) {
            return !dock->isHidden() || std::ranges::count(m_unfillable, dock) > 0;
        }))
        return {};
    for (QDockWidget *dock : std::exchange(m_unfillable, {}))
        dock->show();
    return saveState(layoutVersion);
}

void Workspace::restoreLayout(const QByteArray &layout)
{
    if (!layout.isEmpty() && restoreState(layout, layoutVersion))
        m_hasDefaultSizes = false;
}

} // namespace layerline
