#pragma once

#include "model/trace/spans.h"

#include <cstring>

namespace layerline::chrome {

// The attributes of a span that cannot be added yet, in one allocation at most.
class HeldAttributes
{
public:
    void add(const SpanAttribute &attribute)
    {
        const Header header{attribute.key, static_cast<std::uint32_t>(attribute.value.size())};
        m_bytes.append(reinterpret_cast<const char *>(&header), sizeof header).append(attribute.value);
    }

    // The values are views of this object.
    void appendTo(std::vector<SpanAttribute> &attributes) const
    {
        for (std::string_view rest = m_bytes; !rest.empty();) {
            Header header{};
            std::memcpy(&header, rest.data(), sizeof header);
            attributes.push_back({header.key, rest.substr(sizeof header, header.length)});
            rest.remove_prefix(sizeof header + header.length);
        }
    }

private:
    struct Header {
        StringId key;
        std::uint32_t length;
    };
    std::string m_bytes;
};

} // namespace layerline::chrome
