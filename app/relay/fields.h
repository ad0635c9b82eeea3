#pragma once

// Little-endian fields, as both Arm NN's packets and the link's frames hold them.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace layerline::relay {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::span<const std::uint8_t>;
using Buffer = std::vector<std::uint8_t>;

inline void append(Buffer &buffer, Bytes bytes)
{
    buffer.insert(buffer.end(), bytes.begin(), bytes.end());
}

template <typename... Numbers>
void put(Buffer &buffer, Numbers... numbers)
{
    std::size_t position = buffer.size();
    buffer.resize(position + (sizeof(Numbers) + ...));
    ((std::memcpy(&buffer[position], &numbers, sizeof(Numbers)), position += sizeof(Numbers)), ...);
}

inline void dropFront(Buffer &buffer, std::size_t count)
{
    buffer.erase(buffer.begin(), buffer.begin() + static_cast<std::ptrdiff_t>(count));
}

// Past the end it yields zeros and remembers that, so a parser checks once.
class Fields
{
public:
    explicit Fields(Bytes bytes, std::uint64_t skipped = 0) : m_rest(bytes) { take(skipped); }

    Bytes rest() const { return m_rest; }
    bool ranOut() const { return m_ranOut; }

    Bytes take(std::uint64_t count)
    {
        m_ranOut = m_ranOut || count > m_rest.size();
        const Bytes taken = m_rest.first(m_ranOut ? 0 : count);
        m_rest = m_ranOut ? Bytes() : m_rest.subspan(count);
        return taken;
    }

    template <typename Number>
    Number read()
    {
        Number number{};
        if (const Bytes bytes = take(sizeof(Number)); !bytes.empty())
            std::memcpy(&number, bytes.data(), sizeof(Number));
        return number;
    }

    // Arm NN's: a size that counts the NUL, the text, and padding to a whole word.
    std::string_view readString()
    {
        const std::uint64_t size = read<std::uint32_t>();
        const Bytes padded = take((size + 3) / 4 * 4);
        return {reinterpret_cast<const char *>(padded.data()), padded.empty() ? 0 : static_cast<std::size_t>(size - 1)};
    }

private:
    Bytes m_rest;
    bool m_ranOut = false;
};

} // namespace layerline::relay
