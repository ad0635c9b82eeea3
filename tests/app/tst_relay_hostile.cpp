// The relay has one thread, so a stream that costs it the square of its length would starve every other application.
// Each case runs under a limit of CPU time, which a busy machine does not change. Past it the kernel ends the test.

#include "support/relay_ends.h"
#include "support/stream_writer.h"

#include <QTest>
#include <sys/resource.h>

using namespace layerline;
using namespace layerline::test;
using armnn::MessageKind;
using armnn::PacketKind;

namespace {

// The viewer gets every byte of the hostile stream, and the inference of an application that connects after it.
void check(const Buffer &hostile)
{
    StreamWriter writer({.pid = 7});
    writer.inference(writer.begin().loadNetwork(diamondLayers()), 2000, std::vector<Nanoseconds>(6, 100));
    const Buffer sound = writer.take();

    relay::Backlog backlog({.inferenceBytes = 1 << 30, .declarationBytes = 1 << 30});
    for (const Buffer *stream : {&hostile, &sound}) {
        Sender sender(backlog);
        sender.send(*stream);
        sender.close();
    }
    Viewer viewer(backlog);
    const TracePtr trace = viewer.finish();
    QCOMPARE(viewer.bytes.size(), hostile.size() + sound.size());
    QCOMPARE(trace->networks.size(), 1);
    QCOMPARE(trace->networks.front().inferences.size(), 1);
}

} // namespace

class RelayHostileTest : public QObject
{
    Q_OBJECT

private slots:
    void init()
    {
        constexpr rlim_t secondsForEach = 20;
        rlimit limit{};
        QCOMPARE(::getrlimit(RLIMIT_CPU, &limit), 0);
        limit.rlim_cur = std::clock() / CLOCKS_PER_SEC + secondsForEach;
        QCOMPARE(::setrlimit(RLIMIT_CPU, &limit), 0);
    }

    void guidsChosenToCollide()
    {
        constexpr std::uint64_t buckets = 351'061; // Of libstdc++'s table, from 172,934 entries on.
        StreamWriter writer;
        writer.begin();
        for (std::uint64_t index = 1; index < buckets; ++index)
            writer.declareEntity(Guid{index * buckets});
        check(writer.take());
    }

    void aChainOfEvents()
    {
        constexpr std::uint64_t first = 1 << 30;
        StreamWriter writer;
        writer.begin();
        for (std::uint64_t event = first; event < first + 200'000; ++event) {
            Buffer messages;
            relay::put(messages, MessageKind::Event, Nanoseconds{5000}, std::uint32_t{1}, event);
            relay::put(messages, MessageKind::Relationship, armnn::RelationshipType::Execution, event + first, event,
                       event - 1, Guid{});
            writer.packet(raw(PacketKind::TimelineMessages), messages);
        }
        check(writer.take());
    }

    void aMessageOfAMillionArguments()
    {
        constexpr std::uint32_t argumentCount = 999'999;
        Buffer directory{4, 8, 4};
        // One layout, number 0, whose two names are empty.
        relay::put(directory, 1U, 0U, 1U, 0U, 1U, 0U, argumentCount + 1);
        directory.insert(directory.end(), argumentCount, 'p');
        relay::put(directory, std::uint8_t{0}, 1U, 0U);
        StreamWriter writer;
        writer.metadata();
        writer.packet(raw(PacketKind::TimelineDirectory), directory);
        for (int count = 0; count < 200'000; ++count)
            writer.packet(raw(PacketKind::TimelineMessages), Buffer(4));
        check(writer.take());
    }

    void aFloodOfCounterDirectories()
    {
        StreamWriter writer;
        writer.metadata();
        for (int count = 0; count < 50'000; ++count)
            writer.counterDirectory({{.name = "Cycles", .cores = 0xFFFF}});
        check(writer.take());
    }
};

QTEST_GUILESS_MAIN(RelayHostileTest)
#include "tst_relay_hostile.moc"
