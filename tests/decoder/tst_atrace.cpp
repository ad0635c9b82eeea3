#include "decoder/formats/atrace/ftrace_line.h"
#include "decoder/formats/formats.h"
#include "decoder/loader.h"
#include "decoder/system/grouper.h"
#include "model/statistics/statistics.h"
#include "support/atrace_writer.h"

#include <QTest>
#include <fmt/format.h>

#include <random>

using namespace layerline;
using namespace layerline::test;
using Strings = std::vector<std::string>;

namespace {

std::string replaced(std::string_view text, std::string_view lineEnd)
{
    std::string result;
    for (const char byte : text)
        result += byte == '\n' ? lineEnd : std::string_view(&byte, 1);
    return result;
}

std::string page(std::string_view body)
{
    const std::string viewer = "<script>\nfind('<script class=\"trace-data\" type=\"application/text\">');\n" +
                               std::string(100'000, 'x') + "\nvar linuxPerfData = parse();\n</script>\n";
    return "<!DOCTYPE html>\n<html>\n" + viewer + std::string(body) + "</html>\n";
}

std::string block(std::string_view data)
{
    return fmt::format("  <script class=\"trace-data\" type=\"application/text\">\n{}  </script>\n", data);
}

std::string withoutFormat(const Trace &trace)
{
    const std::string text = fingerprint(trace);
    return text.substr(text.find('\n'));
}

Strings membersOf(const Trace &trace, std::uint32_t inference)
{
    Strings names;
    for (const SpanId span : trace.networks.at(0)[InferenceId{inference}].members())
        names.emplace_back(trace.nameOf(span));
    return names;
}

std::vector<Nanoseconds> latencies(const Trace &trace)
{
    std::vector<Nanoseconds> all;
    for (const Inference &inference : trace.networks.at(0).inferences.values())
        all.push_back(inference.latency);
    return all;
}

std::string refusalOf(std::string_view content)
{
    const Result<TracePtr> trace = loadBytes(asBytes(content));
    return trace ? "" : trace.error().message;
}

// What the window would show just before the end of the file.
TracePtr beforeTheEnd(const AtraceWriter &writer)
{
    TraceBuilder builder;
    const std::unique_ptr<Reader> reader = atraceFormat().makeReader(builder);
    return reader->feed(asBytes(writer.text())) ? builder.snapshot() : nullptr;
}

const std::string start = "[NN_LR_PE]ANeuralNetworksExecution_startCompute";
const std::string eventWait = "[NN_LR_PE]ANeuralNetworksEvent_wait";
const std::string compute = "[NN_LR_PE]ANeuralNetworksExecution_compute";

} // namespace

class AtraceTest : public QObject
{
    Q_OBJECT

private slots:
    void readsEveryLineShape()
    {
        const auto fields = [](std::string_view text) -> std::string {
            const auto line = atrace::FtraceLine::parse(text);
            if (!line)
                return "no";
            return fmt::format("{};{};{};{};{}", line->task, raw(line->thread), raw(line->process.value_or(Pid{-1})),
                               line->time, line->mark.value_or("other"));
        };
        QCOMPARE(fields("   pool 2-1-17  (   16) [003] ...1   8.004250: tracing_mark_write: B|16|a: b"),
                 "pool 2-1;17;16;8004250000;B|16|a: b");
        QCOMPARE(fields("hal@1.0-s-611 (611) [000] d..2. 9007199.254740993: print: E"),
                 "hal@1.0-s;611;611;9007199254740993;E");
        QCOMPARE(fields("<...>-7 (-------) [001] 0000 1.5: tracing_mark_write: E"), ";7;-1;1500000000;E");
        QCOMPARE(fields("<79>-79 [001] 2.000001: 0: E|79"), ";79;-1;2000001000;E|79");
        QCOMPARE(fields("a-1 [2] x-3 [001] 2.0: print:    tracing_mark_write: E"), "a-1 [2] x;3;-1;2000000000;E");
        QCOMPARE(fields("<idle>-0 [001] d..3 2.0: sched_switch: prev_comm=x"), "<idle>;0;-1;2000000000;other");
        QCOMPARE(fields("a-1 [001] 99999999999.0: print: E"), "no");
        QCOMPARE(fields("a-1 [001] 2.0: tracing_ma"), "no");
    }

