#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <ranges>
#include <type_traits>
#include <vector>

namespace layerline {

using Nanoseconds = std::int64_t;
using ByteOffset = std::uint64_t;

// What the costs of a network's layers count. They are held as Nanoseconds either way; a latency is always time.
enum class CostUnit : std::uint8_t {
    Time,
    Cycles, // Of a clock whose rate the file does not give.
    Ticks,  // Of a platform's timer, which may count cycles or anything else.
};

// Readers refuse times outside [-maxTime, maxTime], so the difference of any two fits in Nanoseconds.
constexpr Nanoseconds maxTime = (Nanoseconds{1} << 62) - 1;

// Numbers that the traced system chose.
enum class Pid : std::int64_t {};
enum class Tid : std::uint64_t {};
enum class Guid : std::uint64_t {};

// Positions in a trace's tables. They stay valid from one snapshot to the next.
enum class StringId : std::uint32_t { Empty };
enum class ProcessId : std::uint32_t {};
enum class TrackId : std::uint32_t {};
enum class SiteId : std::uint32_t {};
enum class SpanId : std::uint32_t {};
enum class CounterId : std::uint32_t {};
enum class NetworkId : std::uint32_t {};
enum class LayerId : std::uint32_t {};     // Within its network.
enum class InferenceId : std::uint32_t {}; // Within its network.

template <typename Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value)
{
    return static_cast<std::underlying_type_t<Enum>>(value);
}

template <typename Id>
constexpr Id toId(std::size_t position)
{
    return static_cast<Id>(position);
}

template <typename Id>
constexpr auto idsBetween(std::size_t first, std::size_t end)
{
    return std::views::iota(static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(end)) |
           std::views::transform([](std::uint32_t position) { return static_cast<Id>(position); });
}

template <typename Range>
auto toVector(Range &&range)
{
    std::vector<std::ranges::range_value_t<Range>> items;
    for (auto &&item : range)
        items.push_back(item);
    return items;
}

// The key's value in a map, or null.
template <typename Map, typename Key>
auto *findIn(Map &map, const Key &key)
{
    const auto found = map.find(key);
    return found == map.end() ? nullptr : &found->second;
}

// The key's value, which `make` gives the first time. If that throws, the map is as it was.
template <typename Map, typename Make>
auto &findOrAdd(Map &map, const typename Map::key_type &key, Make make)
{
    auto *known = findIn(map, key);
    return known ? *known : map.emplace(key, make()).first->second;
}

// A damaged file can hold durations whose sum overflows.
constexpr Nanoseconds saturatingAdd(Nanoseconds left, Nanoseconds right)
{
    Nanoseconds sum = 0;
    return __builtin_add_overflow(left, right, &sum) ? std::numeric_limits<Nanoseconds>::max() : sum;
}

// Damage can make any duration huge. Below this, a sum or difference of three cannot overflow.
constexpr Nanoseconds longestAnalysed = Nanoseconds{1} << 61;

constexpr Nanoseconds boundedSum(Nanoseconds left, Nanoseconds right = 0)
{
    return std::min(saturatingAdd(left, right), longestAnalysed);
}

inline Nanoseconds scaledTime(Nanoseconds time, double factor)
{
    constexpr auto bound = static_cast<double>(longestAnalysed);
    return std::llround(std::clamp(static_cast<double>(time) * factor, -bound, bound));
}

struct TimeRange {
    Nanoseconds begin = 0;
    Nanoseconds end = 0;

    constexpr Nanoseconds duration() const { return end - begin; }
    constexpr bool contains(TimeRange other) const { return begin <= other.begin && other.end <= end; }
    constexpr bool touches(TimeRange other) const { return begin <= other.end && other.begin <= end; }
    constexpr TimeRange united(TimeRange other) const
    {
        return {std::min(begin, other.begin), std::max(end, other.end)};
    }
    bool operator==(const TimeRange &) const = default;
};

} // namespace layerline
