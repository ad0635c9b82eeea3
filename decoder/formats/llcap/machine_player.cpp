#include "decoder/formats/llcap/machine_player.h"

#include "decoder/armnn/cursor.h"
#include "decoder/formats/llcap/machine_entries.h"

namespace layerline::llcap {
namespace {

void playEntry(const Entry &entry, std::string_view text, TraceBuilder &builder)
{
    MachineWriter &machine = builder.machine();
    const Tid thread{entry.subject};
    const auto cpuOf = [](std::uint64_t number) { return toId<CpuId>(std::min<std::uint64_t>(number, maxCpus - 1)); };
    const auto value = static_cast<double>(entry.value);
    const auto sample = [&](GaugeKind kind, double scale) {
        machine.addSample(kind, entry.subject, {entry.time, value * scale}, text);
    };
    const auto leave = [&](ThreadState state) {
        machine.setLeaving(thread, entry.time, cpuOf(entry.value), state);
        machine.setRunning(Tid{0}, entry.time, cpuOf(entry.value));
    };
    switch (entry.kind) {
    case EntryKind::Until:
        return machine.knowUntil(entry.time);
    case EntryKind::Lost:
        builder.addNote(
            "Some switches of threads were not recorded, so not every inference's time off the CPU is known.");
        return machine.forgetStates();
    case EntryKind::Running:
        return machine.setRunning(thread, entry.time, cpuOf(entry.value));
    case EntryKind::Preempted:
        return leave(ThreadState::Preempted);
    case EntryKind::Blocked:
        return leave(ThreadState::Blocked);
    case EntryKind::Exited:
        return leave(ThreadState::Unknown);
    case EntryKind::Waited:
        return machine.addWaits(thread, {entry.time, std::clamp<Nanoseconds>(entry.value, 0, maxTime)});
    case EntryKind::Name:
        return machine.nameThread(thread, text);
    case EntryKind::Frequency:
        return sample(GaugeKind::Frequency, 1e3);
    case EntryKind::FrequencyLimit:
        return sample(GaugeKind::FrequencyLimit, 1e3);
    case EntryKind::HighestFrequency:
        return machine.describeCpu(cpuOf(entry.subject), std::nullopt, value * 1e3);
    case EntryKind::Capacity:
        return machine.describeCpu(cpuOf(entry.subject), value, std::nullopt);
    case EntryKind::Temperature:
        return sample(GaugeKind::Temperature, 1e-3);
    case EntryKind::Throttling:
        return sample(GaugeKind::Throttling, 1);
    case EntryKind::Memory:
        return sample(GaugeKind::Memory, 1);
    }
}

} // namespace

void playMachine(Bytes entries, TraceBuilder &builder)
{
    for (armnn::Cursor fields(entries); !fields.rest().empty();) {
        const auto entry = fields.read<Entry>();
        const std::string_view text = asText(fields.take(entry.textBytes));
        if (fields.ranOut() || entry.time < 0 || entry.time > maxTime) {
            builder.problems().report(problem::damaged, std::nullopt,
                                      "A part of the machine's record is unreadable, and was skipped.");
            return builder.machine().forgetStates();
        }
        playEntry(entry, text, builder);
    }
}

} // namespace layerline::llcap
