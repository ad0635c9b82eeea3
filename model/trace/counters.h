#pragma once

#include "model/base/types.h"
#include "model/storage/pyramid.h"

#include <optional>
#include <string>

namespace layerline {

struct Sample {
    Nanoseconds time = 0;
    double value = 0;

    bool operator==(const Sample &) const = default;
};

struct ValueRange {
    double low = 0;
    double high = 0;

    void absorb(const ValueRange &next)
    {
        low = std::min(low, next.low);
        high = std::max(high, next.high);
    }
};

struct CounterInfo {
    ProcessId process{};
    std::optional<std::uint16_t> uid; // What the device calls it when counters are selected.
    std::string name;
    std::string description;
    std::string units;
    bool isDelta = false; // Each sample counts what happened since the one before.
    bool isStepped = true;
};

struct Counter {
    CounterInfo info;
    ColumnView<Sample> samples; // In time order.
    PyramidView<ValueRange> pyramid;

    // The lowest and highest value in the rows [first, end), which must not be empty.
    ValueRange valueRange(std::size_t first, std::size_t end) const;
    double sum() const;
};

class CounterWriter
{
public:
    CounterInfo info;

    void add(Sample sample) { m_waiting.push_back(sample); }
    std::size_t size() const { return m_samples.size() + m_waiting.size(); }
    void dropBefore(Nanoseconds time);
    void dropOldest(std::size_t count);
    Counter snapshot();

private:
    void placeWaiting();

    std::vector<Sample> m_waiting;
    Column<Sample> m_samples;
    Pyramid<ValueRange> m_pyramid;
};

} // namespace layerline
