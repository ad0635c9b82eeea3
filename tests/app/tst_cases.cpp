#include "support/files.h"

#include <QProcess>
#include <QTest>

using namespace layerline::test;

// The samples' own cases, each with its right values, run by the checker that comes with them.
class CasesTest : public QObject
{
    Q_OBJECT

private slots:
    void initTestCase() { SKIP_WITHOUT_SAMPLES(); }

    void allHold_data()
    {
        QTest::addColumn<QString>("folder");
        for (const char *folder : {"cases/armnn", "cases/files", "cases/onnxruntime", "cases/traces", "causes",
                                   "runtimes/executorch", "runtimes/litert", "runtimes/micro", "runtimes/openvino",
                                   "runtimes/qnn", "runtimes/rknn", "runtimes/tensorrt", "runtimes/vela", "compare"})
            QTest::newRow(folder) << QString::fromStdString(samplePath(folder));
    }

    void allHold()
    {
        QFETCH(QString, folder);
        QProcess checker;
        qputenv("LAYERLINE", QFile::encodeName(QCoreApplication::applicationDirPath() + "/../layerline"));
        checker.setProcessChannelMode(QProcess::MergedChannels);
        checker.start(QString::fromStdString(samplePath("../tools/check-cases")), {folder});
        QVERIFY2(checker.waitForFinished(300'000) && checker.exitCode() == 0, checker.readAll());
    }
};

QTEST_GUILESS_MAIN(CasesTest)
#include "tst_cases.moc"
