#include "model/compare/charts.h"

#include "model/base/text.h"
#include "model/compare/roll_up.h"
#include "model/graph/wording.h"
#include "model/statistics/decimation.h"

namespace layerline {

Bridge Bridge::of(const Comparison &comparison)
{
    constexpr std::size_t mostNamed = 6;
    const auto before = comparison.base.wholeCost();
    const auto after = comparison.changed.wholeCost();
    if (!before || !after || !comparison.canBlameLayers() || !comparison.hasOneUnit())
        return {};
    Bridge bridge{*before, comparison.costUnit()};
    Nanoseconds others = 0;
    const auto add = [&](Step step) {
        if (bridge.steps.size() < mostNamed && step.isClear && std::abs(step.change) > *before / 200)
            bridge.steps.push_back(std::move(step));
        else
            others = boundedSum(others, step.change);
    };
    if (const std::vector<KindChange> kinds =
            comparison.hasOtherGraph() ? rollUp(comparison, RollUp::Work) : std::vector<KindChange>();
        !kinds.empty()) {
        for (const KindChange &kind : kinds)
            add({kind.name, kind.change()});
    } else {
        const bool isClear = comparison.drift && (comparison.drift->isUp() || comparison.drift->isDown());
        if (comparison.drift)
            bridge.steps.push_back({"All layers alike",
                                    scaledTime(comparison.base.usual.layerCost, comparison.driftRatio() - 1), isClear});
        std::vector<const LayerChange *> rows =
            toVector(comparison.layers | std::views::transform([](const LayerChange &row) { return &row; }));
        std::ranges::stable_sort(rows, std::greater(), [](const LayerChange *row) { return std::abs(row->cost); });
        for (const LayerChange *row : rows)
            add({row->change == Change::Same ? "" : comparison.labelOf(*row), row->cost, row->change != Change::Same});
    }
    bridge.steps.push_back({"Other layers", others, false});
    Nanoseconds rest = *after - *before;
    for (const Step &step : bridge.steps)
        rest = std::max(boundedSum(rest, -step.change), -longestAnalysed);
    if (bridge.unit == CostUnit::Time)
        bridge.steps.push_back({"Gaps and stalls", rest, comparison.gapCost != 0});
    return bridge;
}

void Bridge::paint(Canvas &canvas, LayoutBox box, const Palette &palette) const
{
    const double figureWidth = unit == CostUnit::Time ? 66 : 96;
    const double nameWidth = std::min(190.0, box.width * 0.38);
    auto level = static_cast<double>(base);
    double highest = std::max(level, 1.0);
    for (const Step &step : steps)
        highest = std::max(highest, level += static_cast<double>(step.change));
    const double scale = (box.width - nameWidth - figureWidth - 16) / highest;
    double y = box.y;
    const auto row = [&](const std::string &name, double from, double to, const std::string &figure, Rgb fill,
                         bool isBold) {
        const Canvas::Font font{12, isBold};
        canvas.text({box.x, y, nameWidth, rowHeight}, name, font, palette.text);
        const double left = std::max(0.0, std::min(from, to));
        canvas.box({box.x + nameWidth + 8 + left * scale, y + 4, std::max(1.5, (std::max(from, to) - left) * scale),
                    rowHeight - 8},
                   0, fill);
        const double width = canvas.widthOf(figure, font);
        canvas.text({box.x + box.width - width, y, width + 1, rowHeight}, figure, font, palette.text);
        y += rowHeight;
    };
    const Rgb neutral = blend(palette.neutralSpan, palette.mutedText, 0.25);
    level = static_cast<double>(base);
    row("Base", 0, level, formatCost(base, unit), neutral, true);
    for (const Step &step : steps) {
        const double from = std::exchange(level, level + static_cast<double>(step.change));
        row(step.name, from, level, formatChange(step.change, unit),
            step.isClear ? palette.change(step.change > 0 ? 0.8 : -0.8) : palette.neutralSpan, false);
    }
    row("New", 0, level, formatCost(level, unit), neutral, true);
}

GraphColouring colouringByChange(const ComparisonPtr &comparison)
{
    auto rows = std::make_shared<std::vector<const LayerChange *>>(comparison->changed.graph().layers.size());
    for (const LayerChange &row : comparison->layers) {
        if (row.layer.changed)
            (*rows)[raw(*row.layer.changed)] = &row;
    }
    const auto valueOf = [comparison, rows](std::span<const LayerId> layers) -> std::optional<GraphColouring::Value> {
        // A folded node has the colour of the costliest change within it, and the cost of them all.
        const LayerChange *shown = nullptr;
        double cost = 0;
        const auto weight = [](const LayerChange *row) {
            return std::pair(row->change != Change::Same, std::abs(row->cost));
        };
        for (const LayerId id : layers) {
            const LayerChange *row = raw(id) < rows->size() ? (*rows)[raw(id)] : nullptr;
            if (row && (!shown || weight(row) > weight(shown)))
                shown = row;
            cost += row && row->change != Change::Same ? static_cast<double>(row->cost) : 0;
        }
        const auto label = [&](const std::string &ofOne) {
            return layers.size() > 1 ? formatChange(scaledTime(1, cost), comparison->costUnit()) : ofOne;
        };
        if (shown && shown->change == Change::Added)
            return GraphColouring::Value{0.3, label("added")};
        if (!shown || !shown->own)
            return std::nullopt;
        if (shown->change == Change::Same)
            return GraphColouring::Value{0, shown->own->pValue ? "same" : formatRatio(shown->own->ratio) + "?"};
        const double doublings = std::log2(shown->own->ratio);
        return GraphColouring::Value{std::copysign(std::clamp(std::abs(doublings), 0.45, 1.0), doublings),
                                     label(formatRatio(shown->own->ratio))};
    };
    return {"Change", "faster", "slower", true, valueOf};
}

void paintTrend(Canvas &canvas, LayoutBox box, const Palette &palette, const Trend &trend,
                std::optional<std::size_t> layer)
{
    const bool showsCosts = layer || !trend.builds.back().median;
    const CostUnit unit = showsCosts ? trend.costUnit : CostUnit::Time;
    const double axisWidth = unit == CostUnit::Time ? 60 : 90;
    constexpr double lineHeight = 18;
    const auto valueOf = [&](std::size_t build) {
        return static_cast<double>((layer        ? trend.layers[*layer].costs[build]
                                    : showsCosts ? trend.builds[build].layerCost
                                                 : trend.builds[build].median)
                                       .value_or(0));
    };
    const auto builds = std::views::iota(std::size_t{0}, trend.builds.size());
    const double highest = std::max(1.0, std::ranges::max(builds | std::views::transform(valueOf)));
    const LayoutBox plot{box.x + axisWidth, box.y + 2 * lineHeight + 4, box.width - axisWidth,
                         box.height - 3 * lineHeight - 8};
    const auto yOf = [&](double value) { return plot.y + plot.height * (1 - value / highest); };
    canvas.text({box.x, box.y, box.width, lineHeight},
                layer        ? trend.layers[*layer].name
                : showsCosts ? "All layers"
                             : "Median latency",
                {12, true}, palette.text);
    const double tick = std::max(1.0, roundStep(highest / 4));
    for (int line = 0; line * tick <= highest; ++line) {
        canvas.box({plot.x, yOf(line * tick), plot.width, 1}, 0, palette.line);
        canvas.text({box.x, yOf(line * tick) - lineHeight / 2, axisWidth - 4, lineHeight},
                    line == 0 ? "0" : formatCost(line * tick, unit), {}, palette.mutedText);
    }
    const double pitch = plot.width / static_cast<double>(trend.builds.size());
    const auto centred = [&](std::size_t build, double y, const std::string &text, Rgb colour, double &freeFrom) {
        const double width = std::min(canvas.widthOf(text, {}), std::max(pitch - 4, 110.0));
        const double left =
            std::min(plot.x + (static_cast<double>(build) + 0.5) * pitch - width / 2, box.x + box.width - width);
        if (left >= freeFrom) {
            canvas.text({left, y, width + 1, lineHeight}, text, {}, colour);
            freeFrom = left + width + 10;
        }
    };
    double namesFrom = 0;
    double changesFrom = 0;
    for (const std::size_t build : builds) {
        const auto change = std::ranges::find_if(trend.changes, [&](const Trend::Step &step) {
            return step.build == build && (!layer || !step.layer || step.layer == layer);
        });
        const bool isChange = change != trend.changes.end();
        const double width = std::min(pitch * 0.8, 64.0);
        canvas.box({plot.x + (static_cast<double>(build) + 0.5) * pitch - width / 2, yOf(valueOf(build)), width,
                    yOf(0) - yOf(valueOf(build))},
                   0,
                   isChange ? palette.change(change->cost > 0 ? 0.8 : -0.8)
                            : blend(palette.neutralSpan, palette.mutedText, 0.25),
                   {}, trend.builds[build].name + ": " + formatCost(valueOf(build), unit));
        if (isChange)
            centred(build, yOf(valueOf(build)) - lineHeight,
                    change->layer && !layer ? formatChange(change->cost, trend.costUnit)
                    : change->ratio         ? formatRatio(*change->ratio)
                                            : std::string(nameOf(change->change)),
                    palette.text, changesFrom);
        centred(build, yOf(0) + 3, trend.builds[build].name, palette.mutedText, namesFrom);
    }
}

} // namespace layerline
