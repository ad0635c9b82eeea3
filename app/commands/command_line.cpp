#include "app/commands/command_line.h"

#include "app/commands/compare.h"
#include "app/commands/explain.h"
#include "app/commands/export.h"
#include "app/commands/inspect.h"
#include "app/commands/nnapi.h"
#include "app/commands/record.h"
#include "app/commands/summary.h"
#include "model/base/parsing.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace layerline {
namespace {

constexpr const char *modelHelp = "The model that the capture ran, or the graph or summary that its runtime wrote";
constexpr const char *withHelp = "A Perfetto or atrace trace of the system during the same run";
constexpr const char *skipHelp = "Leave out each network's first N inferences";
constexpr const char *targetHelp = "The device: local, tcp:HOST:PORT, ssh:[USER@]HOST or adb[:SERIAL]";

// CLI11 would read a path as a stream does, up to the first space.
template <typename Path>
CLI::Option *addPath(CLI::App &command, const std::string &name, Path &path, const std::string &help)
{
    return command.add_option_function<std::string>(
                      name, [&path](const std::string &text) { path = text; }, help)
        ->type_name(name.starts_with('-') ? "FILE" : "");
}

// CLI11 would read 010 as octal.
template <typename Count>
CLI::Option *addCount(CLI::App &command, const std::string &name, Count &count, const std::string &help)
{
    const auto parse = [&count, name](const std::string &text) {
        const auto number = parseNumber<std::uint32_t>(text);
        if (!number)
            throw CLI::ValidationError(name, "give a whole number, 0 or more");
        count = std::uint32_t{*number};
    };
    return command.add_option_function<std::string>(name, parse, help)->type_name("N");
}

CLI::Option *addInferenceSpan(CLI::App &command, std::optional<std::string> &name)
{
    return command
        .add_option("--inference-span", name, "Count the spans of this name as inferences, whatever its numbers")
        ->type_name("NAME");
}

void addDocument(CLI::App &command, DocumentRequest &request)
{
    addPath(command, "FILE", request.file, "The capture")->required();
    addPath(command, "--model", request.model, modelHelp);
    addPath(command, "--with", request.systemTrace, withHelp);
    addCount(command, "--skip", request.skip, skipHelp);
    addInferenceSpan(command, request.inferenceSpan);
}

std::pair<int, int> parseSize(std::string_view text)
{
    const std::size_t cross = std::min(text.find('x'), text.size());
    const int width = parseNumber<int>(text.substr(0, cross)).value_or(0);
    const int height = parseNumber<int>(text.substr(std::min(cross + 1, text.size()))).value_or(0);
    if (width < 640 || height < 480 || width > 8192 || height > 8192)
        throw CLI::ValidationError("--size", "give WIDTHxHEIGHT, from 640x480 to 8192x8192");
    return {width, height};
}

class CommandLine
{
public:
    CommandLine()
    {
        m_app.set_version_flag("--version", "Layerline " LAYERLINE_VERSION);
        m_app.require_subcommand(0, 1);
        m_app.footer("A FILE is recognised by its content, and may be compressed with gzip or zstd.\n"
                     "Exit status: 0 done, also with problems reported; 1 a compare limit was exceeded;\n"
                     "2 wrong usage, or nothing usable could be read or judged.");
        addWindow();
        addSummary();
        addExplain();
        addInspection();
        addRecord();
        addCompare();
        addExport();
        addNnapi();
    }

