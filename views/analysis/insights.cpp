#include "views/analysis/insights.h"

#include "model/graph/structure.h"

namespace layerline {
namespace {

std::shared_ptr<const Insights::Result> analyse(const Trace &trace, const NetworkStatistics &statistics,
                                                const std::stop_token &stop)
{
    const Network &network = trace[statistics.network];
    auto result = std::make_shared<Insights::Result>();
    result->usual = usualTimes(trace, statistics, stop);
    result->findings = computeFindings(trace, statistics, result->usual, stop);
    result->warmUp = findWarmUp(network);
    result->outliers = findOutliers(network, statistics.range);
    result->slowest = slowestInference(network, statistics.range);
    if (auto path = findCriticalPath(*network.graph, result->usual.costs))
        result->criticalPath = std::move(path->layers);
    return result;
}

} // namespace

Insights::Insights(Session &session, QObject *parent) : QObject(parent), m_session(session)
{
    for (const auto signal : {&Session::wasReset, &Session::selectionChanged, &Session::statisticsChanged})
        connect(&session, signal, this, &Insights::follow);
    follow();
}

void Insights::follow()
{
    const StatisticsPtr &statistics = m_session.statistics();
    const bool isKnown = statistics && statistics->network == m_session.selection().network;
    if (m_analysed && (!isKnown || m_analysed->network != statistics->network)) {
        m_job.cancel();
        m_analysed.reset();
        m_result.reset();
        m_findingLayers.clear();
        emit changed();
    }
    if (!m_findingLayers.empty() && std::ranges::count(m_findingLayers, m_session.selection().layer) == 0) {
        m_findingLayers.clear();
        annotate();
    }
    if (!isKnown || m_analysed == statistics)
        return;
    m_analysed = statistics;
    m_job.refresh([trace = m_session.snapshot(),
                   statistics](const std::stop_token &stop) { return analyse(*trace, *statistics, stop); },
                  [this](std::shared_ptr<const Result> result) { adopt(std::move(result)); });
}

void Insights::adopt(std::shared_ptr<const Result> result)
{
    m_result = std::move(result);
    annotate();
    // More data can move the end of the warm-up.
    if (isWarmUpLeftOut() && m_result->warmUp)
        setWarmUpLeftOut(true);
    emit changed();
}

void Insights::annotate()
{
    if (!m_result)
        return;
    m_session.annotate([this](Annotations &annotations) {
        annotations.markedInferences = m_result->outliers;
        annotations.warmUpInferences = m_result->warmUp ? m_result->warmUp->count : 0;
        annotations.emphasisedLayers =
            m_findingLayers.empty() && m_showsCriticalPath ? m_result->criticalPath : m_findingLayers;
        std::ranges::sort(annotations.emphasisedLayers);
    });
}

void Insights::select(const Finding &finding)
{
    if (const auto &range = finding.inferences; !range)
        m_session.setScope(Scope::All);
    else if (*range == InferenceRange::only(range->first))
        m_session.selectInference(range->first);
    else
        m_session.selectRange(*range);
    if (!finding.layers.empty())
        m_session.selectLayer(
            std::ranges::max(finding.layers, {}, [this](LayerId id) { return m_result->usual.cost(id); }));
    m_findingLayers = finding.layers;
    annotate();
}

void Insights::stepThroughOutliers(bool isForward)
{
    if (!m_result)
        return;
    std::vector<InferenceId> outliers = m_result->outliers;
    std::erase_if(outliers, [this](InferenceId id) { return !m_session.network()->contains(id); });
    if (outliers.empty()) {
        if (m_result->slowest)
            m_session.selectInference(*m_result->slowest);
        return;
    }
    if (!isForward)
        std::ranges::reverse(outliers);
    const std::optional<InferenceId> current = m_session.selection().inference;
    const auto next = std::ranges::find_if(
        outliers, [&](InferenceId id) { return !current || (isForward ? id > *current : id < *current); });
    m_session.selectInference(next == outliers.end() ? outliers.front() : *next);
}

void Insights::setWarmUpLeftOut(bool isLeftOut)
{
    m_session.setSkippedInferences(isLeftOut && m_result && m_result->warmUp ? m_result->warmUp->count : 0);
}

void Insights::setCriticalPathShown(bool isShown)
{
    m_showsCriticalPath = isShown;
    m_findingLayers.clear();
    annotate();
}

} // namespace layerline
