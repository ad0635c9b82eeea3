#pragma once

#include "decoder/io/reader.h"
#include "decoder/reported/reports.h"

namespace layerline::openvino {

constexpr std::string_view description = "the counters of OpenVINO's benchmark_app, as CSV, JSON or a log";

struct Counter {
    std::string_view name;
    std::string_view status;
    std::string_view type;
    std::string_view kernel;
    double nanoseconds = 0;
    bool mayBeCut = false;
};

// With what its name, type and kernel tell.
Layer describedLayer(std::string_view name, std::string_view type, std::string_view kernel);

// A table is the means of one infer request, over a number of inferences that it does not give.
class Counters
{
public:
    explicit Counters(TraceBuilder &builder) : m_builder(builder) {}

    void add(const Counter &counter);
    bool isInTable() const { return !m_table.layers.empty(); }

    // `total` is the sum that the file states.
    enum class Ending : std::uint8_t { Whole, Cut };
    void closeTable(Ending ending, std::optional<double> total = {});

    // The rows stand in the order of their times, which differs between tables.
    void setSorted() { m_isSorted = true; }

    // Adds the networks of the tables so far.
    void closeRun(const std::optional<Figures> &latency = {});
    Status conclude(const std::optional<Figures> &latency = {});

private:
    TraceBuilder &m_builder;
    ReportedTable m_table;
    RepeatedTables m_tables;
    bool m_isSorted = false;
    bool m_hasNetworks = false;
};

} // namespace layerline::openvino
