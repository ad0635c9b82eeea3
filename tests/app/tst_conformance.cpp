#include "support/files.h"

#include <QTest>
#include <nlohmann/json.hpp>

using namespace layerline;
using namespace layerline::test;

class ConformanceTest : public QObject
{
    Q_OBJECT

private slots:
    void initTestCase() { SKIP_WITHOUT_SAMPLES(); }

    void summaryMatchesTheExpectedFile_data()
    {
        QTest::addColumn<QString>("name");
        for (const auto &entry : std::filesystem::directory_iterator(samplePath("armnn"))) {
            if (entry.path().extension() == ".bin")
                QTest::newRow(entry.path().stem().c_str()) << QString::fromStdString(entry.path().stem());
        }
    }

    void summaryMatchesTheExpectedFile()
    {
        QFETCH(QString, name);
        const std::string stem = samplePath("armnn") / name.toStdString();
        const ProgramResult result = runLayerline({"summary", stem + ".bin", "--json"});
        QCOMPARE(result.exitCode, 0);
        const auto summary = nlohmann::json::parse(result.output);

        // The expected file is a part of the summary: a difference may add members to objects, and nothing else.
        for (const auto &change : nlohmann::json::diff(readJson(stem + ".expected.json"), summary)) {
            const std::string path = change["path"];
            QVERIFY2(change["op"] == "add" && !path.ends_with('-') && !std::isdigit(path.back()),
                     change.dump().c_str());
        }
        std::string kinds;
        for (const auto &problem : summary["problems"])
            kinds += problem["kind"].get<std::string>();
        QCOMPARE(kinds, name == "dropped" ? "lost-data" : name == "timeline-off" ? "timeline-off" : "");
    }

    void describeMatchesArmNn()
    {
        const ProgramResult result = runLayerline({"describe", samplePath("armnn/unnamed.bin")});
        QCOMPARE(result.output, asText(readFile(samplePath("armnn/unnamed.describe.txt"))));
    }
};

QTEST_GUILESS_MAIN(ConformanceTest)
#include "tst_conformance.moc"