    ExitCode run(int argc, const char *const *argv, const std::function<ExitCode(const WindowOptions &)> &openWindow)
    {
        // CLI11 hands what follows `--` back to the main command, so the recorded command is taken out first.
        const std::span arguments(argv, argc);
        if (argc > 1 && std::string_view(argv[1]) == "record") {
            const auto dashes = std::ranges::find(arguments, std::string_view("--"));
            if (dashes != arguments.end())
                m_record.command.assign(dashes + 1, arguments.end());
            argc = static_cast<int>(dashes - arguments.begin());
        }
        try {
            m_app.parse(argc, argv);
        } catch (const CLI::Success &done) {
            m_app.exit(done);
            return ExitCode::Done;
        } catch (const CLI::ParseError &error) {
            return fail({std::string(error.what()) + ". See `layerline --help`."});
        }
        if (m_action && m_window.file)
            return fail({"Too many arguments: " + m_window.file->string() + ". See `layerline --help`."});
        const ExitCode code = m_action ? m_action() : openWindow(m_window);
        if (!std::cout.flush())
            return fail({"The output could not be written. Check the free space where it goes."});
        return code;
    }

private:
    CLI::App &addCommand(const std::string &name, const std::string &help, std::function<ExitCode()> action)
    {
        return *m_app.add_subcommand(name, help)->callback([this, action = std::move(action)] { m_action = action; });
    }

    void addWindow()
    {
        CLI::Option *file = addPath(m_app, "FILE", m_window.file, "The capture or model to open in the window");
        addPath(m_app, "--model", m_window.model, modelHelp);
        addPath(m_app, "--with", m_window.systemTrace, withHelp)->needs(file);
        addPath(m_app, "--baseline", m_window.baseline, "An earlier capture to compare with, or a folder of runs")
            ->needs(file);
        addPath(m_app, "--trend", m_window.trend, "Show the trend of a folder of builds")->excludes(file);
        m_app.add_option("--connect", m_window.connect, targetHelp)->type_name("TARGET")->excludes(file);
        addPath(m_app, "--screenshot", m_window.screenshot, "Save the window as a PNG once loaded, and exit");
        m_app
            .add_option_function<std::string>(
                "--size", [this](const std::string &text) { m_window.size = parseSize(text); }, "The window's size")
            ->type_name("WxH");
        m_app.add_option("--select-layer", m_window.selectLayer, "Select the first layer of this name")
            ->type_name("NAME")
            ->needs(file);
        addCount(m_app, "--select-inference", m_window.selectInference, "Select an inference, counting from 0")
            ->needs(file);
        addInferenceSpan(m_app, m_window.inferenceSpan)->needs(file);
        m_app.add_option("--panel", m_window.panel, "Bring this panel or tab forward")->type_name("NAME")->needs(file);
        m_app.add_option("--theme", m_window.theme, "Use this theme for this run")
            ->check(CLI::IsMember({"light", "dark"}));
    }

    void addSummary()
    {
        CLI::App &command =
            addCommand("summary", "Per-layer statistics and findings", [this] { return runSummary(m_summary); });
        addDocument(command, m_summary.document);
        command.add_flag("--json", m_summary.json, "Print JSON, with times in nanoseconds");
        const std::map<std::string, Grouping> groupings{{"op", Grouping::Operator},
                                                        {"backend", Grouping::Backend},
                                                        {"module", Grouping::Module},
                                                        {"precision", Grouping::Precision}};
        command
            .add_option_function<std::string>(
                "--by", [this, groupings](const std::string &name) { m_summary.grouping = groupings.at(name); },
                "Add up the layers' costs by this")
            ->check(CLI::IsMember(groupings));
        addCount(command, "--top", m_summary.top, "List the N costliest rows in the text: 20 unless told, 0 for all");
    }

    void addExplain()
    {
        CLI::App &command =
            addCommand("explain", "Why an inference was slow", [this] { return runExplain(m_explain); });
        addDocument(command, m_explain.document);
        addCount(command, "--inference", m_explain.inference, "Counting from 0; by default the worst outlier");
        addCount(command, "--network", m_explain.network, "Counting from 0, if there are several");
        command.add_flag("--json", m_explain.json, "Print JSON, with times in nanoseconds");
    }

    void addInspection()
    {
        for (CLI::App *command :
             {&addCommand("describe", "An Arm NN stream's entities, as Arm NN's GetModelDescription prints them",
                          [this] { return runDescribe(m_inspected); }),
              &addCommand("dump", "The packets and messages of an Arm NN stream or a recording, with byte offsets",
                          [this] { return runDump(m_inspected); })})
            addPath(*command, "FILE", m_inspected, "The stream")->required();
    }

