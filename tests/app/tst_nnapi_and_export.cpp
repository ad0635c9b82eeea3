#include "support/atrace_writer.h"

#include <QStandardPaths>
#include <QTest>
#include <fmt/core.h>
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

    void exportRefusesWhatWouldGoWrong()
    {
        const ScratchFolder folder;
        const fs::path input = folder.write("trace.json", readFile(benchmarkIn(folder)));
        for (const fs::path &output : {folder / "out.xyz", folder / "missing/out.json", input}) {
            const ProgramResult result = runLayerline({"export", input, "-o", output});
            QCOMPARE(result.exitCode, 2);
            QVERIFY(mentions(result.errors, output.string()));
        }
        QVERIFY(!fs::exists(folder / "out.xyz"));
        QCOMPARE(readFile(input), readFile(folder / "trace.txt"));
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
