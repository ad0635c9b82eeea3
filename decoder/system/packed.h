#pragma once

#include "model/trace/trace_builder.h"

// For what a reader holds of every event until the end of the file: numbers and attributes in as few bytes as they
// need. Only what was packed here may be unpacked, so nothing is checked.
namespace layerline::systrace {

inline void pack(std::string &bytes, std::uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        bytes.push_back(static_cast<char>(number | 0x80));
    bytes.push_back(static_cast<char>(number));
}

inline std::uint64_t unpack(std::string_view &bytes)
{
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        const auto byte = static_cast<std::uint8_t>(bytes.front());
        bytes.remove_prefix(1);
        number |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80)
            return number;
    }
}

inline std::string_view unpackText(std::string_view &bytes, std::size_t size)
{
    const std::string_view text(bytes.data(), size);
    bytes.remove_prefix(size);
    return text;
}

inline void packAttribute(std::string &bytes, StringId key, std::string_view value)
{
    pack(bytes, raw(key));
    pack(bytes, 2 * value.size());
    bytes.append(value);
}

inline void packAttribute(std::string &bytes, StringId key, StringId value)
{
    pack(bytes, raw(key));
    pack(bytes, 2 * std::uint64_t{raw(value)} + 1);
}

inline void unpackAttributes(std::string_view bytes, const TraceBuilder &builder,
                             std::vector<SpanAttribute> &attributes)
{
    attributes.clear();
    while (!bytes.empty()) {
        SpanAttribute &attribute = attributes.emplace_back();
        attribute.key = toId<StringId>(unpack(bytes));
        const std::uint64_t value = unpack(bytes);
        attribute.value = value % 2 == 0 ? unpackText(bytes, value / 2) : builder.text(toId<StringId>(value / 2));
    }
}

} // namespace layerline::systrace
