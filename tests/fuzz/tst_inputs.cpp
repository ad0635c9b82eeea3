#include "support/files.h"
#include "targets.h"

#include <QTest>

using namespace layerline::test;

class FuzzInputsTest : public QObject
{
    Q_OBJECT

private slots:
    void seedsAndPastFindingsDoNoHarm()
    {
        for (const auto &[name, target] : fuzzTargets()) {
            const std::filesystem::path folder = sourcePath("tests/fuzz/inputs") / name;
            QVERIFY2(std::filesystem::exists(folder) && !std::filesystem::is_empty(folder), name.c_str());
            for (const auto &entry : std::filesystem::directory_iterator(folder)) {
                qInfo("%s/%s", name.c_str(), entry.path().filename().c_str());
                QVERIFY_THROWS_NO_EXCEPTION(target(readFile(entry.path())));
            }
        }
    }
};

QTEST_GUILESS_MAIN(FuzzInputsTest)
#include "tst_inputs.moc"
