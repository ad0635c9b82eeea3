#include "decoder/formats/perfetto/machine_events.h"

#include "decoder/system/scheduler.h"

namespace layerline::perfetto {

void MachineEvents::store(std::uint64_t time, std::uint32_t cpu, Kind kind, std::uint32_t value, std::uint32_t previous)
{
    if (time <= std::uint64_t{maxTime} && cpu < maxCpus)
        m_events.push_back({static_cast<Nanoseconds>(time), value, previous, toId<CpuId>(cpu), kind});
}

void MachineEvents::storeSwitch(std::uint64_t time, std::uint32_t cpu, std::uint32_t previous, std::int64_t state,
                                std::int32_t next, const std::string &name)
{
    // The bit for "preempted" lies above all states. It is 256 in recent kernels, and 1024 to 4096 in older ones.
    const bool isRunnable = state == 0 || state == 256 || state == 1024 || state == 2048 || state == 4096;
    const auto thread = static_cast<std::uint32_t>(next);
    store(time, cpu, isRunnable ? Kind::Preemption : Kind::Block, thread, previous);
    m_latest[cpu] = {time, thread};
    if (std::string &known = m_names[thread]; !name.empty() && known != name)
        known = name.substr(0, 64);
}

void MachineEvents::add(const pb::FtraceEventBundle &bundle)
{
    const std::uint32_t cpu = bundle.cpu();
    if (const auto latest = m_latest.find(cpu); bundle.lost_events() && latest != m_latest.end()) {
        store(latest->second.first + 1, cpu, Kind::Loss, 0);
        m_latest.erase(latest);
    }
    for (const pb::FtraceEvent &event : bundle.event()) {
        const auto &change = event.sched_switch();
        if (event.has_sched_switch())
            storeSwitch(event.timestamp(), cpu, change.prev_pid(), change.prev_state(), change.next_pid(),
                        change.next_comm());
        else if (event.has_sched_wakeup() || event.has_sched_waking())
            store(event.timestamp(), cpu, Kind::Wake,
                  (event.has_sched_wakeup() ? event.sched_wakeup() : event.sched_waking()).pid());
        else if (event.has_cpu_frequency())
            store(event.timestamp(), event.cpu_frequency().cpu_id(), Kind::Frequency, event.cpu_frequency().state());
        else if (event.has_cpu_idle())
            store(event.timestamp(), event.cpu_idle().cpu_id(), Kind::Idle, event.cpu_idle().state());
    }

    const auto &compact = bundle.compact_sched();
    const std::string unnamed;
    std::uint64_t time = 0;
    for (int at = 0; at < std::min({compact.switch_timestamp_size(), compact.switch_prev_state_size(),
                                    compact.switch_next_pid_size()});
         ++at) {
        const bool isNamed = at < compact.switch_next_comm_index_size() &&
                             std::cmp_less(compact.switch_next_comm_index(at), compact.intern_table_size());
        storeSwitch(time += compact.switch_timestamp(at), cpu, m_latest[cpu].second, compact.switch_prev_state(at),
                    compact.switch_next_pid(at),
                    isNamed ? compact.intern_table(static_cast<int>(compact.switch_next_comm_index(at))) : unnamed);
    }
    time = 0;
    for (int at = 0; at < std::min(compact.waking_timestamp_size(), compact.waking_pid_size()); ++at)
        store(time += compact.waking_timestamp(at), cpu, Kind::Wake, compact.waking_pid(at));
}

void MachineEvents::replay(MachineWriter &machine, Nanoseconds wholeFrom,
                           const std::function<Nanoseconds(Nanoseconds)> &toTraceTime)
{
    std::ranges::stable_sort(m_events, {}, &Stored::time);
    for (const Stored &event : m_events) {
        const Nanoseconds time = toTraceTime(event.time);
        if (event.kind == Kind::Frequency)
            systrace::addFrequency(machine, time, raw(event.cpu), event.value);
        else if (event.time < wholeFrom)
            continue;
        else if (event.kind == Kind::Idle)
            systrace::addIdleState(machine, time, raw(event.cpu), event.value);
        else if (event.kind == Kind::Loss)
            machine.forgetStates();
        else if (event.kind == Kind::Wake)
            machine.wake(Tid{event.value}, time);
        else
            systrace::addSwitch(
                machine, {time, event.cpu, Tid{event.previous}, event.kind == Kind::Preemption, Tid{event.value}});
    }
    for (const auto &[thread, name] : m_names)
        machine.nameThread(Tid{thread}, name);
}

} // namespace layerline::perfetto
