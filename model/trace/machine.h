#pragma once

// What the system did beside the network: who ran where, and how fast and how hot it was.

#include "model/trace/counters.h"

#include <map>
#include <memory>

namespace layerline {

enum class CpuId : std::uint16_t {};
constexpr std::size_t maxCpus = 1024;
constexpr std::size_t maxMachineThreads = 1'000'000;

enum class ThreadState : std::uint8_t {
    Unknown,
    Running,
    Preempted, // Or woken, and so far without a CPU.
    Blocked,
};

struct StateChange {
    Nanoseconds time = 0;
    Nanoseconds ran = 0; // In all until then, as is the next.
    Nanoseconds waited = 0;
    CpuId cpu{}; // Where it runs, or last ran.
    ThreadState state = ThreadState::Unknown;

    // A change that could have been recorded at that later time.
    StateChange carriedTo(Nanoseconds later) const
    {
        const Nanoseconds passed = later - time;
        return {later, ran + (state == ThreadState::Running ? passed : 0),
                waited + (state == ThreadState::Preempted ? passed : 0), cpu, state};
    }
};

// All the time that a thread had waited for a CPU by then, where single switches cannot be recorded.
struct WaitSample {
    Nanoseconds time = 0;
    Nanoseconds waited = 0;
};

struct ThreadHistory {
    std::string name;
    ColumnView<StateChange> changes;
    ColumnView<WaitSample> waits;

    // The row of the change that holds at that time.
    std::optional<std::size_t> rowAt(Nanoseconds time) const;
    // Its state, and the sums until then.
    StateChange at(Nanoseconds time) const;
};

struct Occupant {
    Nanoseconds time = 0;
    Tid thread{}; // 0 if it is idle, or runs a thread that is not watched.
};

enum class GaugeKind : std::uint8_t { Frequency, FrequencyLimit, IdleState, Temperature, Throttling, Memory };

struct Gauge {
    GaugeKind kind{};
    std::uint32_t subject = 0;
    Counter counter;
};

struct Cpu {
    ColumnView<Occupant> occupants;
    std::optional<std::size_t> frequency; // Among the gauges.
    std::optional<double> capacity;       // Its speed at its highest frequency, against the others'.
    std::optional<double> highestHertz;
};

// Simultaneous readings of a trace's own clock and another, in order.
using ClockReadings = std::vector<std::pair<Nanoseconds, Nanoseconds>>;

enum class SystemClock : std::uint8_t { Monotonic, MonotonicRaw };

struct Machine {
    std::map<Tid, ThreadHistory> threads;
    std::vector<Cpu> cpus;
    std::vector<Gauge> gauges;
    Nanoseconds until = -maxTime; // States are known up to here.

    std::string nameOf(Tid thread) const;

    // In units that compare only within this machine. Empty if neither its frequency nor its capacity is known.
    std::optional<double> speedOf(CpuId cpu, TimeRange time) const;
    std::optional<double> meanHertz(CpuId cpu, TimeRange time) const;
};

// Each thread's and each CPU's events must come in order of time. One that is late counts as of the one before.
class MachineWriter
{
public:
    bool isEmpty() const { return m_threads.empty() && m_gauges.empty(); }
    TimeRange extent() const { return {m_since, m_until}; }
    std::size_t size() const { return m_rows; }

    void nameThread(Tid thread, std::string_view name);
    void setRunning(Tid thread, Nanoseconds time, CpuId cpu);

    void setLeaving(Tid thread, Nanoseconds time, CpuId cpu, ThreadState state);
    void wake(Tid thread, Nanoseconds time);
    void addWaits(Tid thread, WaitSample sample);
    void forgetStates(); // Events were lost.
    void knowUntil(Nanoseconds time);

    // `subject` is a CPU, a sensor or a process, and `name` what a sensor or a process is called.
    void addSample(GaugeKind kind, std::uint32_t subject, Sample sample, std::string_view name = {});
    void describeCpu(CpuId cpu, std::optional<double> capacity, std::optional<double> highestHertz);

    void dropBefore(Nanoseconds time);
    // Null if it is empty.
    std::shared_ptr<const Machine> snapshot();

private:
    struct Thread {
        std::string name;
        Column<StateChange> changes;
        Column<WaitSample> waits;
    };

    struct CpuState {
        Cpu facts;
        Column<Occupant> occupants;
    };

    Thread &threadOf(Tid thread);
    CpuState &cpuOf(CpuId cpu);
    void change(Thread &thread, Nanoseconds time, ThreadState state, CpuId cpu);
    void occupy(CpuId cpu, Nanoseconds time, Tid thread);

    std::map<Tid, Thread> m_threads;
    std::vector<CpuState> m_cpus;
    std::map<std::pair<GaugeKind, std::uint32_t>, CounterWriter> m_gauges;
    Nanoseconds m_since = maxTime;
    Nanoseconds m_until = -maxTime;
    std::size_t m_rows = 0;
};

} // namespace layerline
