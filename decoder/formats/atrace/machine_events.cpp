#include "decoder/formats/atrace/machine_events.h"

#include "decoder/system/scheduler.h"
#include "decoder/text/fields.h"
#include "model/base/parsing.h"

namespace layerline::atrace {
namespace {

std::optional<std::uint32_t> numberAfter(std::string_view text, std::string_view key)
{
    const std::size_t at = text.rfind(key);
    return at == text.npos ? std::nullopt : leadingNumber<std::uint32_t>(text.substr(at + key.size()));
}

// One side of a switch: "next_comm=A next_pid=1 next_prio=120", or from trace-cmd "A:1 [120]".
struct Task {
    std::string_view name;
    Tid id{};

    static std::optional<Task> of(std::string_view text)
    {
        const std::size_t key = text.rfind("_pid=");
        const std::size_t end = key != text.npos ? key - std::min<std::size_t>(key, 5) : text.rfind(':');
        const std::optional<std::uint32_t> id = numberAfter(text, key != text.npos ? "_pid=" : ":");
        if (!id)
            return std::nullopt;
        return Task{textAfter(text.substr(0, end), "_comm=").value_or(trimmed(text.substr(0, end))), Tid{*id}};
    }
};

void takeSwitch(MachineWriter &machine, const FtraceLine &line, std::string_view fields)
{
    const std::string_view leaving = takeUntil(fields, " ==> ");
    const std::optional<Task> previous = Task::of(leaving);
    const std::optional<Task> next = Task::of(fields);
    if (!previous || !next || line.cpu >= std::int64_t{maxCpus})
        return;
    const std::string_view state = leaving.substr(leaving.find_last_of("= ") + 1);
    systrace::addSwitch(machine,
                        {line.time, toId<CpuId>(line.cpu), previous->id, state == "R" || state == "R+", next->id});
    machine.nameThread(next->id, next->name);
}

// atrace writes the monotonic clock as a float, whose rounding is no offset.
void takeClockSync(ClockFacts &clock, const FtraceLine &line, double seconds)
{
    const Nanoseconds reading = scaledTime(1, seconds * 1e9);
    const bool isRounded = std::abs(reading - line.time) <= scaledTime(reading, std::numeric_limits<float>::epsilon());
    clock.readings[SystemClock::Monotonic].emplace_back(line.time, isRounded ? line.time : reading);
}

} // namespace

void addMachineEvent(TraceBuilder &builder, const FtraceLine &line)
{
    MachineWriter &machine = builder.machine();
    machine.knowUntil(line.time);
    if (line.mark) {
        if (const auto seconds = line.mark->starts_with("trace_event_clock_sync:")
                                     ? amountAfter(*line.mark, "parent_ts=")
                                     : std::nullopt)
            takeClockSync(builder.clock(), line, *seconds);
        return;
    }
    std::string_view fields = line.event;
    const std::string_view name = takeUntil(fields, ":");
    if (name == "sched_switch") {
        takeSwitch(machine, line, fields);
    } else if (name == "sched_wakeup" || name == "sched_waking") {
        if (const std::optional<std::uint32_t> thread = numberAfter(fields, " pid="))
            machine.wake(Tid{*thread}, line.time);
    } else if (name == "cpu_frequency" || name == "cpu_idle") {
        const std::optional<std::uint32_t> state = numberAfter(fields, "state=");
        const std::optional<std::uint32_t> cpu = numberAfter(fields, "cpu_id=");
        if (state && cpu && *cpu < maxCpus)
            (name == "cpu_idle" ? systrace::addIdleState : systrace::addFrequency)(machine, line.time, *cpu, *state);
    }
}

} // namespace layerline::atrace
