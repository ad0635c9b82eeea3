#include "decoder/loader.h"
#include "decoder/text/json_text.h"
#include "model/statistics/statistics.h"
#include "support/files.h"
#include "support/profile_writer.h"

#include <QTest>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <random>

using namespace layerline;
using namespace layerline::test;

class ChromeTest : public QObject
{
    Q_OBJECT

private slots:
    void microsecondsAreExact();
    void readsEveryKindOfEvent();
    void resultDoesNotDependOnCutsOrOnHowItWasSaved();
    void beginsAndEndsPairInAnyOrder();
    void spansAppearWhileLoading();
    void damageCostsOnlyItsEvent();
    void everyTruncationIsNamed();
    void eventsNeedNoList();
    void pathsKeepTheirBackslashes();
    void theProfilersOwnSpanIsNoCost();
    void survivesRandomDamage();
    void refusesWithTheCause();
    void limitsAreNamed();
    void ortRunsHoldTheirNodesInEitherOrder();
    void ortQuirksAreRead();
    void samplesAgreeWithTheirFiles();
};

namespace {

using Json = nlohmann::ordered_json;

TracePtr read(const std::string &text)
{
    return load(asBytes(withQuotes(text)));
}

// In order of time: "name begin+duration key=value".
std::string spansOf(const Trace &trace)
{
    std::vector<std::pair<Nanoseconds, std::string>> lines;
    for (const SpanId id : trace.spans.ids()) {
        const TimeRange time = trace.spans.time(id);
        std::string line = fmt::format("{} {}+{}{}", trace.nameOf(id), time.begin, time.duration(),
                                       trace.spans.state(id) == SpanState::Unfinished ? "?" : "");
        for (const auto &[key, value] : trace.attributesOf(id))
            line += fmt::format(" {}={}", key, value);
        lines.emplace_back(time.begin, line);
    }
    std::ranges::sort(lines);
    return fmt::format("{}", fmt::join(lines | std::views::values, "; "));
}

} // namespace

void ChromeTest::microsecondsAreExact()
{
    QCOMPARE(parseMicroseconds("1621401187223197.123"), 1621401187223197123);
    QCOMPARE(parseMicroseconds("2350.2000000000003"), 2350200);
    QCOMPARE(parseMicroseconds("0.0009999"), 1);
    QCOMPARE(parseMicroseconds("-1.5e+3"), -1500000);
    QCOMPARE(parseMicroseconds("15E-4"), 2);
    QCOMPARE(parseMicroseconds("1e-2147483648"), 0);
    for (const char *bad : {"", "-", "1x", "1e", "4611686018427387.904", "1e300", "99999999999999999999"})
        QVERIFY2(!parseMicroseconds(bad), bad);
    std::mt19937_64 random(1);
    for (int round = 0; round < 2000; ++round) {
        const auto time = static_cast<Nanoseconds>(random() >> (2 + random() % 60));
        QCOMPARE(parseMicroseconds(fmt::format("{}.{:03}", time / 1000, time % 1000)), time);
    }
}

void ChromeTest::readsEveryKindOfEvent()
{
    const TracePtr trace = load(asBytes(everyChromeEvent()));
    QCOMPARE(spansOf(*trace), withQuotes("x 1500+2000 n=1 o={'a':[1,2]} l=[] s=é'; b 4000+2000 k=3 j=2 m=true; "
                                         "i 7000+0 scope=global; a 8000+2000; a 9000+5000"));
    QCOMPARE(problemKinds(*trace), "");
    QCOMPARE(trace->processes.size(), 2U);
    QCOMPARE(trace->title(TrackId{0}), "main 2");
    QCOMPARE(trace->title(TrackId{1}), "stream 7");
    QCOMPARE(read("[{'ph':'i','ts':1,'tid':7.0}]")->threadsWithEvents(), std::vector{Tid{7}});
    QCOMPARE(trace->counters.at(1).info.name, "heap free");
    QCOMPARE(trace->counters.at(1).sum(), 2.5);
    QVERIFY(!trace->networks.at(0).graph->hasLayers);
    QCOMPARE(computeStatistics(*trace, NetworkId{0}).layerTotal, 10000); // The two "a" share a microsecond.
}

