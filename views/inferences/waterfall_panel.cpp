#include "views/inferences/waterfall_panel.h"

#include "views/kit/strings.h"

namespace layerline {

WaterfallPanel::WaterfallPanel(Session &session) : Panel(session, tr("Executions")), m_waterfall(new Waterfall(session))
{
    setContent(m_waterfall);
    for (const auto signal : {&Session::traceChanged, &Session::selectionChanged, &Session::decorationChanged})
        connect(&session, signal, this, &WaterfallPanel::invalidate);
}

void WaterfallPanel::refresh()
{
    m_waterfall->rebuild();
    const std::optional<InferenceId> chosen = session().selection().inference;
    if (!chosen) {
        const bool hasInferences = session().network() && !session().network()->inferences.empty();
        setEmptyText(hasInferences ? tr("Click an inference in the chart to see its workloads.")
                                   : tr("There is no completed inference to break down."));
        setSubtitle({});
        return;
    }
    const Nanoseconds latency = (*session().network())[*chosen].latency;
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
