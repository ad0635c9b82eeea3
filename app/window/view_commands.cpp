#include "app/window/view_commands.h"

#include "app/window/keys_dialog.h"
#include "app/window/workspace.h"
#include "views/graph/graph_panel.h"
#include "views/kit/theme.h"
#include "views/toolbar/search_box.h"

#include <QApplication>
#include <QDockWidget>
#include <QLabel>
#include <QMenu>
#include <QMessageBox>
#include <QSettings>

namespace layerline {
namespace {

QString tr(const char *text)
{
    return QCoreApplication::translate("Commands", text);
}

void stepSpan(Session &session, Way step)
{
    const Trace &trace = session.document.trace();
    std::optional<SpanId> next;
    if (const std::optional<SpanId> focus = session.selection.focusSpan()) {
        next = stepAlongLane(trace, *focus, step);
    } else if (const auto inference = session.selection->inference;
               inference && (*session.selection.network())[*inference].memberCount > 0) {
        const auto members = (*session.selection.network())[*inference].members();
        next = step == Way::Forward ? members.front() : members.back();
    } else if (!trace.spans.ids().empty()) {
        next = trace.spans.ids().front();
    }
    if (next)
        session.selection.selectSpan(*next);
}

void stepInference(Session &session, Way step)
{
    const Selection selection = *session.selection;
    if (!session.selection.network())
        return;
    const std::size_t first = session.selection.network()->inferences.firstRow();
    session.selection.selectInference(
        toId<InferenceId>(selection.inference ? raw(*selection.inference) + raw(step) : first));
}

void goToNextMark(Session &session)
{
    std::vector<TimeRange> marks = toVector(session.time.marks() | std::views::transform(&Mark::time));
    std::ranges::sort(marks, {}, &TimeRange::begin);
    const TimeRange view = session.time.visibleRange();
    const auto next = std::ranges::upper_bound(marks, view.begin + view.duration() / 2, {}, &TimeRange::begin);
    if (!marks.empty())
        session.time.fit(next == marks.end() ? marks.front() : *next);
}

void addViewMenu(Shell &shell, Workspace &workspace, QMenu &menu)
{
    Session &session = shell.session();
    const auto add = [&](const QString &text, const char *keys, std::function<void()> run) {
        return shell.addCommand(MenuName::View, text, QKeySequence(keys), std::move(run));
    };
    add(tr("Zoom &in"), "W", [&] { session.time.zoom(1 / 1.4); });
    add(tr("Zoom &out"), "S", [&] { session.time.zoom(1.4); });
    add(tr("Pan &left"), "A", [&] { session.time.pan(-0.12); });
    add(tr("Pan &right"), "D", [&] { session.time.pan(0.12); });

    add(tr("Fit the &whole capture"), "Shift+F", [&] { session.time.fit(session.document.trace().extent); });
    menu.addSeparator();

    add(tr("Fit the whole &graph"), "G", [&] { workspace.graph()->findChild<GraphCanvas *>()->fitAll(); });
    add(tr("Fold all &blocks"), "Shift+G", [&] { workspace.graph()->foldAll(true); });
    add(tr("&Unfold all blocks"), "Shift+U", [&] { workspace.graph()->foldAll(false); });
    menu.addSeparator();
    QMenu *panels = shell.addSubmenu(MenuName::View, tr("&Panels"));
    for (QDockWidget *dock : workspace.docks())
        panels->addAction(dock->toggleViewAction());
    add(tr("Reset the la&yout"), "", [&] { workspace.resetLayout(); });
    QAction *dark = add(tr("&Dark theme"), "Ctrl+T", [&] {
        applyTheme(!theme().isDark);
        shell.settings().setValue("theme", theme().isDark ? "dark" : "light");
    });
    dark->setCheckable(true);
    QObject::connect(&menu, &QMenu::aboutToShow, dark, [dark] { dark->setChecked(theme().isDark); });
}

void addGoMenu(Shell &shell, Workspace &workspace, SearchBox &search, QMenu &menu)
{
    Session &session = shell.session();
    const auto add = [&](const QString &text, const char *keys, std::function<void()> run) {
        return shell.addCommand(MenuName::Go, text, QKeySequence(keys), std::move(run));
    };
    QAction *back = add(tr("&Back"), "Alt+Left", [&] { session.selection.walkHistory(-1); });
    QAction *forward = add(tr("&Forward"), "Alt+Right", [&] { session.selection.walkHistory(1); });
    QObject::connect(&session.selection, &SelectionState::changed, back, [&session, back, forward] {
        back->setEnabled(session.selection.canGoBack());
        forward->setEnabled(session.selection.canGoForward());
    });
    menu.addSeparator();
    add(tr("Previous span"), ",", [&] { stepSpan(session, Way::Back); });
    add(tr("Next &span"), ".", [&] { stepSpan(session, Way::Forward); });
    add(tr("Previous inference"), "[", [&] { stepInference(session, Way::Back); });
    add(tr("Next &inference"), "]", [&] { stepInference(session, Way::Forward); });
    add(tr("Next mar&k"), "Shift+M", [&] { goToNextMark(session); });
    add(tr("Next &network"), "N", [&] {
        if (const std::optional<NetworkId> network = session.selection->network)
            session.selection.selectNetwork(
                toId<NetworkId>((raw(*network) + 1) % session.document.trace().networks.size()));
    });
    QAction *follow = add(tr("Follow the newest &data"), "End", [&] { session.follow(); });
    QObject::connect(&session.document, &OpenDocument::liveStateChanged, follow,
                     [&session, follow] { follow->setEnabled(session.document.isLive()); });
    menu.addSeparator();
    add(tr("S&earch"), "/", [&] {
        search.setFocus();
        search.selectAll();
    })->setShortcuts({QKeySequence("/"), QKeySequence::Find});
    add(tr("Next &match"), "F3", [&] { search.step(Way::Forward); });
    add(tr("&Clear the selection"), "Esc", [&] {
        search.clear();
        session.selection.clearSelection();
        session.highlights.set(&Emphasis::onlyBackend, {});
    });
    menu.addSeparator();
    for (int number = 0; const char *title : {"Inferences", "Graph", "Timeline", "Executions", "Details", "Layers",
                                              "Events", "Entities", "Problems"}) {
        add(tr(title), qPrintable(QString("Ctrl+%1").arg(++number)),
            [&shell, &workspace, title] { shell.bringForward(workspace.panel(tr(title))); });
    }
}

} // namespace

void addViewCommands(Shell &shell, Workspace &workspace, SearchBox &search, const std::map<MenuName, QMenu *> &menus)
{
    addViewMenu(shell, workspace, *menus.at(MenuName::View));
    addGoMenu(shell, workspace, search, *menus.at(MenuName::Go));
    shell.addCommand(MenuName::Help, tr("&Keys"), QKeySequence("?"), [&] { showKeys(shell.widget(), menus); });
    shell.addCommand(MenuName::Help, tr("&About Layerline"), {}, [&] {
        QMessageBox::about(
            &shell.widget(), tr("About Layerline"),
            tr("Layerline %1 shows where a neural network's time goes.\n\nIt uses Qt Charts, which puts this program "
               "under the GNU General Public License, version 3.")
                .arg(LAYERLINE_VERSION));
    });
}

} // namespace layerline
