#pragma once

// Protobuf's wire format and Perfetto's packets, with fields spelled by number so that a mistake in the schema cannot
// hide behind itself.

#include <cstdint>
#include <string>

namespace layerline::test::proto {

inline std::string varint(std::uint64_t value)
{
    std::string bytes;
    for (; value >= 0x80; value >>= 7)
        bytes += static_cast<char>(value | 0x80);
    return bytes + static_cast<char>(value);
}

inline std::string number(std::uint64_t field, std::uint64_t value)
{
    return varint(field * 8) + varint(value);
}

inline std::string nested(std::uint64_t field, const std::string &content)
{
    return varint(field * 8 + 2) + varint(content.size()) + content;
}

inline std::string packet(const std::string &fields, int sequence = 1)
{
    return nested(1, fields + number(10, sequence));
}

// An event of an ftrace bundle.
inline std::string print(std::uint64_t time, int thread, const std::string &payload)
{
    return nested(2, number(1, time) + number(2, thread) + nested(3, nested(2, payload + "\n")));
}

} // namespace layerline::test::proto
