// Damaged Arm NN streams, and what the loader of every format does with compression, mistakes and limits.

#include "app/export/stream_text.h"
#include "decoder/io/file_source.h"
#include "decoder/loader.h"
#include "model/graph/layout.h"
#include "model/platform/memory.h"
#include "model/statistics/statistics.h"
#include "support/atrace_writer.h"
#include "support/printing.h"
#include "support/soundness.h"
#include "support/stream_generator.h"

#include <QStringEncoder>
#include <QTest>
#include <fmt/format.h>

#include <fstream>
#include <random>
#include <sstream>
#include <sys/stat.h>
#include <thread>

using namespace layerline;
using namespace layerline::test;

namespace {

const std::vector<Nanoseconds> durations(6, 100);

// Ten inferences of the diamond, of three packets each: the input's workload, the output's, and the rest.
struct Capture {
    std::vector<Buffer> packets;

    Capture()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin({{.name = "Cycles"}}).loadNetwork(diamondLayers());
        for (Nanoseconds index = 1; index <= 10; ++index)
            writer.inference(network, index * 10'000, durations);
        packets = splitPackets(writer.take());
    }

    std::size_t packetOf(std::size_t inference) const { return packets.size() - 1 - 3 * (9 - inference); }
    ByteOffset offsetOf(std::size_t packet) const
    {
        return joined({packets.begin(), packets.begin() + static_cast<std::ptrdiff_t>(packet)}).size();
    }
};

std::size_t inferencesOf(const Trace &trace)
{
    return trace.networks.empty() ? 0 : trace.networks[0].inferences.size();
}

const Problem &problemOf(const Trace &trace, std::string_view kind)
{
    return trace.problems.at(std::ranges::find(trace.problems, kind, &Problem::kind) - trace.problems.begin());
}

bool mentions(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

std::string refusalOf(const Result<TracePtr> &trace)
{
    return trace ? "not refused" : trace.error().message;
}

void overwrite(Buffer &bytes, std::size_t position, std::uint32_t word)
{
    std::memcpy(&bytes.at(position), &word, sizeof(word));
}

std::string profilerLog(const std::string &layer)
{
    return "Event Sequence - Name |\nEnqueueWorkload 9.0 1.0 10.0 Unknown\n" + layer +
           "_RefPadWorkload_Execute 2.0 2.0 4.0 CpuRef\nEvent Stats - Name |\n";
}

Buffer compressed(const std::string &program, Bytes content)
{
    const ScratchFolder folder;
    const std::string output = runProgram(program, {"-1", "-c", folder.write("plain", content)}).output;
    return {output.begin(), output.end()};
}

} // namespace

class BadInputTest : public QObject
{
    Q_OBJECT

    const ScratchFolder m_folder;

private slots:
    void aCutAnywhereKeepsWhatCameBeforeAndNamesThePacket()
    {
        const Capture capture;
        const Buffer stream = joined(capture.packets);
        for (std::size_t packet = capture.packetOf(7) + 1; packet < capture.packets.size(); ++packet) {
            const ByteOffset start = capture.offsetOf(packet);
            for (std::size_t kept = 1; kept < capture.packets[packet].size(); kept += kept < 20 ? 1 : 7) {
                const TracePtr trace = load(Bytes(stream).first(start + kept));
                QCOMPARE(problemKinds(*trace) + findUnsoundness(*trace), "truncated");
                QCOMPARE(trace->problems[0].offset, start);
                QCOMPARE(inferencesOf(*trace), packet > capture.packetOf(8) ? 9U : 8U);
            }
        }
    }

    void anInferenceThatNeverEndsIsDrawnButNotCounted()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        const Guid inference = writer.beginInference(network, 2000);
        writer.execution(inference, *network.workloads[1], {2100, 2200});
        writer.beginExecution(inference, *network.workloads[2], 2300);
        const TracePtr trace = load(writer.take());
        QCOMPARE(problemKinds(*trace), "truncated");
        QCOMPARE(trace->spans[SpanId{0}].state, SpanState::Unfinished);
        QCOMPARE(trace->spans.time(SpanId{0}), (TimeRange{2000, 2300}));
        QCOMPARE(trace->spans.size(), 3U);
        QCOMPARE(inferencesOf(*trace), 0U);
        QCOMPARE(computeStatistics(*trace, NetworkId{}).layerTotal, 100);
    }

