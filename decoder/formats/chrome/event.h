#pragma once

#include "model/base/types.h"

#include <memory>
#include <optional>
#include <string_view>

namespace layerline::chrome {

struct Argument {
    std::string_view key;
    std::string_view value; // A string's text; anything else as JSON without white space.
};

// Its texts last until the next event is parsed.
struct Event {
    char phase = 0;
    std::string_view name;
    std::string_view category;
    std::string_view pid;
    std::string_view tid;
    std::string_view id;
    bool isIdLocal = false; // To its process.
    std::string_view scope;
    std::string_view instantScope;
    bool bindsToEnclosing = false; // Otherwise the end of a flow belongs to the next slice.
    std::optional<Nanoseconds> time;
    std::optional<Nanoseconds> duration;
    std::vector<Argument> arguments;
    ByteOffset offset = 0;

    // Empty if it is absent.
    std::string_view argument(std::string_view key) const;
};

class EventParser
{
public:
    EventParser();
    ~EventParser();

    // `text` is one object, with eventPadding bytes after it. Null if it is damaged beyond repair.
    const Event *parse(std::string_view text, ByteOffset offset);
    bool hasRepaired() const { return m_hasRepaired; }

private:
    class Json;
    std::unique_ptr<Json> m_json; // Keeps simdjson's header to one file.
    bool m_hasRepaired = false;
};

} // namespace layerline::chrome
