#include "model/analysis/budget.h"

#include "model/analysis/explanation.h"
#include "model/base/text.h"
#include "model/graph/wording.h"

#include <fmt/format.h>
#include <map>

namespace layerline {

Misses Misses::of(const Summary &summary, Nanoseconds budget, const std::stop_token &stop)
{
    constexpr std::size_t mostExplained = 200;
    const auto rows = summary.statistics.range.rowsIn(summary.network());
    const std::vector<std::size_t> late = toVector(
        rows | std::views::filter([&](std::size_t row) { return summary.network().inferences[row].latency > budget; }));
    std::map<std::string, std::uint64_t> counts;
    const std::size_t explained = std::min(late.size(), mostExplained);
    for (std::size_t at = 0; at < explained && !stop.stop_requested(); ++at) {
        const std::string cause = briefCause(summary, toId<InferenceId>(late[at * late.size() / explained]));
        ++counts[cause.empty() ? "the usual latency" : cause];
    }
    Misses misses{budget, static_cast<std::uint64_t>(rows.size()), late.size(), {counts.begin(), counts.end()}};
    std::ranges::stable_sort(misses.causes, std::greater(), [](const auto &cause) { return cause.second; });
    return misses;
}

std::string Misses::sentence() const
{
    constexpr std::size_t mostNamed = 3;
    if (missed == 0)
        return fmt::format("None of {} misses the budget of {}.", formatCount(inferences, "inference"),
                           formatDuration(budget));
    std::string list;
    std::uint64_t explained = 0;
    std::uint64_t others = 0;
    for (std::size_t at = 0; const auto &[cause, count] : causes) {
        explained += count;
        if (at++ < mostNamed)
            list += fmt::format("{} {} ({})", list.empty() ? "" : ",", cause, count);
        else
            others += count;
    }
    return fmt::format(
        "{} of {} ({}) {} the budget of {}{}:{}{}.", formatCount(missed), formatCount(inferences, "inference"),
        formatPercent(static_cast<double>(missed) / static_cast<double>(inferences)), verbFor(missed, "misses", "miss"),
        formatDuration(budget), explained < missed ? fmt::format(". Of {} of them", explained) : "", list,
        others > 0 ? fmt::format(", other causes ({})", others) : "");
}

std::string briefCause(const Summary &summary, InferenceId id)
{
    if (summary.warmUp && raw(id) < summary.warmUp->count)
        return "warm-up";
    const Explanation why = explainInference(summary, id);
    switch (why.cause) {
    case Cause::OneLayer:
        return mention(summary.graph(), why.layers.front().layer) + " stalled";
    case Cause::SeveralLayers:
        return "several layers slowed";
    case Cause::Gaps:
        return "gaps between layers";
    case Cause::LessOverlap:
        return "less parallel work";
    case Cause::Everything:
        return "everything slowed";
    case Cause::Shapes:
        return "larger inputs";
    case Cause::Profiler:
        return "the profiler";
    case Cause::NotKnown:
        return "not known from launch times";
    case Cause::Preempted:
        return "lost the CPU";
    case Cause::Frequency:
        return "a slower clock or core";
    case Cause::NotSlow:
        break;
    }
    return {};
}

} // namespace layerline
