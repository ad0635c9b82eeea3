#include "app/link/protocol.h"

#include <array>
#include <charconv>
#include <utility>

namespace layerline::relay {
namespace {

constexpr std::array<std::uint8_t, 8> magic{'L', 'L', 'R', 'E', 'L', 'A', 'Y', 0};

} // namespace

Buffer CounterSelection::encoded() const
{
    Buffer body;
    put(body, periodMicroseconds, std::uint32_t{uids.has_value()});
    for (const std::uint16_t uid : uids.value_or(std::set<std::uint16_t>()))
        put(body, uid);
    return body;
}

CounterSelection CounterSelection::decoded(Bytes body)
{
    Cursor fields(body);
    CounterSelection selection{.periodMicroseconds = fields.read<std::uint32_t>()};
    if (fields.read<std::uint32_t>() != 0) {
        for (selection.uids.emplace(); fields.rest().size() >= sizeof(std::uint16_t);)
            selection.uids->insert(fields.read<std::uint16_t>());
    }
    return selection;
}

void putGreeting(Buffer &out)
{
    put(out, magic, linkVersion);
}

void putFrame(Buffer &out, FrameType type, Bytes body)
{
    put(out, type, static_cast<std::uint32_t>(body.size()));
    append(out, body);
}

void FrameReader::feed(Bytes bytes)
{
    dropFront(m_bytes, std::exchange(m_position, 0));
    append(m_bytes, bytes);
}

std::optional<Frame> FrameReader::next()
{
    Cursor fields = Cursor(m_bytes).at(m_position);
    if (!m_isGreeted) {
        const Bytes start = fields.take(std::min(magic.size(), m_bytes.size()));
        if (!std::equal(start.begin(), start.end(), magic.begin()))
            throw LinkError("What answers there is not layerline-relay. Check the target.");
        const auto version = fields.read<std::uint32_t>();
        if (fields.ranOut())
            return std::nullopt;
        if (version != linkVersion) {
            throw LinkError("The relay speaks version " + std::to_string(version) +
                            " of the link, and this Layerline " + std::to_string(linkVersion) +
                            ". Let its applications finish, and run the relay that came with this Layerline.");
        }
        m_isGreeted = true;
        m_position = m_bytes.size() - fields.rest().size();
    }
    const auto type = fields.read<FrameType>();
    const auto size = fields.read<std::uint32_t>();
    if (size > maxFrameBytes)
        throw LinkError("The link to the relay is garbled.");
    const Bytes body = fields.take(size);
    if (fields.ranOut())
        return std::nullopt;
    m_position = m_bytes.size() - fields.rest().size();
    return Frame{type, body};
}

std::optional<std::uint64_t> parseBufferSize(std::string_view text)
{
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    const std::size_t unit = end + 1 == text.end() ? std::string_view("KMG").find(*end) : std::string_view::npos;
    if (error != std::errc() || unit == std::string_view::npos)
        return std::nullopt;
    const std::uint64_t bytes = std::uint64_t{number} << (10 * (unit + 1));
    return bytes >= std::uint64_t{64} << 10 && bytes <= std::uint64_t{64} << 30 ? std::optional(bytes) : std::nullopt;
}

} // namespace layerline::relay
