#include "views/inferences/latencies_panel.h"

#include "model/storage/sorting.h"
#include "views/kit/strings.h"
#include "views/kit/table.h"
#include "views/kit/theme.h"
#include "views/state/span_text.h"

namespace layerline {
namespace {

enum InferenceField : std::uint8_t { NumberField, StartField, LatencyField, AgainstField, CauseField };

} // namespace

struct InferenceList {
    SummaryPtr summary;
    std::vector<InferenceId> rows;
    std::map<InferenceId, std::string> causes;

    static InferenceList of(const SummaryPtr &summary, int field, bool isDescending, const std::stop_token &stop)
    {
        constexpr std::size_t mostExplained = 100;
        const Network &network = summary->network();
        const auto all = summary->statistics.range.rowsIn(network);
        InferenceList list{summary, toVector(idsBetween<InferenceId>(all.front(), all.back() + 1))};
        const auto isSlower = [&](InferenceId one, InferenceId other) {
            return std::pair(network[one].latency, other) > std::pair(network[other].latency, one);
        };
        std::vector<InferenceId> slowest(std::min(mostExplained, list.rows.size()));
        std::ranges::partial_sort_copy(list.rows, slowest, isSlower);
        for (const InferenceId id : slowest) {
            if (!stop.stop_requested())
                list.causes[id] = briefCause(*summary, id);
        }
        if (field >= LatencyField)
            sortUnlessStopped(list.rows, isSlower, stop);
        if (isDescending != (field >= LatencyField))
            std::ranges::reverse(list.rows);
        return list;
    }
};

class LatenciesPanel::Cells : public TableCells
{
public:
    explicit Cells(LatenciesPanel &panel) : m_panel(panel) {}

    using TableCells::isDescending;
    using TableCells::sortColumn;

    void show(InferenceList next)
    {
        update({{tr("Inference"), true},
                {tr("Since the start"), true, {}, "ns"},
                {tr("Latency"), true, {}, "ns"},
                {tr("Against the median"), true},
                {tr("Why slow"), false, tr("Of the 100 slowest. The tab of that name explains any.")}},
               [&] {
                   list = std::move(next);
                   return list.rows.size();
               });
    }

    InferenceList list;

protected:
    QString text(std::size_t row, int column, bool isForCopy) const override
    {
        const InferenceId id = list.rows[row];
        const Inference &inference = list.summary->network()[id];
        const auto time = [&](Nanoseconds value) { return isForCopy ? QString::number(value) : durationText(value); };
        switch (column) {
        case NumberField:
            return QString::number(raw(id));
        case StartField:
            return time(list.summary->trace->spans.time(inference.span).begin - m_panel.m_document.origin());
        case LatencyField:
            return time(inference.latency);
        case AgainstField:
            return againstText(inference.latency, list.summary->usual.latency);
        default:
            const std::string *cause = findIn(list.causes, id);
            return cause ? plain(*cause) : QString();
        }
    }

    QVariant extra(std::size_t row, int column, int role) const override
    {
        const bool isLate =
            list.summary->network()[list.rows[row]].latency > m_panel.m_document->budget.value_or(maxTime);
        return role == Qt::ForegroundRole && column == LatencyField && isLate ? theme().warning : QVariant();
    }

    void reorder() override
    {
        m_panel.m_job.cancel();
        m_panel.invalidate();
    }

private:
    LatenciesPanel &m_panel;
};

LatenciesPanel::LatenciesPanel(const Uses &state)
    : Panel(tr("Latencies")), Uses(state), m_cells(new Cells(*this)), m_view(new TableView(m_cells, CauseField))
{

    setContent(m_view);
    m_cells->show({});
    m_view->sortByColumn(LatencyField, Qt::DescendingOrder);
    connect(&m_summaries, &Summaries::changed, this, [this] {
        // Even while hidden, the list must not outlive the network whose ids it holds.
        if (!m_summaries.current() ||
            (m_cells->list.summary && m_cells->list.summary->statistics.network != m_selection->network)) {
            m_job.cancel();
            m_cells->show({});
        }
        if (m_summaries.current() != m_cells->list.summary || !m_summaries.current())
            invalidate();
    });
    connect(&m_summaries, &Summaries::missesChanged, this, &LatenciesPanel::invalidate);
    connect(&m_selection, &SelectionState::revealRequested, this, [this] { showSelection(true); });
    connect(m_view, &TableView::rowChosen, this,
            [this](std::size_t row) { m_selection.selectInference(m_cells->list.rows[row]); });
}

void LatenciesPanel::refresh()
{
    const SummaryPtr summary = m_summaries.current();
    const bool hasRows = summary && summary->typical;
    setEmptyText(hasRows                             ? QString()
                 : m_selection.network() && !summary ? tr("Counting…")
                                                     : tr("No inference ran to its end."));
    setSubtitle(m_summaries.misses() ? plain(m_summaries.misses()->sentence())
                : hasRows            ? plain(summary->coverage())
                                     : QString());
    if (!hasRows)
        return;
    m_job.refresh([summary, field = m_cells->sortColumn(), isDescending = m_cells->isDescending()](
                      const std::stop_token &stop) { return InferenceList::of(summary, field, isDescending, stop); },
                  [this](InferenceList list) {
                      if (list.summary->statistics.network != m_selection->network)
                          return;
                      m_cells->show(std::move(list));
                      showSelection(false);
                  });
}

void LatenciesPanel::showSelection(bool scrollsToIt)
{
    const std::vector<InferenceId> &rows = m_cells->list.rows;
    const auto found = std::ranges::find(rows, m_selection->inference);
    m_view->showRow(found == rows.end() ? std::nullopt : std::optional<std::size_t>(found - rows.begin()), scrollsToIt);
}

} // namespace layerline
