#include "views/analysis/heat_map_panel.h"

namespace layerline {

HeatMapPanel::HeatMapPanel(const Uses &state) : Panel(tr("Heat map")), Uses(state), m_view(new HeatMapView(state))
{
    needsTimeline = true;
    setContent(m_view);
    refreshWith(m_selection);
    connect(&m_summaries, &Summaries::changed, this, [this] {
        // Even while hidden, the map must not outlive the network whose ids it holds.
        if (const SummaryPtr now = m_summaries.current();
            !now || (m_mapped && m_mapped->statistics.network != now->statistics.network)) {
            m_job.cancel();
            m_view->setMap({}, nullptr);
            m_mapped.reset();
        }
        invalidate();
    });
}

InferenceRange HeatMapPanel::rangeToShow() const
{
    const Selection &selection = *m_selection;
    // Picking a cell replaces the selected range, but should not pull the map from under the pointer.
    const bool staysZoomed = m_mapped && m_range.end != InferenceRange::open && selection.scope == Scope::Inference &&
                             m_range.contains(*selection.inference);
    return selection.range.value_or(staysZoomed ? m_range : m_document->rangeOf(*selection.network));
}

void HeatMapPanel::refresh()
{
    const SummaryPtr result = m_summaries.current();
    if (!result || !result->typical || result->usual.inferenceCount < 2 || result->usual.layerCost == 0) {
        m_mapped.reset();
        setSubtitle({});
        setEmptyText(m_selection.network() && !result ? tr("Looking…")
                                                      : tr("The heat map needs several inferences with layers."));
        return;
    }
    setEmptyText({});
    const InferenceRange range = rangeToShow();
    if (m_mapped == result && m_range == range)
        return;
    m_mapped = result;
    if (std::exchange(m_range, range) != range)
        m_job.cancel();
    m_job.refresh(
        [result, range](const std::stop_token &stop) {
            return computeHeatMap(*result->trace, result->usual, range, stop);
        },
        [this, result](HeatMap map) {
            setSubtitle(tr("Each layer against its own median. ") +
                        (map.inferenceCount > map.columnCount ? tr("A column shows its slowest. ") : "") +
                        (m_range.end == InferenceRange::open ? tr("Drag to zoom in.") : tr("Esc shows all.")));
            m_view->setMap(std::move(map), result);
        });
}

} // namespace layerline