void ChromeTest::resultDoesNotDependOnCutsOrOnHowItWasSaved()
{
    const std::string text = everyChromeEvent();
    const std::string expected = fingerprint(*load(asBytes(text)));
    std::string windows = "\xEF\xBB\xBF";
    for (const char byte : Json::parse(text).dump(4, ' ', true))
        windows += byte == '\n' ? "\r\n" : std::string(1, byte);
    for (const std::string &saved : {text, windows, Json::parse(text)["traceEvents"].dump(1, '\t')}) {
        for (std::size_t piece = 1; piece < 70; ++piece)
            QCOMPARE(fingerprint(*load(asBytes(saved), piece)), expected);
    }
}

void ChromeTest::beginsAndEndsPairInAnyOrder()
{
    std::mt19937 random(2);
    std::vector<std::string> marks;
    std::vector<std::string> slices;
    std::array<std::vector<int>, 3> open;
    for (int time = 0; time < 600; ++time) {
        const int tid = static_cast<int>(random() % open.size());
        if (time < 300 && (open[tid].empty() || random() % 2 == 0)) {
            open[tid].push_back(time);
            marks.push_back(fmt::format("{{'ph':'B','name':'s{}','tid':{},'ts':{}}}", time, tid, time));
        } else if (!open[tid].empty()) {
            const int begin = open[tid].back();
            open[tid].pop_back();
            marks.push_back(fmt::format("{{'ph':'E','tid':{},'ts':{}}}", tid, time));
            slices.push_back(chromeSlice("", fmt::format("s{}", begin), tid, begin, time - begin));
        }
    }
    QCOMPARE(spansOf(*read(chromeList(marks))), spansOf(*read(chromeList(slices))));
    std::ranges::shuffle(marks, random);
    QCOMPARE(spansOf(*read(chromeList(marks))), spansOf(*read(chromeList(slices))));

    const TracePtr unmatched = read("[{'ph':'E','ts':1},{'ph':'B','name':'b','ts':2},{'ph':'i','name':'i','ts':5}]");
    QCOMPARE(spansOf(*unmatched), "b 2000+3000?; i 5000+0");
    QCOMPARE(unmatched->problems.size(), 2U);
}

