#pragma once

#include "decoder/armnn/cursor.h"
#include "model/base/types.h"

#include <string>

namespace layerline::armnn {

struct MessageLayout {
    std::uint32_t id = 0;
    std::optional<MessageKind> kind; // Empty for a message that is only skipped.
    std::string name;
    std::string argumentTypes;
};

// How a stream lays out its timeline messages, as its directory says.
struct Dialect {
    std::endian order = std::endian::little;
    std::size_t threadIdBytes = 4;
    std::vector<MessageLayout> layouts;
    bool classesHaveNames = true;
    bool linksHaveAttributes = true; // False in 20.02, where an attribute is a further relationship.
    bool isUsual = true;             // Exactly the messages of 20.08, in this machine's byte order.

    static std::optional<Dialect> fromDirectory(Bytes body, std::endian order);
    // The dialects that released versions use, the commonest first.
    static std::vector<Dialect> released(std::endian order);

    const MessageLayout *find(std::uint32_t id) const
    {
        if (id < layouts.size() && layouts[id].id == id) [[likely]]
            return &layouts[id];
        const auto found = std::ranges::find(layouts, id, &MessageLayout::id);
        return found == layouts.end() ? nullptr : &*found;
    }
};

} // namespace layerline::armnn
