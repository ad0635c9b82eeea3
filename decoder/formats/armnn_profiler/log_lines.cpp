#include "decoder/formats/armnn_profiler/log_lines.h"

#include "decoder/text/json_text.h"
#include "model/base/parsing.h"

#include <array>
#include <utility>

namespace layerline::profiler {
namespace {

constexpr std::string_view warningStart = "Layer of type ";
constexpr std::string_view warningMiddle = " is not supported on requested backend ";

std::string_view takeLastWord(std::string_view &text)
{
    const std::string_view word = text.substr(text.find_last_of(" \t") + 1);
    text = trimmed(text.substr(0, text.size() - word.size()));
    return word;
}

Phase phaseOfEvent(std::string_view label)
{
    if (label == "EnqueueWorkload")
        return Phase::Inference;
    if (label == "Optimizer")
        return Phase::Optimisation;
    return label == "LoadedNetwork" ? Phase::Loading : Phase::Other;
}

} // namespace

bool FallbackReader::addLine(std::string_view line)
{
    constexpr int longestWarningLines = 8;
    constexpr std::size_t longestLine = 2000;
    if (const std::size_t start = line.find(warningStart);
        start != std::string_view::npos && contains(line.substr(start), warningMiddle)) {
        finishWarning();
        const std::size_t severity = std::min({line.find("Warning:"), line.find("WARNING:"), start});
        m_prefix = LogPrefix(line.substr(0, severity));
        m_warning = trimmed(line.substr(start + warningStart.size(), longestLine));
        m_linesLeft = longestWarningLines;
    } else if (m_linesLeft > 0) {
        --m_linesLeft;
        m_warning.append(" ").append(trimmed(m_prefix.strip(line).value_or(line).substr(0, longestLine)));
    } else {
        return false;
    }
    if (m_linesLeft == 0 || contains(m_warning, "falling back") || m_warning.ends_with(')'))
        finishWarning();
    return true;
}

void FallbackReader::finishWarning()
{
    m_linesLeft = 0;
    const std::string warning = std::exchange(m_warning, {});
    const std::size_t middle = warning.find(warningMiddle);
    if (middle == std::string::npos)
        return;
    std::string_view rest = std::string_view(warning).substr(middle + warningMiddle.size());
    const std::string_view backend = rest.substr(0, rest.find(' '));
    rest.remove_prefix(backend.size());
    Fallback fallback{.layerType = warning.substr(0, middle),
                      .backend = std::string(backend),
                      .reason = std::string(trimmed(rest.substr(0, rest.rfind(", falling back"))))};
    constexpr std::size_t searched = 100;
    for (Fallback &earlier : m_fallbacks | std::views::take(searched)) {
        if (earlier.layerType == fallback.layerType && earlier.backend == fallback.backend &&
            earlier.reason == fallback.reason) {
            ++earlier.count;
            return;
        }
    }
    m_fallbacks.push_back(std::move(fallback));
}

std::vector<Fallback> FallbackReader::take()
{
    finishWarning();
    return std::exchange(m_fallbacks, {});
}

bool SequenceTable::addRow(std::string_view line)
{
    line = trimmed(line);
    const std::string_view device = takeLastWord(line);
    std::array<Nanoseconds, 3> times{};
    // The headings say milliseconds, but these are microseconds.
    for (Nanoseconds &time : times | std::views::reverse) {
        const auto parsed = parseMicroseconds(takeLastWord(line));
        if (!parsed || std::abs(*parsed) > maxProfilerTime)
            return false;
        time = *parsed;
    }
    const auto [duration, start, stop] = times;
    if (line.empty() || parseNumber<double>(device))
        return false;

    // On a clock that has wrapped, a range's end is below its begin.
    const auto holdsStart = [begin = start](TimeRange range) {
        return range.begin <= range.end ? range.begin <= begin && begin < range.end
                                        : range.begin <= begin || begin < range.end;
    };
    const Phase phase = phaseOfEvent(line);
    if (phase != Phase::Other)
        m_open.clear();
    while (!m_open.empty() && !holdsStart(m_open.back()))
        m_open.pop_back();
    if (m_open.empty())
        m_profile.runs.push_back({.phase = phase});
    m_profile.runs.back().steps.push_back({.label = m_labels.intern(line),
                                           .device = m_labels.intern(device == "Unknown" ? "" : device),
                                           .depth = static_cast<std::uint16_t>(m_open.size()),
                                           .start = start,
                                           .duration = duration});
    if (m_open.size() < maxEventDepth)
        m_open.push_back({start, stop});
    return true;
}

} // namespace layerline::profiler
