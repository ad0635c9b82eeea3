// A live capture as the window holds it: what it shows, what it saves, and its memory limit.

#include "app/commands/summary.h"
#include "app/live/capture.h"
#include "support/live_peers.h"

#include <QTest>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <unistd.h>

using namespace layerline;
using namespace layerline::test;
using live::Phase;

namespace {

class LiveView : public live::Capture
{
public:
    explicit LiveView(const std::shared_ptr<live::RecordingFile> &file, std::uint64_t memoryLimit = 1 << 30)
        : Capture({.channel = {.programFolder = builtProgram("")}, .memoryLimit = memoryLimit}, file)
    {
        waitUntil("the link", [&] { return status().phase == Phase::Connected; });
    }

    TracePtr finish()
    {
        stop();
        waitUntil("the end", [&] { return status().phase == Phase::Ended; });
        return takeSnapshot();
    }
};

} // namespace

class LiveViewTest : public QObject
{
    Q_OBJECT

private slots:
    void init() { m_scratch.emplace(); }
    void cleanup() { waitForRelayToExit(); }

    void aSavedRecordingHasTheSummaryOfTheLiveView()
    {
        withRealArmNn([&] {
            const auto recording = live::RecordingFile::create(file()).value();
            LiveView view(recording);
            Device first(60);
            Device second(40);
            waitUntil("a snapshot with spans", [&] {
                const TracePtr trace = view.takeSnapshot();
                return trace && trace->spans.size() > 0;
            });
            QVERIFY(!live::RecordingFile::claim(file()));
            QVERIFY(recording->saveAs(*m_scratch / "early.llcap"));
            first.finish();
            second.finish();
            const TracePtr shown = view.finish();
            QVERIFY(recording->saveAs(*m_scratch / "saved.llcap"));
            const TracePtr saved = load(*m_scratch / "saved.llcap");
            QCOMPARE(inferenceCounts(*shown), Counts({40, 60}));
            QCOMPARE(summaryJson(Document(saved)).dump(), summaryJson(Document(shown)).dump());
            QCOMPARE(fingerprint(*saved), fingerprint(*shown));
        });
    }

    void whatIsSavedIsClosedAndRecordingCarriesOn_data()
    {
        QTest::addColumn<bool>("isElsewhere");
        QTest::newRow("moved") << false;
        QTest::newRow("copied from another file system") << true;
    }
    void whatIsSavedIsClosedAndRecordingCarriesOn()
    {
        QFETCH(bool, isElsewhere);
        const std::filesystem::path elsewhere = fmt::format("/dev/shm/layerline-test-{}.llcap", ::getpid());
        const auto recording = live::RecordingFile::create(isElsewhere ? elsewhere : file(), true).value();
        QCOMPARE(std::filesystem::status(recording->path()).permissions(), std::filesystem::perms{0600});
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        for (const int count : {1, 2, 3}) {
            writer.inference(network, Nanoseconds{10'000} * count, std::vector<Nanoseconds>(6, 100));
            recording->add(llcap::Data{{}, writer.take()});
            if (count == 3)
                recording->close();
            QVERIFY(!recording->saveAs(*m_scratch / "no/such/folder.llcap"));
            QVERIFY(!recording->saveAs(recording->path()));
            QVERIFY(recording->hasUnsavedData());
            QVERIFY(recording->saveAs(*m_scratch / fmt::format("{}.llcap", count)));
            QVERIFY(!recording->hasUnsavedData());
        }
        QVERIFY(recording->saveAs(*m_scratch / "4.llcap"));
        recording->remove();
        for (const std::size_t count : {1, 2, 3, 4}) {
            const TracePtr saved = load(*m_scratch / fmt::format("{}.llcap", count));
            QCOMPARE(inferenceCounts(*saved), Counts{std::min<std::size_t>(count, 3)});
            QCOMPARE(problemKinds(*saved), "");
        }
    }

    void pastTheMemoryLimitInferencesLeaveTheViewButNotTheRecording()
    {
        LiveView view(live::RecordingFile::create(file()).value(), 1000 * live::bytesPerSpan);
        const Descriptor sender = connectTo(relay::applicationSocketName, syntheticStream(3000));
        waitUntil("all inferences", [&] { return view.status().inferences == 3000; });
        const TracePtr shown = view.finish();
        QVERIFY(shown->spans.size() > 500 && shown->spans.size() <= 1000);
        QCOMPARE(shown->networks[0].inferences.size() + view.status().evictedInferences, 3000);
        QCOMPARE(shown->notes.size(), 1);
        QCOMPARE(inferenceCounts(*load(file())), Counts{3000});
    }

    void theSamplesOfAnIdleApplicationStayWithinTheMemoryLimit()
    {
        LiveView view(live::RecordingFile::create(file()).value(), 1000 * live::bytesPerSample);
        StreamWriter writer;
        writer.begin({{.uid = 0, .name = "idle"}});
        for (Nanoseconds time = 1; time <= 5000; ++time)
            writer.counterSample(time, {{0, 1}});
        const Descriptor sender = connectTo(relay::applicationSocketName, writer.take());
        waitUntil("the last sample", [&] {
            const TracePtr trace = view.takeSnapshot();
            return trace && trace->extent.end == 5000;
        });
        const std::size_t kept = view.finish()->counters.at(0).samples.size();
        QVERIFY(kept > 500 && kept <= 1000);
        QCOMPARE(load(file())->counters.at(0).samples.size(), 5000);
    }

private:
    std::filesystem::path file() const { return *m_scratch / "out.llcap"; }

    std::optional<ScratchFolder> m_scratch;
};

QTEST_GUILESS_MAIN(LiveViewTest)
#include "tst_live_view.moc"
