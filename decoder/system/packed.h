#pragma once

#include "model/trace/trace_builder.h"

#include <cstring>

// For what a reader holds of every event until the end of the file: numbers and attributes in as few bytes as they
// need. Only what was packed here may be unpacked, so nothing is checked.
namespace layerline::systrace {

// Bytes that numbers are appended to, without a string's check for room at each byte.
class Packer
{
public:
    static constexpr std::size_t mostBytesOfNumber = 10;

    std::string_view bytes() const { return {reinterpret_cast<const char *>(m_room.data()), m_size}; }
    std::size_t room() const { return m_room.size() - m_size; }
    void clear() { m_size = 0; }
    // What is packed must have been made room for.
    void makeRoom(std::size_t count)
    {
        if (room() < count) [[unlikely]]
            m_room.resize(2 * m_size + count);
    }

    void pack(std::uint64_t number)
    {
        char8_t *next = &m_room[m_size];
        for (; number >= 0x80; number >>= 7)
            *next++ = static_cast<char8_t>(number | 0x80);
        *next++ = static_cast<char8_t>(number);
        m_size = next - m_room.data();
    }
    void pack(std::string_view text)
    {
        if (!text.empty())
            std::memcpy(&m_room[m_size], text.data(), text.size());
        m_size += text.size();
    }

    // These two make their own room.
    void packAttribute(StringId key, std::string_view value)
    {
        makeRoom(2 * mostBytesOfNumber + value.size());
        pack(raw(key));
        pack(2 * value.size());
        pack(value);
    }
    void packAttribute(StringId key, StringId value)
    {
        makeRoom(2 * mostBytesOfNumber);
        pack(raw(key));
        pack(2 * std::uint64_t{raw(value)} + 1);
    }

private:
    std::vector<char8_t> m_room; // Unlike other bytes, writing these cannot change anything else.
    std::size_t m_size = 0;
};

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
    const std::string_view text = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return text;
}

[[gnu::flatten]] inline void unpackAttributes(std::string_view bytes, const TraceBuilder &builder,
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
