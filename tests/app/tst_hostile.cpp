// Input made to exhaust a reader or the loader of all formats. The program runs under limits of address space
// and of CPU time, which a busy machine does not change, and must end by itself with a message.

#include "support/printing.h"
#include "support/proto_writer.h"
#include "support/stream_writer.h"

#include <QTest>
#include <fmt/format.h>

#include <fstream>

using namespace layerline;
using namespace layerline::test;
using armnn::RelationshipType;

namespace {

using Attack = std::function<void(StreamWriter &, const WrittenNetwork &)>;

ProgramResult runConfined(std::size_t mebibytes, std::vector<std::string> arguments)
{
    const std::string script = fmt::format(R"(ulimit -v {} && ulimit -t 20 && exec "$@")", mebibytes * 1024);
    arguments.insert(arguments.begin(), {"-c", script, "sh", builtProgram("layerline")});
    return runProgram("sh", arguments);
}

// A sound capture of one inference, and then the attack.
Buffer streamWith(const Attack &attack, const StreamOptions &options = {})
{
    StreamWriter writer(options);
    const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
    writer.inference(network, 2000, std::vector<Nanoseconds>(6, 100));
    attack(writer, network);
    return writer.take();
}

Buffer words(std::initializer_list<std::uint32_t> values, std::size_t times = 1)
{
    const auto *first = reinterpret_cast<const std::uint8_t *>(values.begin());
    return joined(std::vector(times, Buffer(first, first + 4 * values.size())));
}

void repeat(std::size_t times, const std::function<void(std::uint64_t)> &action)
{
    for (std::uint64_t index = 0; index < times; ++index)
        action(index);
}

} // namespace

class HostileTest : public QObject
{
    Q_OBJECT

    const ScratchFolder m_folder;

    // The sound inference survives, and the problems include `expected`.
    void check(const Buffer &content, std::string_view expected)
    {
        const ProgramResult result = runConfined(1000, {"summary", m_folder.write("hostile", content)});
        QVERIFY2(result.exitCode == 0 && result.errors.find(expected) != std::string::npos, result.errors.c_str());
        QVERIFY2(result.output.find("6 layers, 1 inference\n") != std::string::npos,
                 result.output.substr(0, 500).c_str());
    }

private slots:
    void decompressionBombs()
    {
        for (const char *program : {"gzip", "zstd"}) {
            const auto pack = [&](const Buffer &content) {
                const std::string packed = runProgram(program, {"-c", m_folder.write("plain", content)}).output;
                return Buffer(packed.begin(), packed.end());
            };
            // Members follow one another, so this is 16 GB.
            const Buffer zeros = joined(std::vector(4096, pack(Buffer(4 << 20))));
            check(joined({pack(streamWith([](auto &...) {})), zeros}), "expands more than 200 times");
            const ProgramResult alone = runConfined(1000, {"summary", m_folder.write("bomb", zeros)});
            QVERIFY2(alone.exitCode == 2 && alone.errors.find("format is unknown") != std::string::npos,
                     alone.errors.c_str());
        }
    }

