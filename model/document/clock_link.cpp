#include "model/document/clock_link.h"

#include "model/base/text.h"
#include "model/statistics/scheduling.h"

#include <fmt/format.h>

namespace layerline {
namespace {

using Moments = std::map<TrackId, std::vector<Nanoseconds>>;

// Between two readings the clocks are taken to drift evenly.
Nanoseconds convert(const ClockReadings &readings, Nanoseconds time)
{
    if (readings.empty())
        return time;
    const auto next = std::ranges::upper_bound(readings, time, {}, &ClockReadings::value_type::first);
    const auto &[from, to] = next == readings.begin() ? *next : *std::prev(next);
    if (next == readings.begin() || next == readings.end())
        return std::clamp(saturatingAdd(to, time - from), -maxTime, maxTime);
    const double rate = static_cast<double>(next->second - to) / static_cast<double>(next->first - from);
    return std::min(to + scaledTime(time - from, rate), next->second);
}

// Those that advance on both clocks, as all do in a sound trace.
ClockReadings ordered(ClockReadings readings)
{
    std::ranges::sort(readings);
    ClockReadings kept;
    for (const auto &reading : readings) {
        if (kept.empty() || (reading.first > kept.back().first && reading.second > kept.back().second))
            kept.push_back(reading);
    }
    return kept;
}

struct Trial {
    ClockLink link;
    std::optional<SystemClock> clock;
    Agreement agreement;
    bool overlaps = false;

    Trial(const Trace &capture, const Trace &system, const Moments &moments, std::optional<SystemClock> tried)
        : link{tried ? ordered(system.clock.readings.at(*tried)) : ClockReadings()}, clock(tried)
    {
        const Nanoseconds end = std::max(system.extent.end, system.machine ? system.machine->until : -maxTime);
        ClockReadings back;
        for (const auto &[own, other] : link.readings)
            back.emplace_back(other, own);
        for (const auto &[track, times] : system.machine ? moments : Moments())
            add(*system.machine, track, capture[track].info.thread,
                toVector(times | std::views::transform([&](Nanoseconds time) { return convert(back, time); })));
        overlaps =
            agreement.known > 0 || capture.extent.touches({link.toCapture(system.extent.begin), link.toCapture(end)});
    }

    void add(const Machine &machine, TrackId track, std::optional<Tid> named, std::span<const Nanoseconds> times)
    {
        const auto agreementOf = [&](const ThreadHistory &thread) {
            Agreement own;
            for (const Nanoseconds time : times)
                own.add(thread, time, machine.until);
            return own;
        };
        // Where the capture names no thread, it is the only one that was running whenever an event was written.
        constexpr std::size_t fewestMoments = 8;
        std::vector<Tid> fitting;
        for (const auto &[id, thread] : machine.threads | std::views::take(named ? 0 : machine.threads.size())) {
            if (const Agreement own = agreementOf(thread);
                own.running >= fewestMoments && own.running * 10 >= own.known * 9)
                fitting.push_back(id);
        }
        if (fitting.size() == 1)
            named = link.threads[track] = fitting[0];
        if (const ThreadHistory *thread = named ? findIn(machine.threads, *named) : nullptr) {
            const Agreement own = agreementOf(*thread);
            agreement = {agreement.known + own.known, agreement.running + own.running,
                         agreement.contrary + own.contrary};
        }
    }

    double fit() const
    {
        return agreement.holds() ? static_cast<double>(agreement.running) / static_cast<double>(agreement.known) : -1;
    }
};

tl::unexpected<Refusal> unrelated(std::string_view why)
{
    return tl::unexpected(Refusal{fmt::format("Its clock cannot be related to the capture's: {}", why)});
}

} // namespace

Nanoseconds ClockLink::toCapture(Nanoseconds time) const
{
    return convert(readings, time);
}

tl::expected<ClockLink, Refusal> ClockLink::find(const Trace &capture, const Trace &system)
{
    if (!capture.clock.likely)
        return unrelated(
            "the capture's times are on no clock of the system. Those of Arm NN's streams and profiles are.");
    if (system.clock.readings.empty() && !system.clock.mayBeAny)
        return unrelated("it has no reading of the monotonic clocks. Record a system trace with Perfetto or atrace.");
    constexpr std::size_t inferencesAsked = 64;
    Moments moments;
    for (const Network &network : capture.networks) {
        for (const auto &[track, time] : sampleMoments(capture, network, inferencesAsked))
            moments[track].push_back(time);
    }

    // The likeliest comes first, and wins unless another fits clearly better.
    std::vector<Trial> trials;
    const SystemClock likely = *capture.clock.likely;
    for (const SystemClock clock :
         {likely, likely == SystemClock::Monotonic ? SystemClock::MonotonicRaw : SystemClock::Monotonic}) {
        if (system.clock.readings.contains(clock))
            trials.emplace_back(capture, system, moments, clock);
    }
    if (system.clock.mayBeAny)
        trials.emplace_back(capture, system, moments, std::nullopt);
    const Trial *best = &trials.front();
    for (const Trial &trial : trials)
        best = trial.fit() > best->fit() + 0.05 ? &trial : best;
    if (best->fit() >= 0)
        return best->link;

    if (std::ranges::any_of(trials, [](const Trial &trial) { return trial.agreement.known > 0; }))
        return unrelated(
            "on each clock that it names, the network's thread is off the CPU while it writes events. Record with "
            "Perfetto, whose snapshots have every clock, or set ftrace's trace_clock to mono_raw.");
    const auto overlapping =
        std::ranges::find_if(trials, [](const Trial &trial) { return trial.overlaps && trial.clock; });
    if (overlapping == trials.end())
        return unrelated("they share no stretch of time, or nothing shows that they do. Record both in one run, on one "
                         "device, with sched events.");
    ClockLink link = overlapping->link;
    link.note = fmt::format(
        "The system trace has no scheduling of the network's threads, so it cannot say why they were slow.{}",
        overlapping->clock == likely ? ""
                                     : " It has only the other of the two monotonic clocks, so it may lie early or "
                                       "late by as much as those have drifted apart.");
    return link;
}

} // namespace layerline
