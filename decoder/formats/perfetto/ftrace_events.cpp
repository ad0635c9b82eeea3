#include "decoder/formats/perfetto/ftrace_events.h"

#include "model/base/text.h"
#include "model/storage/sorting.h"

#include <fmt/format.h>

namespace layerline::perfetto {
namespace {

Tid toTid(std::int32_t number)
{
    return Tid{static_cast<std::uint32_t>(number)};
}

} // namespace

void FtraceEvents::add(const pb::FtraceEventBundle &bundle, ByteOffset offset)
{
    if (bundle.lost_events()) {
        m_builder.problems().report(problem::lostData, offset,
                                    "The kernel dropped events here, so spans may be missing or wrongly paired. Record "
                                    "with a larger buffer_size_kb.");
    }
    if (m_cpus.insert(bundle.cpu()).second) {
        const std::uint64_t start =
            std::max(bundle.previous_bundle_end_timestamp(), bundle.last_read_event_timestamp());
        m_wholeFrom = std::max(m_wholeFrom, scaled(start, 1).value_or(0));
    }
    if (bundle.ftrace_clock() != 0 && !m_toBootTime && bundle.ftrace_timestamp() > 0 && bundle.boot_timestamp() > 0)
        m_toBootTime = bundle.boot_timestamp() - bundle.ftrace_timestamp();

    m_machine.add(bundle);
    for (const pb::FtraceEvent &event : bundle.event()) {
        if (event.has_print()) {
            const std::optional<Nanoseconds> time = scaled(event.timestamp(), 1);
            if (time && event.has_timestamp())
                m_marks.push_back({*time, offset, event.pid(), m_payloads.intern(event.print().buf())});
            else
                m_builder.problems().report(problem::damaged, offset, "A mark has no usable time, and was skipped.");
        } else if (event.has_sched_switch()) {
            m_tasks.nameThread(toTid(event.sched_switch().prev_pid()), event.sched_switch().prev_comm());
            m_tasks.nameThread(toTid(event.sched_switch().next_pid()), event.sched_switch().next_comm());
        } else if (event.has_task_newtask()) {
            m_tasks.nameThread(toTid(event.task_newtask().pid()), event.task_newtask().comm());
        } else if (event.has_task_rename()) {
            m_tasks.nameThread(toTid(event.task_rename().pid()), event.task_rename().newcomm());
        }
    }
}

void FtraceEvents::add(const pb::ProcessTree &tree)
{
    for (const pb::ProcessTree::Process &process : tree.processes()) {
        if (process.cmdline_size() > 0)
            m_tasks.nameProcess(Pid{process.pid()}, process.cmdline(0));
    }
    for (const pb::ProcessTree::Thread &thread : tree.threads()) {
        m_tasks.nameThread(toTid(thread.tid()), thread.name());
        if (thread.has_tgid())
            m_tasks.placeThread(toTid(thread.tid()), Pid{thread.tgid()});
    }
}

// The kernel's events agree among themselves, so they are worth keeping even if no snapshot relates them to others.
Nanoseconds FtraceEvents::inTraceTime(const Clocks &clocks, Nanoseconds time) const
{
    const Nanoseconds bootTime = shifted(time, m_toBootTime.value_or(0)).value_or(time);
    return clocks.toTraceTime({Clock::Boot, bootTime}).value_or(bootTime);
}

void FtraceEvents::replayMachine(const Clocks &clocks, MachineWriter &machine)
{
    m_machine.replay(machine, m_wholeFrom, [&](Nanoseconds time) { return inTraceTime(clocks, time); });
    if (!m_marks.empty())
        machine.knowUntil(inTraceTime(clocks, m_marks.back().time));
}

void FtraceEvents::replay(const Clocks &clocks, systrace::MarkDecoder &decoder, ProblemList &problems)
{
    sortUnlessStopped(m_marks, [](const StoredMark &left, const StoredMark &right) { return left.time < right.time; },
                      {});
    // An earlier begin might be paired with an end that is not its own.
    const auto first = std::ranges::lower_bound(m_marks, m_wholeFrom, {}, &StoredMark::time);
    if (first != m_marks.begin()) {
        problems.report(problem::lostData, m_marks.front().offset,
                        fmt::format("The trace buffer wrapped, and its first {} lack some CPUs, so their marks were "
                                    "left out. Record with a larger buffer_size_kb.",
                                    formatDuration(m_wholeFrom - m_marks.front().time)));
    }
    for (const StoredMark &mark : std::span(first, m_marks.end())) {
        decoder.add({.time = inTraceTime(clocks, mark.time),
                     .thread = Tid{mark.thread},
                     .payload = m_payloads[mark.payload],
                     .offset = mark.offset});
    }
}

} // namespace layerline::perfetto
