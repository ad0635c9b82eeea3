#pragma once

#include "support/stream_writer.h"

#include <fmt/format.h>

namespace layerline::test {

// An Arm NN stream of 30 inferences of six layers of 1 ms, with ftrace's text of the same time. Thread 4242 runs on
// CPU 0, and sleeps between inferences.
struct DisturbedRun {
    static constexpr InferenceId preempted{5}; // backup takes its CPU for 9 ms, in the third layer.
    static constexpr InferenceId halfClock{10};
    static constexpr InferenceId blocked{15}; // For 8 ms, in the third layer.

    Buffer stream;
    std::string text = "# tracer: nop\n";

    // The text's clock is that far ahead of the stream's, and says so if `hasSync`.
    explicit DisturbedRun(Nanoseconds lead = 0, bool hasSync = true)
    {
        constexpr Nanoseconds ms = 1'000'000;
        const auto event = [&](Nanoseconds time, const std::string &fields) {
            text += fmt::format("app-4242 [000] d..2 {}.{:06}: {}\n", (time + lead) / (1000 * ms),
                                (time + lead) / 1000 % ms, fields);
        };
        const auto change = [&](Nanoseconds time, int from, std::string_view state, int to) {
            event(time, fmt::format("sched_switch: prev_comm=x prev_pid={} prev_prio=120 prev_state={} ==> "
                                    "next_comm={} next_pid={} next_prio=120",
                                    from, state, to == 99 ? "backup" : "app", to));
        };
        Nanoseconds time = 100'000 * ms;
        if (hasSync)
            event(time, "tracing_mark_write: trace_event_clock_sync: parent_ts=100.0");
        event(time, "cpu_frequency: state=2000000 cpu_id=0");
        event(time, "tracing_mark_write: B|4242|setUp");
        event(time + ms, "tracing_mark_write: E|4242");
        StreamWriter writer;
        const WrittenNetwork network = writer.begin().loadNetwork(
            {{"input"}, {"a", {0}}, {"b", {1}}, {"c", {2}}, {"d", {3}}, {"output", {4}}}, time);
        for (const InferenceId id : idsBetween<InferenceId>(0, 30)) {
            time += 20 * ms;
            std::vector<Nanoseconds> durations(6, id == halfClock ? 2 * ms : ms);
            const Nanoseconds away = id == preempted ? 9 * ms : id == blocked ? 8 * ms : 0;
            durations[2] += away;
            event(time - ms, fmt::format("cpu_frequency: state={} cpu_id=0", id == halfClock ? 1'000'000 : 2'000'000));
            change(time - 20'000, 0, "R", 4242);
            if (const int other = id == preempted ? 99 : 0; away > 0) {
                change(time + 5 * ms / 2, 4242, id == preempted ? "R+" : "D", other);
                change(time + 5 * ms / 2 + away, other, "S", 4242);
            }
            time = writer.inference(network, time, durations, 0);
            change(time + 20'000, 4242, "S", 0);
        }
        stream = writer.take();
    }
};

} // namespace layerline::test
