#include "views/inferences/latency_panel.h"

#include "views/kit/strings.h"

namespace layerline {

LatencyPanel::LatencyPanel(Session &session) : Panel(session, tr("Inferences")), m_chart(new LatencyChart(session))
{
    setContent(m_chart);
    connect(&session, &Session::traceChanged, this, &LatencyPanel::invalidate);
    connect(&session, &Session::statisticsChanged, this, &LatencyPanel::invalidate);
}

void LatencyPanel::refresh()
{
    const Network *network = session().network();
    const std::optional<Distribution> latency = session().statistics() ? session().statistics()->latency : std::nullopt;
    setEmptyText(network && !network->inferences.empty() ? QString()
                 : session().trace().isComplete          ? tr("No inference ran to its end in this capture.")
                                                         : tr("Waiting for the first inference."));
    setSubtitle(latency && latency->count > 1 ? tr("%1, from %2 to %3. Click one, or drag over a range.")
                                                    .arg(countText(latency->count, "inference"),
                                                         durationText(latency->min), durationText(latency->max))
                                              : QString());
    m_chart->rebuild();
}

} // namespace layerline
