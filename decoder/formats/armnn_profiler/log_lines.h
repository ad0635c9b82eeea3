#pragma once

// The lines of a log that are not JSON.

#include "decoder/formats/armnn_profiler/profile.h"
#include "decoder/text/log_prefix.h"

namespace layerline::profiler {

// Collects the warnings that a backend refused a layer. A reason can run over several lines.
class FallbackReader
{
public:
    // Returns whether the line was a part of one.
    bool addLine(std::string_view line);
    std::vector<Fallback> take();

private:
    void finishWarning();

    std::string m_warning;
    LogPrefix m_prefix;
    int m_linesLeft = 0;
    std::vector<Fallback> m_fallbacks;
};

constexpr std::string_view sequenceHeading = "Event Sequence - Name";

// The rows under that heading. They are in order of their start, so nesting follows from their times.
class SequenceTable
{
public:
    explicit SequenceTable(StringPool &labels) : m_labels(labels) {}

    // False if the line is no row.
    bool addRow(std::string_view line);
    const Profile &profile() const { return m_profile; }
    Profile take() { return std::move(m_profile); }

private:
    StringPool &m_labels;
    Profile m_profile{.isTable = true};
    std::vector<TimeRange> m_open;
};

} // namespace layerline::profiler
