#include "app/export/llcap_writer.h"
#include "decoder/armnn/execution_messages.h"
#include "decoder/formats/llcap/filter.h"
#include "decoder/loader.h"
#include "support/proto_writer.h"
#include "support/raw_recording.h"
#include "support/stream_generator.h"
#include "support/stream_writer.h"

#include <QTest>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>
#include <sstream>

using namespace layerline;
using namespace layerline::test;

namespace {

constexpr std::size_t fileHeaderBytes = 12;

Buffer bufferOf(Bytes bytes)
{
    return {bytes.begin(), bytes.end()};
}

// Two processes, in blocks: their declarations, then an inference of each in each of five, then their ends.
std::vector<Buffer> twoProcesses()
{
    std::array writers{StreamWriter({.pid = 1}), StreamWriter({.pid = 2, .is2002 = true, .threadIdBytes = 8})};
    std::array<WrittenNetwork, 2> networks;
    llcap::BlockWriter file;
    std::vector<Buffer> blocks;
    for (Nanoseconds round = 0; round <= 5; ++round) {
        for (const std::size_t index : {0, 1}) {
            if (round == 0)
                networks[index] = writers[index].begin().loadNetwork(diamondLayers());
            else
                writers[index].inference(networks[index], round * 10'000, std::vector<Nanoseconds>(6, round));
            file.add(llcap::Data{toId<llcap::StreamId>(index), writers[index].take()});
        }
        file.add(llcap::Pause{});
        blocks.push_back(bufferOf(file.seal(false)));
    }
    for (const std::size_t index : {0, 1})
        file.add(llcap::End{toId<llcap::StreamId>(index)});
    blocks.push_back(bufferOf(file.seal(true)));
    return blocks;
}

Buffer exported(const std::filesystem::path &path)
{
    std::ostringstream out;
    if (const Status status = llcap::writeRecording(path, out); !status)
        throw std::runtime_error(status.error().message);
    return bufferOf(asBytes(out.str()));
}

Buffer streamBytes(Bytes recording)
{
    Buffer bytes;
    llcap::BlockReader reader(
        [&](const llcap::Record &record) {
            if (const auto *data = std::get_if<llcap::Data>(&record))
                bytes.insert(bytes.end(), data->bytes.begin(), data->bytes.end());
        },
        [](const Problem &) {});
    reader.feed(recording);
    return bytes;
}

std::size_t inferenceCount(const Trace &trace)
{
    std::size_t count = 0;
    for (const Network &network : trace.networks)
        count += network.inferences.size();
    return count;
}

} // namespace

class LlcapTest : public QObject
{
    Q_OBJECT

private slots:
    void resultDoesNotDependOnWhereTheFileIsCut()
    {
        Buffer file = joined(twoProcesses());
        QCOMPARE(load(file)->format, "armnn-timeline");
        QCOMPARE(inferenceCount(*load(file)), 10);
        QCOMPARE(problemKinds(*load(file)), "");
        for (const int damage : {0, 1}) {
            file[file.size() * 3 / 4] ^= static_cast<std::uint8_t>(damage);
            for (const std::size_t piece : {1, 3, 17, 500})
                QCOMPARE(fingerprint(*load(file, piece)), fingerprint(*load(file)));
        }
    }

    void aFileCutShortKeepsEveryWholeBlock()
    {
        const std::vector<Buffer> blocks = twoProcesses();
        const Buffer file = joined(blocks);
        QVERIFY(!loadBytes(Bytes(file).first(blocks[0].size() - 1)));
        std::size_t start = blocks[0].size();
        for (std::size_t whole = 1; whole < blocks.size(); start += blocks[whole++].size()) {
            for (const std::size_t extra : {std::size_t{0}, std::size_t{5}, blocks[whole].size() - 1}) {
                const TracePtr trace = load(Bytes(file).first(start + extra));
                QCOMPARE(inferenceCount(*trace), 2 * (whole - 1));
                QCOMPARE(problemKinds(*trace), "truncated");
            }
        }
    }

    void damageCostsOnlyItsBlockAndIsAlwaysReported()
    {
        const std::vector<Buffer> sound = twoProcesses();
        const auto check = [&](const Buffer &replacement, std::size_t inferences) {
            std::vector<Buffer> blocks = sound;
            blocks[3] = replacement;
            const TracePtr trace = load(joined(blocks));
            return inferenceCount(*trace) == inferences && problemKinds(*trace).starts_with("damaged");
        };
        for (std::size_t place = 0; place < sound[3].size(); ++place) {
            Buffer block = sound[3];
            block[place] ^= 0x10;
            QVERIFY(check(block, 8));
        }
        QVERIFY(check({}, 8));
        QVERIFY(check(bufferOf(Bytes(sound[3]).first(40)), 8));
        QVERIFY(check(joined({Buffer(999), sound[3]}), 10));
        QVERIFY(check(joined({sound[3], sound[3]}), 10));
    }

