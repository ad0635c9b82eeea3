// Reading on two threads, against reading on one.

#include "app/export/llcap_writer.h"
#include "decoder/loader.h"
#include "support/atrace_writer.h"
#include "support/stream_generator.h"

#include <QTest>

#include <sstream>

using namespace layerline;
using namespace layerline::test;

class StagesTest : public QObject
{
    Q_OBJECT

private slots:
    void stepsRunInOrderUntilOneStops()
    {
        for (const int last : {3, 999, 5000}) {
            std::stop_source stop;
            std::vector<int> ran;
            runInTwoStages(stop, [&](const Later &later) {
                for (int number = 0; number < 1000; ++number) {
                    later([&, number] {
                        if (ran.emplace_back(number) == last)
                            stop.request_stop();
                    });
                }
            });
            QCOMPARE(ran, toVector(std::views::iota(0, std::min(last + 1, 1000))));
        }
    }

    void whatEitherStageThrowsComesOutInItsTurn()
    {
        for (const bool isInFirst : {true, false}) {
            std::stop_source stop;
            int ran = 0;
            const auto produce = [&](const Later &later) {
                for (int number = 0; number < 100; ++number) {
                    if (isInFirst && number == 50)
                        throw LimitExceeded(50, "steps");
                    later([&, number] { number == 50 ? throw LimitExceeded(50, "steps") : ++ran; });
                }
            };
            QVERIFY_THROWS_EXCEPTION(LimitExceeded, runInTwoStages(stop, produce));
            QCOMPARE(ran, 50);
        }
    }

    // Bytes in memory are read on one thread.
    void aLongFileGivesWhatItsBytesDo()
    {
        const ScratchFolder folder;
        Buffer stream = generateStream({.inferences = 400, .threads = 3});
        std::fill_n(stream.begin() + std::ssize(stream) / 2, 300, 0xEE);
        std::ostringstream recording;
        QVERIFY(llcap::writeRecording(folder.write("stream", stream), recording));
        AtraceWriter marks;
        addNnapiBenchmark(marks, 1'000'000'000, 8000);

        const TracePtr expected = load(stream);
        QVERIFY(problemKinds(*expected).starts_with("damaged"));
        QVERIFY(fingerprint(*load(folder / "stream")) == fingerprint(*expected));
        QVERIFY(fingerprint(*load(folder.write("recording", asBytes(recording.str())))) == fingerprint(*expected));
        const std::string text = marks.text();
        QVERIFY(text.size() > mostWaitingSteps * recognitionBytes);
        QVERIFY(fingerprint(*load(folder.write("text", asBytes(text)))) == fingerprint(*load(asBytes(text))));
    }
};

QTEST_GUILESS_MAIN(StagesTest)
#include "tst_stages.moc"
