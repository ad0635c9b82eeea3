// The real relay, the real Arm NN and `layerline record`, over each kind of link. Arm NN's socket has one name on a
// machine, so nothing else may be using it.

#include "app/commands/summary.h"
#include "app/live/channel.h"
#include "device_layers.h"
#include "model/base/parsing.h"
#include "support/live_peers.h"

#include <QTest>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <random>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace layerline;
using namespace layerline::test;

class LiveTest : public QObject
{
    Q_OBJECT

private slots:
    void init() { m_scratch.emplace(); }
    void cleanup() { waitForRelayToExit(); }

    void everyInferenceOfTwoProcessesArrives_data()
    {
        QTest::addColumn<QString>("link");
        for (const char *link : {"local", "tcp", "ssh", "adb"})
            QTest::newRow(link) << link;
    }
    void everyInferenceOfTwoProcessesArrives()
    {
        QFETCH(QString, link);
        withRealArmNn([&] {
            std::optional<TcpRelay> tcp;
            std::optional<SshServer> ssh;
            std::optional<FakeAdb> adb;
            std::string target = "local";
            if (link == "tcp") {
                target = tcp.emplace().target;
            } else if (link == "ssh") {
                ssh.emplace();
                target = "ssh:board";
            } else if (link == "adb") {
                adb.emplace();
                target = "adb:R58";
            }
            Recorder recorder(file(), target);
            Device first(30);
            Device second(40);
            first.finish();
            second.finish();
            const TracePtr trace = recorder.interrupt();
            QCOMPARE(inferenceCounts(*trace), Counts({30, 40}));
            QCOMPARE(trace->spans.size(), 70 * (deviceLayers + 1));
            QCOMPARE(trace->processes.size(), 2);
            QCOMPARE(problemKinds(*trace), "");
        });
    }

    void recordsACommandWithTheChosenCounters()
    {
        withRealArmNn([&] {
            const ProgramResult result =
                runLayerline({"record", "-o", file(), "--counters", "4", "--", builtProgram("layerline-device")});
            checkArmNnHadBuffers(result.errors);
            QCOMPARE(result.errors, "");
            QCOMPARE(result.exitCode, 0);
            VERIFY_SAYS(result.output, "20 inferences of 1 process");
            const auto summary = summaryJson(Document(load(file())));
            QVERIFY(summary["format"] == "armnn-timeline");
            QCOMPARE(summary["counters"].size(), 1);
            QVERIFY(summary["counters"][0]["name"] == "Inferences run");
        });
    }

    void noRecordingIsLostToALaterOne()
    {
        const std::filesystem::path output = *m_scratch / "run.llcap";
        // The command stands in for an application, and exits with that status once this has sent its stream.
        const auto record = [&](int inferences, int status) {
            const std::filesystem::path done = *m_scratch / "done";
            std::filesystem::remove(done);
            cleanup();
            RunningProgram recorder(builtProgram("layerline"),
                                    {"record", "-o", output, "--", "sh", "-c",
                                     R"(echo started; until [ -e "$0" ]; do sleep 0.01; done; exit $1)", done,
                                     std::to_string(status)});
            recorder.waitForOutput("started");
            connectTo(relay::applicationSocketName, syntheticStream(inferences));
            m_scratch->write("done", {});
            return recorder.wait();
        };
        const auto countIn = [&](const char *name) { return inferenceCounts(*load(*m_scratch / name)); };
        QCOMPARE(record(0, 1), 2);
        QVERIFY(!std::filesystem::exists(output));
        QCOMPARE(record(3, 0), 0);
        QCOMPARE(record(0, 1), 2);
        QCOMPARE(record(4, 1), 0);
        QCOMPARE(countIn("run.llcap"), Counts{3});
        QCOMPARE(record(5, 0), 0);
        QCOMPARE(countIn("run.llcap"), Counts{5});
        QCOMPARE(countIn("run.llcap.old"), Counts{3});
        QCOMPARE(countIn("run.1.llcap"), Counts{4});
        QVERIFY(!std::filesystem::exists(*m_scratch / "run.2.llcap"));
    }

    void theApplicationOutlivesItsViewer_data()
    {
        QTest::addColumn<int>("signal");
        QTest::newRow("killed") << SIGKILL;
        QTest::newRow("Ctrl+C") << SIGINT;
        QTest::newRow("terminal closed") << SIGHUP;
    }
    void theApplicationOutlivesItsViewer()
    {
        QFETCH(int, signal);
        withRealArmNn([&] {
            Recorder recorder(file(), "local");
            Device device(150);
            recorder.waitForInferences(1);
            // Held, so that it is sure to have inferences left, and for longer than an idle relay would stay.
            device.signal(SIGSTOP);
            recorder.signal(signal);
            QCOMPARE(recorder.wait(), signal == SIGKILL ? -1 : 0);
            QTest::qWait(700);
            QVERIFY(isRelayRunning());
            device.signal(SIGCONT);
            device.finish();
            const TracePtr trace = load(file());
            QVERIFY(inferenceCounts(*trace).at(0) > 0);
            if (signal == SIGKILL)
                QCOMPARE(problemKinds(*trace), "truncated");
        });
    }