    void readingResumesAtTheNextSoundPacket()
    {
        struct Harm {
            const char *name;
            std::function<void(Buffer &)> apply;
            std::size_t inferencesLeft;
        };
        const std::vector<Harm> harms{
            {"impossible length", [](Buffer &packet) { overwrite(packet, 4, 0xFFFF'FFFF); }, 9},
            {"length past the end", [](Buffer &packet) { overwrite(packet, 4, 0xFF'FFFF); }, 10},
            {"length too long", [](Buffer &packet) { packet[5] += 2; }, 10},
            {"length too short", [](Buffer &packet) { packet[5] -= 2; }, 9},
            {"garbled header", [](Buffer &packet) { overwrite(packet, 0, 0x5A5A'5A5A); }, 9},
            {"unknown message", [](Buffer &packet) { overwrite(packet, 8, 77); }, 9},
            {"bytes missing", [](Buffer &packet) { packet.erase(packet.begin() + 601, packet.begin() + 900); }, 9},
            {"end missing", [](Buffer &packet) { packet.resize(1001); }, 9},
            {"zeros inside", [](Buffer &packet) { std::fill_n(packet.begin() + 500, 512, 0); }, 9},
            {"zeros before", [](Buffer &packet) { packet.insert(packet.begin(), 4096, 0); }, 10},
            {"a log line before", [](Buffer &packet) { packet.insert(packet.begin(), 33, 'x'); }, 10},
        };
        for (const Harm &harm : harms) {
            Capture capture;
            const std::size_t packet = capture.packetOf(4);
            harm.apply(capture.packets[packet]);
            const TracePtr trace = load(joined(capture.packets));
            QVERIFY2(inferencesOf(*trace) == harm.inferencesLeft && mentions(problemKinds(*trace), "damaged"),
                     harm.name);
            const ByteOffset offset = *problemOf(*trace, problem::damaged).offset;
            QVERIFY2(capture.offsetOf(packet) <= offset && offset < capture.offsetOf(packet + 1), harm.name);
            const ByteOffset resumed =
                capture.offsetOf(packet + 1) -
                (mentions(harm.name, "before") ? capture.packets[capture.packetOf(5)].size() : 0);
            QVERIFY2(mentions(problemOf(*trace, problem::damaged).message, fmt::format("byte {}.", resumed)),
                     harm.name);
        }
    }

    void randomDamageCostsOnlyItsPartAndIsAlwaysReported()
    {
        const Buffer stream = generateStream({.layers = 20, .inferences = 30, .threads = 1, .networks = 1});
        for (unsigned seed = 1; seed <= 300; ++seed) {
            std::minstd_rand random(seed);
            Buffer damaged = stream;
            const auto at = damaged.begin() + static_cast<std::ptrdiff_t>(20'000 + random() % (stream.size() - 30'000));
            const std::size_t count = 41 + random() % 2000;
            if (seed % 3 == 0)
                damaged.erase(at, at + static_cast<std::ptrdiff_t>(count));
            else if (seed % 3 == 1)
                damaged.insert(at, count, static_cast<std::uint8_t>(seed % 2 ? 0 : random()));
            else
                std::generate_n(at, count, [&] { return static_cast<std::uint8_t>(random() >> 8); });
            const TracePtr trace = load(damaged);
            QVERIFY2(!trace->problems.empty() && inferencesOf(*trace) >= 28, std::to_string(seed).c_str());
            QVERIFY2(!mentions(problemKinds(*trace), "truncated"), std::to_string(seed).c_str());
            QCOMPARE(findUnsoundness(*trace), "");
            QVERIFY2(trace->extent.duration() < 1'000'000'000 && trace->threadsWithEvents().size() == 2,
                     std::to_string(seed).c_str());
        }
    }

    void unreadableOpeningPacketsLeaveTheTimelineReadable()
    {
        for (const auto &[packet, position, kind] :
             {std::tuple(0, 36, "metadata"), {1, 28, "counter-directory"}, {2, 11, "damaged"}, {0, 0, "damaged"}}) {
            Capture capture;
            overwrite(capture.packets[packet], position, 0x7FFF'FFF1);
            const TracePtr trace = load(joined(capture.packets));
            QCOMPARE(problemKinds(*trace), kind);
            QCOMPARE(trace->problems[0].offset, capture.offsetOf(packet));
            QCOMPARE(inferencesOf(*trace), 10U);
            QCOMPARE(trace->processes.at(0).pid, Pid{4242});
        }
    }

    void everyLostPacketIsReported()
    {
        const Buffer stream = generateStream({.layers = 40, .inferences = 12});
        const std::vector<Buffer> whole = splitPackets(stream);
        for (std::size_t lost = 4; lost + 1 < whole.size(); ++lost) {
            std::vector<Buffer> packets = whole;
            packets[lost].clear();
            const TracePtr trace = load(joined(packets));
            QVERIFY2(mentions(problemKinds(*trace), "lost-data") || mentions(problemKinds(*trace), "truncated"),
                     std::to_string(lost).c_str());
            QCOMPARE(findUnsoundness(*trace), "");
        }
    }

    void wholeLostInferencesShowAsAJumpInGuids()
    {
        Capture capture;
        const std::size_t first = capture.packetOf(3) + 1;
        for (std::size_t packet = first; packet <= capture.packetOf(4); ++packet)
            capture.packets[packet].clear();
        const TracePtr trace = load(joined(capture.packets));
        QCOMPARE(problemKinds(*trace), "lost-data");
        QCOMPARE(trace->problems[0].offset, capture.offsetOf(first));
        QCOMPARE(inferencesOf(*trace), 9U);
    }

    void anEndBeforeItsStartIsLeftOut()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        writer.inference(network, 2000, std::vector<Nanoseconds>{100, 100, -5, 100, 100, 100});
        writer.event(writer.beginInference(network, 5000), "end_of_life", 4000);
        writer.event(network.guid, "end_of_life", 10);
        const TracePtr trace = load(writer.take());
        QCOMPARE(problemKinds(*trace) + findUnsoundness(*trace), "end-before-start");
        QCOMPARE(trace->problems[0].count, 3U);
        QCOMPARE(computeStatistics(*trace, NetworkId{}).layerTotal, 500);
        QCOMPARE(inferencesOf(*trace), 1U);
    }

    void cyclesDoNoHarm()
    {
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
        writer.link(network.layers[4], network.layers[1], "connection");
        writer.link(network.layers[2], network.layers[2], "connection");
        writer.link(network.layers[1], network.guid, "child");
        const std::array own{writer.entity("hen"), writer.entity("egg")};
        writer.link(own[0], own[1], "child");
        writer.link(own[1], own[0], "execution_of");
        writer.inference(network, 2000, durations);
        const TracePtr trace = load(writer.take());
        QCOMPARE(computeStatistics(*trace, NetworkId{}).layerTotal, 600);
        QCOMPARE(layOutGraph(*trace->networks[0].graph).nodes.size(), 6U);
        std::ostringstream out;
        armnn::describe(trace, out);
        QVERIFY(mentions(out.str(), "type = hen\n   child: Entity"));
    }

    void eachMistakenFileHasItsOwnAdvice()
    {
        StreamWriter incoming;
        incoming.packet(raw(armnn::PacketKind::Acknowledgement), {});
        incoming.packet(raw(armnn::PacketKind::CounterSelection), Buffer(6, 1));
        const Buffer stream = joined(Capture().packets);
        const auto text = [](std::string_view bytes) { return Buffer(bytes.begin(), bytes.end()); };
        for (const auto &[content, advice] : std::vector<std::pair<Buffer, std::string>>{
                 {{}, "The file is empty"},
                 {compressed("gzip", {}), "The file is empty"},
                 {text("Dear diary"), "The format is unknown"},
                 {incoming.take(), "m_OutgoingCaptureFile"},
                 {Buffer(stream.begin(), stream.begin() + 30), "cut short"},
                 {joined({text("PK\x03\x04"), stream}), "archive cannot be read"},
                 {text(" \r\n"), "The file is empty"},
                 {compressed("zstd", compressed("gzip", stream)), "compressed twice"},
                 {text("....TFL3"), "--model"},
                 {text("\x08\x09\x12\x07pytorch"), "ONNX model"},
                 {text("\x1f\x8b and then not gzip"), "compressed data is damaged"}}) {
            const std::string message = refusalOf(loadFile(m_folder.write("mistake", content)));
            QVERIFY2(message.starts_with((m_folder / "mistake: ").string()) && mentions(message, advice),
                     message.c_str());
        }
        const auto unknown = QString::fromStdString(refusalOf(loadBytes(text("Dear diary"))));
        QCOMPARE(unknown.count("trtexec"), 1);
        QCOMPARE(unknown.count("Chrome"), 1);
        QVERIFY(mentions(refusalOf(loadFile(m_folder / "absent")), "No such file"));
        QVERIFY(mentions(refusalOf(loadFile(m_folder / "")), "folder"));

        StreamWriter timelineOff;
        timelineOff.metadata();
        timelineOff.counterDirectory({});
        QVERIFY(mentions(problemOf(*load(timelineOff.take()), "timeline-off").message, "m_TimelineEnabled"));
    }

    void compressionChangesNothingAndACutKeepsTheStart()
    {
        const Buffer stream = generateStream({.inferences = 200, .networks = 1});
        const std::string expected = fingerprint(*load(stream));
        for (const char *program : {"gzip", "zstd"}) {
            // Two members, as `cat` makes of two files.
            Buffer packed = joined(
                {compressed(program, Bytes(stream).first(1001)), compressed(program, Bytes(stream).subspan(1001))});
            QVERIFY(fingerprint(*load(m_folder.write("packed", packed))) == expected);

            const TracePtr cut = load(m_folder.write("packed", Bytes(packed).first(packed.size() / 2)));
            QCOMPARE(problemKinds(*cut), "truncated");
            QVERIFY(mentions(fingerprint(*cut), "The compressed data is cut short."));
            QVERIFY(inferencesOf(*cut) > 85 && inferencesOf(*cut) < 115);

            packed.back() ^= 1; // Of a checksum.
            const TracePtr doubtful = load(m_folder.write("packed", packed));
            QVERIFY(mentions(problemOf(*doubtful, problem::damaged).message, "compressed data is damaged"));
            QCOMPARE(inferencesOf(*doubtful), 200U);
        }
    }

    void anArchiveOfOneFileIsThatFile()
    {
        const ScratchFolder folder;
        const Buffer stream = generateStream({.inferences = 100, .networks = 1});
        const std::string expected = fingerprint(*load(stream));
        std::filesystem::create_directories(folder / "run");
        folder.write("run/capture", stream);
        folder.write("run/._capture", asBytes("from macOS"));
        folder.write("packed", compressed("gzip", stream));
        folder.write("notes", asBytes("Dear diary"));
        const auto made = [&](const std::string &script) {
            runProgram("sh", {"-c", "cd \"$0\" && " + script, folder / ""});
            return loadFile(folder / "out");
        };
        for (const char *script : {"tar cf out run", "tar czf out run", "tar cf out packed",
                                   "cmake -E tar cf out --format=zip run", "zstd -q --long=31 <run/capture >out"})
            QVERIFY2(fingerprint(*made(script).value()) == expected, script);
        for (const char *script : {"tar cf out run notes", "cmake -E tar cf out --format=zip notes run"})
            QVERIFY2(mentions(refusalOf(made(script)), "several files"), script);
        QVERIFY(mentions(refusalOf(made("tar cf out notes")), "out: notes: The format is unknown"));
        const TracePtr cut = made("tar c run/capture | head -c 1000000 >out").value();
        QVERIFY(mentions(problemKinds(*cut), "damaged") && inferencesOf(*cut) > 20);
    }

    void aPipeIsReadLikeAFile()
    {
        const Buffer stream = generateStream({.networks = 1});
        QCOMPARE(::mkfifo((m_folder / "pipe").c_str(), 0600), 0);
        const std::jthread writer([&] { m_folder.write("pipe", stream); });
        QCOMPARE(inferencesOf(*load(m_folder / "pipe")), 100U);
    }

    void stoppingEarlyKeepsWhatWasReadAndSaysWhy()
    {
        generateStream({.inferences = 400, .networks = 1}, m_folder / "long");
        const std::stop_source stop;
        const auto stopHalfWay = [&](std::optional<double> fraction) {
            if (fraction > 0.5)
                stop.request_stop();
        };
        const TracePtr cancelled =
            loadFile(m_folder / "long", {.stop = stop.get_token(), .onProgress = stopHalfWay}).value();
        QCOMPARE(problemKinds(*cancelled) + findUnsoundness(*cancelled), "cancelled");
        QVERIFY(cancelled->isComplete && inferencesOf(*cancelled) > 190 && inferencesOf(*cancelled) < 260);

        const TracePtr starved = loadFile(m_folder / "long", {.memoryLimit = 0}).value();
        QCOMPARE(problemKinds(*starved) + findUnsoundness(*starved), "out-of-memory");
        QCOMPARE(starved->problems[0].offset, recognitionBytes);
        QVERIFY(inferencesOf(*starved) > 30);
    }

    void theTightestControlGroupSetsTheLimit()
    {
        const ScratchFolder folder;
        const auto write = [&](const std::string &name, std::string_view text) {
            std::filesystem::create_directories((folder / name).parent_path());
            folder.write(name, asBytes(text));
        };
        QCOMPARE(controlGroupLimit(folder / ""), std::nullopt);
        write("proc/self/cgroup", "0::/user/app\n");
        write("sys/fs/cgroup/user/app/memory.max", "max\n");
        write("sys/fs/cgroup/user/memory.max", "9000\n");
        QCOMPARE(controlGroupLimit(folder / ""), 9000U);
        // A version 1 container sees its own group at the top.
        write("proc/self/cgroup", "5:cpu,cpuacct:/user\n4:memory:/docker/a:b\n");
        write("sys/fs/cgroup/memory/memory.limit_in_bytes", "70000\n");
        QCOMPARE(controlGroupLimit(folder / ""), 70000U);
    }

    void textIsDecodedOnceForEveryFormat()
    {
        const std::string name = "é→𝛼";
        std::string events = "[";
        for (int time = 0; time < 30'000; ++time)
            events += fmt::format(R"({{"ph":"X","name":"{}","ts":{},"dur":1}},)", name, time);
        for (const std::string &text : {events, AtraceWriter().span(1, 2, name).text(), profilerLog(name)}) {
            const std::string expected = fingerprint(*load(asBytes(text)));
            QVERIFY(mentions(expected, name));
            for (const auto encoding : {QStringEncoder::Utf8, QStringEncoder::Utf16LE, QStringEncoder::Utf16BE}) {
                const QByteArray saved =
                    QStringEncoder(encoding, QStringEncoder::Flag::WriteBom)(QString::fromStdString(text));
                const Buffer bytes(saved.begin(), saved.end());
                QVERIFY(fingerprint(*load(bytes)) == expected);
                QVERIFY(fingerprint(*load(compressed("gzip", bytes))) == expected);
            }
        }
    }

    void aLongTextGoesToTheFormatThatItHolds()
    {
        std::string log =
            "Warning: Layer of type Pad is not supported on requested backend GpuAcc (why), falling back\n";
        while (log.size() < 3 * recognitionBytes - 100)
            log += "Info: another line\n";
        QVERIFY(mentions(refusalOf(loadBytes(asBytes(log))), "The format is unknown"));
        QVERIFY(mentions(refusalOf(loadBytes(asBytes(log + "Info: ArmNN v33\n"))), "with -e"));
        QCOMPARE(load(asBytes(log + AtraceWriter().span(1, 2, "a").text()))->format, "atrace");
        // The heading lies across two blocks.
        log.resize(3 * recognitionBytes - 5, '\n');
        const TracePtr trace = load(asBytes(log + profilerLog("a")));
        QCOMPARE(trace->networks.at(0).inferences[0].latency, 9000);
        QVERIFY(mentions(trace->notes.at(0), "GpuAcc refused 1 layer of type Pad"));
    }
};

QTEST_GUILESS_MAIN(BadInputTest)
#include "tst_bad_input.moc"
