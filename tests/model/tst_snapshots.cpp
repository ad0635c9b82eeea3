// One writer publishes while readers read. ./dev test also runs this under the thread sanitizer.

#include "decoder/loader.h"
#include "model/statistics/statistics.h"
#include "model/trace/mailbox.h"
#include "support/printing.h"
#include "support/soundness.h"
#include "support/stream_generator.h"

#include <QTest>

#include <atomic>
#include <future>
#include <random>

using namespace layerline;
using namespace layerline::test;

namespace {

// A reader of the snapshots in its mailbox, until the complete one.
class Viewer
{
public:
    explicit Viewer(const std::function<std::string(const Trace &)> &check)
        : m_result(std::async(std::launch::async, [this, check] {
              std::string wrong;
              for (TracePtr shown; !shown || !shown->isComplete; std::this_thread::yield()) {
                  if (TracePtr newest = mailbox.take())
                      shown = std::move(newest);
                  // The same snapshot is read again and again, while the writer moves on.
                  if (shown && wrong.empty())
                      wrong = findUnsoundness(*shown) + check(*shown);
                  m_looks += shown != nullptr;
              }
              return wrong;
          }))
    {
    }

    void waitForAnotherLook() const
    {
        for (const std::size_t before = m_looks; m_looks == before;)
            std::this_thread::yield();
    }
    std::string firstFault() { return m_result.get(); }

    Mailbox mailbox;

private:
    std::atomic<std::size_t> m_looks = 0;
    std::future<std::string> m_result;
};

Nanoseconds durationAt(SpanId span)
{
    return raw(span) % 7;
}

std::string checkContent(const Trace &trace)
{
    for (const SpanId span : trace.spans.ids()) {
        if (raw(span) % 97 != 0)
            continue;
        if (trace.spans.time(span).duration() != durationAt(span) ||
            trace.nameOf(span) != (*trace.networks[0].graph)[*trace.siteOf(span).layer].name ||
            trace.attributesOf(span) != std::vector<Attribute>{{"row", std::to_string(raw(span))}})
            return "a span changed";
    }
    const Counter &counter = trace.counters[0];
    return counter.valueRange(counter.samples.firstRow(), counter.samples.endRow()).high == 1 ? "" : "a sample changed";
}

} // namespace

class SnapshotTest : public QObject
{
    Q_OBJECT

private slots:
    void mailboxKeepsOnlyTheNewest()
    {
        TraceBuilder builder;
        const TracePtr older = builder.snapshot();
        const TracePtr newer = builder.snapshot();
        Mailbox mailbox;
        QVERIFY(mailbox.put(older));
        QVERIFY(!mailbox.put(newer));
        QCOMPARE(mailbox.take(), newer);
        QVERIFY(!mailbox.take());
    }

    // Late spans and samples make lanes and counters take rows back; eviction drops them; both replace chunks.
    void snapshotsStayAsTheyWereWhileTheWriterGoesOn()
    {
        TraceBuilder builder;
        const ProcessId process = builder.addProcess({});
        const NetworkId network = builder.addNetwork({.process = process});
        const CounterId counter = builder.addCounter({.process = process});
        const std::array tracks{builder.addTrack({.process = process}), builder.addTrack({.process = process})};
        std::array viewers{Viewer(checkContent), Viewer(checkContent)};
        std::minstd_rand random(1);
        TracePtr first;
        std::size_t row = 0;
        for (int round = 0; round < 40; ++round) {
            const LayerId layer = builder.addLayer(network, {.name = "layer " + std::to_string(round)});
            const SiteId site = builder.addSite({.role = SiteRole::Execution, .network = network, .layer = layer});
            for (const std::size_t end = row + 1500; row < end; ++row) {
                const auto begin = static_cast<Nanoseconds>(row * 10 + random() % 500);
                const std::string text = std::to_string(row);
                builder.addSpan({{begin, begin + durationAt(toId<SpanId>(row))}, site, tracks[row % 16 == 0]},
                                std::array{SpanAttribute{builder.intern("row"), text}});
                builder.addSample(counter, {begin, 1});
            }
            if (builder.spanCount() > 30'000)
                builder.evictOldest(10'000);
            const TracePtr snapshot = builder.snapshot();
            first = first ? first : snapshot;
            for (Viewer &viewer : viewers)
                viewer.mailbox.put(snapshot);
            if (round % 4 == 0)
                viewers[round / 4 % 2].waitForAnotherLook();
        }
        for (Viewer &viewer : viewers)
            viewer.mailbox.put(builder.finish());
        for (Viewer &viewer : viewers)
            QCOMPARE(viewer.firstFault(), "");
        QCOMPARE(first->spans.size(), 1500U);
        QCOMPARE(first->networks[0].graph->layers.size(), 1U);
        QCOMPARE(findUnsoundness(*first) + checkContent(*first), "");
    }

    // The loader has a thread that reads ahead, and statistics use two.
    void aFileIsShownWhileItLoads()
    {
        const ScratchFolder folder;
        const auto written = generateStream({.inferences = 800, .networks = 1}, folder / "capture");
        Viewer viewer([](const Trace &trace) {
            const NetworkStatistics statistics = computeStatistics(trace, NetworkId{});
            return statistics[LayerId{50}].durations->count == statistics.latency->count ? "" : "half an inference";
        });
        std::size_t partial = 0;
        const auto show = [&](const TracePtr &snapshot) {
            partial += !snapshot->isComplete;
            viewer.mailbox.put(snapshot);
        };
        const TracePtr whole = loadFile(folder / "capture", {.onSnapshot = show}).value();
        show(whole);
        QCOMPARE(viewer.firstFault(), "");
        QVERIFY(partial > 0);
        QCOMPARE(computeStatistics(*whole, NetworkId{}).latency->total, written[0].latencyTotal);
    }
};

QTEST_GUILESS_MAIN(SnapshotTest)
#include "tst_snapshots.moc"
