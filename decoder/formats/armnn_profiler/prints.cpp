#include "decoder/formats/armnn_profiler/prints.h"

#include "model/trace/trace_builder.h"

namespace layerline::profiler {

Profile *FullestPrints::keep(Profile profile, ProblemList doubts)
{
    std::vector<RunKey> keys;
    for (const Run &run : profile.runs) {
        keys.emplace_back(run.steps[0].start, *run.steps[0].duration);
        if (run.phase == Phase::Inference)
            break;
    }
    std::size_t slot = m_profiles.size();
    for (const RunKey &key : keys) {
        if (const auto known = m_slots.find(key); known != m_slots.end())
            slot = known->second;
    }
    if (keys.empty()) {
        if (profile.details.empty() || (!profile.isWhole && !m_profiles.empty()))
            return nullptr;
        const WorkloadDetail &first = profile.details[0];
        slot = m_detailSlots.try_emplace({first.name, first.guid}, slot).first->second;
    }
    for (const RunKey &key : keys)
        m_slots.emplace(key, slot);
    if (slot == m_profiles.size()) {
        if (slot == maxPrintedNetworks)
            throw LimitExceeded(maxPrintedNetworks, "networks");
        m_doubts.push_back(std::move(doubts));
        return &m_profiles.emplace_back(std::move(profile));
    }
    const auto worth = [](const Profile &each) {
        const auto inferences = std::ranges::count(each.runs, Phase::Inference, &Run::phase);
        return std::tuple(inferences > 0, each.isWhole, inferences, !each.isTable);
    };
    if (worth(profile) >= worth(m_profiles[slot])) {
        profile.fallbacks = std::move(m_profiles[slot].fallbacks);
        m_profiles[slot] = std::move(profile);
        m_doubts[slot] = std::move(doubts);
    }
    return nullptr;
}

void FullestPrints::reportDoubts(ProblemList &problems) const
{
    for (const ProblemList &doubts : m_doubts) {
        for (const Problem &doubt : doubts.all())
            problems.report(doubt.kind, doubt.offset, doubt.message, doubt.count);
    }
}

} // namespace layerline::profiler