    void aLineIsReadTheSameAfterAnyOther()
    {
        const auto fields = [](const atrace::FtraceLine *line) {
            return !line ? "no"
                         : fmt::format("{};{};{};{};{};{};{}", line->task, raw(line->thread),
                                       raw(line->process.value_or(Pid{-1})), line->cpu, line->time, line->event,
                                       line->mark.value_or("other"));
        };
        const std::array<std::string_view, 3> usual{
            "            main-100   (  100) [001] ...1  1000.045050: tracing_mark_write: B|1|a",
            "           <...>-100   [001] 1000.045050: sched_waking: pid=7",
            "        pool 2-1-17    (-----) [003] d..1 8.5: print: E"};
        std::minstd_rand random(1);
        atrace::FtraceLineParser parser;
        for (int round = 0; round < 20'000; ++round) {
            std::string line(usual[random() % usual.size()]);
            if (random() % 2 == 0)
                line[random() % line.size()] = " -.1:a(["[random() % 8];
            const std::optional<atrace::FtraceLine> alone = atrace::FtraceLine::parse(line);
            QCOMPARE(fields(parser.parse(line)), fields(alone ? &*alone : nullptr));
        }
    }

    void readsEveryKindOfMark()
    {
        AtraceWriter writer;
        writer.begin(1, "a|b").mark(2, "S|100|load|7").mark(3, "S|100|load|8").mark(4, "G|100|queue|job|1");
        writer.mark(5, "I|100|tick").mark(6, "N|100|queue|tock").mark(7, "C|100|depth|-3|x").mark(8, "E|100|a");
        writer.on(100, 101).mark(9, "F|100|load|7").mark(10, "H|100|queue|1").mark(11, "trace_event_clock_sync: 1");
        const TracePtr trace = writer.mark(12, "F|100|load|8").load();
        QCOMPARE(sliceList(*trace), (Strings{"a|b 1000+7000", "job 4000+6000", "load 2000+7000", "load 3000+9000",
                                             "tick 5000+instant", "tock 6000+instant"}));
        QCOMPARE(trace->counters.at(0).samples[0], (Sample{7000, -3}));
        QCOMPARE(trace->title(ProcessId{0}), "main 100");
        QCOMPARE(problemKinds(*trace), "");

        const Graph &names = *trace->networks.at(0).graph;
        QVERIFY(!names.hasLayers);
        QCOMPARE(names[LayerId{1}].name, "load");
        QCOMPARE(computeStatistics(*trace, NetworkId{0})[LayerId{1}].total(), 16'000);
    }

    void everyContainerGivesTheSameTraceWhereverItIsCut()
    {
        AtraceWriter writer;
        addNnapiBenchmark(writer, 0, 3);
        const std::string text = writer.span(70'000, 70'001, "carriage\r\rreturns").text();
        const std::string expected = withoutFormat(*load(asBytes(text)));
        const std::string chatter = "$ adb shell atrace nnapi\n* daemon started *\ncapturing trace... done\n";
        const std::string compressed = "TRACE:\n" + zlibStream(text) + "trailing\nbytes";
        const Strings variants{
            text.substr(text.find("#\n") + 2),
            text.substr(0, text.size() - 1),
            "\n\n" + text,
            "\xEF\xBB\xBF" + replaced(text, "\r\n"),
            chatter + text,
            replaced("TRACE:\n" + text, " \t \n"),
            replaced(chatter + "TRACE:\n" + text, "\r\r\n"),
            compressed,
            replaced(chatter + compressed, "\r\n"),
            replaced(compressed, "\r\r\n"),
            page(block("{\"traceEvents\": []}\n") + block(text)),
            "\xEF\xBB\xBF" + replaced(page(block(text.substr(0, text.size() - 1))), "\r\n"),
            page("var linuxPerfData = \"\\\n" + replaced(text, "\\n\\\n") +
                 "dummy-0000 [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n\";\n"),
        };
        for (const std::string &variant : variants) {
            for (const std::size_t piece : {std::size_t{1}, std::size_t{61}, recognitionBytes})
                QCOMPARE(withoutFormat(*load(asBytes(variant), piece)), expected);
        }
    }

    void findsDataBehindMegabytesOfViewerAndNamesFromTheProcessDump()
    {
        const std::string dump = "PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\n"
                                 "u0 40 1 9 9 poll 0 S com.example.app app\nUSER PID TID CMD\nu0 40 41 nn worker 2\n";
        const std::string marks = "# tracer: nop\n<...>-41 (-----) [000] .... 1.0: tracing_mark_write: B|40|a\n"
                                  "<...>-41 (-----) [000] .... 2.0: tracing_mark_write: E\n";
        const std::string viewer = replaced(std::string(300'000, '\n'), "var x = y - 1;\n");
        for (const std::string &blocks : {block(dump) + block(marks), block(marks) + block(dump)}) {
            const TracePtr trace = load(asBytes(page(viewer + blocks)));
            QCOMPARE(trace->title(ProcessId{0}), "com.example.app 40");
            QCOMPARE(trace->title(TrackId{0}), "nn worker 2 41");
        }
    }

    void damageIsReportedAndCostsOnlyItself()
    {
        const std::string sound = AtraceWriter().span(1, 2, "a").text();
        const auto kindsAfter = [&](const std::string &extra) {
            const TracePtr trace = load(asBytes(sound + extra));
            return sliceList(*trace).front() == "a 1000+1000" ? problemKinds(*trace) : "lost the sound span";
        };
        QCOMPARE(kindsAfter(AtraceWriter().end(3).text()), "unmatched-end");
        QCOMPARE(kindsAfter(AtraceWriter().begin(3, "b").text()), "unfinished");
        QCOMPARE(kindsAfter(AtraceWriter().begin(9, "b").text() + AtraceWriter().end(3).text()), "end-before-start");
        QCOMPARE(kindsAfter(AtraceWriter().mark(3, "C|100|depth|many").text()), "damaged");
        QCOMPARE(kindsAfter("##### CPU 2 buffer started ####\n"), "lost-data");
        QCOMPARE(kindsAfter("# entries-in-buffer/entries-written: 10/12   #P:8\n"), "lost-data");
        QCOMPARE(kindsAfter("CPU:3 [LOST 12 EVENTS]\n"), "lost-data");
        QCOMPARE(kindsAfter("rubbish\n" + std::string(100'000, '-') + "\n"), "unreadable-line");

        const std::string compressed = "TRACE:\n" + zlibStream(sound + AtraceWriter().span(3, 4, "b").text());
        QCOMPARE(problemKinds(*load(asBytes(compressed).first(compressed.size() - 10))), "truncated unfinished");
        QCOMPARE(problemKinds(*load(asBytes(compressed.substr(0, compressed.size() - 1) + "?"))), "damaged");
        const std::string html = page(block(sound));
        QCOMPARE(problemKinds(*load(asBytes(html.substr(0, html.rfind("</script>"))))), "truncated");
    }

    void carriageReturnsAloneEndLines()
    {
        const std::string text = AtraceWriter().span(1, 2, "a").span(3, 5, "b").text();
        QCOMPARE(sliceList(*load(asBytes(replaced(text, "\r")))), (Strings{"a 1000+1000", "b 3000+2000"}));
    }

    void aSpanIsNotPairedAcrossTheStartOfACpusBuffer()
    {
        const TracePtr trace =
            load(asBytes(AtraceWriter().begin(1, "early").text() + "##### CPU 1 buffer started ####\n" +
                         AtraceWriter().end(900).span(901, 905, "late").text()));
        QCOMPARE(sliceList(*trace), (Strings{"early 1000+open", "late 901000+4000"}));
    }

    void aCutOffExecutionIsReportedIfItWasTheSlowest()
    {
        for (const std::string &name : {compute, std::string("[NN_LA_PE]benchmark")}) {
            const auto endingAt = [&](int time) {
                return AtraceWriter().span(0, 10, name).begin(20, name).mark(time, "C|100|n|1").load();
            };
            QCOMPARE(problemKinds(*endingAt(25)), "unfinished");
            const TracePtr trace = endingAt(120);
            QCOMPARE(problemKinds(*trace), "truncated unfinished");
            QVERIFY(trace->problems.back().message.find("100 µs, against at most 10.0 µs") != std::string::npos);
        }
    }

    void aTraceWithoutOperatorsSaysHowToGetThem()
    {
        const auto notesWith = [](const std::string &name) { return AtraceWriter().span(1, 2, name).load()->notes; };
        QVERIFY(notesWith("draw").at(0).find("debug.tflite.trace") != std::string::npos);
        QVERIFY(notesWith("CONV_2D@3/0").empty() && notesWith(compute).empty());
    }

    void statisticsByNameSayHowManyProcessesTheyCover()
    {
        const auto processesWith = [](const std::string &name) {
            const TracePtr trace = AtraceWriter().span(1, 9, name).on(200, 200).span(2, 3, "b").load();
            return trace->processesOf(trace->networks.at(0));
        };
        QCOMPARE(processesWith("a"), "2 processes");
        QVERIFY(processesWith(compute).ends_with(" 100 and 1 other process"));
    }

    void refusalsNameTheCause()
    {
        QVERIFY(refusalOf(page("")).find("no ftrace data") != std::string::npos);
        QVERIFY(refusalOf("# tracer: nop\n").find("no span or counter") != std::string::npos);
        QVERIFY(refusalOf("# tracer: nop\n" + std::string(100'000, 'x')).find("64 KiB") != std::string::npos);
        QVERIFY(refusalOf("TRACE:\n\x78\x9c").find("cut short") != std::string::npos);
    }

    void mutatedTextReadsTheSameWhereverItIsCut()
    {
        AtraceWriter writer;
        addNnapiBenchmark(writer, 0, 2);
        std::mt19937 random(4);
        for (int round = 0; round < 200; ++round) {
            std::string text = writer.text();
            for (int change = 0; change < 20; ++change)
                text[20 + random() % (text.size() - 20)] = "\n\r|-.09BEC[] \xFF"[random() % 15];
            QCOMPARE(fingerprint(*load(asBytes(text), 1 + random() % 200)), fingerprint(*load(asBytes(text))));
        }
    }

    void anExecutionHoldsItsSpansAcrossThreadsAndProcesses()
    {
        AtraceWriter writer;
        writer.span(0, 99, "[NN_LA_PE]run").span(10, 11, start).span(12, 30, eventWait).span(40, 50, compute);
        writer.span(41, 49, "[NN_LC_PE]cpu").on(100, 101).span(13, 28, "[NN_LR_PE]worker");
        writer.on(200, 200).span(15, 16, "HIDL::IPreparedModel::execute::server");
        writer.on(200, 201).span(17, 25, "[NN_LC_PCO]conv").on(300, 300).span(14, 20, "HIDL::ISensors::poll::server");
        const TracePtr trace = writer.load();
        QCOMPARE(latencies(*trace), (std::vector<Nanoseconds>{20'000, 10'000}));
        QCOMPARE(membersOf(*trace, 0), (Strings{start, eventWait, "[NN_LR_PE]worker",
                                                "HIDL::IPreparedModel::execute::server", "[NN_LC_PCO]conv"}));
        QCOMPARE(membersOf(*trace, 1), Strings{"[NN_LC_PE]cpu"});
        const std::vector<Layer> &names = trace->networks[0].graph->layers;
        QCOMPARE(std::ranges::find(names, "[NN_LC_PCO]conv", &Layer::name)->backend, "Driver");
        QCOMPARE(std::ranges::find(names, "[NN_LC_PE]cpu", &Layer::name)->backend, "CPU");
    }

    void overlappingExecutionsKeepTheirOwnSpans()
    {
        AtraceWriter writer;
        writer.span(0, 50, compute).span(20, 30, "[NN_LC_PE]first");
        writer.on(100, 101).span(10, 40, compute).span(21, 29, "[NN_LC_PE]second");
        writer.span(60, 61, start + "WithDependencies").span(62, 63, start).on(100, 102).span(64, 70, eventWait);
        const TracePtr trace = writer.load();
        QCOMPARE(latencies(*trace), (std::vector<Nanoseconds>{50'000, 30'000, 10'000}));
        QCOMPARE(membersOf(*trace, 0), Strings{"[NN_LC_PE]first"});
        QCOMPARE(membersOf(*trace, 1), Strings{"[NN_LC_PE]second"});
        QCOMPARE(problemKinds(*trace), "unpaired-call");
    }

    void applicationMarksAreExecutionsOnlyIfThereAreNoOthers()
    {
        AtraceWriter writer;
        for (std::int64_t each = 0; each < 5000; ++each)
            writer.span(each * 10, each * 10 + 5, "[NN_LA_PE]run");
        QCOMPARE(latencies(*writer.load()).size(), 5000U);
        QCOMPARE(latencies(*writer.span(60'000, 60'007, compute).load()), std::vector<Nanoseconds>{7000});
    }

    void aLongTraceShowsWholeInferencesWhileItLoads()
    {
        AtraceWriter writer;
        addNnapiBenchmark(writer, 0, 2000);
        const ScratchFolder folder;
        TracePtr early;
        const LoadOptions options{.onSnapshot = [&](const TracePtr &snapshot) { early = early ? early : snapshot; }};
        const TracePtr trace = loadFile(folder.write("long.txt", asBytes(writer.text())), options).value();
        QVERIFY(early && !latencies(*early).empty() && latencies(*early).size() < 2002);
        QCOMPARE(latencies(*trace).size(), 2002U);
        for (const Inference &inference : trace->networks[0].inferences.values())
            QCOMPARE(inference.memberCount, 3U);
    }

    void executionsThatAlwaysOverlapShowWhileItLoads()
    {
        constexpr std::int64_t count = 3000;
        AtraceWriter writer;
        for (std::int64_t each = 0; each < count; ++each) {
            const std::int64_t time = each * 10;
            writer.on(100, 100 + static_cast<int>(each % 2)).span(time, time + 1, start);
            writer.span(time + 2, time + 15, eventWait).span(time + 3, time + 14, fmt::format("[NN_LC_PE]{}", each));
        }
        QVERIFY(latencies(*beforeTheEnd(writer)).size() > count / 3);
        const TracePtr trace = writer.load();
        QCOMPARE(latencies(*trace), std::vector<Nanoseconds>(count, 15'000));
        for (std::uint32_t each = 0; each < count; ++each)
            QCOMPARE(membersOf(*trace, each), (Strings{start, eventWait, fmt::format("[NN_LC_PE]{}", each)}));
    }

    void neitherApplicationMarksNorAnEndlessExecutionHoldUpTheRest()
    {
        constexpr auto count = static_cast<std::int64_t>(systrace::maxHeldSlices) * 3 / 2;
        AtraceWriter application;
        AtraceWriter endless;
        endless.span(0, 1, start);
        for (std::int64_t each = 1; each <= count; ++each) {
            application.span(each * 10, each * 10 + 5, "[NN_LA_PE]run");
            endless.span(each * 10, each * 10 + 5, "[NN_LC_PE]work");
        }
        QVERIFY(latencies(*beforeTheEnd(application)).size() > count / 2);
        QVERIFY(beforeTheEnd(endless)->spans.size() > count / 2);
        QCOMPARE(problemKinds(*endless.span(count * 10 + 6, count * 10 + 7, eventWait).load()), "limit");
    }

    void limitsThatMergeOrLeaveOutSaySo()
    {
        AtraceWriter overlapping;
        for (std::int64_t each = 0; each < 70; ++each)
            overlapping.span(each * 10, each * 10 + 1, start).span(1000 + each * 10, 1001 + each * 10, eventWait);
        QCOMPARE(problemKinds(*overlapping.span(900, 901, "[NN_LC_PE]work").load()), "limit");

        std::string tracks;
        for (int each = 0; each <= 2000; ++each)
            tracks += fmt::format("app-7 [000] 1.000000: tracing_mark_write: N|7|track{}|tick\n", each);
        const TracePtr trace = load(asBytes(tracks));
        QCOMPARE(trace->tracks.back()->info.purpose, "Other asynchronous spans");
        QCOMPARE(trace->notes.size(), 1U);
    }

    void aBombIsReadUpToTheLimit()
    {
        const std::string text = AtraceWriter().span(1, 2, "before").text() + std::string(50 << 20, ' ') + "\n" +
                                 AtraceWriter().span(3, 4, "beyond").text();
        const TracePtr trace = load(asBytes("TRACE:\n" + zlibStream(text, 6)));
        QCOMPARE(sliceList(*trace), Strings{"before 1000+1000"});
        QCOMPARE(problemKinds(*trace), "limit");
    }

    void samplesGiveTheirCounts()
    {
        SKIP_WITHOUT_SAMPLES();
        const auto counts = [](std::string_view name) {
            const TracePtr trace = load(samplePath(name));
            std::size_t samples = 0;
            for (const Counter &counter : trace->counters)
                samples += counter.samples.size();
            const auto isOpen = [](const std::string &slice) { return slice.ends_with("+open"); };
            return fmt::format("{} {} {}", trace->spans.size(), std::ranges::count_if(sliceList(*trace), isOpen),
                               samples);
        };
        QCOMPARE(counts("perfetto/atrace_plain.txt"), "480 8 88");
        QCOMPARE(counts("perfetto/atrace_z.ctrace"), "480 8 88");
        QCOMPARE(counts("perfetto/surfaceflinger.html"), "70 0 18");
        QCOMPARE(counts("perfetto/legacy_systrace.html.zst"), "5984 2 1611");
        for (const std::string container : {"html.zst", "ctrace", "pftrace"})
            QCOMPARE(counts("nnapi/omr1." + container), "6100 2 12");
    }
};

QTEST_APPLESS_MAIN(AtraceTest)
#include "tst_atrace.moc"
