#include "support/profile_writer.h"

#include "decoder/loader.h"
#include "support/files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace layerline::test {

std::string withQuotes(std::string text)
{
    std::ranges::replace(text, '\'', '"');
    return text;
}

std::string repeated(std::string_view text, std::size_t times)
{
    std::string all;
    while (times-- > 0)
        all += text;
    return all;
}

void scramble(std::string &text, std::string_view bytes, std::mt19937 &random)
{
    for (auto changes = 1 + random() % 4; changes > 0; --changes) {
        const std::size_t at = random() % text.size();
        text[at] = bytes[random() % bytes.size()];
    }
}

std::string outcomeOf(std::string_view text, std::size_t pieceBytes)
{
    const Result<TracePtr> trace = loadBytes(asBytes(text), pieceBytes);
    return trace ? fingerprint(**trace) : trace.error().message;
}

std::string profilerMeasurement(std::string_view label, int number, const Times &values)
{
    return fmt::format("'{}_#{}': {{\n\t'type': 'Measurement',\n\t'raw': [\n\t\t{:.6f}\n\t],\n\t'unit': 'us'\n}}",
                       label, number, fmt::join(values, ",\n\t\t"));
}

std::string profilerEvent(std::string_view label, int number, const std::vector<std::string> &members)
{
    return fmt::format("'{}_#{}': {{\n\t'type': 'Event',\n{}\n}}", label, number, fmt::join(members, ",\n"));
}

std::string profilerWallClock(int number, const Times &starts, const Times &durations)
{
    Times stops;
    std::ranges::transform(starts, durations, std::back_inserter(stops), std::plus());
    return profilerMeasurement("Wall clock time", number, durations) + ",\n" +
           profilerMeasurement("Wall clock time (Start)", number, starts) + ",\n" +
           profilerMeasurement("Wall clock time (Stop)", number, stops);
}

std::string profilerDocument(const Times &starts, std::vector<std::string> workloads, std::string_view details)
{
    workloads.insert(workloads.begin(), profilerWallClock(2, starts, Times(starts.size(), 99)));
    const std::string root = profilerEvent(
        "inference_measurements", 1,
        {profilerWallClock(1, starts, Times(starts.size(), 100)), profilerEvent("Execute", 2, workloads)});
    return withQuotes(fmt::format("{{\n\t'ArmNN': {{\n{}{}\n\t}}\n}}\n", details, root));
}

std::string twoLayerProfile(const Times &starts, std::string_view first)
{
    Times later = starts;
    for (double &start : later)
        start += 50;
    const Times twenty(starts.size(), 20);
    return profilerDocument(
        starts, {profilerEvent(first, 3,
                               {profilerMeasurement("NeonKernelTimer/0: NE/Gemm", 3, Times(starts.size(), 15)),
                                profilerWallClock(3, starts, twenty)}),
                 profilerEvent("RefAdditionWorkload_Execute", 4, {profilerWallClock(4, later, twenty)})});
}

std::string everyChromeEvent()
{
    return withQuotes("{'otherData':{'traceEvents':[1],'x':'a\\'}'},'traceEvents':["
                      "{'ph':'X','name':'x','pid':1,'tid':2,'ts':1.5,'dur':2,'args':{'n':1,'o':{'a':[1, "
                      "2]},'l':[],'s':'\\u00e9\\''}},"
                      "{'ph':'B','name':'b','pid':1,'tid':'2','ts':4,'args':{'k':1,'j':2}},"
                      "{'ph':'E','pid':1,'tid':2,'ts':6,'args':{'k':3,'m':true}},"
                      "{'ph':'i','name':'i','s':'g','pid':'gpu','tid':'stream 7','ts':'7'},"
                      "{'ph':'b','name':'a','cat':'c','id':'0x1','pid':1,'tid':2,'ts':8},"
                      "{'ph':'b','name':'a','cat':'c','id2':{'local':'0x1'},'pid':1,'tid':2,'ts':9},"
                      "{'ph':'e','name':'a','cat':'c','id':'0x1','pid':1,'tid':3,'ts':10},"
                      "{'ph':'e','name':'a','cat':'c','id2':{'local':'0x1'},'pid':1,'tid':3,'ts':14},"
                      "{'ph':'C','name':'heap','pid':1,'ts':1,'args':{'used':5,'free':2.5}},"
                      "{'ph':'M','name':'thread_name','pid':1,'tid':2,'args':{'name':'main'}},"
                      "{'ph':'M','name':'process_name','pid':99,'args':{'name':'idle'}}"
                      "],'displayTimeUnit':'ns'}");
}

std::string chromeSlice(std::string_view category, std::string_view name, int tid, int time, int duration,
                        std::string_view arguments)
{
    return fmt::format("{{'cat':'{}','pid':1,'tid':{},'dur':{},'ts':{},'ph':'X','name':'{}','args':{{{}}}}}", category,
                       tid, duration, time, name, arguments);
}

std::string chromeList(const std::vector<std::string> &events)
{
    return fmt::format("[\n{}\n]\n", fmt::join(events, ",\n"));
}

} // namespace layerline::test
