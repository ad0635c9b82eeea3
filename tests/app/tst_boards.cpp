// Reaching boards as they come: small systems, other architectures, and logins that ask.

#include "app/live/channel.h"
#include "model/analysis/explanation.h"
#include "model/analysis/summary.h"
#include "support/live_peers.h"

#include <QTest>

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace layerline;
using namespace layerline::test;
namespace fs = std::filesystem;

namespace {

// A real Dropbear on loopback, whose one user has the password "secret" and nothing but a few of BusyBox's programs.
// `setUp` runs before each login. The `ssh` on the PATH is the real one, given a configuration.
class SmallBoard : public Programs
{
public:
    explicit SmallBoard(const std::string &setUp,
                        const std::string &clientOptions = "BatchMode yes\nStrictHostKeyChecking accept-new\n")
    {
        const std::string here = folder / "";
        for (const char *name : {"home/.ssh", "applets", "tmp"})
            fs::create_directories(folder / name);
        for (const char *applet : {"sh", "uname", "mkdir", "chmod", "rm", "mv", "dd", "wc"})
            fs::create_symlink("/bin/busybox", folder / "applets" / applet);
        runProgram("dropbearkey", {"-t", "ed25519", "-f", here + "host"});
        runProgram("ssh-keygen", {"-q", "-t", "ed25519", "-N", "", "-f", here + "user"});
        fs::copy(here + "user.pub", here + "home/.ssh/authorized_keys");
        folder.write("passwd", asBytes(fmt::format(
                                   "pi:$5$board$0uOPaI/YOpWEjM8/g6jiw3clTfw836L2EFCgZ4elzX5:{}:{}::{}home:/bin/sh\n",
                                   ::getuid(), ::getgid(), here)));
        folder.write("group", asBytes(fmt::format("pi:x:{}:\n", ::getgid())));
        add("board.sh", fmt::format("export TMPDIR={0}tmp XDG_RUNTIME_DIR={0}tmp\n{1}\nPATH={0}applets exec "
                                    "/bin/busybox sh -c \"$SSH_ORIGINAL_COMMAND\"",
                                    here, setUp));

        const std::string address = relay::listenTcp("0").address;
        folder.write("ssh_config", asBytes(fmt::format(
                                       "Host *\n{2}HostName 127.0.0.1\nUser pi\nPort {1}\nIdentityFile "
                                       "{0}user\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {0}known\n",
                                       here, address.substr(address.find(':') + 1), clientOptions)));
        add("ssh", fmt::format("exec /usr/bin/ssh -F {}ssh_config \"$@\"", here));
        m_daemon.emplace("env", Arguments{"LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_PASSWD=" + here + "passwd",
                                          "NSS_WRAPPER_GROUP=" + here + "group", "/usr/sbin/dropbear", "-F", "-E", "-p",
                                          address, "-r", here + "host", "-P", here + "pid", "-c", here + "board.sh"});
        m_daemon->waitForOutput("Not backgrounding");
    }

    bool hasCopyIn(std::string_view place) const
    {
        return std::ranges::any_of(
            fs::recursive_directory_iterator(folder / place),
            [](const fs::directory_entry &entry) { return entry.path().filename().string().starts_with("relay-"); });
    }

private:
    std::optional<RunningProgram> m_daemon;
};

// What the program that is started on the target says first.
std::string firstWordsOf(const live::ChannelOptions &options)
{
    const auto channel = live::Channel::open(options, {});
    if (!channel)
        return channel.error().message;
    std::string answer;
    waitUntil("the relay to speak", [&] {
        std::array<std::uint8_t, 7> room{};
        return (answer += asText(receiveSome(channel->socket(), room).value())).size() >= room.size();
    });
    return answer.substr(0, 7);
}

live::ChannelOptions overSsh(live::AskOn asksOn = live::AskOn::Nothing)
{
    return {*live::Target::parse("ssh:board"), builtProgram(""), asksOn};
}

} // namespace

class BoardsTest : public QObject
{
    Q_OBJECT

private slots:
    void cleanup() { waitForRelayToExit(); }

    void aBoardWithOnlyBusyBoxIsRecorded()
    {
        withRealArmNn([] {
            const SmallBoard board("");
            Recorder recorder(board.folder / "run.llcap", "ssh:board");
            Device(15).finish();
            QCOMPARE(inferenceCounts(*recorder.interrupt()), Counts{15});
            QVERIFY(board.hasCopyIn("home"));
        });
    }

    void aHomeThatCannotHoldAProgramIsPassedOver_data()
    {
        QTest::addColumn<QString>("setUp");
        QTest::newRow("read-only") << "HOME=/proc/no-home";
        // In a mount namespace of the login's own.
        QTest::newRow("noexec") << R"([ "$1" ] || exec unshare -m "$0" again; mount -t tmpfs -o noexec tmpfs "$HOME")";
    }
    void aHomeThatCannotHoldAProgramIsPassedOver()
    {
        QFETCH(QString, setUp);
        if (setUp.contains("unshare") && runProgram("unshare", {"-m", "true"}).exitCode != 0)
            QSKIP("This user may not make a mount namespace.");
        const SmallBoard board(setUp.toStdString());
        QCOMPARE(firstWordsOf(overSsh()), "LLRELAY");
        QVERIFY(board.hasCopyIn("tmp"));
    }

