#include "views/state/open_document.h"

namespace layerline {

void OpenDocument::clear(bool isLive)
{
    m_entitiesJob.cancel();
    m_document = Document();
    m_origin.reset();
    m_entities.reset();
    m_isLive = isLive;
    m_isFollowing = true;
    m_isPaused = m_userHasActed = false;
}

void OpenDocument::adopt(Document document)
{
    m_document = std::move(document);
    if (trace().extent != TimeRange{})
        m_origin = std::min(m_origin.value_or(maxTime), trace().extent.begin);
    m_entitiesJob.refresh([trace = m_document.trace()](
                              const std::stop_token &stop) { return std::make_shared<const EntityIndex>(trace, stop); },
                          [this](std::shared_ptr<const EntityIndex> index) {
                              m_entities = std::move(index);
                              emit entitiesChanged();
                          });
}

void OpenDocument::setLeavesOutWarmUp(bool leavesOut)
{
    if (std::exchange(m_document.coverage.leavesOutWarmUp, leavesOut) != leavesOut)
        emit coverageChanged();
}

void OpenDocument::setBudget(std::optional<Nanoseconds> budget)
{
    if (std::exchange(m_document.budget, budget) != budget)
        emit budgetChanged();
}

void OpenDocument::takeOver()
{
    m_userHasActed = true;
    if (std::exchange(m_isFollowing, false))
        emit liveStateChanged();
}

} // namespace layerline
