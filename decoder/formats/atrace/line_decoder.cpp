#include "decoder/formats/atrace/line_decoder.h"

#include "decoder/formats/atrace/ftrace_line.h"
#include "decoder/formats/atrace/machine_events.h"
#include "model/base/parsing.h"
#include "model/base/text.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace layerline::atrace {
namespace {

constexpr std::string_view blanks = " \t";

std::string_view takeWord(std::string_view &text)
{
    text = trimmed(text);
    const std::string_view word = text.substr(0, text.find_first_of(blanks));
    text.remove_prefix(word.size());
    return word;
}

std::string overlongMessage()
{
    return fmt::format("A line longer than {} KiB was skipped.", maxLineBytes >> 10);
}

} // namespace

bool opensHtml(std::string_view line)
{
    const std::string start = absl::AsciiStrToLower(std::string(trimmed(line).substr(0, 14)));
    return start == "<!doctype html" || start.starts_with("<html>") || start.starts_with("<html ");
}

bool announcesTrace(std::string_view line)
{
    // Its progress message has no line end until tracing is done, and goes to another stream.
    return line == "TRACE:" || line.ends_with("...TRACE:") || line.ends_with("doneTRACE:");
}

LineDecoder::LineDecoder(TraceBuilder &builder)
    : m_builder(builder), m_tasks(builder), m_slices(builder, m_tasks), m_marks(builder, m_tasks, m_slices)
{
    builder.setFormat("atrace");
    builder.clock().mayBeAny = true;
}

void LineDecoder::addLine(std::optional<std::string_view> line, ByteOffset offset)
{
    m_offset = offset;
    if (!line) {
        if (m_place == Place::BlockStart)
            m_place = Place::Page;
        else if (m_place != Place::Preamble && m_place != Place::Page)
            reportOverlong();
        return;
    }
    switch (m_place) {
    case Place::Preamble:
        addPreambleLine(*line);
        break;
    case Place::Text:
        addTraceLine(*line);
        break;
    case Place::Page:
        // The viewer's script mentions both, but never as a whole line.
        if (trimmed(*line) == R"(<script class="trace-data" type="application/text">)")
            m_place = Place::BlockStart;
        else if (trimmed(*line) == R"(var linuxPerfData = "\)")
            m_place = Place::ScriptString;
        break;
    case Place::ScriptString:
        addScriptStringLine(*line);
        break;
    default:
        addBlockLine(*line);
    }
}

void LineDecoder::addPreambleLine(std::string_view line)
{
    if (opensHtml(line)) {
        m_place = Place::Page;
        m_builder.setFormat("systrace");
    } else if (announcesTrace(line) || line.starts_with("# tracer:") || FtraceLine::parse(line)) {
        m_place = Place::Text;
        addTraceLine(line);
    } else if (line.find("tracing_mark_write: ") != line.npos) {
        reportUnreadable();
    }
}

void LineDecoder::addBlockLine(std::string_view line)
{
    constexpr std::string_view endTag = "</script>";
    const std::size_t tag = line.rfind(endTag);
    const std::string_view afterTag = tag == line.npos ? "" : trimmed(line.substr(tag + endTag.size()));
    const bool endsBlock = tag != line.npos && (afterTag.empty() || afterTag.starts_with('<'));
    if (endsBlock)
        line = trimmed(line.substr(0, tag));

    if (m_place == Place::BlockStart && !trimmed(line).empty()) {
        const std::string_view first = trimmed(line);
        if (first == "PROCESS DUMP")
            m_place = Place::ProcessBlock;
        else if (first.starts_with('#') || announcesTrace(first) ||
                 (!first.starts_with('{') && FtraceLine::parse(first)))
            m_place = Place::TextBlock;
        else
            m_place = Place::Page;
    }
    if (m_place == Place::TextBlock)
        addTraceLine(line);
    else if (m_place == Place::ProcessBlock)
        addProcessLine(line);
    if (endsBlock)
        m_place = Place::Page;
}

void LineDecoder::addScriptStringLine(std::string_view line)
{
    for (const std::string_view ending : {R"(\n\)", R"(\n";)", R"(";)"}) {
        if (line.ends_with(ending)) {
            line.remove_suffix(ending.size());
            if (ending.ends_with(';'))
                m_place = Place::Page;
            break;
        }
    }
    addTraceLine(line);
}

