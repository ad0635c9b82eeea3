#include "model/analysis/explanation.h"
#include "support/files.h"
#include "support/profile_writer.h"
#include "support/stream_writer.h"

#include <QTest>

using namespace layerline;
using namespace layerline::test;

namespace {

// An input, layers that each read the one before, and an output.
std::vector<LayerSpec> chainOf(std::size_t count, const std::string &backend)
{
    std::vector<LayerSpec> layers{{"input", {}, backend}};
    for (std::size_t at = 0; at <= count; ++at)
        layers.push_back({at == count ? "output" : "layer" + std::to_string(at + 1), {at}, backend});
    return layers;
}

SummaryPtr summaryOf(Bytes content)
{
    return summarise(Document(load(content))).at(0);
}

std::string kindsOf(const Summary &summary)
{
    std::string kinds;
    for (const Finding &found : summary.findings)
        kinds.append(found.kind) += ' ';
    return kinds;
}

Buffer streamOf(const std::vector<LayerSpec> &layers, const std::vector<Nanoseconds> &durations)
{
    StreamWriter writer;
    const WrittenNetwork network = writer.begin().loadNetwork(layers);
    for (Nanoseconds run = 1; run <= 10; ++run)
        writer.inference(network, run * 1'000'000'000, durations);
    return writer.take();
}

// 40 layers of 10 µs. `pause` says how long the thread stops after a layer.
SummaryPtr withPauses(const std::function<Nanoseconds(std::size_t layer)> &pause)
{
    StreamWriter writer;
    const WrittenNetwork network = writer.begin().loadNetwork(chainOf(38, "CpuAcc"));
    Nanoseconds now = 1'000'000;
    for (int run = 0; run < 10; ++run) {
        const std::vector<Guid> workloads = writer.workloadsForInference(network);
        writer.commit();
        const Guid inference = writer.beginInference(network, now);
        for (std::size_t layer = 0; layer < workloads.size(); ++layer) {

            const Guid execution = writer.beginExecution(inference, workloads[layer], now);
            writer.event(execution, "end_of_life", now += 10'000);
            now += pause(layer);
        }
        writer.event(inference, "end_of_life", now);
        writer.commit();
    }
    return summaryOf(writer.take());
}

} // namespace

class ArmNnConclusionsTest : public QObject
{
    Q_OBJECT

private slots:
    void aGpuStreamBlamesNoLayer()
    {
        const SummaryPtr summary = summaryOf(streamOf(chainOf(4, "GpuAcc"), {50, 900, 50, 50, 50, 20'000'000}));
        QCOMPARE(kindsOf(*summary), "launch-times ");
        QVERIFY(summary->findings[0].layers.empty());
        QCOMPARE(summary->statistics.share(LayerId{5}), 0.0);
        QVERIFY(!summary->criticalPathGain);
    }

    void thePlantedLayerAndFallbacksAreFound()
    {
        std::mt19937 random(13);
        for (int round = 0; round < 30; ++round) {
            const std::size_t count = 6 + random() % 6;
            std::vector<LayerSpec> layers = chainOf(count, "CpuAcc");
            std::vector<Nanoseconds> durations(layers.size(), 10'000);
            const std::size_t planted = 1 + random() % count;
            durations[planted] = 1'000'000;
            std::vector<LayerId> fellBack;
            for (std::size_t at = 1; at <= count; ++at) {
                if (at == 1 || (at != 2 && random() % 3 == 0))
                    layers[at].backend = round % 2 == 0 ? "AcmeNpu" : "EthosNAcc";
                else
                    fellBack.push_back(toId<LayerId>(at));
            }
            const SummaryPtr summary = summaryOf(streamOf(layers, durations));
            QCOMPARE(summary->groups(Grouping::None)[0].layers, std::vector{toId<LayerId>(planted)});
            QCOMPARE(summary->findings.size(), 2U);
            std::vector<LayerId> found =
                std::ranges::find(summary->findings, finding::fallback, &Finding::kind)->layers;
            std::ranges::sort(found);
            QCOMPARE(found, fellBack);
        }
    }

    void aWorkloadOfAnotherBackendIsTheAccelerators()
    {
        for (const auto &[label, backend] : {std::pair("c_AcmeNpuDepthwiseConvolution2dWorkload_Execute", "AcmeNpu"),
                                             {"EthosNPreCompiledWorkload_Execute", "EthosNAcc"},
                                             {"MysteryWorkload_Execute", "Unknown backend"}}) {
            const SummaryPtr summary = summaryOf(asBytes(twoLayerProfile({0, 200}, label)));
            QCOMPARE(summary->graph().layers[0].backend, backend);
            QCOMPARE(kindsOf(*summary).find("reference-backend"), std::string::npos);
            QCOMPARE(std::ranges::find(summary->findings, finding::fallback, &Finding::kind)->layers,
                     std::vector{LayerId{1}});
        }
    }

    void anAsynchronousInferenceLastsUntilItsWorkEnds()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(chainOf(40, "CpuAcc"));
        for (Nanoseconds run = 1; run <= 4; ++run) {
            const Nanoseconds start = run * 1'000'000;
            const Guid inference = writer.beginInference(network, start);
            writer.event(inference, "end_of_life", start + 4);
            for (Nanoseconds layer = 1; layer <= (run == 4 ? 7 : 40); ++layer)
                writer.execution(inference, *network.workloads[layer],
                                 {start + layer * 1000, start + layer * 1000 + 990});
            writer.commit();
        }
        const SummaryPtr summary = summaryOf(writer.take());
        QCOMPARE(summary->statistics.latency->count, 3U);
        QCOMPARE(summary->statistics.latency->min, 40'990);
        QCOMPARE(problemKinds(*summary->trace), "truncated");
        QCOMPARE(summary->trace->facts.events.back().time, 4'000'004);
    }

    void aPauseIsTheProfilersOnlyWhereItsBufferWasFull()
    {
        QCOMPARE(kindsOf(*withPauses([](std::size_t) { return 100; })), "");
        QCOMPARE(kindsOf(*withPauses([](std::size_t) { return 5000; })), "profiling-cost ");
        QCOMPARE(kindsOf(*withPauses([](std::size_t layer) { return layer == 6 ? 400'000 : 100; })), "gaps ");
        // The buffer fills as the 16th execution is declared, before its start is stamped.
        const SummaryPtr handedOver = withPauses([](std::size_t layer) { return layer == 14 ? 400'000 : 100; });
        QCOMPARE(kindsOf(*handedOver), "profiling-cost ");
        QVERIFY(handedOver->findings[0].evidence.starts_with("Whenever its buffer is full"));
    }
};

QTEST_GUILESS_MAIN(ArmNnConclusionsTest)
#include "tst_armnn_conclusions.moc"