    void aRelayOnThePathIsUsed()
    {
        const SmallBoard board("");
        fs::create_symlink(builtProgram("layerline-relay"), board.folder / "applets/layerline-relay");
        QCOMPARE(firstWordsOf(overSsh()), "LLRELAY");
        QVERIFY(!board.hasCopyIn(""));
    }

    void aThirtyTwoBitSystemGetsItsRelayFromWhereItIsInstalled()
    {
        const FakeAdb adb;
        fs::create_directories(adb.folder / "bin");
        fs::create_directories(adb.folder / "lib/layerline/relay/armv7l");
        adb.folder.write("lib/layerline/relay/armv7l/layerline-relay", asBytes("#!/bin/sh\necho $1\n"));
        for (const char *machine : {"armv7l", "armv8l"}) {
            adb.add("uname", fmt::format("echo {}", machine));
            QCOMPARE(firstWordsOf({*live::Target::parse("adb:R58"), adb.folder / "bin"}), "--stdio");
        }
    }

    void theWindowsLoginAsksThroughAProgram()
    {
        const SmallBoard board("", "PubkeyAuthentication no\nStrictHostKeyChecking ask\n");
        board.add("ask", fmt::format(R"(echo "$1" >>{}asked; case $1 in *yes/no*) echo yes ;; *) echo secret ;; esac)",
                                     (board.folder / "").string()));
        qputenv("SSH_ASKPASS", (board.folder / "ask").c_str());
        const std::string greeting = firstWordsOf(overSsh(live::AskOn::Dialog));
        qunsetenv("SSH_ASKPASS");
        QCOMPARE(greeting, "LLRELAY");
        VERIFY_SAYS(std::string(asText(readFile(board.folder / "asked"))), "authenticity of host");

        board.add("ssh", R"(echo "$SSH_ASKPASS $LAYERLINE_ASKS_FOR_SSH" >&2)");
        VERIFY_SAYS(firstWordsOf(overSsh(live::AskOn::Dialog)), "/layerline-window 1");
    }

    void theRealAdbClientCarriesTheRelayAndTheStream()
    {
        withRealArmNn([] {
            const Programs programs;
            RunningProgram server("python3", {sourcePath("tests/support/adb_server.py"), programs.folder / ""});
            server.waitForOutput("is ready");
            programs.add("adb", fmt::format(R"(HOME={} exec /usr/bin/adb -L tcp:127.0.0.1:{} "$@")",
                                            (programs.folder / "").string(), std::stoi(server.output().substr(5))));
            VERIFY_SAYS(firstWordsOf({*live::Target::parse("adb:other"), builtProgram("")}), "device not found");
            Recorder recorder(programs.folder / "run.llcap", "adb:R58");
            Device(15).finish();
            QCOMPARE(inferenceCounts(*recorder.interrupt()), Counts{15});
        });
    }

    void armRelaysRecordUnderQemu_data()
    {
        QTest::addColumn<QString>("architecture");
        QTest::addColumn<QString>("emulator");
        QTest::newRow("aarch64") << "aarch64" << "qemu-aarch64";
        QTest::newRow("armv7l") << "armv7l" << "qemu-arm";
    }
    void armRelaysRecordUnderQemu()
    {
        QFETCH(QString, architecture);
        QFETCH(QString, emulator);
        withRealArmNn([&] {
            const ScratchFolder folder;
            const TcpRelay relay(
                {builtProgram("relay") / architecture.toStdString() / "layerline-relay", "--listen", "0"},
                emulator.toStdString());
            Recorder recorder(folder / "run.llcap", relay.target);
            Device first(30);
            Device second(40);
            first.finish();
            second.finish();
            const TracePtr trace = recorder.interrupt();
            QCOMPARE(inferenceCounts(*trace), Counts({30, 40}));
            QCOMPARE(problemKinds(*trace), "");
            // The emulator has no perf_event_open, so this is the kernel's count of waits.
            const Explanation why = explainInference(Summary::of(Costs::of(trace, {})), InferenceId{20});
            QVERIFY(why.machine && why.machine->isSampled);
        });
    }

    void aListeningRelayTurnsAwayOtherUsers()
    {
        if (::geteuid() != 0)
            QSKIP("Only root can connect as another user.");
        const TcpRelay relay;
        const std::uint16_t port = live::Target::parse(relay.target)->port;
        const auto isGreeted = [port](uid_t user) {
            const pid_t child = ::fork();
            if (child == 0) {
                const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
                const int socket = ::setuid(user) == 0 ? ::socket(AF_INET, SOCK_STREAM, 0) : -1;
                char first = 0;
                ::_exit(::connect(socket, reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0 ? 2
                        : ::read(socket, &first, 1) == 1                                                      ? 1
                                                                                                              : 0);
            }
            int status = 0;
            ::waitpid(child, &status, 0);
            return WEXITSTATUS(status);
        };
        constexpr uid_t nobody = 65534;
        QCOMPARE(isGreeted(nobody), 0);
        QCOMPARE(isGreeted(0), 1);
    }
};

QTEST_GUILESS_MAIN(BoardsTest)
#include "tst_boards.moc"
