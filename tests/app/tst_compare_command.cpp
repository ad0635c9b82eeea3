#include "support/files.h"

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
        QCOMPARE(compareSamples(slower, base, {"--fail-over", "50"}).exitCode, 1);
    }
};

QTEST_GUILESS_MAIN(CompareCommandTest)
#include "tst_compare_command.moc"
