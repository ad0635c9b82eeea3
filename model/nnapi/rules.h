#pragma once

namespace layerline::nnapi {

// Every way in which Layerline's accounting differs from that of AOSP's systrace parser (Android 13), whose rules
// predate synchronous execution and AIDL. Nothing else tells the two apart. docs/nnapi.md has an example of each.
struct Rules {
    // AIDL services are drivers, and a thread takes part if it calls or serves an NNAPI interface.
    // AOSP: only a server of a HIDL `IDevice` is a driver, and only its threads and those with tags take part.
    bool knowsEveryInterface = true;

    // Synchronous, burst and fenced executions count, in the runtime and the driver, and each call is an execution.
    // AOSP: only `startCompute` and HIDL 1.0's `execute` count, and each execution object is one.
    bool knowsEveryExecution = true;

    // A moment of a thread counts once in each layer. AOSP: twice under [SUB], and where calls overlap.
    bool countsTimeOnce = true;

    // The driver and the CPU are alternatives beneath the runtime, and no self time is negative.
    // AOSP: each layer's self time is its total less that of the next one down the table.
    bool separatesDriverFromCpu = true;

    // Warm-up and benchmark end with their spans, and one needs no other. AOSP: they last until the next one begins.
    bool endsSections = true;

    // A run with an unfinished span has a table, without that span. AOSP: it has none.
    bool keepsUnfinishedRuns = true;

    bool operator==(const Rules &) const = default;
};

inline constexpr Rules defaultRules;
inline constexpr Rules aospRules{false, false, false, false, false, false};

} // namespace layerline::nnapi
