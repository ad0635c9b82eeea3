#pragma once

#include "decoder/formats/armnn_profiler/profile.h"
#include "model/base/problems.h"

#include <map>

namespace layerline::profiler {

// The fullest print of each network. A print repeats all the inferences before it, so adding them up would count the
// early ones again and again; and none names its network.
class FullestPrints
{
public:
    // `doubts` go with the print if it is replaced. Returns the profile if it is the first of its network.
    Profile *keep(Profile profile, ProblemList doubts);
    void reportDoubts(ProblemList &problems) const;
    std::span<Profile> profiles() { return m_profiles; }

private:
    // The start and duration of a root event, which each later print of its network repeats.
    using RunKey = std::pair<std::optional<Nanoseconds>, Nanoseconds>;

    std::vector<Profile> m_profiles;
    std::vector<ProblemList> m_doubts; // For each profile.
    std::map<RunKey, std::size_t> m_slots;
    std::map<std::pair<std::string, std::optional<Guid>>, std::size_t> m_detailSlots;
};

} // namespace layerline::profiler
