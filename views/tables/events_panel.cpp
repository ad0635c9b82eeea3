#include "views/tables/events_panel.h"

#include "views/kit/strings.h"
#include "views/state/span_text.h"
#include "views/tables/scope_box.h"

#include <QComboBox>
#include <QLineEdit>

namespace layerline {
namespace {

// The first five are in the order of EventQuery::Order.
enum Field : std::uint8_t {
    ClassField,
    EntityField,
    ThreadField,
    DurationField,
    TimestampField,
    SinceStartField,
    GuidField
};

} // namespace

void EventTable::setList(std::shared_ptr<const EventList> list)
{
    update({{tr("Class")},
            {tr("Entity")},
            {tr("Thread")},
            {tr("Duration"), true, tr("Of the span that the event starts or ends"), "ns"},
            {tr("Timestamp (ns)"), true, tr("On the device's clock")},
            {tr("Since the start"), true, {}, "ns"},
            {tr("GUID"), true, tr("The event's own. Sorting by it sorts by time, in which GUIDs are drawn.")}},
           [&] {
               m_list = std::move(list);
               return m_list ? m_list->size() : 0;
           });
}

EventQuery EventTable::query() const
{
    const int field = sortColumn() < 0 ? TimestampField : std::min<int>(sortColumn(), TimestampField);
    return {.order = toId<EventQuery::Order>(field), .isDescending = isDescending()};
}

QString EventTable::text(std::size_t row, int column, bool isForCopy) const
{
    const EventRef event = (*m_list)[row];
    const Nanoseconds sinceStart = m_list->timeOf(event) - m_document.origin();
    switch (column) {
    case ClassField:
        return plain(m_list->classOf(event));
    case EntityField:
        return event.span() ? spanTitle(m_list->trace(), *event.span()) : plain(m_list->entityOf(event));
    case ThreadField:
        return plain(m_list->trace().title(m_list->trackOf(event)));
    case DurationField:
        if (const std::optional<Nanoseconds> duration = m_list->durationOf(event))
            return isForCopy ? QString::number(*duration) : durationText(*duration);
        return {};
    case TimestampField:
        return QString::number(m_list->timeOf(event));
    case SinceStartField:
        return isForCopy ? QString::number(sinceStart) : exactText(sinceStart);
    default:
        return m_list->guidOf(event) ? QString::number(raw(*m_list->guidOf(event))) : QString();
    }
}

EventsPanel::EventsPanel(const Uses &state)
    : Panel(tr("Events")),
      Uses(state),
      m_cells(new EventTable(state)),
      m_view(new TableView(m_cells, EntityField)),
      m_filter(makeFilterBox(tr("Filter events")))
{
    needsTimeline = true;
    setContent(m_view);
    addTool(makeScopeBox(m_selection));
    addTool(m_filter);
    m_cells->setList(nullptr);
    m_view->sortByColumn(TimestampField, Qt::AscendingOrder);

    refreshWith(m_document, m_selection);
    connect(&m_document, &OpenDocument::wasReset, this, [this] {
        m_job.cancel();
        m_cells->setList(nullptr);
        m_query.reset();
        m_listed.reset();
        m_filter->clear();
    });
    connect(&m_selection, &SelectionState::revealRequested, this, [this] { showSelection(true); });
    connect(m_filter, &QLineEdit::textChanged, this, &EventsPanel::invalidate);
    connect(m_cells, &EventTable::orderChanged, this, &EventsPanel::invalidate);
    connect(m_view, &TableView::rowChosen, this, &EventsPanel::choose);
}

void EventsPanel::refresh()
{
    EventQuery query = m_cells->query();
    query.filter = m_filter->text().toStdString();
    if (m_selection->scope != Scope::All)
        query.window = m_selection.rangeTime(m_selection.scopeRange());
    const bool isNewQuestion = query != m_query;
    if (!isNewQuestion && m_listed == m_document->trace()) {
        showSelection(false);
        return;
    }
    m_query = query;
    m_listed = m_document->trace();
    if (isNewQuestion) {
        m_job.cancel();
        setSubtitle(tr("Listing events…"));
    }
    m_job.refresh(
        [trace = m_listed, query](const std::stop_token &stop) {
            return std::make_shared<const EventList>(trace, query, stop);
        },
        [this, isNewQuestion](const std::shared_ptr<const EventList> &list) {
            m_cells->setList(list);
            const QString count = countText(list->matchCount(), "event");
            setSubtitle(
                list->size() == list->matchCount()
                    ? count
                    : tr("The first %1 of %2: filter them, or choose a range").arg(countText(list->size()), count));
            setEmptyText(list->size() > 0             ? QString()
                         : m_filter->text().isEmpty() ? tr("There are no events in this capture.")
                                                      : tr("No event matches the filter."));
            if (isNewQuestion)
                m_view->fitColumns();
            showSelection(isNewQuestion);
        });
}

void EventsPanel::showSelection(bool scrollsToIt)
{
    const EventList *list = m_cells->list();
    const std::optional<SpanId> span = m_selection.focusSpan();
    const int current = m_view->currentIndex().row();
    if (!list || (current >= 0 && !span && !(*list)[current].span() && m_selection->entity))
        return;
    // Either of a span's two events shows it.
    const bool isShown = span && current >= 0 && (*list)[current].span() == span;
    m_view->showRow(isShown ? std::optional<std::size_t>(current)
                    : span  ? list->find({raw(*span)})
                            : std::nullopt,
                    scrollsToIt);
}

void EventsPanel::choose(std::size_t row)
{
    const EventList &list = *m_cells->list();
    const EventRef event = list[row];
    const Nanoseconds time = list.timeOf(event);
    if (event.span())
        m_selection.selectSpan(*event.span(), SelectionState::From::Table);
    else
        m_selection.selectEntity({list.trace().facts.events[event.row].entity});
    if (!m_time.visibleRange().contains({time, time})) {
        const Nanoseconds half = m_time.visibleRange().duration() / 2;
        m_time.setVisibleRange({time - half, time + half});
    }
}

} // namespace layerline
