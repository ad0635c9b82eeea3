#include "app/commands/export.h"
#include "support/atrace_writer.h"

#include <QStandardPaths>
#include <QTest>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <sstream>

using namespace layerline;
using namespace layerline::test;
using nlohmann::json;
namespace fs = std::filesystem;

namespace {

// The first difference, or nothing. AOSP's parser adds up seconds as doubles, so its milliseconds carry noise.
std::string difference(const json &actual, const json &expected)
{
    const json left = actual.flatten();
    const json right = expected.flatten();
    for (const auto &[path, wanted] : right.items()) {
        const json found = left.value(path, json("nothing"));
        const bool areNumbers = found.is_number() && wanted.is_number();
        if (areNumbers ? std::abs(found.get<double>() - wanted.get<double>()) > 1e-4 : found != wanted)
            return fmt::format("{} is {}, not {}", path, found.dump(), wanted.dump());
    }
    return left.size() == right.size() ? "" : "there are further members";
}

json tableOf(const fs::path &file)
{
    return json::parse(runLayerline({"nnapi", "--aosp", "--json", file}).output);
}

bool mentions(const std::string &text, std::string_view part)
{
    return text.find(part) != std::string::npos;
}

fs::path benchmarkIn(const ScratchFolder &folder)
{
    AtraceWriter writer;
    addNnapiBenchmark(writer, 0, 3);
    return folder.write("trace.txt", asBytes(writer.text()));
}

fs::path exampleAs(const ScratchFolder &folder, std::string_view name)
{
    return folder.write(name, readFile(sourcePath("resources/example.bin.zst")));
}

std::string textOf(const fs::path &file)
{
    return std::string(asText(readFile(file)));
}

std::ptrdiff_t filesIn(const ScratchFolder &folder)
{
    return std::distance(fs::directory_iterator(folder / ""), {});
}

} // namespace

class NnapiAndExportTest : public QObject
{
    Q_OBJECT

private slots:
    void aospTablesMatchAospsParser()
    {
        SKIP_WITHOUT_SAMPLES();
        int checked = 0;
        for (const fs::path &file : fs::recursive_directory_iterator(samplePath("nnapi"))) {
            const std::string name = file.filename();
            if (!fs::is_regular_file(file) || mentions(name, ".expected.") || name == "README.md")
                continue;
            const json expected = readJson(file.parent_path() / (name.substr(0, name.find('.')) + ".expected.json"));
            QCOMPARE(name + difference(tableOf(file), expected), name);
            ++checked;
        }
        QVERIFY(checked >= 26);
    }

    void theTextSaysWhoseRulesItFollows()
    {
        const ScratchFolder folder;
        const ProgramResult result = runLayerline({"nnapi", benchmarkIn(folder)});
        QCOMPARE(result.exitCode, 0);
        QCOMPARE(result.errors, "");
        QVERIFY(mentions(result.output, "Layerline's rules") && mentions(result.output, "mean of 3 in the benchmark"));
        QVERIFY(mentions(runLayerline({"nnapi", "--aosp", benchmarkIn(folder)}).output, "AOSP's rules"));
    }

    void aTraceWithoutMarksHasNoTable()
    {
        const ScratchFolder folder;
        const ProgramResult result =
            runLayerline({"nnapi", folder.write("plain.txt", asBytes(AtraceWriter().span(0, 1, "draw").text()))});
        QCOMPARE(result.exitCode, 2);
        QVERIFY(mentions(result.errors, "plain.txt: The trace has no NNAPI marks"));
    }

    void anExportGivesTheSameTable()
    {
        const ScratchFolder folder;
        const fs::path trace = benchmarkIn(folder);
        for (const char *name : {"out.pftrace", "OUT.JSON"}) {
            QCOMPARE(runLayerline({"export", trace, "-o", folder / name}).exitCode, 0);
            QCOMPARE(difference(tableOf(folder / name), tableOf(trace)), "");
        }
    }

    void theExtensionChoosesWhatIsWritten()
    {
        const ScratchFolder folder;
        const fs::path input = exampleAs(folder, "example");
        for (const ExportFormat &format : exportFormats())
            QCOMPARE(runLayerline({"export", input, "-o", folder / fmt::format("out{}", format.extension)}).exitCode,
                     0);
        const TracePtr trace = load(input);
        for (const char *name : {"out.pftrace", "out.json", "out.llcap"})
            QCOMPARE(sliceList(*load(folder / name)), sliceList(*trace));
        QCOMPARE(load(folder / "out.pftrace")->format, "perfetto");
        for (const auto &[name, sign] :
             {std::pair("out.csv", "total_ns"), {"out.svg", "<svg"}, {"out.html", "<html"}}) {
            QVERIFY(mentions(textOf(folder / name), sign));
            QVERIFY(mentions(textOf(folder / name), trace->networks.at(0).graph->layers.at(1).name));
        }
    }

