#include "model/trace/machine.h"

#include "model/trace/trace_builder.h"

#include <fmt/format.h>

namespace layerline {
namespace {

CounterInfo describeGauge(GaugeKind kind, std::uint32_t subject, std::string_view name)
{
    switch (kind) {
    case GaugeKind::Frequency:
        return {.name = fmt::format("CPU {} frequency", subject), .units = "Hz"};
    case GaugeKind::FrequencyLimit:
        return {.name = fmt::format("CPU {} limit", subject),
                .description = "The highest frequency that it may use",
                .units = "Hz"};
    case GaugeKind::IdleState:
        return {.name = fmt::format("CPU {} sleep", subject), .description = "How deep it sleeps. 0 is awake"};
    case GaugeKind::Temperature:
        return {.name = std::string(name), .description = "A temperature", .units = "°C"};
    case GaugeKind::Throttling:
        return {.name = fmt::format("Throttling: {}", name),
                .description = "How far it is held back to cool. 0 is not at all"};
    case GaugeKind::Memory:
        break;
    }
    return {.name = fmt::format("Memory of {}", subject), .description = "What the process has resident", .units = "B"};
}

// Keeps the row that still holds at that time.
template <typename Row>
std::size_t dropRowsBefore(Column<Row> &rows, Nanoseconds time)
{
    const std::size_t after = rows.partitionPoint([&](const Row &row) { return row.time < time; });
    rows.dropBefore(std::max<std::size_t>(after, 1) - 1);
    return rows.size();
}

} // namespace

std::optional<std::size_t> ThreadHistory::rowAt(Nanoseconds time) const
{
    const std::size_t after = changes.partitionPoint([&](const StateChange &change) { return change.time <= time; });
    return after == changes.firstRow() ? std::nullopt : std::optional(after - 1);
}

StateChange ThreadHistory::at(Nanoseconds time) const
{
    if (const std::optional<std::size_t> row = rowAt(time))
        return changes[*row].carriedTo(time);
    return changes.empty() ? StateChange{time} : StateChange{time, changes.front().ran, changes.front().waited};
}

std::string Machine::nameOf(Tid thread) const
{
    const ThreadHistory *history = findIn(threads, thread);
    return fmt::format("{} {}", history && !history->name.empty() ? history->name : "thread", raw(thread));
}

std::optional<double> Machine::meanHertz(CpuId cpu, TimeRange time) const
{
    if (raw(cpu) >= cpus.size() || !cpus[raw(cpu)].frequency)
        return std::nullopt;
    const ColumnView<Sample> &samples = gauges[*cpus[raw(cpu)].frequency].counter.samples;
    std::size_t next = samples.partitionPoint([&](const Sample &sample) { return sample.time <= time.begin; });
    if (next == samples.firstRow())
        return std::nullopt;
    double sum = 0;
    Nanoseconds from = time.begin;
    for (; next < samples.endRow() && samples[next].time < time.end; ++next)
        sum +=
            samples[next - 1].value * static_cast<double>(samples[next].time - std::exchange(from, samples[next].time));
    const double last = samples[next - 1].value;
    return time.duration() == 0
               ? last
               : (sum + last * static_cast<double>(time.end - from)) / static_cast<double>(time.duration());
}

std::optional<double> Machine::speedOf(CpuId cpu, TimeRange time) const
{
    if (raw(cpu) >= cpus.size())
        return std::nullopt;
    const Cpu &facts = cpus[raw(cpu)];
    if (!facts.frequency)
        return facts.capacity;
    const std::optional<double> hertz = meanHertz(cpu, time);
    return hertz && facts.capacity && facts.highestHertz ? *hertz / *facts.highestHertz * *facts.capacity : hertz;
}

MachineWriter::Thread &MachineWriter::threadOf(Tid thread)
{
    if (m_threads.size() == maxMachineThreads && !m_threads.contains(thread))
        throw LimitExceeded(maxMachineThreads, "scheduled threads");
    return m_threads[thread];
}

MachineWriter::CpuState &MachineWriter::cpuOf(CpuId cpu)
{
    if (raw(cpu) >= maxCpus)
        throw LimitExceeded(maxCpus, "CPUs");
    m_cpus.resize(std::max<std::size_t>(m_cpus.size(), raw(cpu) + 1));
    return m_cpus[raw(cpu)];
}

void MachineWriter::knowUntil(Nanoseconds time)
{
    m_since = std::min(m_since, time);
    m_until = std::max(m_until, time);
}

void MachineWriter::change(Thread &thread, Nanoseconds time, ThreadState state, CpuId cpu)
{
    StateChange next = thread.changes.empty()
                           ? StateChange{time}
                           : thread.changes.back().carriedTo(std::max(time, thread.changes.back().time));
    next.state = state;
    next.cpu = cpu;
    thread.changes.append(next);
    ++m_rows;
    knowUntil(time);
}

void MachineWriter::occupy(CpuId cpu, Nanoseconds time, Tid thread)
{
    Column<Occupant> &occupants = cpuOf(cpu).occupants;
    if (!occupants.empty() && occupants.back().thread == thread)
        return;
    occupants.append({occupants.empty() ? time : std::max(time, occupants.back().time), thread});
    ++m_rows;
}

void MachineWriter::nameThread(Tid thread, std::string_view name)
{
    if (Thread *known = findIn(m_threads, thread); known && known->name != name && !name.empty())
        known->name = name;
}

void MachineWriter::setRunning(Tid thread, Nanoseconds time, CpuId cpu)
{
    occupy(cpu, time, thread);
    if (thread != Tid{0})
        change(threadOf(thread), time, ThreadState::Running, cpu);
}

void MachineWriter::setLeaving(Tid thread, Nanoseconds time, CpuId cpu, ThreadState state)
{
    if (thread != Tid{0})
        change(threadOf(thread), time, state, cpu);
}

void MachineWriter::wake(Tid thread, Nanoseconds time)
{
    if (Thread *known = findIn(m_threads, thread);
        known && !known->changes.empty() && known->changes.back().state == ThreadState::Blocked)
        change(*known, time, ThreadState::Preempted, known->changes.back().cpu);
}

void MachineWriter::addWaits(Tid thread, WaitSample sample)
{
    Column<WaitSample> &waits = threadOf(thread).waits;
    if (!waits.empty() && (sample.time < waits.back().time || sample.waited < waits.back().waited))
        return;
    waits.append(sample);
    ++m_rows;
    knowUntil(sample.time);
}

void MachineWriter::forgetStates()
{
    for (Thread &thread : m_threads | std::views::values) {
        if (!thread.changes.empty() && thread.changes.back().state != ThreadState::Unknown)
            change(thread, m_until, ThreadState::Unknown, {});
    }
    for (const std::size_t cpu : std::views::iota(std::size_t{0}, m_cpus.size())) {
        if (!m_cpus[cpu].occupants.empty())
            occupy(toId<CpuId>(cpu), m_until, {});
    }
}

void MachineWriter::addSample(GaugeKind kind, std::uint32_t subject, Sample sample, std::string_view name)
{
    if (kind == GaugeKind::Frequency)
        cpuOf(toId<CpuId>(std::min<std::size_t>(subject, maxCpus)));
    if (m_gauges.size() == maxCounters && !m_gauges.contains({kind, subject}))
        throw LimitExceeded(maxCounters, "sensors");
    const auto [gauge, isNew] = m_gauges.try_emplace({kind, subject});
    if (isNew)
        gauge->second.info = describeGauge(kind, subject, name);
    gauge->second.add(sample);
    ++m_rows;
    knowUntil(sample.time);
}

void MachineWriter::describeCpu(CpuId cpu, std::optional<double> capacity, std::optional<double> highestHertz)
{
    Cpu &facts = cpuOf(cpu).facts;
    facts.capacity = capacity > 0 ? capacity : facts.capacity;
    facts.highestHertz = highestHertz > 0 ? highestHertz : facts.highestHertz;
}

void MachineWriter::dropBefore(Nanoseconds time)
{
    m_rows = 0;
    for (Thread &thread : m_threads | std::views::values)
        m_rows += dropRowsBefore(thread.changes, time) + dropRowsBefore(thread.waits, time);
    for (CpuState &cpu : m_cpus)
        m_rows += dropRowsBefore(cpu.occupants, time);
    for (CounterWriter &gauge : m_gauges | std::views::values) {
        const ColumnView<Sample> samples = gauge.snapshot().samples;
        const std::size_t earlier =
            samples.partitionPoint([&](const Sample &sample) { return sample.time < time; }) - samples.firstRow();
        gauge.dropOldest(std::max<std::size_t>(earlier, 1) - 1);
        m_rows += gauge.size();
    }
    m_since = std::max(m_since, std::min(time, m_until));
}

std::shared_ptr<const Machine> MachineWriter::snapshot()
{
    if (isEmpty())
        return nullptr;
    auto machine = std::make_shared<Machine>(Machine{.until = m_until});
    for (const auto &[id, thread] : m_threads)
        machine->threads.emplace_hint(machine->threads.end(), id,
                                      ThreadHistory{thread.name, thread.changes.view(), thread.waits.view()});
    for (const CpuState &cpu : m_cpus)
        machine->cpus.emplace_back(cpu.facts).occupants = cpu.occupants.view();
    for (auto &[key, gauge] : m_gauges) {
        if (key.first == GaugeKind::Frequency)
            machine->cpus[key.second].frequency = machine->gauges.size();
        machine->gauges.push_back({key.first, key.second, gauge.snapshot()});
    }
    return machine;
}

} // namespace layerline
