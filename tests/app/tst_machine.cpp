// The relay's record of the machine, from the real kernel and from a made-up board.

#include "app/relay/machine_watch.h"
#include "model/analysis/explanation.h"
#include "model/analysis/summary.h"
#include "support/live_peers.h"
#include "support/relay_ends.h"

#include <QTest>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <thread>
#include <unistd.h>

using namespace layerline;
using namespace layerline::test;
using namespace std::chrono_literals;

namespace {

// Their pauses alone last through two disturbances, however fast the machine is.
constexpr int inferences = 160;

struct Recorded {
    Summary summary;
    std::vector<Nanoseconds> waits; // By the kernel's count.

    bool hasFinding() const { return std::ranges::count(summary.findings, finding::preempted, &Finding::kind) > 0; }
};

void moveThisThreadTo(int cpu)
{
    cpu_set_t only{};
    CPU_SET(cpu, &only);
    ::sched_setaffinity(0, sizeof(only), &only);
}

// The example network on the last CPU, while `disturb` is called over and over on that one too.
Recorded record(const std::function<void(RunningProgram &)> &disturb)
{
    const int cpu = static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN)) - 1;
    const ScratchFolder folder;
    Recorder recorder(folder / "run.llcap", "local");
    RunningProgram device("taskset",
                          {"-c", std::to_string(cpu), builtProgram("layerline-device"), "--network", "example",
                           "--inferences", std::to_string(inferences), "--waits", folder / "waits"});
    std::jthread competitor([&](const std::stop_token &stop) {
        moveThisThreadTo(cpu);
        while (!stop.stop_requested()) {
            std::this_thread::sleep_for(400ms);
            disturb(device);
        }
    });
    const int status = device.wait();
    competitor = {};
    checkArmNnHadBuffers(device.output());
    if (status != 0)
        throw std::runtime_error(device.output());
    std::ifstream waits(folder / "waits");
    return {Summary::of(Costs::of(recorder.interrupt(), {})), {std::istream_iterator<Nanoseconds>(waits), {}}};
}

// By the raw times alone. Where a buffer was handed over, the profiler may be the cause, so those do not count.
std::optional<std::pair<InferenceId, SpanId>> stallInLayer(const Summary &summary)
{
    const Trace &trace = *summary.trace;
    for (const InferenceId id : idsBetween<InferenceId>(0, inferences)) {
        for (const SpanId member : summary.network()[id].members()) {
            const Span span = trace.spans[member];
            if (span.time.duration() > 140'000'000 &&
                std::ranges::count(trace[span.track].handOvers.values(), span.time.begin) == 0)
                return std::pair(id, member);
        }
    }
    return std::nullopt;
}

void put(const ScratchFolder &root, const std::string &path, std::string_view text)
{
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
}

} // namespace

class MachineTest : public QObject
{
    Q_OBJECT

private slots:
    void cleanup() { waitForRelayToExit(); }

    void aCompetitorInBurstsIsFoundAndMeasured()
    {
        withRealArmNn([] {
            const Recorded run = record([](RunningProgram &) {
                for (const auto end = std::chrono::steady_clock::now() + 80ms;
                     std::chrono::steady_clock::now() < end;) {
                }
            });
            QCOMPARE(run.waits.size(), inferences);
            QVERIFY(run.hasFinding());
            int hits = 0;
            int agreeing = 0;
            for (const InferenceId id : idsBetween<InferenceId>(0, inferences)) {
                const Explanation why = explainInference(run.summary, id);
                const Nanoseconds waited = run.waits[raw(id)];
                const std::string seen =
                    fmt::format("The kernel counts {}. {}", waited, describeCause(*run.summary.trace, why));
                QVERIFY2(why.machine && (why.cause != Cause::Preempted || waited > why.median / 50), seen.c_str());
                // Otherwise the host of a virtual machine may have slowed it by more.
                if (waited < why.median / 4 || waited < why.excess() * 3 / 4)
                    continue;
                ++hits;
                const bool isClose = why.machine->isSampled || std::abs(why.machine->offCpu - waited) <= waited / 10;
                agreeing += why.cause == Cause::Preempted && isClose ? 1 : 0;
            }
            // The kernel's count is of the whole call, so now and then it holds a wait just outside the inference.
            QVERIFY2(agreeing >= 2 && 3 * agreeing >= 2 * hits, fmt::format("{} of {} agree", agreeing, hits).c_str());
        });
    }

    void aStallInsideALayerIsNoPreemption()
    {
        withRealArmNn([] {
            const auto stop = [](RunningProgram &device) {
                // On the device's CPU, this would get its turn just when Arm NN hands over a buffer, between two
                // layers.
                moveThisThreadTo(0);
                std::this_thread::sleep_for(7ms);
                device.signal(SIGSTOP);
                std::this_thread::sleep_for(150ms);
                device.signal(SIGCONT);
            };
            // The faster the machine, the more of the stops fall in the pause between two inferences.
            Recorded run = record(stop);
            for (int triesLeft = 20; !stallInLayer(run.summary) && triesLeft > 0; --triesLeft)
                run = record(stop);
            const auto [id, span] = stallInLayer(run.summary).value();
            QVERIFY(std::ranges::binary_search(run.summary.outliers, id));
            const Explanation why = explainInference(run.summary, id);
            QCOMPARE(why.cause, Cause::OneLayer);
            QVERIFY(why.layers.front().longest == span);
            QVERIFY(why.layers.front().excess() > 140'000'000);
            // Unless something else on this machine did take the CPU.
            QVERIFY(!run.hasFinding() || std::ranges::max(run.waits) > why.median / 10);
        });
    }

