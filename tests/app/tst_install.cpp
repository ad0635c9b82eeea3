#include "support/files.h"

#include <QRegularExpression>
#include <QStandardPaths>
#include <QTest>

using namespace layerline;
using namespace layerline::test;

namespace {

QString textOf(const std::string &name)
{
    const Buffer bytes = readFile(sourcePath("resources/desktop/" + name));
    return QString::fromStdString({bytes.begin(), bytes.end()});
}

QStringList matchesOf(const QString &pattern, const QString &text)
{
    QStringList found;
    for (const QRegularExpressionMatch &match :
         QRegularExpression(pattern, QRegularExpression::MultilineOption).globalMatch(text))
        found << match.captured(1);
    found.sort();
    found.removeDuplicates();
    return found;
}

// But for --help, which every command has.
QStringList flagsIn(QString text)
{
    QStringList flags = matchesOf("(--[a-z][a-z-]*)", text.replace("\\-", "-"));
    flags.removeAll("--help");
    return flags;
}

QString helpOf(const QString &program, const QString &command)
{
    std::vector<std::string> arguments{"--help"};
    if (!command.isEmpty())
        arguments.insert(arguments.begin(), command.toStdString());
    return QString::fromStdString(runProgram(builtProgram(program.toStdString()), arguments).output);
}

QStringList commands()
{
    return matchesOf("^  ([a-z]+) ", helpOf("layerline", {}).section("Subcommands:", 1));
}

ProgramResult runTool(const QString &name, const std::vector<std::string> &arguments)
{
    return runProgram(QStandardPaths::findExecutable(name).toStdString(), arguments);
}

// What bash offers for the last of the words.
QString offeredFor(const QStringList &words)
{
    std::vector<std::string> arguments{"-c", R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                                                _layerline "$1" "${@: -1}" "${@: -2:1}"; printf '%s\n' "${COMPREPLY[@]}")",
                                       sourcePath("resources/desktop/completion.bash")};
    for (const QString &word : words)
        arguments.push_back(word.toStdString());
    return QString::fromStdString(runTool("bash", arguments).output);
}

} // namespace

class InstallTest : public QObject
{
    Q_OBJECT

private slots:
    void manualAndCompletionNameTheFlagsOfHelp_data()
    {
        QTest::addColumn<QString>("program");
        QTest::addColumn<QString>("command");
        QTest::newRow("window") << "layerline" << "";
        QTest::newRow("relay") << "layerline-relay" << "";
        for (const QString &command : commands())
            QTest::newRow(qPrintable(command)) << "layerline" << command;
    }

    void manualAndCompletionNameTheFlagsOfHelp()
    {
        QFETCH(QString, program);
        QFETCH(QString, command);
        const QString help = helpOf(program, command);
        QVERIFY(!help.isEmpty());
        const QStringList flags = flagsIn(help);

        const QString heading = command.isEmpty() ? ".SH OPTIONS" : ".SS " + command + " ";
        const QString section = textOf(program.toStdString() + ".1").section(heading, 1).section("\n.S", 0, 0);
        QVERIFY(!section.isEmpty());
        QCOMPARE(flagsIn(section), flags);
        QCOMPARE(
            flagsIn(offeredFor(command.isEmpty() ? QStringList{program, "--"} : QStringList{program, command, "--"})),
            flags);
        for (const QString &word : flags + QStringList{command})
            QVERIFY2(textOf("completion.zsh").contains(word), qPrintable(word));
    }

    void bashOffersCommandsValuesAndFiles()
    {
        QVERIFY(commands().contains("summary"));
        for (const QString &command : commands())
            QVERIFY2(offeredFor({"layerline", ""}).split('\n').contains(command), qPrintable(command));
        QCOMPARE(offeredFor({"layerline", "--theme", "d"}), "dark\n");
        const ScratchFolder folder;
        const QString capture = QString::fromStdString(folder.write("a capture.bin", {}));
        QCOMPARE(offeredFor({"layerline", "summary", capture.chopped(5)}), capture + '\n');
    }

    void anInstalledCopyRunsOnItsOwnExample()
    {
        const ScratchFolder prefix;
        // Naming the component spares the manifest of a real installation.
        const ProgramResult installed = runTool("cmake", {"--install", builtProgram("layerline").parent_path(),
                                                          "--prefix", prefix / "usr", "--component", "Unspecified"});
        QVERIFY2(installed.exitCode == 0, installed.errors.c_str());
        for (const std::string file :
             {"bin/layerline-relay", "share/applications/layerline.desktop", "share/mime/packages/layerline.xml",
              "share/icons/hicolor/scalable/apps/layerline.svg", "share/man/man1/layerline.1.gz",
              "share/bash-completion/completions/layerline", "share/doc/layerline/copyright"})
            QVERIFY2(std::filesystem::is_regular_file(prefix / ("usr/" + file)), file.c_str());
        const ProgramResult summary =
            runProgram(prefix / "usr/bin/layerline", {"summary", prefix / "usr/share/layerline/example.bin.zst"});
        QCOMPARE(summary.exitCode, 0);
        QVERIFY(summary.output.find("inferences") != std::string::npos);

        const auto shoot = [&] {
            return runProgram(prefix / "usr/bin/layerline", {"--screenshot", prefix / "start.png"});
        };
        QCOMPARE(shoot().exitCode, 0);
        std::filesystem::remove(prefix / "usr/bin/layerline-window");
        QVERIFY(shoot().errors.find("Cannot start") != std::string::npos);
    }
};

QTEST_GUILESS_MAIN(InstallTest)
#include "tst_install.moc"
