#include "model/document/document.h"

#include "model/statistics/latency.h"

namespace layerline {

InferenceRange Coverage::rangeIn(const Trace &trace, NetworkId network) const
{
    if (const auto chosen = ranges.find(network); chosen != ranges.end())
        return chosen->second;
    const std::optional<WarmUp> warmUp = leavesOutWarmUp ? findWarmUp(trace[network]) : std::nullopt;
    return {.first = InferenceId{std::max(skip, warmUp ? warmUp->count : 0)}};
}

void Document::setRecorded(TracePtr recorded)
{
    m_recorded = std::move(recorded);
    m_described = m_model ? m_model->attachment.applyTo(*m_recorded) : m_recorded;
}

void Document::setModel(std::shared_ptr<const AttachedModel> model)
{
    m_model = std::move(model);
    setRecorded(m_recorded);
}

std::vector<std::filesystem::path> Document::files() const
{
    return {file.value_or(""), systemTrace.value_or(""), m_model ? m_model->file : ""};
}

} // namespace layerline
