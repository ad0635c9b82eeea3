#pragma once

#include "model/trace/event_list.h"
#include "views/kit/panel.h"
#include "views/kit/table.h"

namespace layerline {

// Every event with its class, entity, thread and timestamp. The list is sorted and filtered off the UI thread.
class EventTable : public TableCells, public Uses<OpenDocument>
{
    Q_OBJECT

public:
    explicit EventTable(const Uses &state) : Uses(state) {}

    void setList(std::shared_ptr<const EventList> list);
    const EventList *list() const { return m_list.get(); }
    // With the order that the user has chosen.
    EventQuery query() const;

signals:
    void orderChanged();

protected:
    QString text(std::size_t row, int column, bool isForCopy) const override;
    void reorder() override { emit orderChanged(); }

private:
    std::shared_ptr<const EventList> m_list;
};

class EventsPanel : public Panel, public Uses<OpenDocument, SelectionState, VisibleTime>
{
    Q_OBJECT

public:
    explicit EventsPanel(const Uses &state);

protected:
    void refresh() override;

private:
    void showSelection(bool scrollsToIt);
    void choose(std::size_t row);

    EventTable *m_cells;
    TableView *m_view;
    QLineEdit *m_filter;
    std::optional<EventQuery> m_query;
    TracePtr m_listed;
    Job m_job;
};

} // namespace layerline
