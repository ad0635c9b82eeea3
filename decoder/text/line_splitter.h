#pragma once

#include "model/base/types.h"

#include <string>

namespace layerline {

struct Line {
    std::string_view text; // Without its line feed.
    ByteOffset offset = 0;
    bool isCut = false; // It was longer than the limit, and this is its start.
};

// Lines from text that is cut anywhere. Only a line that spans two calls is copied.
class LineSplitter
{
public:
    explicit LineSplitter(std::size_t maxLineBytes) : m_maxBytes(maxLineBytes) {}

    // Calls `visit(line)` for each whole line, until that returns false. Returns the text after that line.
    template <typename Visit>
    std::string_view split(std::string_view text, Visit visit)
    {
        while (!text.empty()) {
            const std::size_t end = text.find('\n');
            std::string_view line = text.substr(0, end);
            m_length += line.size();
            line = line.substr(0, m_maxBytes - m_partial.size());
            if (end == text.npos || !m_partial.empty())
                line = m_partial.append(line);
            if (end == text.npos)
                break;
            text.remove_prefix(end + 1);
            const bool goesOn = visit(Line{line, m_offset, m_length > m_maxBytes});
            m_offset += m_length + 1;
            dropPartialLine();
            if (!goesOn)
                return text;
        }
        return {};
    }

    std::string_view partialLine() const { return m_partial; }
    bool isPartialLineCut() const { return m_length > m_maxBytes; }
    void dropPartialLine()
    {
        m_partial.clear();
        m_length = 0;
    }
    // Of the line that is being visited, or else of the partial one.
    ByteOffset offset() const { return m_offset; }

private:
    std::size_t m_maxBytes;
    std::string m_partial;
    std::size_t m_length = 0;
    ByteOffset m_offset = 0;
};

} // namespace layerline
