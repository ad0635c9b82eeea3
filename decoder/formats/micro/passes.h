#pragma once

#include "decoder/reported/reports.h"

namespace layerline::micro {

struct Event {
    std::string tag;
    std::uint32_t ticks = 0;

    bool operator==(const Event &) const = default;
};

// Finds the inferences in what the profiler prints.
class Passes
{
public:
    explicit Passes(TraceBuilder &builder) : m_builder(builder) {}

    // The events of one call that prints them.
    void addPrint(std::vector<Event> events);
    bool isEmpty() const { return m_tables.isEmpty() && m_pending.empty(); }

    std::vector<RepeatedTables::Averages> take();

private:
    void addPass(std::span<const Event> events);
    void flush();

    TraceBuilder &m_builder;
    std::vector<Event> m_lastPrint;
    std::vector<Event> m_pending; // The latest pass, until the next shows whether it is whole.
    std::vector<Event> m_longest; // Of the passes so far.
    RepeatedTables m_tables;
};

// With its backend and its role.
Layer layerOfTag(std::string_view tag, std::size_t position);

} // namespace layerline::micro
