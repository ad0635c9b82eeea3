#include "decoder/text/text_readers.h"

#include "decoder/text/log_prefix.h"
#include "model/base/parsing.h"
#include <absl/strings/str_split.h>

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
    const std::string_view rest = m_lines.partialLine();
    const std::size_t lastStart = m_lines.isPartialLineCut() ? rest.size() : rest.rfind('\r') + 1;
    if (lastStart > 0)
        pass(rest.substr(0, lastStart), m_lines.isPartialLineCut());
    m_isOpen = lastStart < rest.size();
    if (m_isOpen)
        pass(rest.substr(lastStart), false);
    return conclude();
}

void LineReader::pass(std::string_view line, bool isCut)
{
    if (isCut)
        return report(problem::limit, "A line of over 1 MiB was left out.");
    // A serial console may end its lines with a carriage return alone.
    line = withoutTrailing(withoutStyling(line, m_plainLine), "\r");
    line.remove_prefix(line.starts_with('\r') ? 1 : 0);
    for (const auto part : absl::StrSplit(absl::string_view(line.data(), line.size()), '\r'))
        readLine(withoutTrailing({part.data(), part.size()}, " \t"));
}

} // namespace layerline
