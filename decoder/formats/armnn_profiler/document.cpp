#include "decoder/formats/armnn_profiler/document.h"

#include "decoder/formats/armnn_profiler/profile.h"
#include "decoder/text/json_text.h"
#include "model/base/parsing.h"
#include "model/base/text.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace layerline::profiler {
namespace {

constexpr std::size_t longestLabel = 4096;

// A tool that reformatted the document has escaped its labels. Arm NN has not, and then a backslash is itself.
std::string unescaped(std::string_view content)
{
    if (contains(content, "\\") && !hasLiteralBackslashes(content)) {
        const auto parsed = nlohmann::json::parse('"' + std::string(content) + '"', nullptr, false);
        if (parsed.is_string())
            return parsed;
    }
    return std::string(content);
}

Object withFirstValues(const Object &object, std::size_t values)
{
    const auto first = object.raw | std::views::take(values);
    Object copy{.key = object.key, .texts = object.texts, .raw = {first.begin(), first.end()}};
    for (const Object &child : object.children)
        copy.children.push_back(withFirstValues(child, values));
    return copy;
}

} // namespace

std::pair<std::string_view, std::optional<std::uint64_t>> splitKey(std::string_view key)
{
    const std::size_t mark = key.rfind("_#");
    const auto number =
        mark == std::string_view::npos ? std::nullopt : parseNumber<std::uint64_t>(key.substr(mark + 2));
    return {number ? key.substr(0, mark) : key, number};
}

std::string_view Object::text(std::string_view name) const
{
    const auto found = std::ranges::find(texts, name, &Attribute::key);
    return found == texts.end() ? std::string_view() : found->value;
}

std::optional<std::string_view> soleEventKey(std::string_view line)
{
    constexpr std::string_view ending = "\": {";
    if (!line.starts_with('"') || !line.ends_with(ending) || line.size() <= ending.size())
        return std::nullopt;
    const std::string_view key = line.substr(1, line.size() - 1 - ending.size());
    if (!splitKey(key).second || contains(key, "\"type\":") || contains(key, "\"ArmNN\":"))
        return std::nullopt;
    return key;
}

DocumentParser DocumentParser::forFragment()
{
    DocumentParser parser;
    parser.m_isFragment = true;
    parser.open();
    return parser;
}

bool DocumentParser::accepts(std::string_view line) const
{
    line = trimmed(line);
    if (!m_brokenLabel.empty())
        return true;
    // A damaged value must keep its place in the list, or all after it would move to another inference.
    if (m_isInRaw && line.find_first_of(" \t") == std::string_view::npos &&
        (line.ends_with(',') || line == "null" || parseNumber<double>(line)))
        return true;
    const std::size_t other = line.find_first_not_of("{}[]:,+-.eE0123456789 \t");
    if (other != std::string_view::npos)
        return line[other] == '"';
    return m_isInRaw || line.find_first_of("0123456789") == std::string_view::npos;
}

bool DocumentParser::addValueLine(std::string_view line)
{
    if (!m_isInRaw || m_open.empty() || !m_brokenLabel.empty())
        return false;
    line.remove_prefix(skipSpace(line, 0));
    line.remove_suffix(line.ends_with(',') ? 1 : 0);
    const auto value = line.empty() || !absl::ascii_isdigit(line.back()) ? std::nullopt : parseNumber<double>(line);
    if (value)
        addValue(*value);
    return value.has_value();
}