    void aSecondRecordingAfterTheFirstIsReported()
    {
        const Buffer file = joined(twoProcesses());
        const TracePtr trace = load(joined({file, file}));
        QCOMPARE(inferenceCount(*trace), 10);
        QCOMPARE(problemKinds(*trace), "damaged");
    }

    void aNewerVersionAndAnEmptyRecordingAreRefused()
    {
        Buffer file = joined(twoProcesses());
        file[fileHeaderBytes - 4] = 3;
        QVERIFY(loadBytes(file).error().message.find("version 3") != std::string::npos);
        QVERIFY(loadBytes(llcap::BlockWriter().seal(true)).error().message.find("nothing") != std::string::npos);
    }

    void aBombIsRefusedButNothingThatWeWriteIsOne()
    {
        const Buffer zeros(llcap::maxDataBytes / 4);
        llcap::BlockWriter ours;
        ours.add(llcap::Data{{}, zeros});
        while (!ours.isFull())
            ours.add(llcap::Pause{});
        QVERIFY(streamBytes(ours.seal(true)) == zeros);

        // Empty records, as many as pass each limit.
        for (const std::size_t count : {1000, 4'000'000}) {
            std::string content;
            while (content.size() < 2 * count)
                content.append("\x12\0", 2);
            const Result<TracePtr> trace = loadBytes(asBytes(recordingOf(asBytes(content))));
            QVERIFY(!trace);
            QVERIFY(trace.error().message.find(count == 1000 ? "1 record for" : "256 bytes of") != std::string::npos);
        }
    }

    void everyFilterCanBeUndoneForAnyBytes()
    {
        std::mt19937_64 random(1);
        const Buffer sound = streamBytes(joined(twoProcesses()));
        for (std::uint32_t round = 0; round < 400; ++round) {
            std::string bytes(asText(sound));
            for (std::uint32_t count = 0; count < round; ++count)
                bytes[random() % bytes.size()] = random() % 2 ? '@' : static_cast<char>(random());
            bytes.resize(bytes.size() - random() % 100);
            std::string filtered = bytes;
            llcap::runFilter(llcap::Filter{1 + round % 4}, filtered, llcap::Direction::Apply);
            QVERIFY(round > 3 || filtered != bytes);
            llcap::runFilter(llcap::Filter{1 + round % 4}, filtered, llcap::Direction::Undo);
            QVERIFY(filtered == bytes);
        }
    }

    void anyBytesComeBackWithTheirRunsCutOut()
    {
        std::mt19937_64 random(1);
        for (std::uint32_t round = 0; round < 200; ++round) {
            Buffer bytes = generateStream(
                {.layers = 40,
                 .inferences = 4,
                 .options = {.threadIdBytes = round % 2 ? 4U : 8U, .hasSequenceNumbers = round % 3 == 0}});
            for (std::uint32_t count = 0; count < round / 4; ++count)
                bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
            bytes.resize(bytes.size() - random() % 5000);
            llcap::BlockWriter writer;
            writer.add(llcap::Data{{}, bytes});
            QVERIFY(streamBytes(writer.seal(true)) == bytes);
        }
    }

    // Its runs are not restored to bytes then, unless their packet is in doubt.
    void aRecordingReadsAsItsStreamDoesWhateverTheDamage()
    {
        const auto contentOf = [](Bytes file) {
            const Result<TracePtr> trace = loadBytes(file);
            std::string text = trace ? fingerprint(**trace) : "";
            for (std::size_t track = 0; trace && track < (*trace)->tracks.size(); ++track)
                text += fmt::format("{}\n", fmt::join((**trace)[toId<TrackId>(track)].handOvers.values(), " "));
            return text;
        };
        std::mt19937_64 random(1);
        for (std::uint32_t round = 0; round < 200; ++round) {
            Buffer bytes = generateStream(
                {.layers = 40,
                 .inferences = 8,
                 .seed = round,
                 .options = {.threadIdBytes = round % 2 ? 4U : 8U, .hasSequenceNumbers = round % 3 == 0}});
            const std::size_t half = bytes.size() / 2;
            for (std::uint32_t count = 0; count < round / 4; ++count)
                bytes[half + random() % half] = static_cast<std::uint8_t>(random());
            bytes.resize(bytes.size() - random() % 5000);
            const std::size_t cut = random() % bytes.size();
            llcap::BlockWriter writer;
            writer.add(llcap::Data{{}, Bytes(bytes).first(cut)});
            writer.add(llcap::Data{{}, Bytes(bytes).subspan(cut)});
            const std::string expected = contentOf(bytes);
            QVERIFY(!expected.empty());
            QVERIFY2(contentOf(writer.seal(true)) == expected, std::to_string(round).c_str());
        }
    }