    void exportRefusesWhatWouldGoWrong()
    {
        const ScratchFolder folder;
        const fs::path input = benchmarkIn(folder);
        fs::create_directory(folder / "folder.csv");
        for (const auto &[name, cause] : {std::pair("out.xyz", "extension"),
                                          {"missing/out.json", "No such file"},
                                          {"folder.csv", "not an ordinary file"},
                                          {"out.llcap", "Arm NN"}}) {
            const ProgramResult result = runLayerline({"export", input, "-o", folder / name});
            QCOMPARE(result.exitCode, 2);
            QVERIFY2(mentions(result.errors, cause), result.errors.c_str());
        }
        QCOMPARE(filesIn(folder), 2);
    }

    void anOutputMustHaveTheExtensionOfWhatIsWritten()
    {
        const ScratchFolder folder;
        const fs::path file = folder.write("model.tflite", asBytes("weights"));
        for (const ProgramResult &result :
             {runLayerline({"--screenshot", file}), runLayerline({"record", "-o", file})}) {
            QCOMPARE(result.exitCode, 2);
            QVERIFY2(mentions(result.errors, "Choose a name that ends in"), result.errors.c_str());
        }
        QCOMPARE(textOf(file), "weights");
    }

    void noExportReplacesItsInputUnderAnyName()
    {
        for (const ExportFormat &format : exportFormats()) {
            const ScratchFolder folder;
            const auto named = [&](std::string_view stem) { return fmt::format("{}{}", stem, format.extension); };
            const fs::path input = exampleAs(folder, named("input"));
            const fs::path model = folder.write(named("model"), asBytes("weights"));
            const Buffer before = readFile(input);
            fs::create_symlink(input, folder / named("soft"));
            fs::create_hard_link(input, folder / named("hard"));
            fs::create_directory_symlink(".", folder / "here");
            const TracePtr trace = load(input);
            for (const fs::path &capture : {input, folder / named("soft")}) {
                for (const char *stem : {"input", "soft", "hard", "here/input", "./input", "model"})
                    QVERIFY(!exportTo(folder / named(stem), format, {Document(trace), {capture, model}}));
            }
            QCOMPARE(runLayerline({"export", input, "-o", folder / named("soft")}).exitCode, 2);
            QCOMPARE(readFile(input), before);
            QCOMPARE(textOf(model), "weights");
            QCOMPARE(filesIn(folder), 5);
        }
    }

    void anExportThatFailsOrIsStoppedLeavesTheOldFile()
    {
        for (const ExportFormat &format : exportFormats()) {
            const ScratchFolder folder;
            const fs::path input = exampleAs(folder, "example");
            const fs::path output = folder / fmt::format("out{}", format.extension);
            // The second replaces the first, and reads standard input.
            QCOMPARE(runLayerline({"export", input, "-o", output}).exitCode, 0);
            QCOMPARE(runProgram("sh",
                                {"-c", R"(cat "$1" | "$0" export - -o "$2")", builtProgram("layerline"), input, output})
                         .exitCode,
                     0);
            const std::string old = textOf(output);
            // A limit of 512 bytes on the size of files stands in for a full disk.
            const ProgramResult result = runProgram("sh", {"-c", R"(trap "" XFSZ; ulimit -f 1; exec "$@")", "sh",
                                                           builtProgram("layerline"), "export", input, "-o", output});
            QCOMPARE(result.exitCode, 2);
            QVERIFY2(mentions(result.errors, "File too large"), result.errors.c_str());

            std::stop_source stop;
            stop.request_stop();
            Document document(load(input));
            document.file = input;
            QVERIFY(!exportTo(output, format, {document}, stop.get_token()));
            QVERIFY(textOf(output) == old);
            QCOMPARE(filesIn(folder), format.copiesStream ? 3 : 2);
        }
    }

    void perfettoReadsBackEverySlice()
    {
        SKIP_WITHOUT_SAMPLES();
        const fs::path query = samplePath("../tools/perfetto-query");
        if (!fs::exists(query) || QStandardPaths::findExecutable("node").isEmpty() ||
            QStandardPaths::findExecutable("micromamba").isEmpty())
            QSKIP("This needs ../shared/tools/perfetto-query, node and micromamba.");
        const ScratchFolder folder;
        if (const ProgramResult probe = runProgram(query, {samplePath("nnapi/omr1.pftrace"), "select 1"});
            probe.exitCode != 0)
            QSKIP(("perfetto-query does not run here: " + probe.errors).c_str());

        for (const char *sample : {"armnn/two-threads.bin", "armnn/killed.bin", "perfetto/atrace_plain.txt"}) {
            for (const char *name : {"out.pftrace", "out.json"}) {
                QCOMPARE(runLayerline({"export", samplePath(sample), "-o", folder / name}).exitCode, 0);
                std::istringstream rows(
                    runProgram(query, {folder / name,
                                       "select name || ' ' || ts || '+' || iif(dur < 0, 'open', dur) from slice"})
                        .output);
                std::vector<std::string> slices;
                for (std::string row; std::getline(rows, row);)
                    slices.push_back(row);
                std::ranges::sort(slices);
                QCOMPARE(slices, sliceList(*load(samplePath(sample))));
            }
        }
    }
};

QTEST_GUILESS_MAIN(NnapiAndExportTest)
#include "tst_nnapi_and_export.moc"
