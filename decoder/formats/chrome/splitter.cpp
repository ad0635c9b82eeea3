#include "decoder/formats/chrome/splitter.h"

#include "decoder/text/json_text.h"
#include "model/base/parsing.h"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace layerline::chrome {
namespace {

enum class Outcome : std::uint8_t { Whole, Broken, TooDeep, Incomplete };

struct Scan {
    Outcome outcome = Outcome::Incomplete;
    std::size_t length = 0;
};

char lastBefore(std::string_view text, std::size_t at)
{
    while (at > 0 && isSpace(text[at - 1]))
        --at;
    return at > 0 ? text[at - 1] : '\0';
}

// Finds the end of the object that `text` starts with, or the first sign that it has lost its end.
Scan scanObject(std::string_view text)
{
    std::array<char, maxNesting> closers;
    closers[0] = '}';
    std::size_t depth = 1;
    for (std::size_t at = 1; at < text.size(); ++at) {
        const char byte = text[at];
        if (byte == '"') {
            at = stringEnd(text, at);
            if (at < text.size() && text[at] == '\n')
                return {Outcome::Broken, at};
        } else if (byte == '{' || byte == '[') {
            if (closers[depth - 1] == '}' && lastBefore(text, at) != ':')
                return {Outcome::Broken, at};
            if (depth == maxNesting)
                return {Outcome::TooDeep, at};
            closers[depth++] = byte == '{' ? '}' : ']';
        } else if (byte == '}' || byte == ']') {
            if (closers[--depth] != byte)
                return {Outcome::Broken, at};
            if (depth == 0)
                return {Outcome::Whole, at + 1};
        }
    }
    return {Outcome::Incomplete, text.size()};
}

// An event that was cut off inside a list takes the events after it for items. They start as it does, and unlike its
// own items they have a phase.
std::optional<std::size_t> findSwallowedEvent(std::string_view text)
{
    constexpr std::size_t longestOpening = 64;
    const std::size_t colon = text.substr(0, longestOpening).find(':');
    if (colon == std::string_view::npos)
        return std::nullopt;
    const std::string_view opening = text.substr(0, colon);
    for (std::size_t at = text.find(opening, 1); at != std::string_view::npos; at = text.find(opening, at + 1)) {
        if (lastBefore(text, at) != ':')
            return text.find("\"ph\"", at) == std::string_view::npos ? std::nullopt : std::optional(at);
    }
    return std::nullopt;
}

} // namespace

void EventSplitter::feed(std::string_view text)
{
    m_buffer += text;
    if (m_buffer.size() >= m_retryAtSize)
        split(false);
}

void EventSplitter::finish()
{
    split(true);
    if (m_endedInEvent)
        return;
    if (m_depth > 0) {
        m_problems.report(problem::truncated, m_bufferOffset,
                          "The file ends before its JSON object does, so the last events may be missing.");
    } else {
        m_endedInOpenArray = m_isInEvents;
    }
}

void EventSplitter::split(bool isLast)
{
    const std::size_t size = m_buffer.size();
    m_buffer.append(eventPadding, ' ');
    const std::string_view text(m_buffer.data(), size);
    std::size_t at = 0;
    while (at < size) {
        if (!m_isInEvents && m_depth > 0)
            at = readEnvelope(text, at);
        else if (m_isInEvents && text[at] != '{')
            at = readBetweenEvents(text, at);
        else if (const auto end = m_isInEvents ? readEvent(text, at, isLast) : readOutside(text, at, isLast))
            at = *end;
        else
            break;
    }
    m_buffer.resize(size);
    m_buffer.erase(0, at);
    m_bufferOffset += at;
    m_retryAtSize = std::min(2 * m_buffer.size(), maxEventBytes);
}

void EventSplitter::skipOutside(char byte, std::size_t at)
{
    if (isSpace(byte))
        return;
    m_lastBytes = {byte, m_lastBytes[0]};
    if (byte == '{') {
        ++m_openBraces;
    } else if (byte == '}' && m_openBraces > 0) {
        --m_openBraces;
    } else if (byte == '}' && !m_hasEvents && !std::exchange(m_isInStrayText, true)) {
        m_problems.report(problem::truncated, m_bufferOffset + at,
                          "The text starts in the middle of an event: its top was cut off.");
    } else if (byte == '}' && !m_hasListEnded) {
        reportStrayText(at);
    } else if (byte == ']' && m_lastBytes[1] == '}' && m_hasEvents) {
        m_hasListEnded = true;
    }
}

