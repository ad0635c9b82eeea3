// Loads generated Chrome JSON beside a simdjson pass over the same file, and every text format at two sizes.

#include "measure.h"

#include "decoder/model_loader.h"
#include "model/operators/attach.h"
#include "support/files.h"
#include "support/model_writer.h"
#include "support/profile_writer.h"

#include <fmt/format.h>
#include <fmt/os.h>
#include <simdjson.h>

#include <random>

using namespace layerline;
using namespace layerline::test;

namespace {

using Path = std::filesystem::path;

constexpr int rounds = 3;
constexpr double peerMebibytes = 485; // Perfetto's trace processor, on the file of X events.

enum class Kind : std::uint8_t { Slices, BeginsAndEnds, OnnxRuntime };

// Inferences of 100 slices with jittered times and three arguments, on four threads.
template <Kind Events>
void writeChrome(const Path &path, int slices)
{
    std::mt19937 random(1);
    auto file = fmt::output_file(path.string());
    file.print("[\n");
    long time = 1'700'000'000'000;
    long runStart = time;
    for (int at = 0; at < slices; ++at) {
        const int layer = at % 100;
        const int tid = 4001 + at / 100 % 4;
        const long duration = 20'000 + static_cast<long>(random() % 400'000);
        const auto micros = [](long nanoseconds) {
            return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
        };
        const std::string start = fmt::format(R"({}{{"pid":4000,"tid":{},"ts":)", at == 0 ? "" : ",\n", tid);
        const std::string rest =
            fmt::format(R"("cat":"op","name":"block{}/conv{}","args":{{"backend":"CpuAcc","run":{},"guid":{}}}}})",
                        layer / 10, layer % 10, at / 100, 1000 + at);
        if (Events == Kind::Slices) {
            file.print(R"({}{},"dur":{},"ph":"X",{})", start, micros(time), micros(duration), rest);
        } else if (Events == Kind::BeginsAndEnds) {
            file.print(R"({}{},"ph":"B",{},{{"pid":4000,"tid":{},"ts":{},"ph":"E"}})", start, micros(time), rest, tid,
                       micros(time + duration));
        } else if (layer < 99) {
            file.print(R"({}{},"dur":{},"ph":"X","cat":"Node","name":"/block{}/Conv_kernel_time","args":{{)"
                       R"("op_name":"Conv","provider":"CPUExecutionProvider","node_index":"{}",)"
                       R"("input_type_shape":[{{"float":[1,16,56,56]}},{{"float":[96,16,1,1]}}],)"
                       R"("output_type_shape":[{{"float":[1,96,56,56]}}]}}}})",
                       start, time / 1000, duration / 1000, layer, layer);
        } else {
            file.print(R"({}{},"dur":{},"ph":"X","cat":"Session","name":"model_run","args":{{}}}})", start,
                       runStart / 1000, (time - runStart) / 1000);
            runStart = time + duration;
        }
        time += duration + 1000;
    }
    file.print("\n]\n");
}

constexpr int workloads = 100;

// When workload `at` of all starts, in microseconds. Each lasts for 0.5 µs and a little more.
double startOf(int at)
{
    const int inference = at / workloads;
    return 376e6 + inference * 1000.0 + at % workloads * 0.9;
}

std::string labelOf(int layer)
{
    return fmt::format("block{}/conv{}_NeonConvolution2dWorkload_Execute", layer / 10, layer % 10);
}

std::string profilerPrint(int inferences)
{
    std::mt19937 random(1);
    std::vector<std::string> events;
    Times starts(inferences);
    Times durations(inferences);
    for (int layer = workloads - 1; layer >= 0; --layer) {
        for (int run = 0; run < inferences; ++run) {
            starts[run] = startOf(run * workloads + layer);
            durations[run] = 0.5 + static_cast<double>(random() % 300) / 1000;
        }
        events.push_back(profilerEvent(labelOf(layer), layer + 3, {profilerWallClock(layer + 3, starts, durations)}));
    }
    std::ranges::reverse(events);
    return profilerDocument(starts, events);
}

void writeOnePrint(const Path &path, int executions)
{
    fmt::output_file(path.string()).print("{}", profilerPrint(executions / workloads));
}

// A print after every inference, as the delegate makes them.
void writeRepeatedPrints(const Path &path, int executions)
{
    auto file = fmt::output_file(path.string());
    constexpr int fewest = 25; // Below this, a print is mostly labels.
    for (int inferences = fewest; executions > 0; executions -= workloads * inferences++)
        file.print("Info: Inference time: 1.00 ms\n{}", profilerPrint(inferences));
}

