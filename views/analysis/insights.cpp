#include "views/analysis/insights.h"

namespace layerline {

Insights::Insights(const Uses &state, QObject *parent) : QObject(parent), Uses(state)
{
    connect(&m_selection, &SelectionState::layersSingledOut, this, [this](const std::vector<LayerId> &layers) {
        m_findingLayers = layers;
        emphasise();
    });
    connect(&m_summaries, &Summaries::changed, this, &Insights::emphasise);
    connect(&m_selection, &SelectionState::changed, this, &Insights::emphasise);
}

void Insights::emphasise()
{
    if (std::ranges::count(m_findingLayers, m_selection->layer) == 0)
        m_findingLayers.clear();
    const SummaryPtr summary = m_summaries.current();
    const bool showsPath = m_findingLayers.empty() && m_showsCriticalPath && summary && summary->criticalPath;
    if (const std::vector<LayerId> &layers = showsPath ? summary->criticalPath->layers : m_findingLayers;
        layers != m_highlights->layers)
        m_highlights.set(&Emphasis::layers, layers);
}

void Insights::stepThroughOutliers(bool isForward)
{
    const SummaryPtr summary = m_summaries.current();
    if (!summary)
        return;
    std::vector<InferenceId> outliers = summary->outliers;
    std::erase_if(outliers, [this](InferenceId id) { return !m_selection.network()->contains(id); });
    if (outliers.empty()) {
        if (const std::optional<InferenceId> slowest =
                slowestInference(*m_selection.network(), summary->statistics.range))
            m_selection.selectInference(*slowest);
        return;
    }
    if (!isForward)
        std::ranges::reverse(outliers);
    const std::optional<InferenceId> current = m_selection->inference;
    const auto next = std::ranges::find_if(
        outliers, [&](InferenceId id) { return !current || (isForward ? id > *current : id < *current); });
    m_selection.selectInference(next == outliers.end() ? outliers.front() : *next);
}

void Insights::setCriticalPathShown(bool isShown)
{
    m_showsCriticalPath = isShown;
    m_findingLayers.clear();
    emphasise();
}

} // namespace layerline
