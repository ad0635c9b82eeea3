// What the session computes off the UI thread for all views to share.

#include "views/state/session.h"

#include "views/kit/strings.h"

namespace layerline {
namespace {

struct Overall {
    StatisticsPtr statistics;
    std::vector<std::vector<double>> heat;
};

// One pass for all networks, however many there are.
std::vector<std::vector<double>> heatOfLayers(const Trace &trace, const std::stop_token &stop)
{
    std::vector<double> bySite(trace.sites.size());
    for (const SpanId span : trace.spans.ids()) {
        if (raw(span) % (1U << 16) == 0 && stop.stop_requested())
            break;
        if (hasDuration(trace.spans.state(span)))
            bySite[raw(trace.spans.site(span))] += static_cast<double>(trace.spans.time(span).duration());
    }
    std::vector<std::vector<double>> heat;
    heat.reserve(trace.networks.size());
    for (const Network &network : trace.networks)
        heat.emplace_back(network.graph->layers.size());
    for (const std::size_t row : trace.sites.rows()) {
        if (const Site &site = trace.sites[row]; site.layer && site.role == SiteRole::Execution)
            heat[raw(*site.network)][raw(*site.layer)] += bySite[row];
    }
    for (std::vector<double> &layers : heat) {
        const double heaviest = layers.empty() ? 0 : std::ranges::max(layers);
        for (double &level : layers)
            level = heaviest > 0 ? level / heaviest : 0;
    }
    return heat;
}

} // namespace

InferenceRange Session::scopeRange() const
{
    switch (m_selection.scope) {
    case Scope::Inference:
        return InferenceRange::only(*m_selection.inference);
    case Scope::Range:
        return *m_selection.range;
    case Scope::All:
        break;
    }
    return {.first = InferenceId{m_skipped}};
}

QString Session::scopeText() const
{
    const InferenceRange range = scopeRange();
    if (m_selection.scope == Scope::Inference)
        return tr("inference %1").arg(raw(range.first));
    if (m_selection.scope == Scope::Range)
        return tr("inferences %1 to %2").arg(raw(range.first)).arg(raw(range.end) - 1);
    if (!network() || network()->inferences.empty())
        return tr("the whole capture");
    const QString count = countText(range.rowsIn(*network()).size(), "inference");
    return m_skipped > 0 ? tr("%1 after warm-up").arg(count) : count;
}

void Session::setSkippedInferences(std::uint32_t count)
{
    if (std::exchange(m_skipped, count) == count)
        return;
    m_overallJob.cancel();
    computeOverall();
}

std::optional<double> Session::heatOf(LayerRef layer) const
{
    if (raw(layer.network) >= m_heat.size() || raw(layer.layer) >= m_heat[raw(layer.network)].size())
        return std::nullopt;
    return m_heat[raw(layer.network)][raw(layer.layer)];
}

void Session::computeOverall()
{
    if (!m_selection.network)
        return;
    m_overallJob.refresh(
        [trace = m_trace, network = *m_selection.network, first = InferenceId{m_skipped}](const std::stop_token &stop) {
            return Overall{
                std::make_shared<NetworkStatistics>(computeStatistics(*trace, network, {.first = first}, stop)),
                heatOfLayers(*trace, stop)};
        },
        [this](Overall result) {
            m_statistics = std::move(result.statistics);
            m_heat = std::move(result.heat);
            emit statisticsChanged();
        });
}

void Session::computeScoped()
{
    // A range that has ended gains nothing from a new snapshot.
    if (m_selection.scope == Scope::All || (m_scoped && m_scoped->range == scopeRange()))
        return;
    m_scopedJob.refresh(
        [trace = m_trace, network = *m_selection.network, range = scopeRange()](const std::stop_token &stop) {
            return std::make_shared<const NetworkStatistics>(computeStatistics(*trace, network, range, stop));
        },
        [this](StatisticsPtr result) {
            m_scoped = std::move(result);
            emit statisticsChanged();
        });
}

} // namespace layerline
