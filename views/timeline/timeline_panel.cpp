#include "views/timeline/timeline_panel.h"

#include "views/kit/strings.h"

namespace layerline {

TimelinePanel::TimelinePanel(Session &session) : Panel(session, tr("Timeline")), m_view(new TimelineView(session))
{
    setContent(m_view);
    addTool("zoom-out", tr("Zoom out (S)"), [&session] { session.zoom(2); });
    addTool("zoom-in", tr("Zoom in (W)"), [&session] { session.zoom(0.5); });
    addTool("fit", tr("Fit the whole capture (Shift+F)"), [&session] { session.fit(session.trace().extent); });
    for (const auto signal : {&Session::traceChanged, &Session::decorationChanged})
        connect(&session, signal, this, &TimelinePanel::invalidate);
    for (const auto signal : {&Session::timeChanged, &Session::liveStateChanged})
        connect(&session, signal, this, &TimelinePanel::updateSubtitle);
}

void TimelinePanel::refresh()
{
    m_view->rebuild();
    const Trace &trace = session().trace();
    setEmptyText(!m_view->rows().rows.empty() ? QString()
                 : !trace.isComplete          ? tr("Waiting for data.")
                 : trace.problems.empty()     ? tr("This capture holds no spans or counter samples.")
                                              : plain(trace.problems.front().message));
    updateSubtitle();
}

void TimelinePanel::updateSubtitle()
{
    const QString hint = !session().isLive()       ? tr("W and S zoom, A and D pan, a drag measures.")
                         : session().isPaused()    ? tr("The view is paused.")
                         : session().isFollowing() ? tr("Following the newest data.")
                                                   : tr("Press End to follow the newest data.");
    setSubtitle(emptyText().isEmpty()
                    ? tr("%1 in view. %2").arg(durationText(session().visibleRange().duration()), hint)
                    : QString());
}

} // namespace layerline