void ChromeTest::spansAppearWhileLoading()
{
    std::vector<std::string> marks;
    std::vector<std::string> runs;
    for (int time = 0; time < 90'000; time += 2) {
        marks.push_back(fmt::format("{{'ph':'B','name':'s','ts':{}}},{{'ph':'E','ts':{}}}", time, time + 1));
        if (time % 4 == 0)
            runs.push_back(chromeSlice("Node", "n_kernel_time", 1, time, 1) + ',' +
                           chromeSlice("Session", "model_run", 1, time, 2));
    }
    const ScratchFolder folder;
    for (const auto &events : {marks, runs}) {
        bool sawPart = false;
        const auto onSnapshot = [&](const TracePtr &part) { sawPart = sawPart || part->spans.size() < 45'000; };
        const auto trace =
            loadFile(folder.write("big.json", asBytes(withQuotes(chromeList(events)))), {.onSnapshot = onSnapshot});
        QVERIFY(sawPart);
        QCOMPARE(trace.value()->spans.size(), 45'000U);
        QCOMPARE(problemKinds(**trace), "");
    }
}

void ChromeTest::damageCostsOnlyItsEvent()
{
    const std::string victim = chromeSlice("c", "victim", 1, 2, 1, "'shape':[{'float':[1,3]}],'o':{'k':'v'}");
    std::vector<std::string> broken{victim + "}",
                                    "garbage ] more",
                                    "{'ph':'X','ts':1e99}",
                                    "{'name':'x'}",
                                    "{'ph':'X','ts':2,'dur':-1}",
                                    "{'args':" + std::string(2000, '[')};
    for (std::size_t length = 1; length < victim.size(); ++length)
        broken.push_back(victim.substr(0, length));
    for (const std::string &event : broken) {
        const std::string text =
            withQuotes(chromeList({chromeSlice("c", "a", 1, 1, 1), event, chromeSlice("c", "z", 1, 3, 1)}));
        const TracePtr trace = load(asBytes(text));
        const std::string spans = spansOf(*trace);
        QVERIFY2(spans.starts_with("a 1000+1000;") && spans.ends_with("; z 3000+1000"), event.c_str());
        QVERIFY2(!trace->problems.empty(), event.c_str());
        QCOMPARE(fingerprint(*load(asBytes(text), 3)), fingerprint(*trace));
    }
}

void ChromeTest::eventsNeedNoList()
{
    const std::string a = chromeSlice("c", "a", 1, 1, 1, "'shape':[{'float':[1]},{'int':[2]}],'o':{'k':'v'}");
    const std::string z = chromeSlice("c", "z", 1, 3, 1);
    const std::string expected = fingerprint(*read(chromeList({a, z})));
    const std::vector<std::string> ways{a + '\n' + z + '\n',
                                        "```\n" + a + ",\n" + z + ",\n```\n",
                                        "Saved [ok] {really}:\n" + chromeList({a, z}) + "\nDone.\n",
                                        "[INFO] {'level':1}\n{'traceEvents':" + chromeList({a, z}) + "}\n$ ",
                                        "I/app( 7): " + a + "\nI/other( 8): {\nI/app( 7): " + z,
                                        a + ',' + z + "],'otherData':{'k':1}}",
                                        chromeList({a}) + chromeList({z})};
    for (const std::string &saved : ways) {
        for (const std::size_t piece : {1, 7, 1000})
            QCOMPARE(outcomeOf(withQuotes(saved), piece), expected);
    }
    QCOMPARE(fingerprint(*read(repeated("a log line\n", 200'000) + chromeList({a, z}))), expected);
    for (std::size_t cut = 1; cut < a.size(); ++cut) {
        const TracePtr trace = read(a.substr(cut) + ",\n" + z + "]");
        QCOMPARE(spansOf(*trace) + ' ' + problemKinds(*trace), "z 3000+1000 truncated");
    }
    QCOMPARE(problemKinds(*read(a + '\n' + a.substr(1) + '\n' + z)), "damaged");
    QCOMPARE(problemKinds(*read(a + '\n' + z.substr(0, 9))), "truncated");

    const TracePtr idle = read(chromeList({chromeSlice("Session", "session_initialization", 1, 1, 1)}));
    QVERIFY(std::ranges::any_of(idle->notes,
                                [](const std::string &note) { return note.starts_with("The profile holds no run"); }));
}

void ChromeTest::pathsKeepTheirBackslashes()
{
    const auto nameOf = [](const std::string &written) {
        return read(chromeList({chromeSlice("c", written, 1, 1, 1)}))->networks.at(0).graph->layers.at(0).name;
    };
    for (const std::string path : {R"(torch\nn\modules\module.py(1): f)", R"(torch\nn\functional.py(1): relu)",
                                   R"(C:\temp\new)", R"(C:\Users\me\)", R"(\\server\share\a)", R"(torch\utils\a)"})
        QCOMPARE(nameOf(path), path);
    QCOMPARE(nameOf(R"(torch\\nn\\init.py(1): f)"), R"(torch\nn\init.py(1): f)");
    QCOMPARE(nameOf(R"(two\nlines)"), "two\nlines");
}

void ChromeTest::theProfilersOwnSpanIsNoCost()
{
    const std::string work = chromeSlice("c", "a", 1, 2, 3);
    const std::string session = "{'ph':'X','name':'session','tid':'profiler','ts':1,'dur':9}";
    const auto rowsOf = [](const std::vector<std::string> &events) {
        const TracePtr trace = read(chromeList(events));
        return std::pair(trace->networks.at(0).graph->layers.size(), trace->spans.size());
    };
    using Counts = std::pair<std::size_t, std::size_t>;
    QCOMPARE(rowsOf({work, chromeSlice("Trace", "PyTorch Profiler (0)", 1, 3, 9)}), Counts(1, 2));
    QCOMPARE(rowsOf({work, session}), Counts(1, 2));
    QCOMPARE(rowsOf({session, work}), Counts(1, 2));
    // Alone, repeated, shorter than the trace, or on a real thread, it is work.
    QCOMPARE(rowsOf({session}), Counts(1, 1));
    QCOMPARE(rowsOf({session, work, session}), Counts(2, 3));
    QCOMPARE(rowsOf({session, work, chromeSlice("c", "a", 1, 20, 3)}), Counts(2, 3));
    QCOMPARE(rowsOf({work, chromeSlice("c", "main", 2, 1, 9)}), Counts(2, 2));
}

void ChromeTest::everyTruncationIsNamed()
{
    const std::string text = everyChromeEvent();
    for (std::size_t length = text.find("\"b\""); length < text.size(); ++length) {
        const TracePtr trace = load(asBytes(text).first(length));
        QVERIFY(problemKinds(*trace).find("truncated") != std::string::npos);
        QVERIFY(spansOf(*trace).starts_with("x 1500+2000"));
    }
    QCOMPARE(problemKinds(*read("[" + chromeSlice("c", "a", 1, 1, 1) + ",")), "");
    QCOMPARE(problemKinds(*read("[" + chromeSlice("Session", "model_run", 1, 1, 1) + ",")), "truncated");
}

void ChromeTest::survivesRandomDamage()
{
    std::mt19937 random(3);
    const std::string ort = withQuotes(chromeList({chromeSlice("Node", "n_kernel_time", 1, 1, 1,
                                                               "'op_name':'Gemm','input_type_shape':[{'float':[2,3]}],"
                                                               "'output_type_shape':[{'float':[2,4]}]"),
                                                   chromeSlice("Session", "model_run", 1, 0, 3)}));
    constexpr std::string_view bytes = "{}[]\",:\\\n 9e-\xff";
    for (int round = 0; round < 4000; ++round) {
        std::string text = round % 2 == 0 ? everyChromeEvent() : ort;
        scramble(text, bytes, random);
        QCOMPARE(outcomeOf(text, 1 + random() % 50), outcomeOf(text, text.size()));
    }
}

void ChromeTest::refusesWithTheCause()
{
    for (const auto &[text, cause] : {std::pair{"[]", "no slices"},
                                      {"{'traceEvents':[{'ph':'X','na", "cut short"},
                                      {"{'traceEvents':[],'systemTraceEvents':'text'}", "system trace"}}) {
        const Result<TracePtr> trace = loadBytes(asBytes(withQuotes(text)));
        QVERIFY2(!trace && trace.error().message.find(cause) != std::string::npos, text);
    }
}

void ChromeTest::limitsAreNamed()
{
    const std::string first = '[' + chromeSlice("c", "a", 0, 1, 1) + ',';
    std::string threads;
    for (int tid = 1; tid <= 100'000; ++tid)
        threads += fmt::format("{{'ph':'i','ts':1,'tid':{}}},", tid);
    for (const auto &[rest, limit] : {std::pair{"{'args':" + repeated("[", 1'000'000), "more than 1000 deep"},
                                      {repeated("{", 1'100'000), "1,000,000 damaged events"},
                                      {repeated("{},", 1'100'000), "1,000,000 damaged events"},
                                      {threads, "100,000 threads"}}) {
        const TracePtr trace = read(first + rest);
        QCOMPARE(trace->nameOf(SpanId{0}), "a");
        const auto found = std::ranges::find(trace->problems, problem::limit, &Problem::kind);
        QVERIFY2(found != trace->problems.end() && found->message.find(limit) != std::string::npos, limit);
    }
}

void ChromeTest::ortRunsHoldTheirNodesInEitherOrder()
{
    // Two threads whose runs overlap, for longer than one batch.
    std::vector<std::tuple<int, int, std::string>> events;
    constexpr int runsEach = 4000;
    for (int run = 0; run < runsEach; ++run) {
        for (const int tid : {1, 2}) {
            const int time = run * 100 + tid * 20;
            events.emplace_back(time, time + 90, chromeSlice("Session", "model_run", tid, time, 90));
            events.emplace_back(time + 1, time + 11, chromeSlice("Node", "a_kernel_time", tid, time + 1, 10));
            events.emplace_back(time + 50, time + 80, chromeSlice("Node", "b_kernel_time", tid, time + 50, 30));
        }
    }
    for (const bool byEnd : {false, true}) {
        std::ranges::sort(events, {}, [&](const auto &event) { return byEnd ? get<1>(event) : get<0>(event); });
        const TracePtr trace = read(chromeList(toVector(events | std::views::elements<2>)));
        QCOMPARE(problemKinds(*trace), "");
        const Network &network = trace->networks.at(0);
        QCOMPARE(network.inferences.size(), 2U * runsEach);
        for (const Inference &inference : network.inferences.values()) {
            QCOMPARE(inference.memberCount, 2U);
            for (const SpanId member : inference.members()) {
                QCOMPARE(trace->spans.track(member), trace->spans.track(inference.span));
                QVERIFY(trace->spans.time(inference.span).contains(trace->spans.time(member)));
            }
        }
    }
}

void ChromeTest::ortQuirksAreRead()
{
    const auto product = [](int time, int rows) {
        return chromeSlice("Node", "a'b\\c_kernel_time", 1, time, 2,
                           fmt::format("'op_name':'MatMul','provider':'P','input_type_shape':[{{'float':[{0},8]}},],"
                                       "'output_type_shape':[{{'float':[{0},4]}},]",
                                       rows));
    };
    const auto unnamed = [](int time) { return chromeSlice("Node", "_kernel_time", 1, time, 1, "'op_name':'Relu'"); };
    std::vector events{product(1, 2), unnamed(4), unnamed(6), chromeSlice("Session", "model_run", 1, 0, 9)};
    const TracePtr one = read(chromeList(events));
    const Graph &graph = *one->networks.at(0).graph;
    QCOMPARE(graph.layers.size(), 3U);
    QCOMPARE(graph.layers[0].name, withQuotes("a'b\\c"));
    QCOMPARE(graph.layers[0].backend, "P");
    QCOMPARE(graph.layers[0].operation->macs, 64U);
    QCOMPARE(graph.layers[2].name, "Relu #2");
    QCOMPARE(problemKinds(*one), "");

    events.insert(events.end(), {product(11, 3), unnamed(14)});
    const TracePtr stopped = read(chromeList(events));
    QCOMPARE(problemKinds(*stopped), "truncated");
    QCOMPARE(stopped->networks.at(0).inferences.size(), 1U);
    const Operation &varying = *stopped->networks.at(0).graph->layers.at(0).operation;
    QCOMPARE(varying.outputs.at(0).shape, (std::vector<std::int64_t>{-1, 4}));
    QCOMPARE(varying.macs, 64U);
}

void ChromeTest::samplesAgreeWithTheirFiles()
{
    SKIP_WITHOUT_SAMPLES();
    const auto nanoseconds = [](const nlohmann::json &time) { return std::llround(time.get<double>() * 1000); };
    for (const char *name :
         {"ort/pi5-mobilenetv2-fp32-a", "ort/pi5-mobilenetv2-fp32-b", "ort/pi5-mobilenetv2-quant",
          "ort/language-model-no-fences", "chrome/kineto-gpu", "chrome/tensorflow-cpu-step", "chrome/zephelin-tflm"}) {
        const auto path = samplePath(fmt::format("other/{}.json", name));
        const nlohmann::json file = readJson(path);
        const TracePtr trace = load(path);
        const bool isOrt = std::string_view(name).starts_with("ort");
        QCOMPARE(trace->format, isOrt ? "onnxruntime-profile" : "chrome-json");
        QCOMPARE(problemKinds(*trace), "");

        const NetworkStatistics statistics = computeStatistics(*trace, NetworkId{0});
        std::map<std::string, Nanoseconds> expected;
        std::size_t spans = 0;
        for (const nlohmann::json &event : file.is_array() ? file : file["traceEvents"]) {
            const std::string phase = event["ph"];
            const std::string title = event["name"];
            spans += phase == "X" || phase == "B" || phase == "i" ? 1 : 0;
            if (phase == "B" || phase == "E")
                expected[title] += (phase == "B" ? -1 : 1) * nanoseconds(event["ts"]);
            else if (phase == "X" && (isOrt ? title.ends_with("_kernel_time") : title != "PyTorch Profiler (0)"))
                expected[title] += nanoseconds(event["dur"]);
            else if (title == "model_run")
                QCOMPARE(statistics.latency->total, nanoseconds(event["dur"]));
        }
        std::map<std::string, Nanoseconds> totals;
        const Graph &graph = *trace->networks[0].graph;
        for (const LayerId id : graph.ids()) {
            totals[graph[id].name + (isOrt ? "_kernel_time" : "")] = statistics[id].total();
            QVERIFY(!isOrt || (graph[id].backend == "CPUExecutionProvider" && !graph[id].operation->outputs.empty()));
        }
        QCOMPARE(totals, expected);
        if (isOrt) // The nodes and the executor, without the fences.
            QCOMPARE(trace->networks[0].inferences[0].memberCount, graph.layers.size() + 1);
        QCOMPARE(trace->spans.size(), spans);
    }
    QCOMPARE(spansOf(*load(samplePath("other/chrome/unclosed-trailing-comma.json"))),
             "alpha 0+14000; beta 1000+12000; gamma 2000+5000 detail=foobar; epsilon 7000+0?");
}

QTEST_APPLESS_MAIN(ChromeTest)
#include "tst_chrome.moc"
