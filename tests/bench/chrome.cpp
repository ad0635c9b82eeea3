// Loads generated Chrome JSON beside a simdjson pass that visits every field of the same file.

#include "decoder/loader.h"
#include "support/files.h"

#include <fmt/core.h>
#include <fmt/os.h>
#include <simdjson.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <random>

using namespace layerline;

namespace {

using Path = std::filesystem::path;

enum class Kind : std::uint8_t { Slices, BeginsAndEnds, OnnxRuntime };

// Inferences of 100 slices with jittered times and three arguments, on four threads.
void generate(const Path &path, Kind kind, int slices)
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
        if (kind == Kind::Slices) {
            file.print(R"({}{},"dur":{},"ph":"X",{})", start, micros(time), micros(duration), rest);
        } else if (kind == Kind::BeginsAndEnds) {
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

struct Cost {
    double seconds = 1e9; // Of CPU.
    double mebibytes = 0;
};

// The least of three runs, each in a process of its own so that its peak memory is its own.
template <typename Work>
Cost measure(Work work)
{
    Cost cost;
    for (int round = 0; round < 3; ++round) {
        const pid_t child = fork();
        if (child == 0)
            _exit(work() ? 0 : 1);
        int status = 0;
        rusage usage{};
        if (wait4(child, &status, 0, &usage) < 0 || status != 0)
            throw std::runtime_error("The file was not read whole.");
        const auto seconds = [](timeval time) { return double(time.tv_sec) + double(time.tv_usec) / 1e6; };
        cost = {std::min(cost.seconds, seconds(usage.ru_utime) + seconds(usage.ru_stime)),
                double(usage.ru_maxrss) / 1024};
    }
    return cost;
}

double millisecondsToFirstSpans(const Path &path)
{
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    std::optional<Clock::time_point> first;
    std::stop_source stop;
    const auto onSnapshot = [&](const TracePtr &) {
        first = first.value_or(Clock::now());
        stop.request_stop();
    };
    loadFile(path, {.stop = stop.get_token(), .onSnapshot = onSnapshot}).value();
    return std::chrono::duration<double, std::milli>(first.value_or(Clock::now()) - start).count();
}

} // namespace

int main()
{
    const test::ScratchFolder folder;
    const Path path = folder / "trace.json";
    for (const auto &[kind, title] : {std::pair{Kind::Slices, "Chrome JSON, X"},
                                      {Kind::BeginsAndEnds, "Chrome JSON, B and E"},
                                      {Kind::OnnxRuntime, "ONNX Runtime"}}) {
        const auto load = [&path, format = kind](int slices) {
            generate(path, format, slices);
            return measure([&] {
                const auto trace = loadFile(path, {.onSnapshot = [](const TracePtr &) {}});
                return trace && std::cmp_equal((*trace)->spans.size(), slices) && (*trace)->problems.empty();
            });
        };
        const Cost tenth = load(100'000);
        const Cost product = load(1'000'000);
        const Cost limit = measure([&] {
            simdjson::dom::parser parser;
            return visit(parser.load(path).value()) > 0;
        });
        fmt::print("{}, 1,000,000 slices, {} MB: {:.2f} s and {:.0f} MiB; simdjson pass {:.2f} s; ratio {:.2f}\n"
                   "  ten times the input: {:.1f}x the time, {:.1f}x the memory; first spans after {:.0f} ms\n",
                   title, std::filesystem::file_size(path) / 1'000'000, product.seconds, product.mebibytes,
                   limit.seconds, product.seconds / limit.seconds, product.seconds / tenth.seconds,
                   product.mebibytes / tenth.mebibytes, millisecondsToFirstSpans(path));
    }
}
