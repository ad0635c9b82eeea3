#include "model/nnapi/accounting.h"

#include "model/base/text.h"
#include "model/nnapi/sums.h"

#include <fmt/format.h>

#include <utility>

namespace layerline::nnapi {
namespace {

using enum StackLayer;
using enum Phase;

using LayerTimes = std::array<Nanoseconds, tableLayers.size()>;

void fillTotals(PhaseGrid &table, const Sums &sums, Phase phase)
{
    for (const StackLayer layer : tableLayers) {
        Nanoseconds time = sums.at(layer, phase);
        if (phase == Overall && layer != Application && time == 0) {
            for (const Phase part : mainPhases)
                time += sums.at(layer, part);
        }
        const bool mayBeUnmarked = layer == Application || (layer == Driver && isExecutionSubphase(phase));
        if (time != 0 || !mayBeUnmarked)
            table[phase].total[raw(layer)] = time;
    }
}

void fillSelfAsAosp(PhaseGrid &table, Phase phase)
{
    PhaseTimes &column = table[phase];
    const bool driverStandsApart = phase == Overall && table[Execution].total[raw(Driver)] == 0;
    column.self = column.total;
    column.allLayers =
        std::ranges::max(column.total | std::views::transform([](MarkedTime cell) { return cell.value_or(0); }));
    Nanoseconds below = 0;
    for (const StackLayer layer : {Cpu, Driver, Ipc, Runtime, Application}) {
        const Nanoseconds total = column.total[raw(layer)].value_or(0);
        if (total == 0 || (driverStandsApart && layer == Driver))
            continue;
        if (driverStandsApart && layer == Ipc)
            column.self[raw(layer)] = total - *column.total[raw(Driver)];
        else
            column.self[raw(layer)] = total - std::exchange(below, total);
    }
}

// A layer covers its own total or, where its marks are missing or it does not wait, that of the layers it calls.
// Returns what each covers, which is no less than `atLeast`.
LayerTimes fillSelf(PhaseTimes &column, const LayerTimes &atLeast)
{
    LayerTimes covered{};
    const auto stack = [&](StackLayer layer, Nanoseconds below) {
        const MarkedTime total = column.total[raw(layer)];
        covered[raw(layer)] = std::max({total.value_or(0), below, atLeast[raw(layer)]});
        if (total)
            column.self[raw(layer)] = std::max<Nanoseconds>(0, std::min(*total, covered[raw(layer)] - below));
        return covered[raw(layer)];
    };
    column.allLayers = stack(Application, stack(Runtime, stack(Ipc, stack(Driver, 0)) + stack(Cpu, 0)));
    return covered;
}

void fillCompute(PhaseGrid &table, const Rules &rules)
{
    const auto rest = [&](MarkedTime execution, MarkedTime inputsAndOutputs, MarkedTime results) -> MarkedTime {
        if (!execution || !inputsAndOutputs || !results)
            return std::nullopt;
        const Nanoseconds time = *execution - *inputsAndOutputs - *results;
        return rules.separatesDriverFromCpu ? std::max<Nanoseconds>(time, 0) : time;
    };
    const PhaseTimes &whole = table[Execution];
    const PhaseTimes &inputs = table[InputsAndOutputs];
    const PhaseTimes &results = table[Results];
    PhaseTimes &compute = table[Compute];
    Nanoseconds selfSum = 0;
    for (std::size_t row = 0; row < tableLayers.size(); ++row) {
        compute.total[row] = rest(whole.total[row], inputs.total[row], results.total[row]);
        compute.self[row] = rest(whole.self[row], inputs.self[row], results.self[row]);
        if (rules.separatesDriverFromCpu)
            compute.self[row] = std::min(compute.self[row], compute.total[row]);
        selfSum += compute.self[row].value_or(0);
    }
    compute.allLayers = *rest(whole.allLayers, inputs.allLayers, results.allLayers);
    if (rules.separatesDriverFromCpu)
        compute.allLayers = std::max(compute.allLayers, selfSum);
}

PhaseGrid tabulate(const Sums &sums, const Rules &rules)
{
    PhaseGrid table{.executions = sums.executions};
    // Overall comes last. What a layer covers in one phase cannot stand in for what it lacks in another.
    LayerTimes inMainPhases{};
    for (std::size_t column = 0; column <= raw(Overall); ++column) {
        const auto phase = toId<Phase>(column);
        fillTotals(table, sums, phase);
        if (!rules.separatesDriverFromCpu) {
            fillSelfAsAosp(table, phase);
            continue;
        }
        const LayerTimes covered = fillSelf(table[phase], phase == Overall ? inMainPhases : LayerTimes{});
        if (phase <= Termination) {
            for (const StackLayer layer : tableLayers)
                inMainPhases[raw(layer)] += covered[raw(layer)];
        }
    }
    fillCompute(table, rules);
    return table;
}

void fillTables(Run &run, const SectionSums &sums, const Rules &rules, ProblemList &problems)
{
    std::ranges::transform(sums, run.executions.begin(), &Sums::executions);
    const Sums &warmUp = sums[raw(Section::WarmUp)];
    const Sums &benchmark = sums[raw(Section::Benchmark)];
    Sums whole = sums[raw(Section::Other)];
    if (rules.endsSections || (warmUp.executions > 0 && benchmark.executions > 0)) {
        whole.add(warmUp);
        whole.add(benchmark);
        if (warmUp.executions > 0)
            run.warmUp = tabulate(warmUp, rules);
        if (benchmark.executions > 0)
            run.benchmark = tabulate(benchmark, rules);
    } else if (warmUp.executions > 0 || benchmark.executions > 0) {
        problems.report("lone-section", std::nullopt,
                        "A run has executions in only one of warm-up and benchmark. By AOSP's rules its table leaves "
                        "out both, and AOSP's parser gives up on it.");
    }
    run.whole = tabulate(whole, rules);
}

bool isInColumn(const Node &node, Phase column)
{
    if (column == Overall)
        return node.layer != Application || node.phase == Overall;
    if (column == Compute)
        return isPartOfExecution(node.phase) && node.phase != InputsAndOutputs && node.phase != Results;
    return column == Execution ? isPartOfExecution(node.phase) : node.phase == column;
}

} // namespace

std::optional<double> PhaseGrid::shareOfExecution(Measure measure, StackLayer layer) const
{
    const PhaseTimes &column = (*this)[Execution];
    const MarkedTime cell = column.at(measure, layer);
    if (!cell || column.allLayers == 0)
        return std::nullopt;
    return static_cast<double>(*cell) / static_cast<double>(column.allLayers);
}

std::vector<SpanId> Run::spansOf(std::optional<StackLayer> layer, Phase column, std::optional<Section> section) const
{
    std::vector<SpanId> spans;
    for (const Node &node : calls.nodes) {
        const bool isInRow = node.layer && (layer ? node.layer == layer : *node.layer <= Cpu);
        if (isInRow && isInColumn(node, column) && section.value_or(node.section) == node.section)
            spans.push_back(node.span);
    }
    return spans;
}

Accounts account(const Trace &trace, const Rules &rules, const std::stop_token &stop)
{
    Accounts accounts;
    ProblemList problems;
    std::size_t number = 0;
    for (CallTree &calls : buildCallTrees(trace, rules, stop)) {
        if (stop.stop_requested())
            break;
        if (++number > maxRuns) {
            problems.report(problem::limit, std::nullopt,
                            fmt::format("Only the first {} runs have a table.", formatCount(maxRuns)));
            break;
        }
        if (calls.tooDeepCount > 0) {
            problems.report(problem::limit, std::nullopt,
                            fmt::format("Calls nested more than {} deep count as part of their callers.",
                                        formatCount(maxCallDepth)),
                            calls.tooDeepCount);
        }
        if (calls.hasOpenSpan) {
            problems.report("unfinished-run", std::nullopt,
                            rules.keepsUnfinishedRuns
                                ? "A run ends while a span is open. Spans that never end are not in its table."
                                : "A run ends while a span is open, so by AOSP's rules it has no table.");
            if (!rules.keepsUnfinishedRuns)
                continue;
        }
        Run &run = accounts.runs.emplace_back(Run{.number = number, .calls = std::move(calls)});
        fillTables(run, sumRun(trace, run.calls, rules, problems), rules, problems);
    }
    accounts.problems = problems.all();
    return accounts;
}

std::string titleOf(const Trace &trace, const Run &run)
{
    const std::string_view name = run.calls.overall ? functionOf(trace.nameOf(*run.calls.overall)) : "";
    return fmt::format("Run {}{}{}", run.number, name.empty() ? "" : ": ", name);
}

} // namespace layerline::nnapi