std::size_t DocumentParser::addLine(std::string_view line)
{
    const std::string_view content = trimmed(line);
    if (!m_brokenLabel.empty()) {
        m_brokenLabel.append("\n").append(line);
        if (!contains(content, "\"") && m_brokenLabel.size() < longestLabel)
            return line.size();
        const std::string joined = std::exchange(m_brokenLabel, {});
        if (const auto key = content.starts_with('"') ? std::nullopt : soleEventKey(trimmed(joined))) {
            m_key = *key;
            open();
            return line.size();
        }
        m_isDamaged = true;
    }
    if (const auto key = soleEventKey(content)) {
        m_key = unescaped(*key);
        open();
        return line.size();
    }

    std::size_t at = skipSpace(line, 0);
    for (; at < line.size() && !m_isClosed; at = skipSpace(line, at + 1)) {
        const char byte = line[at];
        if (byte == '"') {
            std::size_t end = stringEnd(line, at);
            // The last member of an object has nothing after its quote, and 21.08 has a brace.
            if (end == line.size() && (content.ends_with('"') || content.ends_with("\" {")))
                end = line.rfind('"');
            if (end == line.size() || end == at) {
                m_brokenLabel = line.substr(at, longestLabel);
                return line.size();
            }
            addText(unescaped(line.substr(at + 1, end - at - 1)),
                    line.substr(skipSpace(line, end + 1)).starts_with(':'));
            at = end;
        } else if (byte == '{') {
            open();
        } else if (byte == '}') {
            if (!m_isFragment || m_open.size() > 1)
                close();
        } else if (byte == '[' || byte == ']') {
            m_isInRaw = std::exchange(m_key, std::nullopt) == "raw" && byte == '[';
        } else if (byte != ',' && byte != ':') {
            const std::size_t end = std::min(line.find_first_of(",]} \t", at), line.size());
            addText(std::string(line.substr(at, end - at)), false);
            at = end - 1;
        }
    }
    return at;
}

void DocumentParser::addText(std::string text, bool isKey)
{
    if (isKey)
        m_key = std::move(text);
    else if (m_isInRaw && !m_open.empty())
        addValue(parseNumber<double>(text).value_or(std::numeric_limits<double>::quiet_NaN()));
    else if (!m_key || m_open.empty())
        m_isDamaged = true;
    else if (hasRoom(m_memberCount++, maxMembers, "members"))
        m_open.back().texts.push_back({*std::exchange(m_key, std::nullopt), std::move(text)});
}

void DocumentParser::addValue(double value)
{
    std::vector<double> &list = m_open.back().raw;
    if (hasRoom(list.size(), maxInferences, "inferences") && hasRoom(m_valueCount++, maxValues, "values"))
        list.push_back(value);
}

bool DocumentParser::hasRoom(std::size_t count, std::size_t limit, std::string_view things)
{
    if (count >= limit) [[unlikely]] {
        m_excess = fmt::format("{} {}", formatCount(limit), things);
        m_isClosed = true;
    }
    return count < limit;
}

void DocumentParser::open()
{
    if (!hasRoom(m_open.size(), maxEventDepth, "levels of nesting") || !hasRoom(m_memberCount++, maxMembers, "members"))
        return;
    Object object{.key = m_key.value_or("")};
    if (!m_open.empty() && !m_key) {
        // 21.08 writes a detail as `"Name": "<workload>" {`.
        if (std::vector<Attribute> &outer = m_open.back().texts; !outer.empty() && outer.back().key == "Name") {
            object.texts.push_back(std::move(outer.back()));
            outer.pop_back();
        }
    }
    m_key.reset();
    m_isInRaw = false;
    m_open.push_back(std::move(object));
}

void DocumentParser::close()
{
    m_isInRaw = false;
    if (m_open.empty())
        return;
    Object object = std::move(m_open.back());
    m_open.pop_back();
    m_isClosed = m_isClosed || m_open.empty();
    (m_open.empty() ? m_root : m_open.back().children.emplace_back()) = std::move(object);
}

Object DocumentParser::take()
{
    while (!m_open.empty())
        close();
    return std::move(m_root);
}

Object DocumentParser::peek(std::size_t values) const
{
    DocumentParser copy;
    for (const Object &object : m_open)
        copy.m_open.push_back(withFirstValues(object, values));
    return copy.take();
}

} // namespace layerline::profiler
