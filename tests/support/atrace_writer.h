#pragma once

#include "support/files.h"

namespace layerline::test {

// Makes up atrace text. Times are in microseconds, and marks may be added in any order of time.
class AtraceWriter
{
public:
    AtraceWriter &on(int pid, int tid);
    AtraceWriter &mark(std::int64_t time, std::string_view payload);
    AtraceWriter &begin(std::int64_t time, std::string_view name);
    AtraceWriter &end(std::int64_t time) { return mark(time, "E"); }
    AtraceWriter &span(std::int64_t from, std::int64_t to, std::string_view name) { return begin(from, name).end(to); }

    std::string text() const;
    // The same marks as Perfetto's ftrace bundles. Threads move between four CPUs, whose bundles overlap in time.
    std::string perfetto() const;
    TracePtr load() const;

private:
    struct Mark {
        std::int64_t time = 0;
        int pid = 0;
        int tid = 0;
        std::string payload;
    };

    std::vector<Mark> inTimeOrder() const;

    int m_pid = 100;
    int m_tid = 100;
    std::vector<Mark> m_marks;
};

// A benchmark as current Android traces it: compilation, then warm-up and timed executions on an AIDL driver, each
// with one operation that falls back to the CPU. It starts at `start` and takes under `executions` + 60 ms.
void addNnapiBenchmark(AtraceWriter &writer, std::int64_t start, int executions);

// One RFC 1950 stream. At level 0 the content is stored as it is.
std::string zlibStream(std::string_view content, int level = 0);

// "name begin+duration" for each span, in nanoseconds and sorted, with "open" or "instant" for a duration.
std::vector<std::string> sliceList(const Trace &trace);

} // namespace layerline::test
