#pragma once

#include "decoder/io/reader.h"

#include <array>
#include <functional>

namespace layerline::chrome {

constexpr std::size_t maxEventBytes = std::size_t{64} << 20;
constexpr std::size_t maxNesting = 1000;
// So many bytes can be read past the end of an event's text, as simdjson requires.
constexpr std::size_t eventPadding = 64;

// Cuts a trace of any size into the texts of its events, holding no more than the one that is arriving. Each is then
// parsed by itself, so damage costs only the event that it is in. Events need no list around them: they may be one a
// line, a pasted fragment, or among the lines of a log.
class EventSplitter
{
public:
    using Handler = std::function<void(std::string_view event, ByteOffset offset)>;

    EventSplitter(ProblemList &problems, Handler handler) : m_problems(problems), m_handler(std::move(handler)) {}

    void feed(std::string_view text);
    void finish();

    // The format allows this of a bare array, so it is not among the problems.
    bool endedInOpenArray() const { return m_endedInOpenArray; }
    bool hasSystemTrace() const { return m_hasSystemTrace; }

private:
    void split(bool isLast);
    // Empty if more text is needed, as is readEvent().
    std::optional<std::size_t> readOutside(std::string_view text, std::size_t at, bool isLast);
    void skipOutside(char byte, std::size_t at);
    std::size_t readEnvelope(std::string_view text, std::size_t at);
    void readEnvelopeString(char byte);
    std::size_t readBetweenEvents(std::string_view text, std::size_t at);
    std::optional<std::size_t> readEvent(std::string_view text, std::size_t at, bool isLast);
    void reportStrayText(std::size_t at);

    ProblemList &m_problems;
    Handler m_handler;
    std::string m_buffer;
    ByteOffset m_bufferOffset = 0;
    std::size_t m_retryAtSize = 0; // Doubles while an event is incomplete, so that scanning it again stays linear.
    int m_rescansLeft = 32;

    bool m_isInEvents = false;
    bool m_isInStrayText = false;
    bool m_endedInOpenArray = false;
    bool m_endedInEvent = false;
    bool m_hasSystemTrace = false;

    // Outside every list and object.
    std::array<char, 2> m_lastBytes{}; // Other than spaces; the latest is first.
    std::size_t m_openBraces = 0;      // Of text that is not JSON.
    int m_envelopesLeft = 1000;
    bool m_hasEvents = false;
    bool m_hasListEnded = false;

    // The object around the events, whose other members are skipped however large they are.
    std::size_t m_depth = 0;
    bool m_isInString = false;
    bool m_isEscaped = false;
    bool m_isSystemTraceNext = false;
    std::string m_lastString; // Only its start.
};

} // namespace layerline::chrome
