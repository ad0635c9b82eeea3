#include "app/commands/nnapi.h"

#include "app/commands/json.h"
#include "decoder/loader.h"
#include "model/base/text.h"
#include "model/nnapi/accounting.h"
#include "model/tables/nnapi_tables.h"

#include <fmt/format.h>

#include <iostream>

namespace layerline {
namespace {

using namespace nnapi;

constexpr double nanosecondsPerMillisecond = 1e6;

Json milliseconds(MarkedTime cell)
{
    return cell ? Json(static_cast<double>(*cell) / nanosecondsPerMillisecond) : Json();
}

void addColumns(Json &object, const PhaseGrid &table, Measure measure, std::span<const Phase> phases)
{
    for (const Phase phase : phases) {
        Json &column = object[std::string(codeOf(phase))];
        for (const StackLayer layer : tableLayers)
            column[std::string(codeOf(layer))] = milliseconds(table[phase].at(measure, layer));
        column["LT"] = milliseconds(table[phase].allLayers);
    }
}

Json timesJson(const Run &run, Measure measure)
{
    Json times;
    addColumns(times, run.whole, measure, mainPhases);
    addColumns(times, run.whole, measure, executionSubphases);
    addColumns(times, run.whole, measure, std::array{Phase::Overall});
    for (const auto &[code, table] : {std::pair("PWU", &run.warmUp), std::pair("PBM", &run.benchmark)}) {
        if (*table) {
            addColumns(times[code], **table, measure, std::array{Phase::Execution});
            addColumns(times[code], **table, measure, executionSubphases);
        }
    }
    return times;
}

Json reportCellsJson(const PhaseGrid &table)
{
    Json cells;
    for (const StackLayer layer : tableLayers) {
        for (const Phase phase : reportPhases)
            cells[fmt::format("{}_{}", codeOf(layer), codeOf(phase))] =
                milliseconds(table[phase].at(Measure::Self, layer));
        const std::optional<double> share = table.shareOfExecution(Measure::Self, layer);
        cells[fmt::format("{}_PEp", codeOf(layer))] = share ? Json(*share * 100) : Json();
    }
    for (const Phase phase : reportPhases)
        cells[fmt::format("LT_{}", codeOf(phase))] = milliseconds(table[phase].allLayers);
    return cells;
}

std::string startingMark(const Trace &trace, const Run &run)
{
    if (!run.calls.overall)
        return "";
    const Process &process = trace[trace[trace.spans.track(*run.calls.overall)].info.process];
    return fmt::format("B|{}|{}", raw(process.pid.value_or(Pid{})), trace.nameOf(*run.calls.overall));
}

Json runJson(const Trace &trace, const Run &run)
{
    return {{"version", 1},
            {"starting_mark", startingMark(trace, run)},
            {"execution_counts",
             {{"PO", run.executions[raw(Section::Other)]},
              {"PWU", run.executions[raw(Section::WarmUp)]},
              {"PBM", run.executions[raw(Section::Benchmark)]}}},
            {"times", timesJson(run, Measure::Total)},
            {"self_times", timesJson(run, Measure::Self)},
            {"template_inputs", reportCellsJson(run.whole)}};
}

void printRun(const Trace &trace, const Run &run)
{
    std::cout << fmt::format("\n== {} ({})\n", printable(titleOf(trace, run)),
                             formatCount(run.whole.executions, "execution"));
    for (const auto &[title, table] : nnapiTables(run)) {
        std::cout << '\n' << title << '\n';
        printTable(table);
    }
}

} // namespace

ExitCode runNnapi(const NnapiOptions &options)
{
    const Result<TracePtr> loaded = loadForCommand(options.file);
    if (!loaded)
        return fail(loaded.error());
    const Trace &trace = **loaded;
    if (!hasMarks(trace)) {
        return fail(aboutFile(options.file, {"The trace has no NNAPI marks. Record with the nnapi category, as in "
                                             "`atrace nnapi hal aidl`, or use `layerline summary` on this one."}));
    }
    const Accounts accounts = account(trace, options.aosp ? aospRules : defaultRules);
    printProblems(options.file, accounts.problems);

    if (options.json) {
        Json runs = Json::array();
        for (const Run &run : accounts.runs)
            runs.push_back(runJson(trace, run));
        printJson(runs);
        return ExitCode::Done;
    }
    std::cout << fmt::format(
        "{}: {}, in wall-clock milliseconds, counted by {} rules\n{}\n", printable(options.file.filename().string()),
        formatCount(accounts.runs.size(), "NNAPI run"), options.aosp ? "AOSP's" : "Layerline's", nnapiTablesLegend);
    for (const Run &run : accounts.runs)
        printRun(trace, run);
    return ExitCode::Done;
}

} // namespace layerline