    void hugeLengthsAndCounts()
    {
        const Buffer sound = streamWith([](auto &...) {});
        check(joined({sound, words({0x0401'0000, 0xFF'FFFF}, 2'000'000)}), "damaged");
        check(joined({sound, words({0x0401'0000, 20, 0, 1, 1, 0xFFFF'FFFF, 0})}), "damaged");
        check(joined({sound, words({0x0400'0000, 8, 0xFF04'0804, 0xFFFF'FFFF})}), "directory is unreadable");
        // Each directory has one counter of 65,536 cores.
        const auto manyCores = [](StreamWriter &writer, const WrittenNetwork &) {
            repeat(10'000, [&](auto) { writer.counterDirectory({{.name = "Cycles", .cores = 0xFFFF}}); });
        };
        check(streamWith(manyCores), "counter-directory");
    }

    // Each GUID reads as the header of a packet of 16 KB, whose messages make sense until its very end.
    void aMillionPacketsThatNearlyMakeSense()
    {
        check(joined({streamWith([](auto &...) {}), Buffer(9, 0xFF), words({1, 0x0401'0000, 16'000}, 1'000'000)}),
              "damaged");
    }

    void guidsChosenToCollide()
    {
        const auto attack = [](StreamWriter &writer, const WrittenNetwork &) {
            repeat(100'000, [&](std::uint64_t index) {
                for (const std::uint64_t guid :
                     {(index + 1) << 44, (index + 1) * 172'933 << 12, (index + 1) << 32 | index})
                    writer.entity("thing", Guid{guid});
            });
        };
        check(streamWith(attack), "lost-data");
    }

    void aMillionThreads()
    {
        const auto attack = [](StreamWriter &writer, const WrittenNetwork &) {
            for (std::uint32_t first = 0; first < 1'000'000; first += 1000) {
                Buffer events = words({4, 5000, 0, 0, 0, 0}, 1000);
                for (std::uint32_t thread = first; thread < first + 1000; ++thread)
                    std::memcpy(&events[std::size_t{thread - first} * 24 + 12], &thread, sizeof(thread));
                writer.packet(0x0401'0000, events);
            }
        };
        check(streamWith(attack), "limit of 100,000 threads");
    }

    void aMillionProcesses()
    {
        const auto metadata = [](std::uint32_t pid) {
            StreamWriter writer({.pid = pid});
            writer.metadata();
            return writer.take();
        };
        check(joined({streamWith([](auto &...) {}), joined(std::vector(500'000, joined({metadata(1), metadata(2)})))}),
              "limit of 100,000 processes");
    }

    void referencesThatNeverResolve()
    {
        for (const RelationshipType type :
             {RelationshipType::Retention, RelationshipType::Execution, RelationshipType::Label}) {
            const auto attack = [&](StreamWriter &writer, const WrittenNetwork &) {
                const Guid attribute = writer.hashOf(type == RelationshipType::Retention ? "child" : "name");
                repeat(600'000, [&](std::uint64_t index) {
                    writer.relationship(type, Guid{(1U << 30) + index}, Guid{(1U << 31) + index}, attribute);
                });
            };
            check(streamWith(attack), "never declared");
        }
    }

    void manyActivationsWhileMuchIsIncomplete()
    {
        const auto attack = [](StreamWriter &writer, const WrittenNetwork &network) {
            repeat(200'000, [&](auto) { writer.beginInference(network, 9000); });
            repeat(20'000, [&](auto) { writer.activate(); });
        };
        check(streamWith(attack), "truncated");
    }

    void oneEntityWithVeryManyLinksAndEvents()
    {
        const auto attack = [](StreamWriter &writer, const WrittenNetwork &network) {
            const Guid hub = writer.entity("hub");
            repeat(200'000, [&](auto) {
                writer.link(network.guid, hub, "child");
                writer.link(network.layers[0], network.layers[1], "connection");
                writer.event(hub, "start_of_life", 1500);
            });
        };
        check(streamWith(attack), "spans overlap on one track");
    }

    void aChainAMillionDeep()
    {
        const auto attack = [](StreamWriter &writer, const WrittenNetwork &network) {
            Guid parent = network.guid;
            repeat(1'000'000, [&](auto) {
                const Guid child = writer.entity("inference_step");
                writer.link(std::exchange(parent, child), child, "child");
            });
        };
        check(streamWith(attack), "");
    }

    void aMillionLevelsAndMillionsOfFields()
    {
        using namespace proto;
        const auto times = [](std::size_t count, const std::string &text) {
            return std::string(asText(joined(std::vector(count, Buffer(text.begin(), text.end())))));
        };
        const auto event = [](int type, const std::string &fields) {
            return packet(number(8, 5) + nested(11, number(9, type) + nested(23, "a") + fields));
        };
        const std::string annotations = times(1000, times(30'000, nested(4, "")));
        for (const auto &[content, expected] :
             {std::pair(times(1'000'000, event(1, "")), "spans open at once"),
              {times(1'000'000, "app-7 [000] 1.000000: tracing_mark_write: B|7|a\n"), "spans open at once"},
              {event(3, "") + event(3, annotations) + event(3, ""), "fields take more than"}}) {
            const ProgramResult result = runConfined(1000, {"summary", m_folder.write("hostile", asBytes(content))});
            QVERIFY2(result.exitCode == 0 && result.errors.find(expected) != std::string::npos, result.errors.c_str());
        }
    }

    // The line is a hole in the file, so it takes no room on the disk.
    void aGigabyteLine()
    {
        const auto around = [&](std::string_view before, std::string_view after) {
            const std::filesystem::path file = m_folder.write("line", asBytes(before));
            std::filesystem::resize_file(file, std::size_t{1100} << 20);
            std::ofstream(file, std::ios::app) << after;
            return runConfined(1000, {"summary", file});
        };
        const std::string textStart = "# tracer: nop\n";
        const std::string textSpan = "\napp-7 [000] 1.000000: tracing_mark_write: B|7|a"
                                     "\napp-7 [000] 2.000000: tracing_mark_write: E|7\n";
        // moc cannot read a raw string with an odd number of quotes.
        const std::string jsonStart = "[{\"ph\":\"X\",\"name\":\"";
        const std::string jsonSpan = "\"},{\"ph\":\"X\",\"name\":\"a\",\"ts\":1,\"dur\":1}]";
        for (const auto &[start, span, limit] :
             {std::tuple(textStart, textSpan, "longer than 64 KiB"), {jsonStart, jsonSpan, "larger than 64 MiB"}}) {
            const ProgramResult alone = around(start, "");
            QVERIFY2(alone.exitCode == 2 && alone.errors.find(limit) != std::string::npos, alone.errors.c_str());
            const ProgramResult followed = around(start, span);
            QVERIFY2(followed.exitCode == 0 && followed.errors.find(limit) != std::string::npos,
                     followed.errors.c_str());
            QVERIFY2(followed.output.find(": 1 span ") != std::string::npos, followed.output.c_str());
        }
    }

    void runningOutOfMemoryKeepsWhatWasRead()
    {
        std::size_t mebibytes = 16;
        while (mebibytes < 1000 && runConfined(mebibytes, {"--version"}).exitCode != 0)
            mebibytes += 16;

        // All need 120 MB for their texts alone.
        const std::string filler(4000, 'x');
        const auto labels = [&](StreamWriter &writer, const WrittenNetwork &) {
            repeat(30'000, [&](std::uint64_t index) { writer.label(std::to_string(index) + filler); });
        };
        m_folder.write("stream", streamWith(labels));
        std::ofstream chrome(m_folder / "chrome");
        repeat(30'000, [&](std::uint64_t index) {
            chrome << fmt::format(R"({}{{"ph":"X","name":"a","ts":{},"dur":1,"args":{{"a":"{}"}}}})", index ? "," : "[",
                                  index, filler);
        });
        chrome.close();
        std::ofstream perfetto(m_folder / "perfetto");
        repeat(30'000, [&](std::uint64_t index) {
            using namespace proto;
            perfetto << packet(number(8, index) +
                               nested(11, number(9, 3) + nested(4, nested(10, "a") + nested(6, filler))));
        });
        perfetto.close();
        for (const char *name : {"stream", "chrome", "perfetto"}) {
            const ProgramResult result = runConfined(mebibytes + 96, {"summary", m_folder / name});
            QVERIFY2(result.exitCode == 0 && result.errors.find("out-of-memory at byte") != std::string::npos,
                     result.errors.c_str());
            QVERIFY2(result.output.find(" spans ") != std::string::npos, result.output.c_str());
        }

        // A model is read in one piece, so no watch can end that in time.
        std::filesystem::resize_file(m_folder.write("model", asBytes("....TFL3")), std::size_t{1} << 30);
        const ProgramResult result =
            runConfined(mebibytes + 96, {"export", sourcePath("resources/example.bin.zst"), "--model",
                                         m_folder / "model", "-o", m_folder / "out.csv"});
        QCOMPARE(result.exitCode, 2);
        QCOMPARE(result.errors, "layerline: Memory ran out. Close other programs, or use a shorter capture.\n");
        QVERIFY(!std::filesystem::exists(m_folder / "out.csv"));
    }
};

QTEST_GUILESS_MAIN(HostileTest)
#include "tst_hostile.moc"
