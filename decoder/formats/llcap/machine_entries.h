#pragma once

// What the relay records of the machine, on the link and in a recording. This header needs only the standard library.

#include <cstdint>

namespace layerline::llcap {

// A reader skips the kinds that it does not know.
enum class EntryKind : std::uint16_t {
    Until = 0,   // Nothing before this time is still to come.
    Lost = 1,    // Switches were lost since the last entry.
    Running = 2, // The subject is a thread and the value a CPU, as for the next two.
    Preempted = 3,
    Blocked = 4,
    Waited = 5,    // The nanoseconds that a thread has waited for a CPU, in all.
    Name = 6,      // Of a thread.
    Frequency = 7, // Of a CPU, in kHz, as are the next two.
    FrequencyLimit = 8,
    HighestFrequency = 9,
    Capacity = 10,    // Of a CPU, where the fastest has 1024.
    Temperature = 11, // Of a thermal zone, in thousandths of a degree Celsius.
    Throttling = 12,  // The state of a cooling device.
    Memory = 13,      // The bytes that a process has resident.
    Exited = 14,      // A thread, on that CPU.
};

// Its text follows it.
struct Entry {
    std::int64_t time = 0; // On the clock of the application's stream.
    std::int64_t value = 0;
    std::uint32_t subject = 0;
    EntryKind kind{};
    std::uint16_t textBytes = 0;
};
static_assert(sizeof(Entry) == 24);

} // namespace layerline::llcap
