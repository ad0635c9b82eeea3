#include "views/timeline/area_panel.h"

#include "model/statistics/robust.h"
#include "views/kit/column_table.h"
#include "views/kit/strings.h"

namespace layerline {

AreaPanel::AreaPanel(const Uses &state) : Panel(tr("Area")), Uses(state), m_view(new ColumnTable)
{
    setContent(m_view);
    connect(&m_time, &VisibleTime::areaChanged, this, [this] {
        m_job.cancel();
        if (!m_time.area())
            m_view->setTable({});
        invalidate();
    });
    connect(m_view, &TableView::rowChosen, this, [this](std::size_t row) {
        m_selection.selectSpan((*m_sums)[m_view->positionOf(static_cast<int>(row))].longest,
                               SelectionState::From::Table);
    });
}

void AreaPanel::refresh()
{
    const std::optional<Area> &area = m_time.area();
    if (!area) {
        setSubtitle({});
        return setEmptyText(tr("Drag over the timeline to add up its spans."));
    }
    const std::size_t tracks = area->tracks.size();
    setSubtitle(tr("%1 of %2. Only the part of a span that lies in it counts.")
                    .arg(durationText(area->time.duration()), tracks == 0 ? tr("all tracks")
                                                              : tracks == 1
                                                                  ? plain(m_document.trace().title(area->tracks[0]))
                                                                  : countText(tracks, "track")));
    m_job.start(
        [trace = m_document->trace(), area = *area](const std::stop_token &stop) {
            return std::make_shared<const std::vector<AreaSum>>(sumByName(*trace, area, stop));
        },
        [this, trace = m_document->trace()](const std::shared_ptr<const std::vector<AreaSum>> &sums) {
            display(trace, sums);
        });
}

void AreaPanel::display(const TracePtr &trace, const std::shared_ptr<const std::vector<AreaSum>> &sums)
{
    m_sums = sums;
    Nanoseconds all = 0;
    for (const AreaSum &sum : *sums)
        all = saturatingAdd(all, sum.self);
    // The trace owns the names.
    const auto of = [&](auto value) {
        return [trace, sums, value](std::size_t row) -> Cell { return std::invoke(value, (*sums)[row]); };
    };
    m_view->setTable({sums->size(),
                      {{"name", "Name", Unit::Text, of([](const AreaSum &sum) { return std::string(sum.name); })},
                       {"share", "Share", Unit::Share,
                        of([all](const AreaSum &sum) { return all > 0 ? ratioOf(sum.self, all) : 0.0; }),
                        "Of the self time of all names"},
                       {"self_ns", "Self", Unit::Time, of(&AreaSum::self), "The total, without what is nested in it"},
                       {"total_ns", "Total", Unit::Time, of(&AreaSum::total)},
                       {"count", "Count", Unit::Count, of(&AreaSum::count)},
                       {"mean_ns", "Mean", Unit::Time,
                        of([](const AreaSum &sum) { return sum.total / static_cast<Nanoseconds>(sum.count); })}}});
    setEmptyText(sums->empty() ? tr("No span lies in this area.") : QString());
}

} // namespace layerline
