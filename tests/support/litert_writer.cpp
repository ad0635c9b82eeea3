#include "support/litert_writer.h"

#include "support/proto_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace layerline::test {
namespace {

std::string liteRtTable(const std::string &title, const LiteRtRows &rows, LiteRtLayout layout, double total)
{
    const bool isCsv = layout == LiteRtLayout::Csv || layout == LiteRtLayout::OldCsv;
    const bool isOld = layout == LiteRtLayout::OldText || layout == LiteRtLayout::OldCsv;
    std::string text = fmt::format("{0:=<30} {1} {0:=<30}\n", "", title);
    text +=
        isCsv ? fmt::format("node type, {}first, avg_ms, %, cdf%, mem KB, times called, name\n", isOld ? "start, " : "")
              : fmt::format(
                    "\t  [node type]{}\t  [first]\t [avg ms]\t  [%]\t  [cdf%]\t  [mem KB]\t[times called]\t[Name]\n",
                    isOld ? "\t  [start]" : "");
    double sum = 0;
    for (LiteRtRow row : rows) {
        const double start = sum / 1000;
        const double mean = row.microseconds / 1000;
        const double percent = 100 * row.microseconds * row.calls / total;
        sum += row.microseconds * row.calls;
        if (isCsv) {
            std::ranges::replace(row.name, ',', '\t');
            text += fmt::format("{}, {}{:g}, {:g}, {:g}%, {:g}%, 0, {}, {}\n", row.type,
                                isOld ? fmt::format("{:g}, ", start) : "", 2 * mean, mean, percent, 100 * sum / total,
                                std::floor(row.calls), row.name);
        } else {
            text += fmt::format("\t{:>24}{}\t{:9.3f}\t{:9.3f}\t{:7.3f}%\t{:7.3f}%\t{:10.3f}\t{:9}\t{}\n", row.type,
                                isOld ? fmt::format("\t{:17.3f}", start) : "", 2 * mean, mean, percent,
                                100 * sum / total, 0.0, std::floor(row.calls), row.name);
        }
    }
    return text + "\n";
}

std::string liteRtWireRows(int field, const LiteRtRows &rows)
{
    using namespace proto;
    std::string bytes;
    for (std::size_t at = 0; at < rows.size(); ++at) {
        const LiteRtRow &row = rows[at];
        const auto count = std::llround(50 * row.calls);
        const std::string times = number(3, static_cast<std::uint64_t>(row.microseconds)) + number(6, 1) +
                                  number(7, 9000) + number(8, std::llround(row.microseconds * 50 * row.calls)) +
                                  number(9, count);
        bytes += nested(field, nested(1, row.type) + nested(2, times) + number(4, count / 50) + nested(5, row.name) +
                                   number(6, at));
    }
    return bytes;
}

} // namespace

LiteRtRow liteRtKernel(const std::string &kernel, int number, double microseconds, double calls)
{
    return {kernel, fmt::format("Delegate/{}:{}", kernel, number), microseconds, calls};
}

std::string liteRtBlock(const LiteRtRows &rows, LiteRtLayout layout, int inferences)
{
    double total = 0;
    for (const LiteRtRow &row : rows)
        total += row.microseconds * row.calls;
    LiteRtRows slowest = rows;
    std::ranges::stable_sort(slowest, std::greater(), &LiteRtRow::microseconds);
    slowest.resize(std::min<std::size_t>(slowest.size(), 2));
    return liteRtTable("Run Order", rows, layout, total) +
           liteRtTable("Top by Computation Time", slowest, layout, total) +
           fmt::format("Number of nodes executed: {0}\n{1:=<30} Summary by node type {1:=<30}\n"
                       "\t[Node type]\t[count]\t[avg ms]\t[avg %]\t[cdf %]\t[mem KB]\t[times called]\n"
                       "\tALL\t1\t1.000\t100.000%\t100.000%\t0.000\t1\n\n"
                       "Timings (microseconds): count={2} first=7 curr=7 min=5 max=90000 avg={3:g} std=4\n"
                       "Memory (bytes): count=0\n{0} nodes observed\n\n",
                       rows.size(), "", inferences, total);
}

std::string liteRtLog(const std::string &blocks, const std::string &delegateLines)
{
    return "INFO: STARTING!\nINFO: Graph: [/data/net.tflite]\n" + delegateLines +
           "INFO: Running benchmark for at least 1 iterations and at least 0.5 seconds.\n"
           "INFO: count=3 first=40000 curr=11000 min=11000 max=40000 avg=21000 std=900\n\n"
           "INFO: Running benchmark for at least 50 iterations and at least 1 seconds.\n"
           "INFO: count=50 first=10200 curr=10100 min=9900 max=12000 avg=10100 std=80 p5=9950 median=10050 "
           "p95=11000\n\n"
           "INFO: Profiling Info for Benchmark Initialization:\n" +
           liteRtBlock({{"AllocateTensors", "AllocateTensors/0", 70'000}}, LiteRtLayout::Text, 1) +
           "INFO: Operator-wise Profiling Info for Regular Benchmark Runs:\n" + blocks;
}

std::string liteRtMessage(const LiteRtRows &rows, const LiteRtRows &insideDelegates)
{
    using proto::nested;
    return nested(2, nested(1, liteRtWireRows(3, {{"AllocateTensors", "AllocateTensors/0", 70'000}}))) +
           nested(3, nested(1, nested(1, "main") + proto::number(2, 0) + liteRtWireRows(3, rows)) +
                         (insideDelegates.empty() ? "" : nested(2, liteRtWireRows(2, insideDelegates))));
}

} // namespace layerline::test
