#pragma once

#include "decoder/formats/atrace/ftrace_line.h"
#include "decoder/io/reader.h"
#include "decoder/system/marks.h"

namespace layerline::atrace {

// The kernel cuts a mark at about 1 KB.
constexpr std::size_t maxLineBytes = std::size_t{1} << 16;

bool opensHtml(std::string_view line);
// atrace's own last word before the trace.
bool announcesTrace(std::string_view line);

// Reads ftrace text a line at a time: bare, after other output, or in the data blocks of a systrace page.
class LineDecoder
{
public:
    explicit LineDecoder(TraceBuilder &builder);

    // `line` has no line ending, and is empty if it is longer than maxLineBytes.
    void addLine(std::optional<std::string_view> line, ByteOffset offset);
    // Passes on all that is held back.
    void flush();
    Status finish();

private:
    enum class Place : std::uint8_t { Preamble, Text, Page, BlockStart, TextBlock, ProcessBlock, ScriptString };
    enum class Listing : std::uint8_t { None, Processes, Threads };

    void addPreambleLine(std::string_view line);
    void addBlockLine(std::string_view line);
    void addScriptStringLine(std::string_view line);
    void addProcessLine(std::string_view line);
    void addTraceLine(std::string_view line);
    void addComment(std::string_view line);
    void reportLoss();
    void reportUnreadable();
    void reportOverlong();

    TraceBuilder &m_builder;
    systrace::Tasks m_tasks;
    systrace::SliceStore m_slices;
    systrace::MarkDecoder m_marks;
    FtraceLineParser m_parser;
    Place m_place = Place::Preamble;
    Listing m_listing = Listing::None;
    ByteOffset m_offset = 0;
    std::uint64_t m_eventCount = 0;
    bool m_hasTraceText = false;
    bool m_hasOverlongLine = false;
};

} // namespace layerline::atrace
