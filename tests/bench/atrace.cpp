// Loads a million NNAPI spans from atrace text and makes their table, beside a plain read of the same file.

#include "decoder/loader.h"
#include "model/nnapi/accounting.h"
#include "support/atrace_writer.h"

#include <fmt/core.h>

#include <ctime>
#include <fstream>

using namespace layerline;

namespace {

// The best of three, in CPU seconds.
double secondsOf(const std::function<void()> &work)
{
    double best = std::numeric_limits<double>::max();
    for (int round = 0; round < 3; ++round) {
        const std::clock_t start = std::clock();
        work();
        best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    return best;
}

std::size_t countLines(const std::filesystem::path &path)
{
    std::ifstream file(path, std::ios::binary);
    std::string buffer(recognitionBytes, '\0');
    std::size_t lines = 0;
    while (file.read(buffer.data(), std::ssize(buffer)).gcount() > 0) {
        const std::string_view text(buffer.data(), file.gcount());
        for (std::size_t at = text.find('\n'); at != text.npos; at = text.find('\n', at + 1))
            ++lines;
    }
    return lines;
}

std::filesystem::path generate(const test::ScratchFolder &folder)
{
    constexpr int executions = 166'664;
    test::AtraceWriter writer;
    test::addNnapiBenchmark(writer, 1'000'000'000, executions);
    return folder.write("million.txt", asBytes(writer.text()));
}

} // namespace

int main()
{
    const test::ScratchFolder folder;
    const std::filesystem::path path = generate(folder);
    const double megabytes = static_cast<double>(std::filesystem::file_size(path)) / 1e6;

    std::size_t lines = 0;
    TracePtr trace;
    std::uint64_t executions = 0;
    const double limit = secondsOf([&] { lines = countLines(path); });
    const double load = secondsOf([&] { trace = test::load(path); });
    const double table = secondsOf([&] { executions = nnapi::account(*trace).runs.at(0).whole.executions; });

    fmt::print("{:.0f} MB, {} lines, {} spans, {} executions\n", megabytes, lines, trace->spans.size(), executions);
    fmt::print("read and find line ends: {:.3f} s, {:.0f} MB/s\n", limit, megabytes / limit);
    fmt::print("load {:.3f} s + table {:.3f} s: {:.0f} MB/s, {:.1f} times the plain read\n", load, table,
               megabytes / (load + table), (load + table) / limit);
}
