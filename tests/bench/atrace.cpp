// Loads a million NNAPI spans and makes their table, from atrace text and from both kinds of Perfetto trace, beside a
// plain read of the same file.

#include "app/export/plan.h"
#include "decoder/loader.h"
#include "measure.h"
#include "model/nnapi/accounting.h"
#include "support/atrace_writer.h"

#include <fmt/format.h>

#include <fstream>

using namespace layerline;
using namespace layerline::test;

namespace {

using Path = std::filesystem::path;

// With six spans each and those around them, a million.
constexpr int allExecutions = 166'664;

struct Case {
    std::string_view title;
    void (*write)(const AtraceWriter &, std::ostream &);
    std::string_view target;
};

bool countLines(const Path &path)
{
    std::ifstream file(path, std::ios::binary);
    std::string buffer(recognitionBytes, '\0');
    std::ptrdiff_t lines = 0;
    while (file.read(buffer.data(), std::ssize(buffer)).gcount() > 0)
        lines += std::count(buffer.begin(), buffer.begin() + file.gcount(), '\n');
    return lines > 0;
}

Cost loadWithTable(const Case &each, const Path &path, int executions)
{
    // In a process of its own, since the next ones start with this one's memory.
    measure(1, [&] {
        AtraceWriter writer;
        addNnapiBenchmark(writer, 1'000'000'000, executions);
        std::ofstream file(path, std::ios::binary);
        each.write(writer, file);
        return file.flush().good();
    });
    return measure(
        3, [&] { return std::cmp_equal(nnapi::account(*load(path)).runs.at(0).benchmark->executions, executions); });
}

} // namespace

int main()
{
    const std::array cases{
        Case{"atrace text", [](const AtraceWriter &writer, std::ostream &file) { file << writer.text(); },
             " (target: 100 MB/s)"},
        Case{"Perfetto ftrace events",
             [](const AtraceWriter &writer, std::ostream &file) { file << writer.perfetto(); }},
        Case{"Perfetto track events",
             [](const AtraceWriter &writer, std::ostream &file) { exports::writePerfetto(*writer.load(), file); }},
    };
    const ScratchFolder folder;
    const Path path = folder / "trace";
    for (const Case &each : cases) {
        const Cost tenth = loadWithTable(each, path, allExecutions / 10);
        const Cost whole = loadWithTable(each, path, allExecutions);
        const Cost limit = measure(3, [&] { return countLines(path); });
        const double megabytes = static_cast<double>(std::filesystem::file_size(path)) / 1e6;
        fmt::print("{}, a million spans, {:.0f} MB\n", each.title, megabytes);
        fmt::print("  load and table: {:.2f} s of CPU, {:.0f} MiB, {:.0f} MB/s{}, {:.1f}x reading and counting lines\n",
                   whole.seconds, whole.mebibytes, megabytes / whole.seconds, each.target,
                   whole.seconds / limit.seconds);
        printScaling(tenth, whole);
        measure(1, [&] {
            fmt::print("  first spans after {:.0f} ms (target: 300 ms)\n", millisecondsToFirstSpans(path));
            return std::fflush(stdout) == 0;
        });
    }
}
