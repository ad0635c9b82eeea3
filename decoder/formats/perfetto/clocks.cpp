#include "decoder/formats/perfetto/clocks.h"

namespace layerline::perfetto {

Clock clockOf(std::uint32_t id, std::uint32_t sequence)
{
    const bool isPrivate = 64 <= id && id < 128;
    return Clock{id | (isPrivate ? std::uint64_t{sequence} << 32 : 0)};
}

std::optional<Nanoseconds> scaled(std::uint64_t value, std::uint64_t unit)
{
    Nanoseconds time = 0;
    return __builtin_mul_overflow(value, unit, &time) || time > maxTime ? std::nullopt : std::optional(time);
}

std::optional<Nanoseconds> shifted(Nanoseconds time, Nanoseconds offset)
{
    const bool isOutside = __builtin_add_overflow(time, offset, &time) || time < -maxTime || time > maxTime;
    return isOutside ? std::nullopt : std::optional(time);
}

void Clocks::add(const pb::ClockSnapshot &snapshot, std::uint32_t sequence)
{
    if (snapshot.primary_trace_clock() > 0)
        m_traceClock = clockOf(snapshot.primary_trace_clock(), sequence);

    std::vector<Reading> readings;
    for (const pb::ClockSnapshot::Clock &each : snapshot.clocks()) {
        const std::uint64_t unit = std::max<std::uint64_t>(each.unit_multiplier_ns(), 1);
        const std::optional<Nanoseconds> time = scaled(each.timestamp(), unit);
        if (!time || each.clock_id() == 0 || std::ssize(readings) == maxClocksInSnapshot)
            continue;
        readings.push_back({clockOf(each.clock_id(), sequence), *time});
        m_states[readings.back().clock] = {unit, each.is_incremental() ? time : std::nullopt};
    }
    for (const Reading &to : readings) {
        for (const Reading &from : readings) {
            if (from.clock != to.clock)
                m_sources[to.clock][from.clock].emplace_back(from.time, to.time);
        }
    }
}

std::optional<Reading> Clocks::read(Clock clock, std::uint64_t timestamp)
{
    const auto state = m_states.find(clock);
    std::optional<Nanoseconds> time = scaled(timestamp, state == m_states.end() ? 1 : state->second.unit);
    if (time && state != m_states.end() && state->second.running) {
        time = shifted(*state->second.running, *time);
        state->second.running = time.value_or(maxTime);
    }
    return time ? std::optional(Reading{clock, *time}) : std::nullopt;
}

void Clocks::findRoutes()
{
    // Every event walks its route, and real ones have two hops.
    constexpr int maxHops = 8;
    std::vector<Clock> reached{m_traceClock};
    for (int hops = 0; hops < maxHops; ++hops) {
        for (const Clock to : std::exchange(reached, {})) {
            for (auto &[from, pairs] : m_sources[to]) {

                if (from == m_traceClock || m_routes.contains(from))
                    continue;
                std::ranges::stable_sort(pairs, {}, &Pairs::value_type::first);
                m_routes[from] = {to, std::move(pairs)};
                reached.push_back(from);
            }
        }
    }
    m_sources.clear();
}

Clocks::Pairs Clocks::readingsOf(Clock clock) const
{
    if (clock == m_traceClock)
        return {{0, 0}};
    Pairs readings;
    for (const Hop *hop = findIn(m_routes, clock);
         const Nanoseconds time :
         (hop ? std::span(hop->pairs) : std::span<const Pairs::value_type>()) | std::views::keys) {
        if (const std::optional<Nanoseconds> own = toTraceTime({clock, time}))
            readings.emplace_back(*own, time);
    }
    return readings;
}

std::optional<Nanoseconds> Clocks::alongRoute(Reading reading) const
{
    while (reading.clock != m_traceClock && reading.clock != Clock::OfTrace) {
        const auto route = m_routes.find(reading.clock);
        if (route == m_routes.end())
            return std::nullopt;
        const Pairs &pairs = route->second.pairs;
        const auto later = std::ranges::upper_bound(pairs, reading.time, {}, &Pairs::value_type::first);
        const auto [from, to] = later == pairs.begin() ? *later : *std::prev(later);
        const std::optional<Nanoseconds> time = shifted(reading.time, to - from);
        if (!time)
            return std::nullopt;
        reading = {route->second.next, *time};
    }
    return reading.time;
}

} // namespace layerline::perfetto
