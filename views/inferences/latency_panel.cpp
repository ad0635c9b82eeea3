#include "views/inferences/latency_panel.h"

#include "views/kit/strings.h"

namespace layerline {

LatencyPanel::LatencyPanel(const Uses &state) : Panel(tr("Inferences")), Uses(state), m_chart(new LatencyChart(state))
{
    setContent(m_chart);
    refreshWith(m_document, m_summaries);
}

void LatencyPanel::refresh()
{
    const Network *network = m_selection.network();
    const std::optional<Distribution> latency =
        m_summaries.current() ? m_summaries.current()->statistics.latency : std::nullopt;
    setEmptyText(network && !network->inferences.empty() ? QString()
                 : m_document.trace().isComplete         ? tr("No inference ran to its end in this capture.")
                                                         : tr("Waiting for the first inference."));
    setSubtitle(latency && latency->max && latency->count > 1
                    ? tr("%1, from %2 to %3. Click one, or drag over a range.")
                          .arg(countText(latency->count, "inference"), durationText(latency->min.value_or(0)),
                               durationText(*latency->max))
                    : QString());
    m_chart->rebuild();
}

} // namespace layerline