    void nothingIsLostWhileTheViewerIsStopped()
    {
        withRealArmNn([&] {
            Recorder recorder(file(), "local");
            Device device(300);
            recorder.waitForInferences(1);
            recorder.signal(SIGSTOP);
            QTest::qWait(2000);
            device.finish();
            recorder.signal(SIGCONT);
            const TracePtr trace = recorder.interrupt();
            QCOMPARE(inferenceCounts(*trace), Counts{300});
            QCOMPARE(problemKinds(*trace), "");
        });
    }

    void aLostSshLinkIsMadeAgainWithoutLossOrDuplicates()
    {
        withRealArmNn([&] {
            const SshServer ssh;
            Recorder recorder(file(), "ssh:board");
            // However long the login takes, the relay then has an application to stay for.
            const Descriptor other = connectTo(relay::applicationSocketName);
            Device device(150);
            recorder.waitForInferences(1);
            ssh.cutLink();
            recorder.waitForOutput("Connected again");
            device.finish();
            const TracePtr trace = recorder.interrupt();
            QCOMPARE(inferenceCounts(*trace), Counts{150});
            QCOMPARE(problemKinds(*trace), "");
            const std::filesystem::directory_iterator copies(ssh.folder / "cache/layerline");
            QCOMPARE(std::distance(begin(copies), end(copies)), 1);
        });
    }

    void ctrlCLeavesTheLinkUpForTheLastData()
    {
        const SshServer ssh;
        Recorder recorder(file(), "ssh:board");
        // The terminal sends it to both, in no order.
        ssh.signalClient(SIGINT);
        connectTo(relay::applicationSocketName, syntheticStream(5));
        recorder.waitForInferences(5);
        QCOMPARE(problemKinds(*recorder.interrupt()), "");
        QVERIFY2(!contains(recorder.output(), "again"), recorder.output().c_str());
    }

    void aMissingClientIsNamed()
    {
        const Programs programs;
        qputenv("PATH", (programs.folder / "").c_str());
        VERIFY_SAYS(runLayerline({"record", "-o", file(), "--connect", "adb"}).errors, "Cannot run adb. Check that");
    }

    void aLateViewerHasTheWholeGraphAndIsToldWhatWasDropped()
    {
        withRealArmNn([&] {
            const TcpRelay relay({"--listen", "0", "--buffer", "64K"});
            Device(80).finish();
            const TracePtr trace = Recorder(file(), relay.target).interrupt();
            const Graph &graph = *trace->networks.at(0).graph;
            QCOMPARE(graph.layers.size(), deviceLayers);
            for (const Layer &layer : graph.layers)
                QVERIFY(layer.backend == "CpuRef" &&
                        (layer.name == "image" || layer.name.ends_with("/weights") || !layer.inputs.empty()));
            const std::size_t count = inferenceCounts(*trace).at(0);
            QVERIFY(count > 0 && count < 20);
            QCOMPARE(trace->spans.size(), (deviceLayers + 1) * count);
            QCOMPARE(problemKinds(*trace), "lost-data");
            QCOMPARE(std::ranges::max(trace->problems, {}, &Problem::count).count, 80 - count);

            // The next viewer does not get that process again, and leaves the file alone.
            const Buffer before = readFile(file());
            const ProgramResult again = runLayerline({"record", "-o", file(), "--duration", "0.1"});
            QCOMPARE(again.exitCode, 2);
            VERIFY_SAYS(again.errors, "No application connected");
            QCOMPARE(readFile(file()), before);
        });
    }

    void aFullDiskLeavesAFileThatOpens()
    {
        // A limit on the size of files fails a write midway, as a full disk does.
        RunningProgram recorder("prlimit", {"--fsize=4000", builtProgram("layerline"), "record", "-o", file()});
        recorder.waitForOutput("Listening");
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        const Descriptor sender = connectTo(relay::applicationSocketName);
        std::mt19937 random(1);
        Nanoseconds time = 2000;
        const auto send = [&](int inferences) {
            while (inferences-- > 0)
                time = writer.inference(network, time, std::vector<Nanoseconds>(6, static_cast<int>(random() >> 8)));
            writeAll(sender.get(), writer.take());
        };
        send(3);
        waitUntil("the first inferences", [&] {
            const auto trace = loadFile(file());
            return trace && inferenceCounts(**trace) == Counts{3};
        });
        send(3000);
        QCOMPARE(recorder.wait(), 2);
        VERIFY_SAYS(recorder.output(), "Cannot write it");
        QVERIFY(inferenceCounts(*load(file())).at(0) >= 3);
        QCOMPARE(problemKinds(*load(file())), "truncated");
    }

