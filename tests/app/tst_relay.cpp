// The relay's buffer and the link's protocol, with both ends in this process.

#include "app/live/target.h"
#include "support/relay_ends.h"
#include "support/stream_writer.h"

#include <QTest>

#include <random>

using namespace layerline;
using namespace layerline::test;
using armnn::PacketKind;
using relay::Backlog;
using relay::FrameType;

namespace {

constexpr std::size_t layerCount = 6;

// Threads take turns at random, an execution at a time. In the n-th inference, layer k takes 100 n + k nanoseconds.
Buffer interleavedStream(const StreamOptions &options, std::size_t threadCount, std::size_t inferences)
{
    struct Thread {
        WrittenNetwork network;
        std::vector<Guid> workloads;
        Guid inference{};
        Nanoseconds number = 0;
        std::size_t next = 0;
    };
    StreamWriter writer(options);
    writer.begin({{.uid = 4, .name = "Inferences run"}});
    std::vector<LayerSpec> layers = diamondLayers();
    layers[1].name = "inference";
    std::vector<Thread> threads(threadCount);
    for (Thread &thread : threads)
        thread.network = writer.loadNetwork(layers);
    std::mt19937 random(1);
    Nanoseconds time = 10'000;
    for (std::size_t begun = 0, ended = 0; ended < inferences; time += 1'000'000) {
        const std::size_t index = random() % threadCount;
        Thread &thread = threads[index];
        writer.switchThread(100 + index);
        if (thread.workloads.empty() && begun < inferences) {
            for (std::size_t layer = 0; layer < layerCount; ++layer) {
                const std::optional<Guid> own = thread.network.workloads[layer];
                thread.workloads.push_back(own ? *own : writer.workload(thread.network.layers[layer], "CpuRef"));
                writer.commit();
            }
            thread.inference = writer.beginInference(thread.network, time);
            thread.number = static_cast<Nanoseconds>(++begun);
        } else if (thread.next == layerCount) {
            writer.event(thread.inference, "end_of_life", time);
            writer.commit();
            writer.counterSample(time, {{4, 1}});
            thread.workloads.clear();
            thread.next = 0;
            ++ended;
        } else if (!thread.workloads.empty()) {
            writer.execution(thread.inference, thread.workloads[thread.next],
                             {time, time + 100 * thread.number + static_cast<Nanoseconds>(thread.next)});
            ++thread.next;
        }
    }
    return writer.take();
}

// As a sender that fills its packets without regard to where inferences end.
Buffer repacked(Bytes stream)
{
    StreamWriter writer;
    Buffer body;
    for (const Buffer &packet : splitPackets(stream)) {
        const auto kind = relay::Cursor(packet).read<PacketKind>();
        const Bytes content = Bytes(packet).subspan(armnn::packetHeaderBytes);
        if (kind != PacketKind::TimelineMessages)
            writer.packet(raw(kind), content);
        else
            append(body, content);
        if (body.size() > 3000)
            writer.packet(raw(PacketKind::TimelineMessages), std::exchange(body, {}));
    }
    writer.packet(raw(PacketKind::TimelineMessages), body);
    return writer.take();
}

// The numbers of the inferences of such a stream. Throws unless each is whole, right, and there once.
std::set<Nanoseconds> wholeInferences(const Trace &trace)
{
    std::set<Nanoseconds> numbers;
    for (const Network &network : trace.networks) {
        for (const InferenceId id : idsBetween<InferenceId>(0, network.inferences.size())) {
            const Nanoseconds number = trace.spans.time(network[id].members().front()).duration() / 100;
            bool isRight = network[id].memberCount == layerCount && numbers.insert(number).second;
            for (const SpanId member : network[id].members()) {
                const std::optional<LayerId> layer = trace.siteOf(member).layer;
                isRight = isRight && layer && trace.spans.time(member).duration() == 100 * number + raw(*layer);
            }
            if (!isRight)
                throw std::runtime_error("Inference " + std::to_string(number) + " is wrong or repeated");
        }
    }
    return numbers;
}

bool haveSameGraphs(const Trace &left, const Trace &right)
{
    // That a layer is an input or an output, and that one waits for the GPU, shows only in an inference.
    const auto graph = [](const Network &network) {
        Graph known = *network.graph;
        for (Layer &layer : known.layers)
            layer.role =
                layer.role == LayerRole::Wait || layer.role == LayerRole::Boundary ? LayerRole::Compute : layer.role;
        return known;
    };
    return std::ranges::equal(left.networks, right.networks, {}, graph, graph);
}

Buffer streamOf(const QString &kind, std::size_t inferences)
{
    const Buffer stream = interleavedStream({.is2002 = kind.contains("20.02"),
                                             .threadIdBytes = kind.contains("20.02") ? 8U : 4U,
                                             .hashSalt = kind.contains("hash") ? 12345U : 0U,
                                             .packetBytes = kind.contains("small") ? 130U : 4096U,
                                             .hasSequenceNumbers = kind.contains("numbered"),
                                             .declaresWellKnownLabels = !kind.contains("undeclared")},
                                            kind.contains("threads") ? 3 : 1, inferences);
    return kind.contains("repacked") ? repacked(stream) : stream;
}

void addStreamKinds()
{
    QTest::addColumn<QString>("kind");
    for (const char *kind : {"plain", "threads", "threads small numbered", "threads hash", "threads repacked",
                             "20.02 hash", "20.02 threads undeclared"})
        QTest::newRow(kind) << kind;
}

} // namespace

