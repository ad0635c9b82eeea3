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

void stepSpan(Session &session, Step step)
{
    const Trace &trace = session.trace();
    std::optional<SpanId> next;
    if (const std::optional<SpanId> focus = session.focusSpan()) {
        next = stepAlongLane(trace, *focus, step);
    } else if (const auto inference = session.selection().inference;
               inference && (*session.network())[*inference].memberCount > 0) {
        const auto members = (*session.network())[*inference].members();
        next = step == Step::Forward ? members.front() : members.back();
    } else if (!trace.spans.ids().empty()) {
        next = trace.spans.ids().front();
    }
    if (next)
        session.selectSpan(*next);
}

void stepInference(Session &session, Step step)
{
    const Selection selection = session.selection();
    if (!session.network())
        return;
    const std::size_t first = session.network()->inferences.firstRow();
    session.selectInference(toId<InferenceId>(selection.inference ? raw(*selection.inference) + raw(step) : first));
}

void mark(Session &session)
{
    if (const std::optional<TimeRange> range = session.measurement() ? session.measurement() : session.selectedTime()) {
        session.setMeasurement(std::nullopt);
        session.toggleMark(*range);
    }
}

void goToNextMark(Session &session)
{
    std::vector<TimeRange> marks = session.marks();
    std::ranges::sort(marks, {}, &TimeRange::begin);
    const TimeRange view = session.visibleRange();
    const auto next = std::ranges::upper_bound(marks, view.begin + view.duration() / 2, {}, &TimeRange::begin);
    if (!marks.empty())
        session.fit(next == marks.end() ? marks.front() : *next);
}

void addViewMenu(Shell &shell, Workspace &workspace, QMenu &menu)
{
    Session &session = shell.session();
    const auto add = [&](const QString &text, const char *keys, std::function<void()> run) {
        return shell.addCommand(MenuName::View, text, QKeySequence(keys), std::move(run));
    };
    add(tr("Zoom &in"), "W", [&] { session.zoom(1 / 1.4); });
    add(tr("Zoom &out"), "S", [&] { session.zoom(1.4); });
    add(tr("Pan &left"), "A", [&] { session.pan(-0.12); });
    add(tr("Pan &right"), "D", [&] { session.pan(0.12); });
    add(tr("&Fit the selection"), "F",
        [&] { session.fit(session.measurement().value_or(session.selectedTime().value_or(session.trace().extent))); });
    add(tr("Fit the &whole capture"), "Shift+F", [&] { session.fit(session.trace().extent); });
    menu.addSeparator();
    add(tr("&Mark or unmark the selection"), "M", [&] { mark(session); });
    add(tr("Remove all mar&ks"), "", [&] { session.clearMarks(); });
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
    dark->setChecked(theme().isDark);
}

void addGoMenu(Shell &shell, Workspace &workspace, SearchBox &search, QMenu &menu)
{
    Session &session = shell.session();
    const auto add = [&](const QString &text, const char *keys, std::function<void()> run) {
        return shell.addCommand(MenuName::Go, text, QKeySequence(keys), std::move(run));
    };
    QAction *back = add(tr("&Back"), "Alt+Left", [&] { session.walkHistory(-1); });
    QAction *forward = add(tr("&Forward"), "Alt+Right", [&] { session.walkHistory(1); });
    QObject::connect(&session, &Session::selectionChanged, back, [&session, back, forward] {
        back->setEnabled(session.canGoBack());
        forward->setEnabled(session.canGoForward());
    });
    menu.addSeparator();
    add(tr("Previous span"), ",", [&] { stepSpan(session, Step::Back); });
    add(tr("Next &span"), ".", [&] { stepSpan(session, Step::Forward); });
    add(tr("Previous inference"), "[", [&] { stepInference(session, Step::Back); });
    add(tr("Next &inference"), "]", [&] { stepInference(session, Step::Forward); });
    add(tr("Next mar&k"), "Shift+M", [&] { goToNextMark(session); });
    add(tr("Next &network"), "N", [&] {
        if (const std::optional<NetworkId> network = session.selection().network)
            session.selectNetwork(toId<NetworkId>((raw(*network) + 1) % session.trace().networks.size()));
    });
    QAction *follow = add(tr("Follow the newest &data"), "End", [&] { session.setFollowing(true); });
    QObject::connect(&session, &Session::liveStateChanged, follow,
                     [&session, follow] { follow->setEnabled(session.isLive()); });
    menu.addSeparator();
    add(tr("S&earch"), "/", [&] {
        search.setFocus();
        search.selectAll();
    })->setShortcuts({QKeySequence("/"), QKeySequence::Find});
    add(tr("Next &match"), "F3", [&] { search.step(Step::Forward); });
    add(tr("&Clear the selection"), "Esc", [&] {
        search.clear();
        session.clearSelection();
    });
    menu.addSeparator();
    for (int number = 0; const char *title : {"Inferences", "Graph", "Timeline", "Executions", "Details", "Layers",
                                              "Events", "Entities", "Problems"}) {
        add(tr(title), qPrintable(QString("Ctrl+%1").arg(++number)),
            [&workspace, title] { workspace.bringForward(workspace.panel(tr(title))); });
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
