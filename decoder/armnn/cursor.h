#pragma once

#include "decoder/armnn/wire.h"
#include "model/base/bytes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

namespace layerline::armnn {

// Reads a packet's fields. Past the end it yields zeros and remembers that, so a parser checks once, when it is done.
class Cursor
{
public:
    explicit Cursor(Bytes bytes, std::endian order = std::endian::little, std::uint64_t position = 0)
        : m_bytes(bytes),
          m_order(order),
          m_position(std::min<std::uint64_t>(position, bytes.size())),
          m_ranOut(position > bytes.size())
    {
    }

    std::size_t position() const { return m_position; }
    Bytes rest() const { return m_bytes.subspan(m_position); }
    bool ranOut() const { return m_ranOut; }
    Cursor at(std::uint64_t position) const { return Cursor(m_bytes, m_order, position); }

    Bytes take(std::uint64_t count)
    {
        if (count > m_bytes.size() - m_position) {
            m_ranOut = true;
            m_position = m_bytes.size();
            return {};
        }
        m_position += count;
        return m_bytes.subspan(m_position - count, count);
    }

    template <typename Number>
    Number read()
    {
        const Bytes bytes = take(sizeof(Number));
        if (bytes.empty())
            return {};
        std::array<std::uint8_t, sizeof(Number)> value{};
        if (m_order == std::endian::native) [[likely]] {
            std::memcpy(value.data(), bytes.data(), sizeof(Number));
            return std::bit_cast<Number>(value);
        }
        std::reverse_copy(bytes.begin(), bytes.begin() + sizeof(Number), value.begin());
        return std::bit_cast<Number>(value);
    }

    PacketHeader readHeader()
    {
        const auto first = read<std::uint32_t>();
        return PacketHeader::of(first, read<std::uint32_t>());
    }

    // A size that counts the NUL, the text, and padding to a whole word. Empty if that is not what stands here.
    std::optional<std::string_view> readString()
    {
        const std::uint64_t size = read<std::uint32_t>();
        const std::string_view padded = asText(take((size + 3) / 4 * 4));
        if (m_ranOut || size == 0 || padded[size - 1] != '\0')
            return std::nullopt;
        return padded.substr(0, size - 1);
    }

private:
    Bytes m_bytes;
    std::endian m_order;
    std::size_t m_position;
    bool m_ranOut;
};

} // namespace layerline::armnn