class RelayTest : public QObject
{
    Q_OBJECT

private slots:
    void withinTheLimitTheBytesAreExactWhereverTheyAreCut()
    {
        const Buffer stream = streamOf("threads", 20);
        for (const std::size_t piece : {1, 7, 4099}) {
            Backlog backlog({.inferenceBytes = 1 << 20});
            Sender sender(backlog);
            for (std::size_t start = 0; start < stream.size(); start += piece)
                sender.send(Bytes(stream).subspan(start, std::min(piece, stream.size() - start)));
            backlog.trim({});
            Viewer viewer(backlog);
            QCOMPARE(problemKinds(*viewer.finish()), "");
            QCOMPARE(viewer.bytes, stream);
        }
    }

    void aLateViewerGetsTheGraphAndTheNewestInferences_data() { addStreamKinds(); }
    void aLateViewerGetsTheGraphAndTheNewestInferences()
    {
        QFETCH(QString, kind);
        const Buffer stream = streamOf(kind, 400);
        Backlog backlog({.inferenceBytes = 200'000});
        Sender sender(backlog);
        for (const Buffer &packet : splitPackets(stream)) {
            sender.send(packet);
            backlog.trim({});
        }
        QVERIFY(backlog.memoryBytes() < 300'000);
        Viewer viewer(backlog);
        const TracePtr trace = viewer.finish();
        const std::set<Nanoseconds> numbers = wholeInferences(*trace);
        QVERIFY(haveSameGraphs(*trace, *load(stream)));
        QVERIFY(*numbers.begin() > 200 && *numbers.rbegin() == 400);
        QCOMPARE(trace->spans.size(), numbers.size() * (layerCount + 1));
        QCOMPARE(numbers.size() + viewer.receiver.totals().droppedInferences, 400);
        QCOMPARE(viewer.bytes.size() + viewer.receiver.totals().droppedBytes, stream.size());
        QCOMPARE(problemKinds(*trace), "lost-data");
        if (kind == "plain")
            QCOMPARE(trace->problems.size(), 1);
    }

    void aSlowViewerGetsEachInferenceWholeOrNotAtAll_data() { addStreamKinds(); }
    void aSlowViewerGetsEachInferenceWholeOrNotAtAll()
    {
        QFETCH(QString, kind);
        const std::vector<Buffer> packets = splitPackets(streamOf(kind, 600));
        Backlog backlog({.inferenceBytes = 50'000});
        Sender sender(backlog);
        Viewer viewer(backlog);
        std::mt19937 random(2);
        for (const Buffer &packet : packets) {
            sender.send(packet);
            if (random() % (packets.size() / 25) == 0)
                viewer.read();
            viewer.trim();
        }
        const TracePtr trace = viewer.finish();
        const std::size_t count = wholeInferences(*trace).size();
        QVERIFY(count > 20 && count < 580);
        QCOMPARE(count + viewer.receiver.totals().droppedInferences, 600);
        QCOMPARE(trace->spans.size(), count * (layerCount + 1));
    }

    void aBrokenLinkCostsNothingThatTheRelayStillHas()
    {
        const Buffer stream = streamOf("threads", 100);
        Backlog backlog({.inferenceBytes = 1 << 20});
        Sender sender(backlog);
        Viewer viewer(backlog);
        std::mt19937 random(3);
        for (const Buffer &packet : splitPackets(stream)) {
            sender.send(packet);
            if (random() % 4 == 0) {
                viewer.read();
            } else if (random() % 4 == 0) {
                viewer.read(random() % 1000);
                viewer.connect();
            }
        }
        sender.close();
        QCOMPARE(problemKinds(*viewer.finish()), "");
        QCOMPARE(viewer.bytes, stream);
    }

    void whatIsDroppedWhileTheLinkIsDownIsCounted_data() { addStreamKinds(); }
    void whatIsDroppedWhileTheLinkIsDownIsCounted()
    {
        QFETCH(QString, kind);
        const std::vector<Buffer> packets = splitPackets(streamOf(kind, 400));
        Backlog backlog({.inferenceBytes = 50'000});
        Sender sender(backlog);
        Viewer viewer(backlog);
        std::mt19937 random(4);
        for (const Buffer &packet : packets) {
            sender.send(packet);
            backlog.trim({});
            if (random() % (packets.size() / 15) == 0) {
                viewer.connect();
                viewer.read();
            }
        }
        const std::size_t count = wholeInferences(*viewer.finish()).size();
        QVERIFY(count > 10 && count < 390);
        QCOMPARE(count + viewer.receiver.totals().droppedInferences, 400);
    }

    void realStreamsKeepTheirGraphsWhenEverythingElseIsDropped()
    {
        SKIP_WITHOUT_SAMPLES();
        for (const auto &entry : std::filesystem::directory_iterator(samplePath("armnn"))) {
            if (entry.path().extension() != ".bin")
                continue;
            const Buffer stream = readFile(entry.path());
            Backlog backlog({.inferenceBytes = 0});
            Sender sender(backlog);
            sender.send(stream);
            sender.close();
            backlog.trim({});
            Viewer viewer(backlog);
            const TracePtr trace = viewer.finish();
            const TracePtr whole = load(stream);
            std::size_t inferences = 0;
            for (const Network &network : whole->networks)
                inferences += network.inferences.size();
            QVERIFY2(haveSameGraphs(*trace, *whole) && trace->spans.size() == 0, entry.path().c_str());
            QCOMPARE(viewer.receiver.totals().droppedInferences, inferences);
        }
    }

    void anInferenceThatLostItsEndIsDroppedInTheEnd()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        Backlog backlog({.inferenceBytes = 0});
        Sender sender(backlog);
        std::uint64_t most = 0;
        for (int round = 0; round < 300; ++round) {
            const Guid inference = writer.beginInference(network, round);
            for (int execution = 0; execution < 1000; ++execution)
                writer.execution(inference, *network.workloads[1], {round, round});
            sender.send(writer.take());
            backlog.trim({});
            most = std::max(most, backlog.memoryBytes());
        }
        // 78 MB were sent; keeping all of it, with its bookkeeping, would take over 200.
        QVERIFY(most < 80'000'000);
        QVERIFY(backlog.memoryBytes() < 50'000'000);
    }

    void endlessDeclarationsDoNotTakeTheDevicesMemory()
    {
        Backlog backlog({.inferenceBytes = 100'000, .declarationBytes = 100'000});
        Sender sender(backlog);
        Viewer viewer(backlog);
        StreamWriter writer;
        writer.begin();
        for (int count = 0; count < 500; ++count) {
            writer.loadNetwork(diamondLayers());
            sender.send(writer.take());
            viewer.read();
            viewer.trim();
            QVERIFY(backlog.memoryBytes() < 210'000);
        }
        QCOMPARE(viewer.finish()->networks.size(), 500);
    }

    void endedProcessesAreKeptUntilReceivedOrOutOfRoom()
    {
        Backlog backlog({.inferenceBytes = 1 << 20, .declarationBytes = 100'000});
        const auto runProcess = [&] {
            Sender sender(backlog);
            sender.send(streamOf("plain", 2));
            sender.close();
            backlog.trim({});
        };
        runProcess();
        QCOMPARE(Viewer(backlog).finish()->processes.size(), 1);
        backlog.release({});
        QCOMPARE(Viewer(backlog).finish()->processes.size(), 0);
        for (int count = 0; count < 50; ++count)
            runProcess();
        const TracePtr trace = Viewer(backlog).finish();
        QVERIFY(trace->processes.size() > 5 && trace->processes.size() < 25);
        QCOMPARE(problemKinds(*trace), "lost-data");
    }

    void damagedStreamsAreAccountedForToTheByte()
    {
        std::mt19937 random(5);
        const std::array streams{streamOf("threads small", 12), streamOf("20.02 threads", 12)};
        for (int round = 0; round < 400; ++round) {
            Buffer stream = streams[round % 2];
            for (int count = 0; count < 1 + round % 40; ++count) {
                const std::size_t place = 100 + random() % (stream.size() - 108);
                // A GUID from elsewhere ties things together as no sender would.
                if (round % 3 == 0)
                    stream[place] = static_cast<std::uint8_t>(random());
                else if (stream[place] > 8)
                    stream[place] = static_cast<std::uint8_t>(stream[place] + random() % 16 - 8);
            }
            Backlog backlog({.inferenceBytes = random() % 20'000});
            Sender sender(backlog);
            sender.send(stream);
            backlog.trim({});
            sender.close();
            backlog.trim({});
            Viewer viewer(backlog);
            viewer.finish();
            QCOMPARE(viewer.bytes.size() + viewer.receiver.totals().droppedBytes, stream.size());
        }
    }

    void answersAtOnceAndSelectsOnlyCountersThatExist()
    {
        Backlog backlog({.inferenceBytes = 1 << 20});
        Sender sender(backlog);
        StreamWriter writer;
        writer.metadata();
        writer.metadata();
        sender.send(writer.take());
        Buffer expected;
        relay::put(expected, PacketKind::Acknowledgement, 0, PacketKind::ActivateTimeline, 0);
        QCOMPARE(sender.commands(), expected);

        const auto selection = [](int period, const std::vector<std::uint16_t> &uids) {
            Buffer packet;
            relay::put(packet, PacketKind::CounterSelection, static_cast<int>(4 + 2 * uids.size()), period);
            for (const std::uint16_t uid : uids)
                relay::put(packet, uid);
            return packet;
        };
        writer.counterDirectory({{.uid = 1, .name = "one"}, {.uid = 5, .name = "for each core", .cores = 2}});
        sender.send(writer.take());
        QCOMPARE(sender.commands(), selection(10'000, {1, 5, 6}));
        sender.application->select(relay::CounterSelection::decoded(live::parseCounters("6,9", 50)->encoded()));
        QCOMPARE(sender.commands(), selection(50'000, {6}));
        sender.application->select(*live::parseCounters("none", 50));
        QCOMPARE(sender.commands(), selection(0, {}));
    }

    void aRelayThatNeverReadsCannotFillTheViewersMemory()
    {
        Backlog backlog({});
        Viewer viewer(backlog);
        Buffer frames;
        while (frames.size() < 2 * relay::maxFrameBytes)
            relay::putNumbers(frames, FrameType::Ended, relay::ProcessKey{}, std::uint32_t{1});
        QVERIFY_THROWS_EXCEPTION(relay::LinkError, viewer.receiver.feed(frames));
    }

    void anotherVersionOfTheLinkIsNamed()
    {
        Buffer greeting;
        relay::putGreeting(greeting);
        greeting[8] = 2;
        relay::FrameReader frames;
        frames.feed(greeting);
        try {
            frames.next();
            QFAIL("It was accepted.");
        } catch (const relay::LinkError &error) {
            QVERIFY(QString(error.what()).contains("version 2"));
        }
    }

    void targetsAndSettingsAreCheckedBeforeUse()
    {
        for (const char *text : {"local", "tcp:board.lan:4000", "tcp:[::1]:1", "ssh:me@board", "ssh:fe80::1%eth0",
                                 "adb", "adb:192.168.1.7:5555"})
            QCOMPARE(live::Target::parse(text).value().text(), text);
        for (const char *text : {"", "board", "tcp:board", "tcp::1", "tcp:board:0", "tcp:board:65536", "ssh:", "ssh:-V",
                                 "ssh:me@", "ssh:a b", "ssh:a;b", "ssh:board:22", "adb:", "adb:-d"})
            QVERIFY2(!live::Target::parse(text), text);
        for (const char *list : {"", "1,", "x", "65536"})
            QVERIFY2(!live::parseCounters(list, 10), list);
        QVERIFY(!live::parseCounters("all", 9));
        QCOMPARE(relay::parseBufferSize("3M"), 3 << 20);
        for (const char *size : {"", "64", "1K", "M", "65G", "1MB", "-1M"})
            QVERIFY2(!relay::parseBufferSize(size), size);
    }
};

QTEST_GUILESS_MAIN(RelayTest)
#include "tst_relay.moc"
