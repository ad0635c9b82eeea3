#include "decoder/system/carried_problems.h"

#include "model/base/parsing.h"

#include <fmt/format.h>

#include <array>

namespace layerline {
namespace {

constexpr std::string_view carriedPrefix = "layerline:";
// Only these, since a list of problems is short for each kind but not in their number.
constexpr std::array<std::string_view, 7> carriedKinds{problem::lostData, problem::truncated, problem::damaged,
                                                       problem::limit,    "unreadable-line",  "cancelled",
                                                       "out-of-memory"};

} // namespace

std::optional<std::string> metadataNameOf(const Problem &found)
{
    if (std::ranges::count(carriedKinds, found.kind) == 0)
        return std::nullopt;
    return fmt::format("{}{}:{}", carriedPrefix, found.kind, found.count);
}

void restoreProblem(std::string_view name, std::string_view message, ProblemList &problems)
{
    constexpr std::string_view origin = "In the capture that this was exported from: ";
    if (!name.starts_with(carriedPrefix))
        return;
    name.remove_prefix(carriedPrefix.size());
    const std::size_t colon = name.find(':');
    const std::string_view kind = name.substr(0, colon);
    const auto count = parseNumber<std::uint32_t>(name.substr(colon + 1));
    if (count && std::ranges::count(carriedKinds, kind) > 0)
        problems.report(kind, std::nullopt, fmt::format("{}{}", message.starts_with(origin) ? "" : origin, message),
                        *count);
}

} // namespace layerline