    void badPeersAffectOnlyTheirOwnConnections()
    {
        withRealArmNn([&] {
            const TcpRelay relay;
            Recorder recorder(file(), relay.target);
            Buffer garbage(50'000);
            std::ranges::generate(garbage, [random = std::mt19937(1)]() mutable { return random(); });
            const Buffer stream = syntheticStream(5);
            Buffer greeting;
            relay::putGreeting(greeting);
            Buffer half = greeting;
            relay::putNumbers(half, relay::FrameType::Attach, std::uint64_t{0});
            half.pop_back();

            std::vector<Descriptor> applications;
            for (const Bytes bytes : {Bytes(), Bytes(garbage), Bytes(stream).first(20)})
                applications.push_back(connectTo(relay::applicationSocketName, bytes));
            std::vector<Descriptor> viewers;
            const live::ChannelOptions tcp{.target = *live::Target::parse(relay.target)};
            std::vector<live::Channel> channels;
            for (const Buffer &bytes : {Buffer(), garbage, half, joined({greeting, garbage})}) {
                viewers.push_back(connectTo(relay::viewerSocketName(), bytes));
                channels.push_back(live::Channel::open(tcp, {}).value());
                sendSome(channels.back().socket(), bytes);
            }
            for (int count = 0; count < 50; ++count)
                viewers.push_back(connectTo(relay::viewerSocketName()));
            Device device(30);
            connectTo(relay::applicationSocketName, joined({stream, garbage}));
            device.finish();
            // Whatever an application sends, closing its connection would abort it.
            for (const Descriptor &application : applications)
                QVERIFY(receiveSome(application, garbage));
            const TracePtr trace = recorder.interrupt();
            QCOMPARE(inferenceCounts(*trace), Counts({5, 30}));
            QCOMPARE(problemKinds(*trace), "damaged");
            VERIFY_SAYS(recorder.output(), "not Arm NN");
        });
    }

    void somethingElseOnThePortIsNamed()
    {
        const relay::TcpListener listener = relay::listenTcp("0");
        RunningProgram recorder(builtProgram("layerline"),
                                {"record", "-o", file(), "--connect", "tcp:" + listener.address});
        Descriptor peer;
        waitUntil("the recorder", [&] { return bool(peer = relay::acceptFrom(listener.socket)); });
        sendSome(peer, asBytes("SSH-2.0-OpenSSH\r\n"));
        QCOMPARE(recorder.wait(), 2);
        VERIFY_SAYS(recorder.output(), "not layerline-relay");
        QVERIFY(!std::filesystem::exists(file()));
    }

    void refusalsSayWhatToDo()
    {
        const auto refusal = [&](const std::string &target) {
            const ProgramResult result = runLayerline({"record", "-o", file(), "--connect", target});
            return result.exitCode == 2 ? result.errors : "";
        };
        {
            const Descriptor gatord = relay::listenAbstract(relay::applicationSocketName);
            VERIFY_SAYS(refusal("local"), "taken by another program, such as gatord");
        }
        const std::string unused = relay::listenTcp("0").address;
        VERIFY_SAYS(refusal("tcp:" + unused), "Start `layerline-relay --listen");
        const FakeAdb adb;
        VERIFY_SAYS(refusal("adb:other"), "adb:other: adb: device not found");
        adb.add("ssh", "echo 'me@board: Permission denied (password).' >&2; exit 255");
        VERIFY_SAYS(live::Channel::open({.target = *live::Target::parse("ssh:me@board")}, {}).error().message,
                    "`ssh-copy-id me@board`");
        adb.add("uname", "echo riscv64");
        VERIFY_SAYS(refusal("adb:R58"), "no relay for this device, which is riscv64. Build one");
        VERIFY_SAYS(runLayerline({"record", "-o", file(), "--", "no-such-program"}).errors, "Cannot run no-such");
        VERIFY_SAYS(runLayerline({"record", "-o", *m_scratch / "no/folder.llcap"}).errors, "Cannot write it");
    }

    void anInterruptedRelayWaitsForItsApplications()
    {
        TcpRelay relay;
        QVERIFY(relay.output().find("Warning") == std::string::npos);
        Descriptor application = connectTo(relay::applicationSocketName, syntheticStream(1));
        relay.signal(SIGHUP);
        relay.signal(SIGTERM);
        relay.waitForOutput("stops when they exit");
        QVERIFY(relay.isRunning());
        application = {};
        QCOMPARE(relay.wait(), 0);
    }

    void anotherUserIsTurnedAway()
    {
        if (::geteuid() != 0)
            QSKIP("Only root can become another user.");
        const TcpRelay relay;
        const std::string name = relay::viewerSocketName();
        const pid_t child = ::fork();
        if (child == 0) {
            constexpr uid_t nobody = 65534;
            const Descriptor socket = ::setuid(nobody) == 0 ? relay::connectAbstract(name) : Descriptor();
            std::array<std::uint8_t, 1> room{};
            std::optional<Bytes> answer = Bytes();
            while (socket && answer && answer->empty())
                answer = receiveSome(socket, room);
            ::_exit(answer ? 1 : 0);
        }
        int status = 0;
        ::waitpid(child, &status, 0);
        QCOMPARE(status, 0);
    }

private:
    std::filesystem::path file() const { return *m_scratch / "out.llcap"; }

    std::optional<ScratchFolder> m_scratch;
};

QTEST_GUILESS_MAIN(LiveTest)
#include "tst_live.moc"
