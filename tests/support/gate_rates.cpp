#include "support/gate_rates.h"

#include "model/compare/verdict.h"
#include "support/files.h"

#include <set>

namespace layerline::test {

Side sideOfFolder(const std::filesystem::path &folder)
{
    Side side;
    for (const std::filesystem::path &file :
         std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
        if (!side.add(Costs::of(load(file), {})))
            throw std::runtime_error(file.string() + " is no run of the folder's network.");
    }
    return side;
}

GateRates GateRates::of(const Side &base, const Side *changed, std::size_t count, std::string_view layer,
                        const std::function<void(Side &)> &planted)
{
    constexpr int draws = 1000;
    std::mt19937 random(1);
    const auto drawn = [&](Side side) {
        std::ranges::shuffle(side.runs, random);
        return side;
    };
    GateRates rates;
    for (int draw = 0; draw < draws; ++draw) {
        Side before = drawn(base);
        Side after = changed ? drawn(*changed) : before;
        before.runs.resize(count);
        after.runs.erase(after.runs.begin(), after.runs.end() - static_cast<std::ptrdiff_t>(count));
        if (planted)
            planted(after);
        const auto result = std::make_shared<const Comparison>(compare(std::move(before), std::move(after)));
        const bool fails = !Gate::of({{result}}, 10).exceeded.empty();
        const auto isIt = [&](const LayerChange &row) {
            return row.change == Change::Slower && result->layerOf(row).name.starts_with(layer);
        };
        rates.flagged += fails || result->count(Change::Same) < result->layers.size() ? 1 : 0;
        rates.failed += fails ? 1 : 0;
        rates.found += fails && std::ranges::any_of(result->layers, isIt) ? 1 : 0;
    }
    return {rates.flagged / draws, rates.failed / draws, rates.found / draws};
}

void slowDown(Side &side, double ratio, std::optional<LayerId> layer)
{
    for (RunTimes &run : side.runs) {
        double added = layer ? 0 : run.gap * (ratio - 1);
        run.gap += added;
        for (const LayerId id : side.graph().ids()) {
            if (std::optional<RunTimes::OfLayer> &times = run.layers[raw(id)]; times && layer.value_or(id) == id) {
                added += times->cost * (ratio - 1);
                times->level += std::log(ratio);
                times->cost *= ratio;
                times->median = scaledTime(times->median, ratio);
            }
        }
        run.steady += added;
        run.latency = *run.latency + std::llround(added);
        run.p95 = *run.p95 + std::llround(added);
    }
}

} // namespace layerline::test