void LineDecoder::addProcessLine(std::string_view line)
{
    constexpr int wordsBetweenParentAndName = 5;
    const std::string_view user = takeWord(line);
    const auto pid = leadingNumber<std::uint32_t>(takeWord(line));
    const std::string_view third = takeWord(line);
    if (user == "USER" && !pid) {
        m_listing = third == "PPID" ? Listing::Processes : third == "TID" ? Listing::Threads : Listing::None;
    } else if (pid && m_listing == Listing::Processes) {
        for (int skipped = 0; skipped < wordsBetweenParentAndName; ++skipped)
            takeWord(line);
        m_tasks.nameProcess(Pid{*pid}, takeWord(line));
    } else if (const auto tid = leadingNumber<std::uint32_t>(third); pid && tid && m_listing == Listing::Threads) {
        m_tasks.placeThread(Tid{*tid}, Pid{*pid});
        m_tasks.nameThread(Tid{*tid}, trimmed(line));
    }
}

void LineDecoder::addTraceLine(std::string_view line)
{
    m_hasTraceText = true;
    // A thread's name can start with '#' too, so comments are what is left.
    if (const FtraceLine *event = m_parser.parse(line)) {
        ++m_eventCount;
        if (event->mark)
            m_marks.add({event->time, event->thread, event->process, *event->mark, m_offset});
        m_tasks.nameThread(event->thread, event->task);
        addMachineEvent(m_builder, *event);
        return;
    }
    line = trimmed(line);
    if (line.starts_with('#'))
        addComment(line);
    else if (line.starts_with("CPU:") && line.find("[LOST ") != line.npos)
        reportLoss();
    else if (!line.empty() && !announcesTrace(line))
        reportUnreadable();
}

void LineDecoder::addComment(std::string_view line)
{
    constexpr std::string_view counts = "# entries-in-buffer/entries-written: ";
    bool hasWrapped = line.starts_with("##### CPU ") && line.find("buffer started") != line.npos;
    // Until here that CPU's marks are missing, so a later end may belong to a begin that was lost.
    if (hasWrapped) {
        m_marks.endOpenSpans();
        m_builder.machine().forgetStates();
    }
    if (line.starts_with(counts)) {
        line.remove_prefix(counts.size());
        const auto kept = leadingNumber<std::uint32_t>(line);
        hasWrapped = kept && kept < leadingNumber<std::uint32_t>(line.substr(line.find('/') + 1));
    }
    if (hasWrapped) {
        m_builder.problems().report(problem::lostData, m_offset,
                                    "The trace buffer wrapped, so near the start spans may be missing or wrongly "
                                    "paired. Record with a larger buffer (atrace -b).");
    }
}

void LineDecoder::reportLoss()
{
    m_builder.machine().forgetStates();
    m_builder.problems().report(problem::lostData, m_offset,
                                "The kernel dropped events here, so spans may be missing or wrongly paired. Record "
                                "with a larger buffer (atrace -b).");
}

void LineDecoder::reportUnreadable()
{
    m_builder.problems().report("unreadable-line", m_offset, "A line is not an ftrace event, and was skipped.");
}

void LineDecoder::reportOverlong()
{
    m_builder.problems().report("unreadable-line", m_offset, overlongMessage());
    m_hasOverlongLine = true;
}

void LineDecoder::flush()
{
    m_marks.endOpenSpans();
    m_slices.finish();
}

Status LineDecoder::finish()
{
    if (m_place != Place::Preamble && m_place != Place::Text && m_place != Place::Page)
        m_builder.problems().report(problem::truncated, m_offset, "The page ends in the middle of its trace data.");
    flush();
    m_slices.adviseIfWithoutOperators();
    if (m_marks.hasContent() || !m_builder.machine().isEmpty())
        return {};
    if (m_hasOverlongLine)
        return refuse(overlongMessage() +
                      " The rest holds no span or counter. Check that the file kept its line ends.");
    if (!m_hasTraceText)
        return refuse("This HTML page holds no ftrace data. Open a whole page that systrace wrote.");
    return refuse(fmt::format(
        "The trace holds {} but no span or counter. Record with atrace categories, such as "
        "`atrace nnapi hal aidl`, or for LiteRT with `setprop debug.tflite.trace 1` and `atrace -a PACKAGE`.",
        formatCount(m_eventCount, "readable event")));
}

} // namespace layerline::atrace
