#include "model/trace/counters.h"

namespace layerline {
namespace {

auto leavesOf(const ColumnView<Sample> &samples)
{
    return [&samples](std::size_t row) { return ValueRange{samples[row].value, samples[row].value}; };
}

} // namespace

ValueRange Counter::valueRange(std::size_t first, std::size_t end) const
{
    ValueRange range = leavesOf(samples)(first);
    pyramid.cover(
        first, end, leavesOf(samples), [](const ValueRange &) { return true; },
        [&](const ValueRange &part, std::size_t) { range.absorb(part); });
    return range;
}

double Counter::sum() const
{
    double total = 0;
    for (const Sample &sample : samples.values())
        total += sample.value;
    return total;
}

void CounterWriter::dropBefore(Nanoseconds time)
{
    placeWaiting();
    dropOldest(m_samples.partitionPoint([&](const Sample &sample) { return sample.time < time; }) -
               m_samples.firstRow());
}

void CounterWriter::dropOldest(std::size_t count)
{
    placeWaiting();
    m_samples.dropBefore(m_samples.firstRow() + count);
    m_pyramid.dropBefore(m_samples.firstRow());
}

void CounterWriter::placeWaiting()
{
    if (m_waiting.empty())
        return;
    const Nanoseconds earliest = std::ranges::min(m_waiting, {}, &Sample::time).time;
    const std::size_t cut = m_samples.partitionPoint([&](const Sample &sample) { return sample.time <= earliest; });
    std::vector<Sample> tail;
    for (std::size_t row = cut; row < m_samples.endRow(); ++row)
        tail.push_back(m_samples[row]);
    tail.insert(tail.end(), m_waiting.begin(), m_waiting.end());
    m_waiting = std::vector<Sample>();
    std::ranges::stable_sort(tail, {}, &Sample::time);

    m_samples.truncate(cut);
    m_pyramid.truncate(cut);
    m_samples.appendAll(tail);
    m_pyramid.extend(m_samples.firstRow(), m_samples.endRow(), leavesOf(m_samples));
}

Counter CounterWriter::snapshot()
{
    placeWaiting();
    return {info, m_samples.view(), m_pyramid.view()};
}

} // namespace layerline
