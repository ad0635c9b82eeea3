// What recording the machine costs an application, and the relay.

#include "app/relay/machine_watch.h"
#include "model/base/percentile.h"
#include "support/files.h"

#include <fmt/format.h>

#include <array>
#include <thread>
#include <unistd.h>

using namespace layerline;
using namespace layerline::relay;

namespace {

// The CPU time of one switch in and out, from two threads that wake each other on one CPU.
double nanosecondsPerSwitch(bool isRecorded)
{
    constexpr int rounds = 500; // Few enough for the kernel's buffer.
    const std::optional<SwitchRecorder> recorder = isRecorded ? SwitchRecorder::open(::getpid()) : std::nullopt;
    if (isRecorded && !recorder)
        throw std::runtime_error("The kernel refuses context-switch records.");
    std::array<int, 2> there{};
    std::array<int, 2> back{};
    if (::pipe(there.data()) != 0 || ::pipe(back.data()) != 0)
        throw std::runtime_error("No pipe.");
    const std::array ends{Descriptor(there[0]), Descriptor(there[1]), Descriptor(back[0]), Descriptor(back[1])};
    const auto bounce = [](int from, int to) {
        char byte = 0;
        for (int round = 0; round < rounds && ::write(to, &byte, 1) == 1 && ::read(from, &byte, 1) == 1; ++round) {
        }
    };
    const std::int64_t start = readClock(CLOCK_PROCESS_CPUTIME_ID);
    std::jthread other(bounce, there[0], back[1]);
    bounce(back[0], there[1]);
    other.join();
    return static_cast<double>(readClock(CLOCK_PROCESS_CPUTIME_ID) - start) / rounds;
}

} // namespace

int main()
{
    const test::ScratchFolder folder;
    test::runLayerline({"record", "-o", folder / "run.llcap", "--", test::builtProgram("layerline-device"), "--network",
                        "example", "--inferences", "200"});
    const TracePtr trace = test::load(folder / "run.llcap");
    double switches = 0;
    double ran = 0;
    for (const ThreadHistory &thread : trace->machine->threads | std::views::values) {
        switches += static_cast<double>(thread.changes.size()) / 2;
        ran += static_cast<double>(thread.at(trace->machine->until).ran);
    }

    cpu_set_t only{};
    CPU_SET(0, &only);
    ::sched_setaffinity(0, sizeof(only), &only);
    std::array<std::vector<double>, 2> costs;
    for (int round = 0; round < 200; ++round)
        costs[round % 2].push_back(nanosecondsPerSwitch(round % 2 == 1));
    const double added = medianOf(costs[1]) - medianOf(costs[0]);
    fmt::print("A switch takes {:.0f} ns, and {:.0f} ns more when it is recorded.\n", medianOf(costs[0]), added);
    fmt::print("The example makes {:.0f} in {:.2f} s of CPU time, so that adds {:.3f}%.\n", switches, ran / 1e9,
               100 * added * switches / ran);

    Backlog backlog({.inferenceBytes = 1 << 20});
    MachineWatch watch(backlog, ::getpid(), true);
    watch.noteEventTime(readClock());
    const std::int64_t cpuBefore = readClock(CLOCK_THREAD_CPUTIME_ID);
    const std::int64_t before = readClock();
    for (int round = 0; round < 500; ++round) {
        std::this_thread::sleep_for(watch.period());
        watch.sample();
    }
    fmt::print("Waking to sample takes the relay {:.2f}% of one CPU.\n",
               100 * static_cast<double>(readClock(CLOCK_THREAD_CPUTIME_ID) - cpuBefore) /
                   static_cast<double>(readClock() - before));
}
