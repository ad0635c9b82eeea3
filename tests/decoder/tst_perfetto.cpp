#include "app/export/plan.h"
#include "decoder/formats/formats.h"
#include "decoder/loader.h"
#include "support/atrace_writer.h"
#include "support/proto_writer.h"

#include <QTest>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <random>
#include <sstream>

using namespace layerline;
using namespace layerline::test;
using namespace layerline::test::proto;
using Strings = std::vector<std::string>;

namespace {

std::string trackEvent(std::uint64_t time, int type, const std::string &fields, const std::string &packetFields = "",
                       int sequence = 1)
{
    return packet(number(8, time) + nested(11, number(9, type) + fields) + packetFields, sequence);
}

std::string instant(std::uint64_t time, const std::string &name)
{
    return trackEvent(time, 3, nested(23, name));
}

std::string clock(int id, std::uint64_t time, const std::string &fields = "")
{
    return nested(1, number(1, id) + number(2, time) + fields);
}

// A frame of one raw block.
std::string zstdFrame(const std::string &content)
{
    const auto size = static_cast<std::uint8_t>(content.size());
    return std::string("\x28\xB5\x2F\xFD\x20") +
           std::string{static_cast<char>(size), static_cast<char>(size << 3 | 1), static_cast<char>(size >> 5), '\0'} +
           content;
}

std::string exported(const Trace &trace, void (*write)(const Trace &, std::ostream &) = exports::writePerfetto)
{
    std::ostringstream output;
    write(trace, output);
    return output.str();
}

// Spans that overlap, touch, coincide, take no time and never end, on tracks with awkward numbers.
TracePtr tangledTrace(std::uint32_t seed, Nanoseconds origin)
{
    TraceBuilder builder;
    const ProcessId process = builder.addProcess({.pid = Pid{0}});
    const std::array tracks{builder.addTrack({process, Tid{1ULL << 40}}), builder.addTrack({process}),
                            builder.addTrack({process, Tid{1ULL << 40}, "", "Side"})};
    std::mt19937 random(seed);
    for (int each = 0; each < 60; ++each) {
        const SiteId site = builder.addSite({.name = builder.intern(fmt::format("\"µ\\{}", each))});
        const SpanState state = each % 10 == 0   ? SpanState::Instant
                                : each % 15 == 1 ? SpanState::Unfinished
                                                 : SpanState::Complete;
        const Nanoseconds begin = origin + static_cast<Nanoseconds>(random() % 12) * 1001;
        const auto duration = static_cast<Nanoseconds>(state == SpanState::Instant ? 0 : random() % 6) * 1001;
        builder.addSpan({{begin, begin + duration}, site, tracks.at(random() % 3), state});
    }
    return builder.finish();
}

} // namespace

class PerfettoTest : public QObject
{
    Q_OBJECT

private slots:
    void flowsJoinSlicesWithOneId()
    {
        const std::string file = trackEvent(10, 3, nested(23, "a") + number(36, 7)) +
                                 trackEvent(20, 3, nested(23, "b") + number(42, 7)) +
                                 trackEvent(30, 3, nested(23, "c") + number(36, 7));
        const TracePtr trace = load(asBytes(file));
        QCOMPARE(trace->flows.size(), 1U);
        QCOMPARE(std::string(trace->nameOf(trace->flows[0].from)).append(trace->nameOf(trace->flows[0].to)), "ab");
    }

