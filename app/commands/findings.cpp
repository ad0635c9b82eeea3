#include "app/commands/findings.h"

#include "app/commands/json.h"
#include "model/base/text.h"

#include <fmt/core.h>

#include <iostream>

namespace layerline {

nlohmann::ordered_json findingsJson(const Trace &trace, std::span<const NetworkStatistics> networks)
{

    Json list = Json::array();
    for (const Finding &found : computeFindings(trace, networks)) {
        const auto &range = found.inferences;
        list.push_back(
            {{"kind", found.kind},
             {"message", found.message()},
             {"layers", found.layers},
             {"network", found.network},
             {"at_stake_ns", found.atStake},
             {"inferences",
              range ? Json{{"first", range->first}, {"count", raw(range->end) - raw(range->first)}} : Json()}});
    }
    return list;
}

void printFindings(std::span<const Finding> findings)
{
    if (!findings.empty())
        std::cout << "\nFindings, by the time at stake:\n";
    for (const Finding &found : findings) {
        const std::string advice =
            found.kind == finding::warmUp ? fmt::format(" --skip {} leaves it out.", raw(found.inferences->end)) : "";
        std::cout << fmt::format("  {:>8}  {}\n  {:8}  {}{}\n", formatDuration(found.atStake),
                                 printable(found.headline), "", printable(found.evidence), advice);
    }
}

} // namespace layerline