void writeTable(const Path &path, int executions)
{
    auto file = fmt::output_file(path.string());
    const auto row = [&](std::string_view label, double start, double duration) {
        file.print("{:>50} {:20.6f} {:20.6f} {:20.6f} {:>20}\n", label, duration, start, start + duration, "CpuAcc");
    };
    file.print("Event Sequence - Name | Duration (ms) | Start (ms) | Stop (ms) | Device\n");
    for (int at = 0; at < executions; ++at) {
        if (at % workloads == 0)
            row("EnqueueWorkload", startOf(at), 100);
        row(labelOf(at % workloads), startOf(at), 0.5);
    }
    file.print("Event Stats - Name\n");
}

std::size_t visit(simdjson::dom::element element)
{
    std::size_t count = 1;
    if (simdjson::dom::object object; !element.get(object)) {
        for (const auto member : object)
            count += member.key.size() + visit(member.value);
    } else if (simdjson::dom::array array; !element.get(array)) {
        for (const auto item : array)
            count += visit(item);
    }
    return count;
}

struct Case {
    std::string_view title;
    void (*write)(const Path &, int executions);
    bool isChrome = false;
};

void benchmark(const Case &each, const Path &path)
{
    const auto load = [&](int executions) {
        // In a process of its own, since the next ones start with this one's memory.
        measure(1, [&] {
            each.write(path, executions);
            return true;
        });
        return measure(rounds, [&] {
            const auto trace = loadFile(path, {.onSnapshot = [](const TracePtr &) {}});
            return trace && (*trace)->problems.empty();
        });
    };
    const Cost tenth = load(100'000);
    const Cost whole = load(1'000'000);
    fmt::print("{}, 1,000,000 executions, {} MB: {:.2f} s of CPU, {:.0f} MiB\n", each.title,
               std::filesystem::file_size(path) / 1'000'000, whole.seconds, whole.mebibytes);
    if (each.isChrome) {
        const Cost pass = measure(rounds, [&] {
            simdjson::dom::parser parser;
            return visit(parser.load(path).value()) > 0;
        });
        fmt::print("  {:.2f}x the simdjson pass of {:.2f} s (target: 2x); {:.2f} of the peer's {} MiB (target: 0.5)\n",
                   whole.seconds / pass.seconds, pass.seconds, whole.mebibytes / peerMebibytes, peerMebibytes);
    }
    printScaling(tenth, whole);
    measure(1, [&] {
        fmt::print("  first spans after {:.0f} ms (target: 300)\n", millisecondsToFirstSpans(path));
        return std::fflush(stdout) == 0;
    });
}

void benchmarkModel(const ScratchFolder &folder, std::string_view format, std::string (*chain)(int))
{
    const auto attach = [&](int operators) {
        const Path path = folder / "chain";
        measure(1, [&] { return folder.write("chain", asBytes(chain(operators))) == path; });
        return measure(rounds, [&] {
            TraceBuilder builder;
            const NetworkId network = builder.addNetwork({.process = builder.addProcess({})}, layersInOrder);
            for (int at = 0; at < operators; ++at)
                builder.addLayer(network, {.name = fmt::format("conv{}", at), .operation = Operation{.type = "Conv"}});
            const auto attachment = Attachment::make(*builder.finish(), loadModel(path).value());
            return std::cmp_equal(attachment.value().matchedLayers(), operators);
        });
    };
    // Two steps, because only the smallest model fits in the processor's cache.
    Cost tenth = attach(5'000);
    for (const int operators : {50'000, 500'000}) {
        const Cost whole = attach(operators);
        fmt::print("{} model of {} operators, read and matched: {:.2f} s of CPU, {:.0f} MiB\n", format, operators,
                   whole.seconds, whole.mebibytes);
        printScaling(std::exchange(tenth, whole), whole);
    }
}

} // namespace

// With any argument, only the models.
int main(int argumentCount, char **)
{
    const ScratchFolder folder;
    benchmarkModel(folder, "ONNX", onnxChain);
    benchmarkModel(folder, "TFLite", tfliteChain);
    if (argumentCount > 1)
        return 0;
    for (const Case &each : {Case{"Chrome JSON, X", writeChrome<Kind::Slices>, true},
                             {"Chrome JSON, B and E", writeChrome<Kind::BeginsAndEnds>, true},
                             {"ONNX Runtime", writeChrome<Kind::OnnxRuntime>, true},
                             {"Arm NN profiler, one print", writeOnePrint},
                             {"Arm NN profiler, repeated prints", writeRepeatedPrints},
                             {"Arm NN profiler, table", writeTable}})
        benchmark(each, folder / "profile");
}
