#include "model/base/parsing.h"
#include "support/files.h"
#include "support/stream_writer.h"

#include <QTest>
#include <nlohmann/json.hpp>

using namespace layerline;
using namespace layerline::test;

namespace {

ProgramResult compareSamples(const std::string &base, const std::string &changed, std::vector<std::string> flags)
{
    flags.insert(flags.begin(), {"compare", samplePath(base), samplePath(changed)});
    return runLayerline(flags);
}

} // namespace

class CompareCommandTest : public QObject
{
    Q_OBJECT

private slots:
    void aCaptureDoesNotDifferFromItself()
    {
        const std::string example = sourcePath("resources/example.bin.zst");
        const ProgramResult result = runLayerline({"compare", example, example, "--json", "--fail-over", "0"});
        QCOMPARE(result.exitCode, 0);
        const auto network = nlohmann::json::parse(result.output)["networks"][0];
        QCOMPARE(network["latency_ratio"].get<double>(), 1.0);
        QVERIFY(!network["layers"].empty());
        for (const auto &layer : network["layers"])
            QCOMPARE(layer["status"].get<std::string>(), "same");
    }

    void theGateDoesNotPassOnNothing()
    {
        const std::string example = sourcePath("resources/example.bin.zst");
        const ProgramResult skipped =
            runLayerline({"compare", example, example, "--skip", "1000000", "--fail-over", "5"});
        QCOMPARE(skipped.exitCode, 2);
        QVERIFY(skipped.errors.find("--skip") != std::string::npos);
        QCOMPARE(runLayerline({"compare", example, ScratchFolder() / "missing.bin"}).exitCode, 2);
        QCOMPARE(runLayerline({"compare", example, example, "--fail-over", "nan"}).exitCode, 2);

        const ScratchFolder folder;
        StreamWriter writer;
        const WrittenNetwork first = writer.begin().loadNetwork({{"a"}, {"b", {0}}});
        const WrittenNetwork second = writer.loadNetwork({{"x"}, {"y", {0}}, {"z", {1}}});
        const Buffer loaded = writer.take();
        writer.inference(first, 10'000, std::array<Nanoseconds, 2>{100, 100});
        const Buffer one = joined({loaded, writer.take()});
        writer.inference(second, 20'000, std::array<Nanoseconds, 3>{100, 100, 100});
        const std::string both = folder.write("both.bin", joined({one, writer.take()}));
        for (const Buffer &cut : {loaded, one}) {
            const ProgramResult result =
                runLayerline({"compare", both, folder.write("cut.bin", cut), "--fail-over", "5"});
            QVERIFY2(result.exitCode == 2 && contains(result.errors, "cut.bin"), result.errors.c_str());
        }
    }

    void aFolderIsRepeatsAndTheReportsNameBothSides()
    {
        const ScratchFolder folder;
        for (const std::string side : {"old", "new"}) {
            std::filesystem::create_directory(folder / side);
            for (const char *run : {"/1", "/2", "/3"})
                folder.write(side + run, readFile(sourcePath("resources/example.bin.zst")));
        }
        folder.write("new/notes", asBytes("Not a capture."));
        for (const char *name : {"out.md", "out.md", "out.html"}) {
            const ProgramResult result =
                runLayerline({"compare", folder / "old", folder / "new", "-o", folder / name, "--fail-over", "1"});
            QVERIFY2(result.exitCode == 0 && contains(result.errors, "left out"), result.errors.c_str());
            const std::string report(asText(readFile(folder / name)));
            QVERIFY(contains(report, "/old, 3 runs of 200 inferences") && contains(report, "/new, 3 runs") &&
                    contains(report, "1% holds"));
        }
        QCOMPARE(
            runLayerline({"compare", folder / "old", folder / "new", "-o", folder.write("README.md", asBytes("Mine."))})
                .exitCode,
            2);
        const ProgramResult trend =
            runLayerline({"trend", folder / "old", folder / "new", "-o", folder / "trend.html"});
        QVERIFY(contains(trend.output, "No lasting change") &&
                contains(asText(readFile(folder / "trend.html")), "Trend from old to new"));
    }

    void theGateCatchesARegressionHiddenByDrift()
    {
        SKIP_WITHOUT_SAMPLES();
        const std::string base = "armnn/branchy.bin";
        const std::string slower = "armnn/branchy-slower.bin";
        const ProgramResult result = compareSamples(base, slower, {"--json", "--fail-over", "100"});
        QCOMPARE(result.exitCode, 1);
        const auto first = nlohmann::json::parse(result.output)["networks"][0]["layers"][0];
        QCOMPARE(first["name"].get<std::string>(), "block2/conv3x3");
        QCOMPARE(first["status"].get<std::string>(), "slower");
        QCOMPARE(first["ratio"].get<double>(),
                 first["new_median_ns"].get<double>() / first["base_median_ns"].get<double>());
        QCOMPARE(compareSamples(base, slower, {"--fail-over", "150"}).exitCode, 0);
        QCOMPARE(compareSamples(base, slower, {}).exitCode, 0);
        QCOMPARE(compareSamples(slower, base, {"--fail-over", "50"}).exitCode, 0);
    }
};

QTEST_GUILESS_MAIN(CompareCommandTest)
#include "tst_compare_command.moc"
