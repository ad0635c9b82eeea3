#include "decoder/text/text_readers.h"

#include "decoder/text/log_prefix.h"
#include "model/base/parsing.h"

namespace layerline {

Status LineReader::feed(Bytes bytes)
{
    m_lines.split(asText(bytes), [this](const Line &line) {
        pass(line.text, line.isCut);
        return true;
    });
    return {};
}

Status LineReader::finish()
{
    m_isOpen = !m_lines.partialLine().empty();
    if (m_isOpen)
        pass(m_lines.partialLine(), m_lines.isPartialLineCut());
    return conclude();
}

void LineReader::pass(std::string_view line, bool isCut)
{
    if (isCut)
        report(problem::limit, "A line of over 1 MiB was left out.");
    else
        readLine(withoutTrailing(withoutStyling(line, m_plainLine), " \t\r"));
}

} // namespace layerline
