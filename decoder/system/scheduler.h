#pragma once

#include "model/trace/machine.h"

namespace layerline::systrace {

// One of ftrace's sched_switch events.
struct Switch {
    Nanoseconds time = 0;
    CpuId cpu{};
    Tid previous{};
    bool isStillRunnable = false;
    Tid next{};
};

inline void addSwitch(MachineWriter &machine, const Switch &event)
{
    machine.setLeaving(event.previous, event.time, event.cpu,
                       event.isStillRunnable ? ThreadState::Preempted : ThreadState::Blocked);
    machine.setRunning(event.next, event.time, event.cpu);
}

inline void addFrequency(MachineWriter &machine, Nanoseconds time, std::uint32_t cpu, std::uint32_t kilohertz)
{
    machine.addSample(GaugeKind::Frequency, cpu, {time, kilohertz * 1e3});
}

// The kernel numbers the states of sleep from 0, and calls waking -1.
inline void addIdleState(MachineWriter &machine, Nanoseconds time, std::uint32_t cpu, std::uint32_t state)
{
    machine.addSample(GaugeKind::IdleState, cpu, {time, static_cast<double>(state + 1)});
}

} // namespace layerline::systrace