    void pairsMarksAcrossCpusAndCompressedPackets()
    {
        const std::string late = packet(nested(1, number(1, 0) + print(30, 8, "E|7") + print(40, 8, "C|7|n|5")));
        const std::string early = packet(nested(1, number(1, 1) + print(10, 8, "B|7|conv")));
        const std::string tree = packet(nested(2, nested(1, number(1, 7) + nested(3, "app")) +
                                                      nested(2, number(1, 8) + nested(2, "worker") + number(3, 7))));
        const std::string file = late + packet(nested(50, zlibStream(early))) + packet(nested(133, zstdFrame(tree)));
        for (const std::size_t piece : {std::size_t{1}, file.size()}) {
            const TracePtr trace = load(asBytes(file), piece);
            QCOMPARE(sliceList(*trace), Strings{"conv 10+20"});
            QCOMPARE(trace->title(ProcessId{0}) + trace->title(TrackId{0}), "app 7worker 8");
            QCOMPARE(trace->counters.at(0).samples[0], (Sample{40, 5}));
            QCOMPARE(problemKinds(*trace), "");
        }
    }

    void followsEachSequencesTextsAndDefaults()
    {
        const auto setUp = [](const std::string &name, int sequence) {
            return packet(number(13, 1) + nested(12, nested(2, number(1, 1) + nested(2, name))) +
                              nested(59, nested(11, number(11, 5))),
                          sequence);
        };
        const std::string needsState = number(13, 2);
        const std::string argument = nested(4, nested(10, "shape") + nested(12, number(4, -3)));
        const TracePtr trace = load(asBytes(
            setUp("outer", 1) + setUp("inner", 2) + trackEvent(10, 1, number(10, 1), needsState, 1) +
            trackEvent(40, 2, argument, needsState, 1) + trackEvent(20, 1, number(10, 1), needsState, 2) +
            trackEvent(30, 2, "", needsState, 2) + trackEvent(50, 3, number(10, 1), needsState + number(42, 1), 2) +
            packet(nested(60, number(1, 5) + nested(2, "queue") + number(5, 6))) +
            packet(nested(60, number(1, 6) + nested(4, number(1, 7) + number(2, 8) + nested(5, "main"))))));
        QCOMPARE(sliceList(*trace), (Strings{"inner 20+10", "outer 10+30"}));
        QCOMPARE(trace->attributesOf(SpanId{0}), (std::vector<Attribute>{{"shape[0]", "-3"}}));
        QCOMPARE(trace->title(TrackId{0}), "queue (main 8)");
        QCOMPARE(problemKinds(*trace), "lost-data");
    }

    // A field that Layerline does not know sends a packet the general way.
    void usualEventsGiveWhatTheGeneralParserDoes()
    {
        const auto fileWith = [](std::uint32_t seed, const std::string &surplus) {
            std::minstd_rand random(seed);
            const auto maybe = [&](const std::string &field) { return random() % 3 > 0 ? field : ""; };
            const auto id = [&] { return random() % 40 == 0 ? 9 : 1 + random() % 3; };
            std::string file;
            for (int count = 0; count < 400; ++count) {
                const int sequence = 1 + static_cast<int>(random() % 3);
                if (count < 4 || random() % 60 == 0) {
                    std::string fields = number(13, 1);
                    for (const int table : {1, 2, 3, 29}) {
                        for (const int each : {2, 1, 3})
                            fields += nested(
                                12, nested(table, number(1, each) + nested(2, fmt::format("t{}", random() % 9))));
                    }
                    fields += maybe(nested(59, nested(11, number(11, 5))));
                    file += packet(fields + maybe(nested(44, number(1, 7) + number(2, sequence))), sequence);
                }
                std::string fields = maybe(number(10, id()));
                fields += maybe(number(3, id()));
                fields += maybe(number(11, id()));
                for (const std::string &value : {number(17, id()), number(4, -count), nested(6, "text")})
                    fields += maybe(nested(4, number(1, id()) + value));
                const std::uint64_t time = count + random() % 30;
                const int type = 1 + static_cast<int>(random() % 3);
                file += trackEvent(time, type, fields, maybe(number(13, 2)) + surplus, sequence);
            }
            return file;
        };
        for (std::uint32_t seed = 1; seed <= 10; ++seed) {
            // Of one length, so that problems have the same offsets.
            const TracePtr fast = load(asBytes(fileWith(seed, number(79, 1))));
            const TracePtr general = load(asBytes(fileWith(seed, number(900, 1))));
            QVERIFY(fast->spans.size() > 100);
            QVERIFY(fingerprint(*fast) == fingerprint(*general));
            QVERIFY(exported(*fast) == exported(*general));
        }
    }

