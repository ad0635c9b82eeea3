// Sound Arm NN streams, in every form that the protocol allows.

#include "app/export/stream_text.h"
#include "decoder/armnn/guid_coverage.h"
#include "decoder/armnn/stream_reader.h"
#include "model/statistics/statistics.h"
#include "support/printing.h"
#include "support/soundness.h"
#include "support/stream_generator.h"

#include <QTest>
#include <fmt/format.h>

#include <random>
#include <sstream>

using namespace layerline;
using namespace layerline::test;

Q_DECLARE_METATYPE(StreamOptions)

namespace {

const std::vector<Nanoseconds> durations{1, 200, 30, 4000, 50, 6};

// Each layer as name:backend<inputs=count/total.
std::string layersOf(const Trace &trace, NetworkId network = {})
{
    const NetworkStatistics statistics = computeStatistics(trace, network);
    std::string text;
    for (const LayerId id : trace[network].graph->ids()) {
        const Layer &layer = (*trace[network].graph)[id];
        text += fmt::format("{}:{}<", layer.name, layer.backend.value_or("-"));
        for (const LayerId input : layer.inputs)
            text += std::to_string(raw(input));
        text += fmt::format("={}/{} ", statistics[id].durations ? statistics[id].durations->count : 0,
                            statistics[id].total());
    }
    return text;
}

constexpr std::string_view threeDiamondRuns =
    "input:CpuRef<=3/3 conv:CpuRef<0=3/600 left:CpuRef<1=3/90 right:GpuAcc<1=3/12000 add:CpuRef<23=3/150 "
    "output:CpuRef<4=3/18 ";

void runThreeTimes(StreamWriter &writer, const WrittenNetwork &network)
{
    for (const Nanoseconds start : {10'000, 20'000, 30'000})
        writer.inference(network, start, durations);
}

std::string described(const TracePtr &trace)
{
    std::ostringstream out;
    armnn::describe(trace, out);
    return out.str();
}

void compareWithWritten(const Trace &trace, const std::vector<GeneratedNetwork> &written)
{
    QCOMPARE(problemKinds(trace) + findUnsoundness(trace), "");
    QCOMPARE(trace.networks.size(), written.size());
    for (const NetworkId network : trace.networkIds()) {
        const NetworkStatistics statistics = computeStatistics(trace, network);
        QCOMPARE(statistics.latency->count, written[raw(network)].inferences);
        QCOMPARE(statistics.latency->total, written[raw(network)].latencyTotal);
        QCOMPARE(toVector(statistics.layers | std::views::transform(&LayerStatistics::total)),
                 written[raw(network)].layerTotals);
    }
}

void orThrow(const Status &status)
{
    if (!status)
        throw std::runtime_error(status.error().message);
}

// Feeds the pieces, and pauses after each as a live connection does.
TracePtr loadLive(const std::vector<Buffer> &pieces, const std::function<void(TraceBuilder &)> &look = {})
{
    TraceBuilder builder;
    const std::unique_ptr<Reader> reader = armnn::makeStreamReader(builder);
    for (const Buffer &piece : pieces) {
        orThrow(reader->feed(piece));
        reader->flush();
        if (look)
            look(builder);
    }
    orThrow(reader->finish());
    return builder.finish();
}

void addDialects()
{
    QTest::addColumn<StreamOptions>("options");
    QTest::newRow("20.08") << StreamOptions();
    QTest::newRow("wide thread ids") << StreamOptions{.threadIdBytes = 8};
    QTest::newRow("20.02") << StreamOptions{.is2002 = true, .threadIdBytes = 8};
    QTest::newRow("20.02 on 32 bits") << StreamOptions{.is2002 = true};
    QTest::newRow("20.02 without labels") << StreamOptions{.is2002 = true, .declaresWellKnownLabels = false};
    QTest::newRow("20.02 on Android") << StreamOptions{.is2002 = true, .hashSalt = 0x1234'5678};
    QTest::newRow("Android") << StreamOptions{.hashSalt = 0x1234'5678};
    QTest::newRow("big-endian") << StreamOptions{.order = std::endian::big};
    QTest::newRow("sequence numbers") << StreamOptions{.hasSequenceNumbers = true};
    QTest::newRow("tiny packets") << StreamOptions{.packetBytes = 64};
}

} // namespace

class ArmnnTest : public QObject
{
    Q_OBJECT

private slots:
    void everyDialectGivesTheSameNetwork_data() { addDialects(); }
    void everyDialectGivesTheSameNetwork()
    {
        QFETCH(StreamOptions, options);
        StreamWriter writer(options);
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        const std::uint64_t thread = options.threadIdBytes == 8 ? 0xFFFF'7F12'3456'7740 : 0xFFFF'FFF0;
        writer.switchThread(thread);
        runThreeTimes(writer, network);
        writer.event(network.guid, "end_of_life", 40'000);
        const Buffer stream = writer.take();
        for (const TracePtr &trace : {load(stream), loadLive({stream})}) {
            QCOMPARE(problemKinds(*trace), "");
            QCOMPARE(layersOf(*trace), threeDiamondRuns);
            QCOMPARE(trace->threadsWithEvents(), (std::vector{Tid{4242}, Tid{thread}}));
            QCOMPARE(trace->title(ProcessId{}), "writer 4242");
            QCOMPARE(trace->lifetime(NetworkId{}), (TimeRange{1000, 40'000}));
            QCOMPARE(trace->networks[0].inferences[2].latency, 4287 + 70);
            QCOMPARE(trace->networks[0].graph->layers[0].guid, Guid{0});
            QCOMPARE(trace->drawnSpanCount(), 3U * 7 + 1);
        }
    }

    void threadsAndNetworksInterleave_data() { addDialects(); }
    void threadsAndNetworksInterleave()
    {
        QFETCH(StreamOptions, options);
        const ScratchFolder folder;
        const auto written =
            generateStream({.layers = 40, .inferences = 150, .threads = 5, .options = options}, folder / "capture");
        compareWithWritten(*load(folder / "capture"), written);
        if (options.order == std::endian::native)
            compareWithWritten(*loadLive(splitPackets(readFile(folder / "capture"))), written);
    }

    void resultDoesNotDependOnWhereTheBytesAreCut_data() { addDialects(); }
    void resultDoesNotDependOnWhereTheBytesAreCut()
    {
        QFETCH(StreamOptions, options);
        for (std::uint32_t seed = 1; seed <= 8; ++seed) {
            std::minstd_rand random(seed);
            Buffer stream =
                generateStream({.layers = 14, .inferences = seed == 1 ? 150U : 10U, .seed = seed, .options = options});
            // All but the first two are damaged, and some cut short as well.
            for (std::uint32_t harm = 2; harm < seed; ++harm) {
                const auto at = stream.begin() + static_cast<std::ptrdiff_t>(100 + random() % (stream.size() - 1000));
                if (harm % 2 == 0)
                    stream.erase(at, at + static_cast<std::ptrdiff_t>(random() % 500));
                else
                    std::generate_n(at, random() % 500, [&] { return static_cast<std::uint8_t>(random() % 5); });
            }
            stream.resize(stream.size() - (seed % 3 == 0 ? random() % 300 : 0));
            const std::string whole = fingerprint(*load(stream));
            for (const std::size_t longest : {seed == 1 ? 100 : 3, 5000, 40'000}) {
                TraceBuilder builder;
                const std::unique_ptr<Reader> reader = armnn::makeStreamReader(builder);
                for (Bytes rest = stream; !rest.empty();) {
                    // A copy, so that a sanitizer sees any use of it after the call.
                    const Bytes piece = rest.first(std::min(rest.size(), random() % longest));
                    QVERIFY(reader->feed(Buffer(piece.begin(), piece.end())));
                    rest = rest.subspan(piece.size());
                }
                QVERIFY(reader->finish());
                QVERIFY2(fingerprint(*builder.finish()) == whole, fmt::format("seed {}", seed).c_str());
            }
        }
    }

    // The short cut takes only whole executions in this machine's byte order, so the other order is the plain path.
    void theShortCutGivesWhatThePlainPathDoes()
    {
        for (std::uint32_t seed = 1; seed <= 6; ++seed) {
            StreamRecipe recipe{.layers = std::size_t{11} * seed,
                                .inferences = 200 / seed,
                                .threads = seed,
                                .networks = 1 + seed / 3,
                                .seed = seed};
            recipe.options = {.threadIdBytes = seed % 2 ? 4U : 8U, .packetBytes = 4096 - 500 * seed};
            const TracePtr fast = load(generateStream(recipe));
            recipe.options.order = std::endian::big;
            const TracePtr plain = load(generateStream(recipe));
            QVERIFY(fingerprint(*fast) == fingerprint(*plain));
            QVERIFY(described(fast) == described(plain));
        }
    }

    void theShortCutAllowsForThreadsThatTakeGuidsAtOnce()
    {
        const auto read = [](std::endian order) {
            StreamWriter writer({.order = order});
            const WrittenNetwork network = writer.begin().loadNetwork(branchingLayers(60));
            std::minstd_rand random(1);
            for (Nanoseconds time = 10'000; time < 30'000; time += 100) {
                const std::vector<Guid> workloads = writer.workloadsForInference(network);
                const Guid inference = writer.beginInference(network, time);
                for (const Guid workload : workloads) {
                    const Guid execution = writer.entity("workload_execution");
                    writer.link(inference, execution, "child");
                    writer.skipGuids(random() % 3 == 0 ? 2 : 0);
                    writer.link(workload, execution, "execution_of");
                    writer.event(execution, "start_of_life", ++time);
                    writer.event(execution, "end_of_life", time += 7);
                }
                writer.event(inference, "end_of_life", ++time);
                writer.commit();
            }
            return load(writer.take());
        };
        const TracePtr fast = read(std::endian::native);
        QVERIFY(fast->spans.size() > 2000);
        QVERIFY(described(fast) == described(read(std::endian::big)));
        QCOMPARE(problemKinds(*fast), "");
    }

    void anExecutionsGuidsAreCoveredAsSingleOnesAre()
    {
        for (std::uint32_t seed = 1; seed <= 4; ++seed) {
            std::minstd_rand random(seed);
            armnn::GuidCoverage fast;
            armnn::GuidCoverage plain;
            std::uint64_t counter = 1;
            for (ByteOffset offset = 0; offset < 4000; ++offset) {
                const auto take = [&](std::uint64_t count) {
                    counter += random() % 130 == 0 ? 1 + random() % (10U << 3 * seed) : 0;
                    return Guid{std::exchange(counter, counter + count)};
                };
                const armnn::Digest::Run run{take(6), take(2)};
                fast.markExecutions({&run, 1}, offset);
                const auto guids = armnn::ExecutionMessages::usualGuids(run.execution, run.endEvent);
                for (std::size_t at = 0; at < guids.size(); ++at) {
                    if (at == 0 || at == 4 || at == 6)
                        plain.markWatched(guids[at], offset);
                    else
                        plain.markRelationship(guids[at]);
                }
                const Guid asked{counter - random() % std::min<std::uint64_t>(counter, 3000)};
                QCOMPARE(fast.contains(asked), plain.contains(asked));
                if (random() % 300 == 0)
                    fast.prune();
            }
            QVERIFY(fast.losses(true) == plain.losses(true));
            QVERIFY(seed == 1 || !plain.losses(true).empty());
        }
    }

    void referencesResolveInAnyOrderOfPackets_data() { addDialects(); }
    void referencesResolveInAnyOrderOfPackets()
    {
        QFETCH(StreamOptions, options);
        if (options.order != std::endian::native)
            return;
        StreamWriter writer(options);
        const Buffer start = writer.begin().take();
        const WrittenNetwork network = writer.loadNetwork(diamondLayers());
        const Buffer structure = writer.take();
        runThreeTimes(writer, network);
        std::vector<Buffer> runs = splitPackets(writer.take());
        std::shuffle(runs.begin(), runs.end(), std::minstd_rand(1));
        const TracePtr trace = load(joined({start, joined(runs), structure}));
        QCOMPARE(problemKinds(*trace), "");
        QCOMPARE(layersOf(*trace), threeDiamondRuns);
        QCOMPARE(trace->spans.time(trace->networks[0].inferences[1].span).begin, 20'000);
    }

    void labelsMayComeAfterTheirUse()
    {
        StreamWriter writer({.hashSalt = 99});
        std::vector<Buffer> packets = splitPackets(writer.begin().take());
        const Buffer labels = std::exchange(packets.back(), {});
        runThreeTimes(writer, writer.loadNetwork(diamondLayers()));
        const TracePtr trace = load(joined({joined(packets), writer.take(), labels}));
        QCOMPARE(problemKinds(*trace) + layersOf(*trace), threeDiamondRuns);
    }

    void aSlowThreadMayHoldBackTheRestOfAnExecution()
    {
        for (std::size_t packetBytes = 300; packetBytes < 300 + 260; packetBytes += 12) {
            StreamWriter writer({.packetBytes = packetBytes});
            runThreeTimes(writer, writer.begin().loadNetwork(diamondLayers()));
            // Many pauses between two packets are as long a wait as megabytes from other threads.
            std::vector<Buffer> pieces;
            for (const Buffer &packet : splitPackets(writer.take())) {
                pieces.push_back(packet);
                pieces.resize(pieces.size() + (pieces.size() > 15 ? 40 : 0));
            }
            const TracePtr trace = loadLive(pieces);
            QCOMPARE(problemKinds(*trace) + layersOf(*trace), threeDiamondRuns);
        }
    }

    void aLateActivationGivesEachLayerItsOwnWorkload()
    {
        StreamWriter writer({.packetBytes = 300});
        runThreeTimes(writer, writer.begin().reportNetworkLate(diamondLayers()));
        const Buffer stream = writer.take();
        for (const TracePtr &trace : {load(stream), loadLive(splitPackets(stream))}) {
            QCOMPARE(problemKinds(*trace) + layersOf(*trace), threeDiamondRuns);
            QVERIFY(!trace->lifetime(NetworkId{}));
        }
    }

    void aLateReportThatIsCutShortIsNotGuessedAt()
    {
        for (const std::size_t layersReported : {2, 4}) {
            StreamWriter writer;
            const WrittenNetwork network = writer.begin().reportNetworkLate(diamondLayers(), layersReported);
            const Guid inference = writer.beginInference(network, 100);
            writer.execution(inference, *network.workloads[1], {110, 120});
            writer.event(inference, "end_of_life", 130);
            const TracePtr trace = load(writer.take());
            QCOMPARE(problemKinds(*trace), "ambiguous-workloads");
            QCOMPARE(computeStatistics(*trace, NetworkId{}).layerTotal, 0);
            QCOMPARE(trace->spans.size(), 2U);
        }
    }

    void repeatedMetadataAndASecondActivationChangeNothing()
    {
        StreamWriter writer;
        writer.metadata();
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        writer.inference(network, 10'000, durations);
        writer.skipGuids(100'000);
        writer.metadata();
        writer.activate();
        writer.entity("network", network.guid);
        writer.attribute(writer.entity("layer", network.layers[1]), "name", "conv");
        writer.link(network.layers[0], network.layers[1], "connection");
        writer.inference(network, 20'000, durations);
        writer.packet(0x7F00'0000, Buffer(21, 0xAB)); // Of a family yet to come.
        writer.inference(network, 30'000, durations);
        const TracePtr trace = load(writer.take());
        QCOMPARE(problemKinds(*trace) + layersOf(*trace), threeDiamondRuns);
        QCOMPARE(trace->processes.size(), 1U);
        QVERIFY(trace->notes.at(0).ends_with("were skipped."));
    }

    void joinedCapturesAreProcessesOfTheirOwnOrAProblem()
    {
        const auto capture = [](StreamOptions options) {
            StreamWriter writer(options);
            runThreeTimes(writer, writer.begin().loadNetwork(diamondLayers()));
            return writer.take();
        };
        const TracePtr trace = load(joined({capture({.pid = 1}), capture({.pid = 2, .is2002 = true})}));
        QCOMPARE(problemKinds(*trace) + layersOf(*trace, NetworkId{1}), threeDiamondRuns);
        QCOMPARE((*trace)[trace->networks[1].info.process].pid, Pid{2});
        QVERIFY(problemKinds(*load(joined({capture({}), capture({})}))).starts_with("joined-captures"));
    }

    void layersAreKnownByGuidAndAnEdgeCanRepeat()
    {
        StreamWriter writer;
        const auto network =
            writer.begin().loadNetwork({{"type", {}}, {"same", {0, 0}}, {"same", {1, 0}}, {"a\nb", {2}}});
        writer.inference(network, 2000, durations);
        QCOMPARE(layersOf(*load(writer.take())),
                 "type:CpuRef<=1/1 same:CpuRef<00=1/200 same:CpuRef<10=1/30 a\nb:CpuRef<2=1/4000 ");
    }

    void aBackendsOwnEntitiesAreKeptAndDrawn()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        writer.attribute(network.layers[1], "kernel", "winograd");
        runThreeTimes(writer, network);
        const Guid job = writer.entity("dma_job");
        writer.attribute(job, "name", "upload");
        writer.attribute(job, "bytes", "4096");
        writer.link(*network.workloads[1], job, "");
        writer.eventClass("stall");
        writer.event(job, "start_of_life", 35'000);
        writer.event(job, "stall", 35'050);
        writer.event(job, "end_of_life", 35'100);
        const TracePtr trace = load(writer.take());
        QCOMPARE(problemKinds(*trace) + layersOf(*trace), threeDiamondRuns);
        QCOMPARE(trace->networks[0].graph->layers[1].attributes, (std::vector<Attribute>{{"kernel", "winograd"}}));
        const std::string text = fingerprint(*trace);
        QVERIFY2(text.find("span stall 35050 35050 2 dma_job (Thread 4242) layer 1") != text.npos, text.c_str());
        QVERIFY2(text.find("span upload 35000 35100 0 dma_job (Thread 4242) layer 1") != text.npos, text.c_str());
        QVERIFY(described(trace).find(fmt::format("child: Entity [{}] bytes = 4096 name = upload type = dma_job",
                                                  raw(job))) != text.npos);
    }

    void countersHaveCoresMultipliersAndUnits()
    {
        for (const std::endian order : {std::endian::little, std::endian::big}) {
            StreamWriter writer({.order = order});
            writer.begin({{4, "Inferences run", "inferences"}, {10, "Clock", "", 2, 0.5, true}});
            writer.counterSample(200, {{4, 3}, {11, 0xFFFF'FFFF}});
            writer.counterSample(100, {{4, 2}, {99, 1}});
            writer.counterSample(300, {{10, 8}}, Guid{5});
            const TracePtr trace = load(writer.take());
            std::string text = problemKinds(*trace);
            for (const Counter &counter : trace->counters) {
                text += fmt::format("{} [{}] {} from {}: {}; ", counter.info.name, counter.info.units,
                                    counter.info.isDelta ? "delta" : "absolute", counter.samples.front().time,
                                    counter.sum());
            }
            QCOMPARE(text, "Inferences run [inferences] delta from 100: 5; Clock (core 0) [] absolute from 300: 4; "
                           "Clock (core 1) [] absolute from 200: 2147483647.5; Counter 99 [] absolute from 100: 1; ");
        }
    }

    void nothingGrowsWithInferencesOnceTheirSpansAreEvicted()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        std::vector<Buffer> pieces;
        for (Nanoseconds start = 10'000; pieces.size() < 300; start += 10'000) {
            writer.inference(network, start, durations);
            const Guid job = writer.entity("dma_job");
            writer.link(*network.workloads[1], job, "execution_of");
            writer.event(job, "start_of_life", start);
            writer.event(job, "end_of_life", start + 5);
            pieces.push_back(writer.take());
        }
        std::vector<std::size_t> sizes;
        const TracePtr trace = loadLive(pieces, [&](TraceBuilder &builder) {
            builder.evictOldest(builder.spanCount() - std::min<std::size_t>(builder.spanCount(), 80));
            const TracePtr snapshot = builder.snapshot();
            sizes.push_back(snapshot->facts.size() + snapshot->sites.size() + snapshot->tracks.size());
        });
        QCOMPARE(sizes.back(), sizes[20]);
        QCOMPARE(problemKinds(*trace) + findUnsoundness(*trace), "");
        QCOMPARE(trace->networks[0].inferences.size(), 10U);
        QCOMPARE(trace->networks[0].inferences.endRow(), 300U);
    }
};

QTEST_GUILESS_MAIN(ArmnnTest)
#include "tst_armnn.moc"
