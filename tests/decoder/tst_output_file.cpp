#include "app/export/output_file.h"
#include "support/files.h"
#include "support/printing.h"

#include <QTest>

#include <csignal>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

using namespace layerline;
using namespace layerline::test;
namespace fs = std::filesystem;

namespace {

const std::string oldTable = "network,layer,name,backend,op,count\r\n";

Status writeNew(std::ostream &out)
{
    out << "new";
    return {};
}

std::string textIn(const fs::path &path)
{
    return std::string(asText(readFile(path)));
}

std::ptrdiff_t countFiles(const ScratchFolder &folder)
{
    return std::distance(fs::directory_iterator(folder / ""), {});
}

} // namespace

class OutputFileTest : public QObject
{
    Q_OBJECT

private slots:
    void anOutputIsWholeOrAbsent()
    {
        const ScratchFolder folder;
        const fs::path output = folder.write("out.csv", asBytes(oldTable));
        QVERIFY(!writeAtomically(output, ".csv", {},
                                 [](std::ostream &out) { return out << "half" << std::flush, refuse("no"); }));
        QVERIFY(!writeAtomically(output, ".csv", {},
                                 [](std::ostream &out) { return out.setstate(std::ios::badbit), Status(); }));
        if (::fork() == 0) {
            std::ignore = writeAtomically(output, ".csv", {}, [](std::ostream &out) {
                return out << "half" << std::flush, ::raise(SIGKILL), Status();
            });
        }
        ::wait(nullptr);
        QCOMPARE(textIn(output), oldTable);
        QCOMPARE(countFiles(folder), 1);

        // A private file stays private, and a link stays a link.
        fs::permissions(output, fs::perms::owner_read | fs::perms::owner_write);
        fs::create_symlink("out.csv", folder / "latest.CSV");
        QVERIFY(writeAtomically(folder / "latest.CSV", ".csv", {}, writeNew));
        QCOMPARE(textIn(output), "new");
        QCOMPARE(fs::status(output).permissions(), fs::perms::owner_read | fs::perms::owner_write);
        QCOMPARE(countFiles(folder), 2);
    }

    void whatIsNotOursToReplaceIsRefusedWithTheCause()
    {
        const ScratchFolder folder;
        const std::array inputs{folder.write("input.csv", asBytes(oldTable))};
        fs::create_symlink(inputs[0], folder / "symbolic.csv");
        fs::create_hard_link(inputs[0], folder / "hard.csv");
        fs::create_directory(folder / "folder.csv");
        fs::permissions(folder.write("fixed.csv", asBytes(oldTable)), fs::perms::owner_read);
        const int busy = ::open(folder.write("busy.csv", {}).c_str(), O_RDONLY);
        ::flock(busy, LOCK_EX);
        for (const auto &[name, cause] : {std::pair("./input.csv", "being read"),
                                          {"symbolic.csv", "being read"},
                                          {"hard.csv", "being read"},
                                          {"model.tflite", "ends in .csv"},
                                          {"folder.csv", "ordinary"},
                                          {"absent/out.csv", "No such file"},
                                          {"fixed.csv", "read-only"},
                                          {"busy.csv", "is recording"}}) {
            const Status status = writeAtomically(folder / name, ".csv", inputs, writeNew);
            QVERIFY2(!status && status.error().message.find(cause) != std::string::npos, name);
        }
        ::close(busy);
        QCOMPARE(textIn(inputs[0]), oldTable);
        QCOMPARE(countFiles(folder), 6);

        for (const auto &[extension, content] : {std::pair(".json", R"([{"cat":"Session"}])"),
                                                 {".json", R"({"displayTimeUnit":"ns","traceEvents":[]})"},
                                                 {".pftrace", "\x0a\x02\x50\x01"},
                                                 {".csv", "Operator-wise Profiling Info"},
                                                 {".html", "<!DOCTYPE html>\n<title>Android System Trace</title>"},
                                                 {".svg", "<svg/>"},
                                                 {".llcap", "weights"},
                                                 {".png", "a capture"}}) {
            const fs::path theirs = folder.write(std::string("theirs") + extension, asBytes(content));
            QVERIFY2(!writeAtomically(theirs, extension, {}, writeNew), content);
            QCOMPARE(textIn(theirs), content);
        }
    }

    void aReplacedRecordingIsKept()
    {
        const ScratchFolder folder;
        const fs::path recording = folder / "run.llcap";
        fs::copy_file(sourcePath("tests/fixtures/llcap/version1.llcap"), recording);
        const std::string before = textIn(recording);
        QVERIFY(writeAtomically(recording, ".llcap", {}, writeNew));
        QCOMPARE(textIn(recording), "new");
        QVERIFY(textIn(folder / "run.llcap.old") == before);
    }
};

QTEST_GUILESS_MAIN(OutputFileTest)
#include "tst_output_file.moc"