    void addRecord()
    {
        CLI::App &command =
            addCommand("record", "Record a running application", [this] { return runRecord(m_record); });
        addPath(command, "-o,--output", m_record.output, "The .llcap file to write")->required();
        command.add_option("--connect", m_record.target, targetHelp)->type_name("TARGET");
        command.add_option("--duration", m_record.seconds, "Stop after this long")
            ->type_name("SECONDS")
            ->check(CLI::Range(0.001, 1e9));
        command.add_option("--counters", m_record.counters, "all, none, or counter uids with commas between")
            ->type_name("LIST");
        command.footer("After --, a COMMAND to start once listening; recording stops when it exits.");
        addCount(command, "--counter-period", m_record.counterPeriodMilliseconds, "Milliseconds between samples");
    }

    void addCompare()
    {
        CLI::App &compare = addCommand("compare", "What changed between two builds", [this] {
            m_compare.builds = {m_base, m_changed};
            return runCompare(m_compare);
        });
        addPath(compare, "BASE", m_base, "The earlier capture, or a folder of repeated runs")->required();
        addPath(compare, "NEW", m_changed, "The later one")->required();
        compare
            .add_option("--fail-over", m_compare.failOverPercent,
                        "Exit with 1 if the latency, its tail or a layer is clearly slower by more than this")
            ->type_name("PERCENT");
        CLI::App &trend =
            addCommand("trend", "Latency and layers over many builds", [this] { return runTrend(m_compare); });
        trend
            .add_option_function<std::vector<std::string>>(
                "BUILD",
                [this](const std::vector<std::string> &paths) { m_compare.builds.assign(paths.begin(), paths.end()); },
                "A capture or a folder of repeated runs for each, oldest first")
            ->required();
        for (CLI::App *command : {&compare, &trend}) {
            command->add_flag("--json", m_compare.json, "Print JSON, with times in nanoseconds");
            addPath(*command, "-o,--output", m_compare.output, "Also write a report: .md or .html");
            addPath(*command, "--model", m_compare.model, modelHelp);
            addCount(*command, "--skip", m_compare.skip, skipHelp);
            addInferenceSpan(*command, m_compare.inferenceSpan);
        }
    }

    void addExport()
    {
        CLI::App &command = addCommand("export", "Convert a capture", [this] { return runExport(m_export); });
        addDocument(command, m_export.document);
        addPath(command, "-o,--output", m_export.output,
                "What to write, by its extension: .pftrace, .json, .csv, .svg, .html or .llcap")
            ->required();
    }

    void addNnapi()
    {
        CLI::App &command = addCommand("nnapi", "The NNAPI layer x phase table", [this] { return runNnapi(m_nnapi); });
        addPath(command, "FILE", m_nnapi.file, "An atrace, systrace or Perfetto trace")->required();
        command.add_flag("--json", m_nnapi.json, "Print JSON, with times in milliseconds");
        command.add_flag("--aosp", m_nnapi.aosp, "Count as AOSP's systrace parser does, defects included");
    }

    CLI::App m_app{"Layerline shows where a neural network's time goes.", "layerline"};
    std::function<ExitCode()> m_action;
    WindowOptions m_window;
    SummaryOptions m_summary;
    ExplainOptions m_explain;
    std::filesystem::path m_inspected;
    RecordOptions m_record;
    CompareOptions m_compare;
    std::filesystem::path m_base;
    std::filesystem::path m_changed;
    ExportOptions m_export;
    NnapiOptions m_nnapi;
};

} // namespace

ExitCode runCommandLine(int argc, const char *const *argv,
                        const std::function<ExitCode(const WindowOptions &)> &openWindow)
{
    return CommandLine().run(argc, argv, openWindow);
}

} // namespace layerline
