// The program as scripts and terminals see it, on written streams and on one recorded afresh from Arm NN.

#include "device_layers.h"
#include "support/printing.h"
#include "support/stream_writer.h"

#include <QTest>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <sstream>

using namespace layerline;
using namespace layerline::test;
using nlohmann::json;

#define COMPARE_JSON(found, expected) QCOMPARE((found).dump(), json(expected).dump())

namespace {

// Twenty inferences of the diamond. In the n-th, `conv` takes n µs and every other layer 100 ns.
Buffer capture(std::vector<LayerSpec> layers = diamondLayers())
{
    layers[3].backend = "CpuAcc";
    StreamWriter writer;
    const WrittenNetwork network = writer.begin({{4, "Inferences run", "inferences"}, {5, "Idle"}}).loadNetwork(layers);
    for (Nanoseconds index = 1; index <= 20; ++index) {
        writer.inference(network, index * 100'000, std::vector<Nanoseconds>{100, index * 1000, 100, 100, 100, 100});
        writer.counterSample(index * 100'000, {{4, 1}});
    }
    return writer.take();
}

std::vector<std::string> linesOf(const std::string &text)
{
    std::vector<std::string> lines;
    std::istringstream in(text);
    for (std::string line; std::getline(in, line);)
        lines.push_back(line);
    return lines;
}

bool mentions(const std::string &text, std::string_view part)
{
    return text.find(part) != std::string::npos;
}

json summaryOf(const std::filesystem::path &file)
{
    return json::parse(runLayerline({"summary", file, "--json"}).output);
}

void recordAfresh(const std::vector<std::string> &arguments)
{
    constexpr int tryAgain = 75;
    ProgramResult result{tryAgain};
    for (int attempt = 0; attempt < 8 && result.exitCode == tryAgain; ++attempt)
        result = runProgram(builtProgram("layerline-device"), arguments);
    if (result.exitCode != 0)
        throw std::runtime_error("The device program failed: " + result.errors);
}

} // namespace

class CommandLineTest : public QObject
{
    Q_OBJECT

    const ScratchFolder m_folder;
    const std::string m_file = m_folder.write("a capture", capture());

private slots:
    void helpAndVersionGoToStandardOutput()
    {
        const ProgramResult help = runLayerline({"--help"});
        QCOMPARE(std::pair(help.exitCode, help.errors), std::pair(0, std::string()));
        for (const char *command : {"summary", "describe", "dump", "record", "compare", "export", "nnapi"}) {
            QVERIFY2(mentions(help.output, command), command);
            const ProgramResult own = runLayerline({command, "--help"});
            QVERIFY2(own.exitCode == 0 && mentions(own.output, fmt::format("layerline {}", command)), command);
        }
        QCOMPARE(runLayerline({"--version"}).output, std::string("Layerline " LAYERLINE_VERSION "\n"));
    }

    void wrongUsageAndUnusableFilesExitWithTwoAndOneMessage()
    {
        const std::string text = m_folder.write("notes.txt", asBytes("Dear diary"));
        const std::string chrome = m_folder.write("trace.json", asBytes(R"([{"ph":"X","name":"a","ts":1,"dur":1}])"));
        const std::string empty = m_folder.write("empty", {});
        for (const auto &[arguments, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
                 {{"summary"}, "FILE"},
                 {{"summary", m_file, "--colour"}, "--colour"},
                 {{"summary", m_file, m_file}, m_file},
                 {{"summary", m_file, "--skip", "-1"}, "--skip"},
                 {{"summary", m_file, "--skip", "1.5"}, "--skip"},
                 {{"summary", m_folder / "absent\x1b[2J"}, "absent\\x1b[2J: No such file"},
                 {{"summary", text, "--json"}, text + ": The format is unknown"},
                 {{"describe", empty}, empty + ": The file is empty"},
                 {{"dump", empty}, empty + ": The file is empty"},
                 {{"describe", chrome}, chrome + ": Only an Arm NN"},
                 {{"dump", chrome}, chrome + ": Only an Arm NN"}}) {
            const ProgramResult result = runLayerline(arguments);
            QVERIFY2(result.exitCode == 2 && result.output.empty(), cause.c_str());
            QVERIFY2(linesOf(result.errors).size() == 1 && mentions(result.errors, cause), result.errors.c_str());
        }
    }

    void outputThatCannotBeWrittenIsAFailure()
    {
        for (const char *command : {"summary", "describe", "dump"}) {
            const ProgramResult result =
                runProgram("sh", {"-c", R"("$@" > /dev/full)", "sh", builtProgram("layerline"), command, m_file});
            QVERIFY2(result.exitCode == 2 && linesOf(result.errors).size() == 1, result.errors.c_str());
        }
    }

    void aRecordingDumpsAsItsStreamDoes()
    {
        const ScratchFolder folder;
        QCOMPARE(runLayerline({"export", m_file, "-o", folder / "run.llcap"}).exitCode, 0);
        const std::string dumped = runLayerline({"dump", folder / "run.llcap"}).output;
        QVERIFY(dumped.starts_with("stream "));
        QVERIFY(dumped.substr(dumped.find('\n') + 1) == runLayerline({"dump", m_file}).output);
    }

    void summaryListsTheCostliestLayerFirst()
    {
        const ProgramResult result = runLayerline({"summary", m_file});
        QCOMPARE(std::pair(result.exitCode, result.errors), std::pair(0, std::string()));
        QVERIFY2(result.output.starts_with("a capture (armnn-timeline): 141 spans on 1 thread over 2.02 ms\n"),
                 result.output.c_str());
        QVERIFY2(mentions(result.output, "Network 1 of writer 4242: 6 layers, 20 inferences\n"
                                         "Latency: median 10.6 µs, p95 19.6 µs, min 1.57 µs, max 20.6 µs\n"
                                         "Costliest: conv 95.5%"),
                 result.output.c_str());
        QVERIFY2(mentions(result.output,
                          "  Layer   Backend  Share  Count    Total      Min   Median      p95      Max\n"
                          "  conv    CpuRef   95.5%     20   210 µs  1.00 µs  10.0 µs  19.0 µs  20.0 µs\n"
                          "  input   CpuRef    0.9%     20  2.00 µs   100 ns   100 ns   100 ns   100 ns\n"),
                 result.output.c_str());
    }

    void summaryJsonKeepsItsContract()
    {
        json summary = summaryOf(m_file);
        json conv = summary["networks"][0]["layers"][1];
        QCOMPARE(conv["share"].get<double>(), 210.0 / 220);
        conv.erase("share");
        COMPARE_JSON(conv,
                     R"({"name": "conv", "backend": "CpuRef", "inputs": [0], "count": 20,
            "total_ns": 210000, "min_ns": 1000, "median_ns": 10000, "p95_ns": 19000, "max_ns": 20000,
            "mean_ns": 10500, "mean_cycles": null, "self_ns": 210000, "op": null, "parent": null, "precision": null, "kernels": []})"_json);
        COMPARE_JSON(summary["networks"][0]["layers"][4]["inputs"], json({2, 3}));
        QVERIFY(summary["findings"].is_array());
        for (const char *key : {"layers", "shape_groups", "critical_path_gain"})
            QCOMPARE(summary["networks"][0].erase(key), 1U);
        const json expected = R"({"schema": 1, "format": "armnn-timeline", "spans": 141, "threads": [4242],
            "networks": [{"pid": 4242, "inferences": {"count": 20, "total_ns": 221400, "min_ns": 1570,
                                                      "median_ns": 10570, "p95_ns": 19570, "max_ns": 20570,
                                                      "mean_ns": 11070},
                          "basis": "spans", "timing": "execution", "unaccounted_ns": null}],
            "counters": [{"name": "Inferences run", "units": "inferences", "samples": 20, "sum": 20}],
            "problems": []})"_json;
        for (const auto &[key, value] : expected.items())
            COMPARE_JSON(summary[key], value);
    }

    void skipLeavesOutTheFirstInferences()
    {
        const auto network = [&](const char *count) {
            return json::parse(runLayerline({"summary", m_file, "--json", "--skip", count}).output)["networks"][0];
        };
        const json rest = network("010");
        COMPARE_JSON(rest["inferences"]["count"], 10);
        COMPARE_JSON(rest["layers"][1]["min_ns"], 11'000);
        const json none = network("99");
        COMPARE_JSON(none["inferences"],
                     R"({"count": 0, "total_ns": 0, "min_ns": null, "median_ns": null, "p95_ns": null, "max_ns": null,
                "mean_ns": null})"_json);
        COMPARE_JSON(none["layers"][1]["count"], 0);
    }

    void problemsGoToStandardErrorAndTheCommandSucceeds()
    {
        const Buffer whole = capture();
        const std::string file = m_folder.write("cut", Bytes(whole).first(whole.size() - 3));
        const ByteOffset lastPacket = whole.size() - splitPackets(whole).back().size();
        for (const char *command : {"summary", "describe", "dump"}) {
            const ProgramResult result = runLayerline({command, file});
            QCOMPARE(result.exitCode, 0);
            QVERIFY2(result.errors.starts_with(fmt::format("layerline: {}: truncated at byte {}: ", file, lastPacket)),
                     result.errors.c_str());
        }
        const json problem = summaryOf(file)["problems"].at(0);
        COMPARE_JSON(json({problem["kind"], problem["count"], problem["offset"]}), json({"truncated", 1, lastPacket}));
    }

    void dumpGivesEachPacketAndMessageItsOffset()
    {
        const Buffer stream = capture();
        std::vector<ByteOffset> packetOffsets;
        std::size_t events = 0;
        for (const std::string &line : linesOf(runLayerline({"dump", m_file}).output)) {
            const ByteOffset offset = std::stoull(line);
            if (line.substr(10).starts_with("packet "))
                packetOffsets.push_back(offset);
            if (line.substr(10).starts_with("  event ")) {
                Nanoseconds time = 0;
                std::memcpy(&time, &stream.at(offset + 4), sizeof(time));
                QVERIFY2(mentions(line, fmt::format(" time={} thread=4242", time)), line.c_str());
                ++events;
            }
        }
        QCOMPARE(events, 20U * 14 + 1);
        std::vector<ByteOffset> expected{0};
        for (const Buffer &packet : splitPackets(stream))
            expected.push_back(expected.back() + packet.size());
        expected.pop_back();
        QCOMPARE(packetOffsets, expected);
    }

    void oddNamesCannotSteerTheTerminalOrBreakJson()
    {
        std::vector<LayerSpec> layers = diamondLayers();
        layers[1] = {"\x1b]0;owned\x07\r\n\"=1+1\"", {0}, "\x1b[31m"};
        layers[2].name = "not UTF-8 \xff\x9b[2J";
        const std::string file = m_folder.write("odd\x1b", capture(layers));
        for (const char *command : {"summary", "describe", "dump"}) {
            const std::string output = runLayerline({command, file}).output;
            QVERIFY2(mentions(output, R"(\x1b]0;owned\x07\r\n"=1+1")"), command);
            QVERIFY2(output.find_first_of("\x1b\x07\r\xff\x9b") == std::string::npos, command);
        }
        const json found = summaryOf(file)["networks"][0]["layers"];
        QCOMPARE(found[1]["name"].get<std::string>(), layers[1].name);
        QVERIFY(found[2]["name"].get<std::string>().starts_with("not UTF-8 "));
    }

    void aFreshRecordingOfArmNnHasEveryExecution()
    {
        recordAfresh({"--output", m_folder / "outgoing", "--incoming", m_folder / "incoming", "--threads", "2",
                      "--inferences", "15", "--pause-ms", "20"});
        const json summary = summaryOf(m_folder / "outgoing");
        QCOMPARE(summary["problems"].dump(), "[]");
        COMPARE_JSON(summary["spans"], 2 * (15 * (deviceLayers + 1) + 1));
        QCOMPARE(summary["threads"].size(), 3U);
        QCOMPARE(summary["networks"].size(), 2U);
        for (const json &network : summary["networks"]) {
            COMPARE_JSON(network["inferences"]["count"], 15);
            QCOMPARE(network["layers"].size(), deviceLayers);
            Nanoseconds total = 0;
            std::size_t edges = 0;
            for (const json &layer : network["layers"]) {
                COMPARE_JSON(json({layer["count"], layer["backend"]}), json({15, "CpuRef"}));
                total += layer["total_ns"].get<Nanoseconds>();
                edges += layer["inputs"].size();
            }
            QCOMPARE(edges, deviceLayers + 1);
            QVERIFY(total > 0 && total < network["inferences"]["total_ns"]);
        }
        const ProgramResult incoming = runLayerline({"summary", m_folder / "incoming"});
        QVERIFY2(incoming.exitCode == 2 && mentions(incoming.errors, "incoming capture file"), incoming.errors.c_str());
    }

    void aFreshRecordingWithTheTimelineOffSaysSo()
    {
        recordAfresh({"--output", m_folder / "off", "--timeline", "off", "--inferences", "2"});
        COMPARE_JSON(summaryOf(m_folder / "off")["problems"].at(0)["kind"], "timeline-off");
    }

    void theBundledExampleIsAWholeCapture()
    {
        const json summary = summaryOf(sourcePath("resources/example.bin.zst"));
        QCOMPARE(summary["problems"].dump(), "[]");
        COMPARE_JSON(summary["networks"].at(0)["inferences"]["count"], 200);
        QCOMPARE(summary["networks"][0]["layers"].size(), 48U);
    }
};

QTEST_GUILESS_MAIN(CommandLineTest)
#include "tst_command_line.moc"