    // With the numbers that docs/llcap.md gives.
    void cutRunsAreRestoredOrElseReported()
    {
        using namespace test::proto;
        const auto recording = [](std::initializer_list<std::uint64_t> group, const std::string &last = varint(100)) {
            const std::string emptyPacket("\0\0\x01\x04\0\0\0\0", 8);
            std::string data = nested(2, emptyPacket) + number(3, 1) + nested(4, std::string(48, 'w'));
            for (const std::uint64_t each : group)
                data += number(5, 2 * each);
            std::string run;
            for (const std::uint64_t each : {100, 6, 9, 1000})
                run += varint(2 * each);
            data += nested(6, run + last);
            return recordingOf(asBytes(nested(2, nested(1, data)) + number(3, 1)));
        };
        const Buffer stream = streamBytes(asBytes(recording({0, 8, 77, 5, 1})));
        QCOMPARE(armnn::Cursor(stream).readHeader().bodyBytes, 260U);
        armnn::ExecutionMessages run;
        QVERIFY(run.read<std::uint32_t>(Bytes(stream).subspan(8),
                                        armnn::ExecutionMessages::wordsOf(Bytes(stream).subspan(8), 4)));
        QVERIFY(run.guids == armnn::ExecutionMessages::usualGuids(Guid{100}, Guid{106}) && run.inference == Guid{77} &&
                run.thread == Tid{5} && run.workload == Guid{9} && run.time == TimeRange(1000, 1050));

        for (const auto &group : {std::initializer_list<std::uint64_t>{1, 8, 77, 5, 1},
                                  {0, 9, 77, 5, 1},
                                  {0, 4, 77, 5, 1},
                                  {0, 8, 77, 5, 2},
                                  {0, 8, 77, 5, 0},
                                  {0, 8, 77, 5}})
            QVERIFY(streamBytes(asBytes(recording(group))).empty());
        // A number that is missing, cut short, too long, or one too many.
        for (const std::string &last : std::vector<std::string>{"", "\x80", std::string(10, '\x80') + '\0', "\2\2"})
            QVERIFY(streamBytes(asBytes(recording({0, 8, 77, 5, 1}, last))).empty());
    }

    void anExportHoldsTheExactBytesInASixthOfTheRoom()
    {
        const ScratchFolder folder;
        const std::filesystem::path example = sourcePath("resources/example.bin.zst");
        const Buffer recording = exported(example);
        const Buffer stream = streamBytes(recording);
        QVERIFY(asText(stream) == runProgram("zstd", {"-dc", example}).output);
        QVERIFY(recording.size() * 6 < stream.size());
        QCOMPARE(fingerprint(*load(recording)), fingerprint(*load(example)));
        QCOMPARE(exported(folder.write("copy", recording)), recording);

        const Buffer cut = bufferOf(Bytes(stream).first(stream.size() / 2 + 1));
        QCOMPARE(fingerprint(*load(exported(folder.write("cut", cut)))), fingerprint(*load(cut)));
        std::ostringstream out;
        QVERIFY(!llcap::writeRecording(folder.write("other", asBytes(R"({"traceEvents": []})")), out));
    }

    void realCapturesSurviveExport()
    {
        SKIP_WITHOUT_SAMPLES();
        for (const auto &entry : std::filesystem::directory_iterator(samplePath("armnn"))) {
            if (entry.path().extension() != ".bin")
                continue;
            const Buffer recording = exported(entry.path());
            QVERIFY(streamBytes(recording) == readFile(entry.path()));
            QCOMPARE(fingerprint(*load(recording)), fingerprint(*load(entry.path())));
            QVERIFY(entry.file_size() < 10'000 || recording.size() * 6 < entry.file_size());
        }
    }

    // A late viewer's recording of the device program, and one inference in each of the three other message layouts.
    void version1StaysReadable()
    {
        const TracePtr trace = load(sourcePath("tests/fixtures/llcap/version1.llcap"));
        std::vector<Nanoseconds> totals;
        for (const Network &network : trace->networks) {
            totals.push_back(0);
            for (const InferenceId id : idsBetween<InferenceId>(0, network.inferences.size()))
                totals.back() += network[id].latency;
        }
        QCOMPARE(totals, std::vector<Nanoseconds>({2'535'894, 670, 1270, 1870}));
        QCOMPARE(trace->spans.size(), 11 * 13 + 3 * 7);
        QCOMPARE(trace->counters.at(4).samples.size(), 66);
        QCOMPARE(trace->problems.size(), 1);
        QCOMPARE(trace->problems[0].count, 19);
    }

    // The bundled example's first 200,000 bytes.
    void version2StaysReadable()
    {
        const Buffer stream = streamBytes(readFile(sourcePath("tests/fixtures/llcap/version2.llcap")));
        QCOMPARE(stream.size(), 200'000U);
        QCOMPARE(llcap::checksum(stream.data(), stream.size()), 0x42ff39f5U);
    }
};

QTEST_GUILESS_MAIN(LlcapTest)
#include "tst_llcap.moc"
