#include "views/timeline/timeline_panel.h"

#include "views/kit/strings.h"
#include "views/kit/table.h"

#include <QLineEdit>

namespace layerline {

TimelinePanel::TimelinePanel(const Uses &state) : Panel(tr("Timeline")), Uses(state), m_view(new TimelineView(state))
{
    setContent(m_view);
    QLineEdit *filter = makeFilterBox(tr("Filter tracks"));
    filter->setFixedWidth(110);
    addTool(filter);
    connect(filter, &QLineEdit::textChanged, m_view, &TimelineView::setFilter);
    connect(m_view, &TimelineView::filterIsInTheWay, filter, &QLineEdit::clear);
    connect(&m_document, &OpenDocument::wasReset, filter, &QLineEdit::clear);
    addTool("zoom-out", tr("Zoom out (S)"), [this] { m_time.zoom(2); });
    addTool("zoom-in", tr("Zoom in (W)"), [this] { m_time.zoom(0.5); });
    addTool("fit", tr("Fit the whole capture (Shift+F)"), [this] { m_time.fit(m_document.trace().extent); });
    refreshWith(m_document, m_highlights);
    connect(&m_time, &VisibleTime::changed, this, &TimelinePanel::updateSubtitle);
    connect(&m_document, &OpenDocument::liveStateChanged, this, &TimelinePanel::updateSubtitle);
}

void TimelinePanel::refresh()
{
    m_view->rebuild();
    const Trace &trace = m_document.trace();
    setEmptyText(!m_view->rows().rows.empty() || !header()->findChild<QLineEdit *>()->text().isEmpty() ? QString()
                 : !trace.isComplete      ? tr("Waiting for data.")
                 : trace.problems.empty() ? tr("This capture holds no spans or counter samples.")
                                          : plain(trace.problems.front().message));
    updateSubtitle();
}

void TimelinePanel::updateSubtitle()
{
    const QString hint = !m_document.isLive()       ? tr("W and S zoom, A and D pan, a drag adds up.")
                         : m_document.isPaused()    ? tr("The view is paused.")
                         : m_document.isFollowing() ? tr("Following the newest data.")
                                                    : tr("Press End to follow the newest data.");
    setSubtitle(emptyText().isEmpty() ? tr("%1 in view. %2").arg(durationText(m_time.visibleRange().duration()), hint)
                                      : QString());
}

} // namespace layerline
