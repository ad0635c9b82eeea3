#pragma once

#include "decoder/formats/perfetto/schema.h"
#include "model/base/types.h"

#include <absl/container/flat_hash_map.h>

#include <map>
#include <optional>

namespace layerline::perfetto {

// A clock's id and, for one that is private to a sequence, that sequence.
enum class Clock : std::uint64_t { OfTrace = 0, Monotonic = 3, MonotonicRaw = 5, Boot = 6 };

Clock clockOf(std::uint32_t id, std::uint32_t sequence);

struct Reading {
    Clock clock{};
    Nanoseconds time = 0;
};

// Empty if it is beyond maxTime.
std::optional<Nanoseconds> scaled(std::uint64_t value, std::uint64_t unit);
std::optional<Nanoseconds> shifted(Nanoseconds time, Nanoseconds offset);

// Each pair of them is stored, and real snapshots have fewer than ten.
constexpr int maxClocksInSnapshot = 16;

// A trace's clocks, and how they relate. Snapshots may follow the events that need them, so readings are kept as they
// are until the end.
class Clocks
{
public:
    void add(const pb::ClockSnapshot &snapshot, std::uint32_t sequence);
    // Takes every packet's timestamp, in file order: on an incremental clock it is a step.
    std::optional<Reading> read(Clock clock, std::uint64_t timestamp);

    // After the last snapshot.
    void findRoutes();
    std::optional<Nanoseconds> toTraceTime(Reading reading) const
    {
        return reading.clock == m_traceClock || reading.clock == Clock::OfTrace ? reading.time : alongRoute(reading);
    }
    // The trace's time, and that clock's, at each snapshot of it.
    std::vector<std::pair<Nanoseconds, Nanoseconds>> readingsOf(Clock clock) const;

private:
    struct State {
        std::uint64_t unit = 1;
        std::optional<Nanoseconds> running; // Only for an incremental clock.
    };
    using Pairs = std::vector<std::pair<Nanoseconds, Nanoseconds>>;
    struct Hop {
        Clock next{};
        Pairs pairs; // Simultaneous readings of this clock and the next, ordered by this one's.
    };

    std::optional<Nanoseconds> alongRoute(Reading reading) const;

    Clock m_traceClock = Clock::Boot;
    absl::flat_hash_map<Clock, State> m_states;
    std::map<Clock, std::map<Clock, Pairs>> m_sources; // By the clock they lead to, then by their own.
    absl::flat_hash_map<Clock, Hop> m_routes;
};

} // namespace layerline::perfetto
