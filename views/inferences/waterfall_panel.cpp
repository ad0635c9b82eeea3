#include "views/inferences/waterfall_panel.h"

#include "views/kit/strings.h"

namespace layerline {

WaterfallPanel::WaterfallPanel(const Uses &state)
    : Panel(tr("Executions")), Uses(state), m_waterfall(new Waterfall(state))
{
    setContent(m_waterfall);
    refreshWith(m_document, m_selection, m_highlights);
}

void WaterfallPanel::refresh()
{
    m_waterfall->rebuild();
    const std::optional<InferenceId> chosen = m_selection->inference;
    if (!chosen) {
        const bool hasInferences = m_selection.network() && !m_selection.network()->inferences.empty();
        setEmptyText(hasInferences ? tr("Click an inference in the chart to see its workloads.")
                                   : tr("There is no completed inference to break down."));
        setSubtitle({});
        return;
    }
    const Nanoseconds latency = (*m_selection.network())[*chosen].latency;
    const Nanoseconds uncovered = m_waterfall->uncoveredTime();
    setEmptyText(m_waterfall->rows().empty() ? tr("Nothing was recorded inside this inference.") : QString());
    setSubtitle(
        (m_waterfall->hasWorkloads() ? tr("Inference %1 took %2, with %3 (%4) between workloads")
                                     : tr("Inference %1 took %2, with %3 (%4) outside its spans"))
            .arg(raw(*chosen))
            .arg(durationText(latency), durationText(uncovered),
                 percentText(static_cast<double>(uncovered) / static_cast<double>(std::max<Nanoseconds>(latency, 1)))));
}

} // namespace layerline
