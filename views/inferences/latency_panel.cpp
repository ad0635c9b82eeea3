#include "views/inferences/latency_panel.h"

#include "views/kit/strings.h"

#include <QDoubleSpinBox>
#include <QLabel>

namespace layerline {

LatencyPanel::LatencyPanel(const Uses &state) : Panel(tr("Inferences")), Uses(state), m_chart(new LatencyChart(state))
{
    setContent(m_chart);
    auto *budget = new QDoubleSpinBox;
    budget->setObjectName("budget");
    budget->setAccessibleName(tr("Latency budget"));
    budget->setToolTip(tr("The latency that no inference should pass. 0 sets none."));
    budget->setRange(0, 1e6);
    budget->setDecimals(3);
    budget->setButtonSymbols(QAbstractSpinBox::NoButtons);
    budget->setSuffix(" ms");
    budget->setSpecialValueText(tr("none"));
    budget->setKeyboardTracking(false);
    addTool(makeLabel(tr("Budget"), "muted"));
    addTool(budget);
    constexpr double millisecond = 1e6;
    connect(budget, &QDoubleSpinBox::valueChanged, this, [this](double value) {
        m_document.setBudget(value > 0 ? std::optional<Nanoseconds>(std::llround(value * millisecond)) : std::nullopt);
    });
    connect(&m_document, &OpenDocument::budgetChanged, this, [this, budget] {
        budget->setValue(static_cast<double>(m_document->budget.value_or(0)) / millisecond);
        invalidate();
    });
    connect(&m_summaries, &Summaries::missesChanged, this, &LatencyPanel::invalidate);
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
    setSubtitle(m_summaries.misses() ? plain(m_summaries.misses()->sentence())
                : latency && latency->max && latency->count > 1
                    ? tr("%1, from %2 to %3. Click one, or drag over a range.")
                          .arg(countText(latency->count, "inference"), durationText(latency->min.value_or(0)),
                               durationText(*latency->max))
                    : QString());
    m_chart->rebuild();
}

} // namespace layerline