    void eventsInAnyOrderArePlayedByTimeAndThenByPlace()
    {
        std::minstd_rand random(1);
        std::vector<std::pair<std::uint64_t, std::string>> events;
        for (std::uint64_t time = 0; events.size() < 500;
             time = random() % 8 == 0 ? random() % 100 : time + random() % 2)
            events.emplace_back(time,
                                trackEvent(time, events.size() % 2 ? 2 : 1, nested(23, std::to_string(events.size()))));
        const auto read = [&] {
            std::string file;
            for (const auto &[time, event] : events)
                file += event;
            return sliceList(*load(asBytes(file)));
        };
        const Strings shuffled = read();
        std::ranges::stable_sort(events, {}, [](const auto &event) { return event.first; });
        QCOMPARE(shuffled.size(), 250U);
        QCOMPARE(shuffled, read());
    }

    void convertsClocksThroughSnapshotsThatComeLater()
    {
        const std::string onPrivateClock = number(58, 64);
        const TracePtr trace = load(asBytes(
            packet(nested(6, clock(64, 5, number(3, 1) + number(4, 1000)) + clock(3, 100'000))) +
            trackEvent(1, 3, nested(23, "a"), onPrivateClock) + packet(number(8, 2) + onPrivateClock) +
            trackEvent(4, 3, nested(23, "b"), onPrivateClock) +
            trackEvent(4, 3, nested(23, "lost"), onPrivateClock, 2) + packet(nested(6, clock(3, 0) + clock(6, 7))) +
            packet(nested(6, clock(3, 105'000) + clock(6, 105'009)))));
        QCOMPARE(sliceList(*trace), (Strings{"a 101007+instant", "b 107009+instant"}));
        QCOMPARE(problemKinds(*trace), "unknown-clock");
    }

    void scalesAndAccumulatesCounters()
    {
        const TracePtr trace = load(
            asBytes(packet(nested(60, number(1, 9) + nested(2, "heap") +
                                          nested(8, number(3, 3) + number(4, 10) + number(5, 1)))) +
                    trackEvent(1, 4, number(11, 9) + number(30, 2)) + trackEvent(2, 3, number(31, 9) + number(12, 3))));
        QCOMPARE(trace->counters.at(0).info.units, "bytes");
        QCOMPARE(toVector(trace->counters[0].samples.values()), (std::vector<Sample>{{1, 20}, {2, 50}}));
    }

    void survivesACycleOfTracks()
    {
        const TracePtr trace = load(asBytes(packet(nested(60, number(1, 1) + number(5, 2))) +
                                            packet(nested(60, number(1, 2) + number(5, 1))) +
                                            trackEvent(1, 3, number(11, 1) + nested(23, "a"))));
        QCOMPARE(sliceList(*trace), Strings{"a 1+instant"});
    }

    void damageIsReportedAndCostsOnlyItself()
    {
        const std::string first = instant(1, "a");
        const std::string rest = instant(2, "b") + instant(3, "c");
        for (const std::string &damage :
             {std::string("rubbish"), std::string("\x0a\x02\x5a\x7f"), std::string("\x0a\xff\x7f"),
              std::string(500, '\0'), packet(nested(50, "not zlib"))}) {
            const TracePtr trace = load(asBytes(std::string(first).append(damage).append(rest)));
            QCOMPARE(trace->spans.size(), 3U);
            QCOMPARE(problemKinds(*trace), "damaged");
        }
        const TracePtr cut = load(asBytes(first + rest.substr(0, rest.size() - 1)));
        QCOMPARE(cut->spans.size(), 2U);
        QCOMPARE(problemKinds(*cut), "truncated");
    }

    void mutatedFilesReadTheSameWhereverTheyAreCut()
    {
        const std::string sound = exported(*tangledTrace(1, 0));
        std::mt19937 random(2);
        for (int round = 0; round < 300; ++round) {
            std::string file = sound;
            for (int change = 0; change < 10; ++change)
                file[100 + random() % (file.size() - 100)] = static_cast<char>(random());
            QCOMPARE(fingerprint(*load(asBytes(file), 1 + random() % 50)), fingerprint(*load(asBytes(file))));
        }
    }

    void aPreviewShowsTheStartAndChangesNothing()
    {
        AtraceWriter writer;
        addNnapiBenchmark(writer, 0, 1500);
        for (const std::string &file : {writer.perfetto(), exported(*writer.load())}) {
            TraceBuilder builder;
            const std::unique_ptr<Reader> reader = perfettoFormat().makeReader(builder);
            QVERIFY(!reader->preview());
            QVERIFY(reader->feed(asBytes(file).first(file.size() / 2)));
            const TracePtr preview = reader->preview();
            QVERIFY(preview->isPreview && !preview->isComplete && preview->problems.empty());
            const auto &inferences = preview->networks.at(0).inferences;
            QVERIFY(600 < inferences.size() && inferences.size() < 900);
            QCOMPARE(inferences[500].memberCount, 3U);
            QCOMPARE(preview->nameOf(inferences[500].span), "[NN_LR_PE]ANeuralNetworksExecution_compute");

            QVERIFY(reader->feed(asBytes(file).subspan(file.size() / 2)) && reader->finish());
            const TracePtr trace = builder.finish();
            QCOMPARE(fingerprint(*trace), fingerprint(*load(asBytes(file))));
            QCOMPARE(sliceList(*trace), sliceList(*writer.load()));
        }
    }

    void aFileThatStandsForFarMoreThanItsSizeIsReadUpToTheLimit()
    {
        const std::string padding = packet(nested(999, std::string(1 << 20, 'x')));
        std::string compressed;
        const std::string bomb = packet(nested(50, zlibStream(padding, 9)));
        std::string references =
            packet(number(13, 1) + nested(12, nested(29, number(1, 1) + nested(2, std::string(1 << 18, 'x')))));
        for (int each = 0; each < 1000; ++each) {
            compressed += bomb;
            references += trackEvent(2, 3, nested(4, number(17, 1)));
        }
        // What follows a bomb in its packet earns it nothing.
        const std::string large = packet(nested(999, std::string(50 << 20, 'x')));
        const std::string padded = packet(nested(50, zlibStream(large, 6) + std::string(1 << 20, 'x')));
        for (const std::string &middle : {compressed, references, padded}) {
            const TracePtr trace = load(asBytes(instant(1, "before") + middle + instant(3, "beyond")));
            QCOMPARE(problemKinds(*trace), "limit");
            QCOMPARE(sliceList(*trace).back(), "before 1+instant");
        }
    }

    void nestingAndLengthsBeyondReasonCostOnlyTheirPacket()
    {
        std::string deep;
        for (int level = 0; level < 2000; ++level)
            deep = nested(11, deep);
        for (const std::string &hostile : {trackEvent(2, 3, nested(4, deep)), "\x0a" + varint(1ULL << 62)}) {
            const TracePtr trace = load(asBytes(instant(1, "a") + hostile + instant(3, "b")));
            QCOMPARE(sliceList(*trace), (Strings{"a 1+instant", "b 3+instant"}));
            QCOMPARE(problemKinds(*trace), "damaged");
        }
    }

    void aSnapshotOfTooManyClocksIsReported()
    {
        std::string clocks;
        for (int id = 1; id <= 17; ++id)
            clocks += clock(id, 5);
        QCOMPARE(problemKinds(*load(asBytes(instant(1, "a") + packet(nested(6, clocks))))), "limit");
    }

    void exportsReadBackExactly()
    {
        for (std::uint32_t seed = 0; seed < 100; ++seed) {
            const TracePtr trace = tangledTrace(seed, seed % 2 == 0 ? 0 : 1'734'718'370'141'123'457);
            QCOMPARE(sliceList(*load(asBytes(exported(*trace)))), sliceList(*trace));
            QCOMPARE(sliceList(*load(asBytes(exported(*trace, exports::writeChromeJson)))), sliceList(*trace));
        }
    }

    void negativeTimesAreShiftedToZero()
    {
        QCOMPARE(sliceList(*load(asBytes(exported(*tangledTrace(3, -50'000))))), sliceList(*tangledTrace(3, 0)));
    }

    void exportsCarryNamesArgumentsAndCounters()
    {
        TraceBuilder builder;
        const ProcessId process = builder.addProcess({Pid{7}, "app"});
        const TrackId thread = builder.addTrack({process, Tid{8}, "main"});
        const NetworkId network = builder.addNetwork({.process = process, .name = "net"});
        const LayerId layer = builder.addLayer(network, {.name = "conv\xFF", .backend = "CpuRef"});
        const SiteId inference = builder.addSite({builder.intern("Inference"), {}, SiteRole::Inference, network});
        const SpanId span = builder.addSpan({{0, 90}, inference, thread});
        builder.addSpan({{10, 20}, builder.addSite({{}, {}, SiteRole::Execution, network, layer}), thread},
                        std::array{SpanAttribute{builder.intern("kernel"), "3x3"}});
        builder.closeInference(network, span, 90);
        builder.addSample(builder.addCounter({.process = process, .name = "heap", .units = "B"}), {5, 2.5});
        const TracePtr original = builder.finish();

        const TracePtr trace = load(asBytes(exported(*original)));
        QCOMPARE(trace->title(ProcessId{0}) + trace->title(TrackId{0}), "app 7main 8");
        QCOMPARE(
            trace->attributesOf(SpanId{1}),
            (std::vector<Attribute>{{"inference", "0"}, {"kernel", "3x3"}, {"network", "net"}, {"backend", "CpuRef"}}));
        QCOMPARE(trace->counters.at(0).info.name + trace->counters[0].info.units, "heapB");
        QCOMPARE(trace->counters[0].samples[0], (Sample{5, 2.5}));

        const nlohmann::json events =
            nlohmann::json::parse(exported(*original, exports::writeChromeJson))["traceEvents"];
        QCOMPARE(events.at(3)["name"].get<std::string>(), "conv\uFFFD");
        QCOMPARE(events[3]["args"].dump(), R"({"backend":"CpuRef","inference":0,"kernel":"3x3","network":"net"})");
        QCOMPARE(events.at(4)["args"].dump(), R"({"value":2.5})");
    }

    void marksFromBeforeEveryCpuIsWholeAreLeftOut()
    {
        for (const int field : {9, 10}) {
            const auto bundle = [&](int cpu, int wholeFrom, const std::string &events) {
                return packet(nested(1, number(1, cpu) + number(field, wholeFrom) + events));
            };
            // The end of "early" and the begin of another span were on CPU 1, before 500.
            const TracePtr trace =
                load(asBytes(bundle(0, 50, print(100, 7, "B|7|early") + print(600, 7, "E|7")) +
                             bundle(1, 500, print(700, 7, "B|7|late")) + bundle(1, 700, print(740, 7, "E|7"))));
            QCOMPARE(sliceList(*trace), Strings{"late 700+40"});
            QCOMPARE(problemKinds(*trace), "lost-data unmatched-end");
        }
    }

    void machinesAreKeptApart()
    {
        const auto mark = [](int machine, int time, const std::string &payload) {
            return packet(nested(1, number(1, 0) + print(time, 7, payload)) + number(98, machine), 1 + machine);
        };
        const auto event = [](int machine, int time, int type, const std::string &name) {
            return trackEvent(time, type, nested(23, name), number(98, machine), 1 + machine);
        };
        for (const std::string &content :
             {mark(0, 10, "B|7|host") + mark(2, 15, "B|7|guest") + mark(0, 20, "E|7") + mark(2, 40, "E|7"),
              event(0, 10, 1, "host") + event(2, 15, 1, "guest") + event(0, 20, 2, "") + event(2, 40, 2, "")}) {
            const TracePtr trace = load(asBytes(content));
            QCOMPARE(sliceList(*trace), (Strings{"guest 15+25", "host 10+10"}));
            QCOMPARE(trace->title(NetworkId{1}), "Spans by name on machine 2");
            QVERIFY(trace->title(ProcessId{1}).find("on machine 2") != std::string::npos);
        }
    }

    void whatIsShortenedIsReported()
    {
        const std::string longText(2000, 'x');
        for (const std::string &content :
             {packet(nested(60, number(1, 5) + nested(2, longText))) + trackEvent(1, 3, number(11, 5)),
              trackEvent(1, 3, nested(22, longText) + nested(22, "second")),
              trackEvent(1, 3, nested(4, nested(10, longText) + nested(12, number(4, 1))))})
            QCOMPARE(problemKinds(*load(asBytes(content))), "limit");
    }

    void anExportKeepsItsSourcesWarnings()
    {
        const TracePtr source =
            load(asBytes(AtraceWriter().span(1, 2, "a").text() + "CPU:3 [LOST 1 EVENTS]\nCPU:3 [LOST 2 EVENTS]\n"));
        for (const auto write : {exports::writePerfetto, exports::writeChromeJson}) {
            const TracePtr once = load(asBytes(exported(*source, write)));
            QCOMPARE(problemKinds(*once), "lost-data");
            QCOMPARE(once->problems[0].count, 2U);
            QVERIFY(once->problems[0].message.ends_with(source->problems[0].message));
            QVERIFY(load(asBytes(exported(*once, write)))->problems == once->problems);
        }
    }

    void anExportedAsynchronousExecutionIsNotAddedAgain()
    {
        AtraceWriter writer;
        writer.span(1, 2, "[NN_LR_PE]ANeuralNetworksExecution_startCompute");
        const TracePtr original = writer.span(3, 9, "[NN_LR_PE]ANeuralNetworksEvent_wait").load();
        const TracePtr trace = load(asBytes(exported(*original)));
        QCOMPARE(sliceList(*trace), sliceList(*original));
        QCOMPARE(trace->networks.at(0).inferences.size(), 1U);
    }

    void samplesGiveTheirCounts()
    {
        SKIP_WITHOUT_SAMPLES();
        const TracePtr chrome = load(samplePath("perfetto/chrome.pftrace.zst"));
        QCOMPARE(chrome->spans.size(), 147'906U);
        QCOMPARE(load(samplePath("perfetto/test_trace.perfetto-trace.zst"))->nameOf(SpanId{0}), "Hello Trace");

        const TracePtr tree = load(samplePath("perfetto/nested_tracks.perfetto-trace"));
        Nanoseconds sum = 0;
        for (const SpanId span : tree->spans.ids())
            sum += tree->spans.time(span).duration();
        QCOMPARE(fmt::format("{} {} {}", tree->tracks.size(), tree->spans.size(), sum), "1364 1364 3624000000");

        const Result<TracePtr> gpu = loadFile(samplePath("perfetto/androidGpu.pftrace"));
        QVERIFY(!gpu && gpu.error().message.find("no slice or counter") != std::string::npos);
        const TracePtr scheduling = load(samplePath("perfetto/cpu_sampling.pftrace.zst"));
        QVERIFY(scheduling->spans.size() == 0 && scheduling->machine);
    }
};

QTEST_APPLESS_MAIN(PerfettoTest)
#include "tst_perfetto.moc"
