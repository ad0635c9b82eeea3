#include "model/analysis/answer.h"

#include "model/base/text.h"
#include "model/graph/wording.h"

#include <fmt/format.h>

namespace layerline {

Answer Answer::of(const Costs &costs)
{
    constexpr std::size_t mostListed = 3;
    constexpr std::size_t longestType = 48;
    Answer answer;
    if (const std::optional<Distribution> &latency = costs.statistics.latency) {
        answer.latency = (costs.graph().isEstimate                            ? "estimated "
                          : latency->count == 1 && !costs.graph().hasTimeline ? ""
                          : latency->median                                   ? "median "
                                                                              : "mean ") +
                         formatDuration(latency->typical());
        for (const auto &[name, time] :
             {std::pair("p95", latency->p95), {"min", latency->min}, {"max", latency->max}}) {
            if (time && latency->count != 1)
                answer.spread += fmt::format("{}{} {}", answer.spread.empty() ? "" : ", ", name, formatDuration(*time));
        }
    }
    if (!costs.canBlameLayers() || costs.statistics.layerTotal == 0)
        return answer;
    if (!costs.statistics.latency && costs.graph().costUnit != CostUnit::Time)
        answer.latency = (costs.graph().isEstimate ? "estimated " : "") + costs.format(costs.usual.layerCost);
    if (const std::optional<Nanoseconds> rest = costs.unaccounted()) {
        const double share = static_cast<double>(*rest) / std::max(costs.statistics.latency->mean, 1.0);
        if (share >= 0.01)
            answer.unaccounted = fmt::format("{} ({}) of the mean latency belongs to no layer.", formatDuration(*rest),
                                             formatPercent(share));
        else if (share <= -0.01)
            answer.unaccounted =
                fmt::format("The layers add up to {} more than the mean latency.", formatPercent(-share));
    }
    const auto costliestOf = [&](Grouping grouping) {
        std::vector<CostGroup> groups = costs.groups(grouping);
        groups.resize(std::min(groups.size(), mostListed));
        std::erase_if(groups, [](const CostGroup &group) { return group.totals.self == 0; });
        return groups;
    };
    answer.costliest = costliestOf(Grouping::None);
    if (std::ranges::any_of(costs.graph().layers, [](const Layer &layer) { return layer.backend.has_value(); }))
        answer.backends = costliestOf(Grouping::Backend);
    const CostGroup top = costliestOf(Grouping::Operator).front();
    if (const auto timed = std::ranges::count_if(top.layers, [&](LayerId id) { return costs.statistics[id].self > 0; });
        timed > 1 && !costs.graph()[top.layers[0]].type().empty()) {
        answer.operators = fmt::format("{} of the time is in {} {} layers.", formatPercent(costs.shareOf(top.totals)),
                                       formatCount(timed), shortened(top.name, longestType));
    }
    return answer;
}

std::string Answer::spreadOver(const Costs &costs) const
{
    return fmt::format("{}{}over {}", spread, spread.empty() ? "" : ", ", costs.coverage());
}

std::vector<std::string> Answer::sentences(const Costs &costs) const
{
    const auto listed = [&](std::string text, const std::vector<CostGroup> &groups, bool areLayers) {
        for (const CostGroup &group : groups) {
            text +=
                fmt::format(" {} {}{}", areLayers ? mention(costs.graph(), group.layers[0]) : shortened(group.name, 60),
                            formatPercent(costs.shareOf(group.totals)), &group == &groups.back() ? "." : ",");
        }
        return groups.empty() ? std::string() : text;
    };
    std::vector<std::string> all{operators, listed("Costliest:", costliest, true), listed("Backends:", backends, false),
                                 unaccounted};
    std::erase(all, "");
    return all;
}

} // namespace layerline