std::optional<std::size_t> EventSplitter::readOutside(std::string_view text, std::size_t at, bool isLast)
{
    constexpr std::size_t searchedBytes = std::size_t{1} << 20;
    const std::string_view ahead = text.substr(at, searchedBytes);
    const bool mayGrow = !isLast && ahead.size() < searchedBytes;
    const std::string_view second = ahead[0] == '{' ? ahead.substr(skipSpace(ahead, 1), 1) : "-";
    if (second.empty() && mayGrow)
        return std::nullopt;
    if (second != "\"") {
        skipOutside(ahead[0], at);
        return at + 1;
    }
    const Scan scan = scanObject(ahead);
    if (scan.outcome == Outcome::Incomplete && mayGrow)
        return std::nullopt;
    const std::string_view object = ahead.substr(0, scan.length);
    const bool isEvent = contains(object, "\"ph\"");
    // The count bounds what is scanned twice.
    if (m_envelopesLeft > 0 &&
        (contains(object, "\"traceEvents\"") || (scan.length == searchedBytes && !isEvent && m_lastBytes[0] != '['))) {
        --m_envelopesLeft;
        m_depth = 1;
        m_hasEvents = true;
        return at + 1;
    }
    // A file's own list may start with a damaged event. A fragment may start with a list from inside one.
    const bool isFirstOfFile = m_lastBytes[1] == 0 && (scan.outcome != Outcome::Whole || contains(object, "\"name\""));
    if (m_lastBytes[0] == '[' && (isEvent || isFirstOfFile)) {
        m_isInEvents = m_hasEvents = true;
        m_isInStrayText = false;
        m_lastBytes = {']', '}'};
        return at;
    }
    m_lastBytes = {'}', '}'};
    if (!isEvent && (scan.outcome == Outcome::Whole || !m_hasEvents || m_hasListEnded))
        return at + scan.length;
    m_hasEvents = true;
    return readEvent(text, at, isLast);
}

void EventSplitter::readEnvelopeString(char byte)
{
    constexpr std::size_t longestKey = 32;
    if (!m_isEscaped && byte == '"') {
        m_isInString = false;
        m_hasSystemTrace |= m_isSystemTraceNext && !m_lastString.empty();
        return;
    }
    m_isEscaped = !m_isEscaped && byte == '\\';
    if (m_lastString.size() < longestKey)
        m_lastString += byte;
}

std::size_t EventSplitter::readEnvelope(std::string_view text, std::size_t at)
{
    for (; at < text.size() && !m_isInEvents && m_depth > 0; ++at) {
        const char byte = text[at];
        if (m_isInString) {
            readEnvelopeString(byte);
        } else if (byte == '[' && m_depth == 1 && m_lastString == "traceEvents") {
            m_isInEvents = true;
            m_lastString.clear();
        } else if (byte == '{' || byte == '[') {
            ++m_depth;

        } else if (byte == '}' || byte == ']') {
            --m_depth;
        } else if (byte == '"') {
            m_isInString = true;
            m_isSystemTraceNext = m_depth == 1 && m_lastString == "systemTraceEvents";
            m_lastString.clear();
        }
    }
    return at;
}

std::size_t EventSplitter::readBetweenEvents(std::string_view text, std::size_t at)
{
    const char byte = text[at];
    if (byte == ']' && !m_isInStrayText)
        m_isInEvents = false;
    else if (byte != ',' && !isSpace(byte))
        reportStrayText(at);
    return at + 1;
}

void EventSplitter::reportStrayText(std::size_t at)
{
    if (!std::exchange(m_isInStrayText, true))
        m_problems.report(problem::damaged, m_bufferOffset + at, "Text that is not an event was skipped.");
}

std::optional<std::size_t> EventSplitter::readEvent(std::string_view text, std::size_t at, bool isLast)
{
    const std::string_view rest = text.substr(at, maxEventBytes);
    const ByteOffset offset = m_bufferOffset + at;
    Scan scan = scanObject(rest);
    if (scan.outcome == Outcome::Whole) {
        m_isInStrayText = false;
        m_handler(rest.substr(0, scan.length), offset);
        return at + scan.length;
    }
    const bool isTooLong = scan.length == maxEventBytes;
    if (scan.outcome == Outcome::Incomplete && !isLast && !isTooLong)
        return std::nullopt;

    if (const auto next = m_rescansLeft > 0 ? findSwallowedEvent(rest.substr(0, scan.length)) : std::nullopt) {
        --m_rescansLeft;
        scan = {Outcome::Broken, *next};
    }
    if (scan.outcome == Outcome::Broken) {
        m_problems.report(problem::damaged, offset, "An event that breaks off before its end was skipped.");
    } else if (scan.outcome == Outcome::TooDeep || isTooLong) {
        m_problems.report(problem::limit, offset,
                          fmt::format("An event larger than {} MiB or nested more than {} deep was skipped.",
                                      maxEventBytes >> 20, maxNesting));
    } else {
        m_endedInEvent = true;
        m_problems.report(problem::truncated, offset, "The file ends in the middle of an event: it was cut short.");
    }
    m_isInStrayText = true;
    return at + scan.length;
}

} // namespace layerline::chrome
