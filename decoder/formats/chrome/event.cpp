#include "decoder/formats/chrome/event.h"

#include "decoder/formats/chrome/splitter.h"
#include "decoder/text/json_text.h"

#include <simdjson.h>

namespace layerline::chrome {

namespace json = simdjson::ondemand;
static_assert(eventPadding >= simdjson::SIMDJSON_PADDING);

std::string_view Event::argument(std::string_view key) const
{
    const auto found = std::ranges::find(arguments, key, &Argument::key);
    return found == arguments.end() ? std::string_view() : found->value;
}

// Each function returns false when the JSON is not sound.
class EventParser::Json
{
public:
    Event event;
    std::string repaired;

    bool read(std::string_view text)
    {
        event.arguments.clear();
        event = Event{.arguments = std::move(event.arguments)};
        if (m_minified.size() < text.size() + eventPadding)
            m_minified.resize(text.size() + eventPadding);
        m_minifiedSize = 0;

        json::document document;
        json::object object;
        return !m_parser.iterate(text.data(), text.size(), text.size() + eventPadding).get(document) &&
               !document.get_object().get(object) &&
               forEachMember(object, [&](std::string_view key, json::value &value) { return readMember(key, value); });
    }

private:
    template <typename Visit>
    static bool forEachMember(json::object &object, Visit visit)
    {
        for (auto member : object) {
            if (member.error())
                return false;
            json::field &field = member.value_unsafe();
            // Unescaping costs a copy, which few keys need.
            const char *const start = field.key().raw();
            const char *end = start;
            while (*end != '"' && *end != '\\')
                ++end;
            std::string_view key(start, end);
            if ((*end == '\\' && field.unescaped_key().get(key)) || !visit(key, field.value()))
                return false;
        }
        return true;
    }

    [[gnu::flatten]] bool readMember(std::string_view key, json::value &value)
    {
        using namespace std::string_view_literals;
        if (key == "name"sv)
            return readText(value, event.name);
        if (key == "cat"sv)
            return readText(value, event.category);
        if (key == "pid"sv)
            return readText(value, event.pid);
        if (key == "tid"sv)
            return readText(value, event.tid);
        if (key == "ts"sv)
            return readTime(value, event.time);
        if (key == "dur"sv)
            return readTime(value, event.duration);
        if (key == "args"sv)
            return readArguments(value);
        if (key == "id"sv)
            return readText(value, event.id);
        if (key == "id2"sv)
            return readScopedId(value);
        if (key == "scope"sv)
            return readText(value, event.scope);
        if (key == "s"sv)
            return readText(value, event.instantScope);
        std::string_view text;
        if (!readText(value, text))
            return false;
        if (key == "ph"sv && text.size() == 1)
            event.phase = text[0];
        event.bindsToEnclosing |= key == "bp"sv && text == "e"sv;
        return true;
    }

    [[gnu::noinline]] bool readText(json::value &value, std::string_view &text)
    {
        text = value.raw_json_token();
        if (text.starts_with('"')) {
            const std::string_view written = text.substr(1, text.rfind('"') - 1);
            // One that needs repair is refused, so that the whole event is repaired.
            return !value.get_string().get(text) && (text.size() == written.size() || !hasLiteralBackslashes(written));
        }
        if (text.starts_with('{') || text.starts_with('['))
            return !simdjson::to_json_string(value).get(text) && minify(text);
        while (!text.empty() && isSpace(text.back()))
            text.remove_suffix(1);
        return !text.empty() && text != "," && text != "}";
    }

    bool minify(std::string_view &text)
    {
        char *const start = m_minified.data() + m_minifiedSize;
        std::size_t length = 0;
        if (simdjson::minify(text.data(), text.size(), start, length))
            return false;
        m_minifiedSize += length;
        text = {start, length};
        return true;
    }

    // From the digits themselves: a double cannot hold an epoch timestamp to the nanosecond.
    bool readTime(json::value &value, std::optional<Nanoseconds> &time)
    {
        std::string_view text;
        if (!readText(value, text))
            return false;
        time = parseMicroseconds(text);
        return time || text == "null";
    }

    [[gnu::noinline]] bool readArguments(json::value &value)
    {
        std::string_view ignored;
        if (!value.raw_json_token().starts_with('{'))
            return readText(value, ignored);
        json::object object;
        return !value.get_object().get(object) && forEachMember(object, [&](std::string_view key, json::value &member) {
            return readText(member, event.arguments.emplace_back(Argument{.key = key}).value);
        });
    }

    [[gnu::noinline]] bool readScopedId(json::value &value)
    {
        json::object object;
        return !value.get_object().get(object) && forEachMember(object, [&](std::string_view key, json::value &member) {
            event.isIdLocal = key == "local";
            return readText(member, event.id);
        });
    }

    json::parser m_parser;
    std::vector<char> m_minified; // Sized before each event, so that views of it hold.
    std::size_t m_minifiedSize = 0;
};

EventParser::EventParser() : m_json(std::make_unique<Json>()) {}

EventParser::~EventParser() = default;

const Event *EventParser::parse(std::string_view text, ByteOffset offset)
{
    if (!m_json->read(text)) {
        std::string &repaired = m_json->repaired;
        repaired = repairJson(text).append(eventPadding, ' ');
        if (!m_json->read({repaired.data(), repaired.size() - eventPadding}))
            return nullptr;
        m_hasRepaired = true;
    }
    m_json->event.offset = offset;
    return &m_json->event;
}

} // namespace layerline::chrome