    void aMadeUpBoardGivesWhatItHas()
    {
        const ScratchFolder root;
        const std::string cpus = "sys/devices/system/cpu/";
        put(root, cpus + "cpu0/cpufreq/scaling_cur_freq", "1800000");
        put(root, cpus + "cpu0/cpufreq/cpuinfo_max_freq", "2000000");
        put(root, cpus + "cpu0/cpu_capacity", "500");
        put(root, cpus + "cpu1/cpufreq/scaling_cur_freq", "<unknown>");
        put(root, cpus + "cpufreq/boost", "1");
        put(root, "sys/class/thermal/thermal_zone3/type", "soc-thermal");
        put(root, "sys/class/thermal/thermal_zone3/temp", "81500");
        put(root, "sys/class/thermal/cooling_device0/type", "pwm-fan");
        put(root, "sys/class/thermal/cooling_device0/cur_state", "4");
        put(root, "sys/class/thermal/cooling_device1/type", "cpufreq-cpu0");
        put(root, "sys/class/thermal/cooling_device1/cur_state", "2");
        constexpr std::uint32_t absent = 5'000'000; // No real process has this id.
        put(root, "proc/5000000/statm", "900 10 5");
        put(root, "proc/5000000/task/77/schedstat", "5000 100 3");
        put(root, "proc/5000000/task/77/comm", "worker");

        relay::Backlog backlog({.inferenceBytes = 1 << 20});
        relay::MachineWatch watch(backlog, absent, true, root / "");
        watch.noteEventTime(relay::readClock());
        watch.flush();
        put(root, cpus + "cpu0/cpufreq/scaling_cur_freq", "600000");
        put(root, "proc/5000000/task/77/schedstat", "6000 9000100 4");
        std::this_thread::sleep_for(1100ms);
        watch.finish();

        const TracePtr trace = Viewer(backlog).finish();
        const Machine &machine = *trace->machine;
        std::vector<std::string> gauges;
        gauges.reserve(machine.gauges.size());
        for (const Gauge &gauge : machine.gauges)
            gauges.push_back(fmt::format("{}={}", gauge.counter.info.name, gauge.counter.samples.back().value));
        QCOMPARE(
            fmt::to_string(fmt::join(gauges, "|")),
            fmt::format("CPU 0 frequency=600000000|soc-thermal=81.5|Throttling: cpufreq-cpu0=2|Memory of 5000000={}",
                        10 * ::sysconf(_SC_PAGESIZE)));
        QCOMPARE(machine.speedOf({}, {machine.until, machine.until}), 150);
        QCOMPARE(machine.nameOf(Tid{77}), "worker 77");
        QCOMPARE(machine.threads.at(Tid{77}).waits.back().waited, 9'000'100);
        QVERIFY(trace->processes.empty() && trace->counters.empty() && trace->problems.empty());
    }

    void aThreadThatHasExitedIsOnNoCpu()
    {
        if (!relay::SwitchRecorder::open(::getpid()))
            QSKIP("This kernel does not let switches be recorded.");
        relay::Backlog backlog({.inferenceBytes = 1 << 20});
        relay::MachineWatch watch(backlog, ::getpid(), true);
        watch.noteEventTime(relay::readClock());
        pid_t thread = 0;
        std::jthread([&] { thread = ::gettid(); }).join();
        waitUntil("its exit", [&] { return !std::filesystem::exists(fmt::format("/proc/self/task/{}", thread)); });
        watch.finish();
        const TracePtr trace = Viewer(backlog).finish();
        const ColumnView<StateChange> &changes = trace->machine->threads.at(toId<Tid>(thread)).changes;
        QCOMPARE(changes.front().state, ThreadState::Running);
        QCOMPARE(changes.back().state, ThreadState::Unknown);
    }

    void theRecordIsOnTheClockOfTheStream()
    {
        for (const clockid_t clock : {CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW}) {
            relay::Backlog backlog({.inferenceBytes = 1 << 20});
            relay::MachineWatch watch(backlog, ::getpid(), clock == CLOCK_MONOTONIC_RAW);
            watch.noteEventTime(relay::readClock(clock));
            const Nanoseconds before = relay::readClock(clock);
            watch.finish();
            const Nanoseconds after = relay::readClock(clock);
            const Nanoseconds until = Viewer(backlog).finish()->machine->until;
            QVERIFY(before - 1000 <= until && until <= after + 1000);
        }
    }
};

QTEST_GUILESS_MAIN(MachineTest)
#include "tst_machine.moc"
