#include "decoder/formats/llcap/filter.h"

#include "decoder/armnn/wire.h"

#include <bit>
#include <cstring>
#include <utility>

namespace layerline::llcap {
namespace {

using armnn::MessageKind;

static_assert(std::endian::native == std::endian::little);

template <typename Number>
Number numberAt(const void *place)
{
    Number number{};
    std::memcpy(&number, place, sizeof(number));
    return number;
}

armnn::PacketHeader headerAt(Bytes packets, std::size_t start)
{
    return armnn::PacketHeader::of(numberAt<std::uint32_t>(&packets[start]),
                                   numberAt<std::uint32_t>(&packets[start + 4]));
}

// Calls visit(kind, position, size, packet) for each message. It is steered only by headers, message ids and the sizes
// of labels, none of which the filter changes: so it takes the same path over the filtered bytes.
template <typename Visit>
void walk(Filter filter, Bytes packets, Visit visit)
{
    const std::uint64_t attributeBytes = filter == Filter::Usual || filter == Filter::WideThreads ? 8 : 0;
    const std::uint64_t threadBytes = filter == Filter::Usual || filter == Filter::Of2002 ? 4 : 8;
    for (std::size_t start = 0; start + armnn::packetHeaderBytes <= packets.size();) {
        const armnn::PacketHeader header = headerAt(packets, start);
        const std::size_t end = std::min(packets.size(), start + header.totalBytes());
        std::size_t position = header.kind == armnn::PacketKind::TimelineMessages ? start + header.headerBytes : end;
        while (position + 12 <= end) {
            const auto kind = numberAt<MessageKind>(&packets[position]);
            std::uint64_t size = 0;
            if (kind == MessageKind::Label && position + 16 <= end)
                size = 16 + (std::uint64_t{numberAt<std::uint32_t>(&packets[position + 12])} + 3) / 4 * 4;
            else if (kind == MessageKind::Entity)
                size = 12;
            else if (kind == MessageKind::EventClass)
                size = 12 + attributeBytes;
            else if (kind == MessageKind::Relationship)
                size = 32 + attributeBytes;
            else if (kind == MessageKind::Event)
                size = 20 + threadBytes;
            if (size == 0 || size > end - position)
                break;
            visit(kind, position, size, start);
            position += size;
        }
        start = end;
    }
}

// Exchanges the GUIDs just below `own` with numbers that no stream uses, so it is its own inverse. GUIDs further away
// belong to workloads and the like, and repeat as they are.
std::uint64_t exchangeNear(std::uint64_t guid, std::uint64_t own)
{
    constexpr std::uint64_t nearness = 16;
    constexpr std::uint64_t unused = std::uint64_t{1} << 62;
    if (own < nearness || own >= unused)
        return guid;
    if (own - guid < nearness)
        return unused + (own - guid);
    return guid - unused < nearness ? own - (guid - unused) : guid;
}

} // namespace

void runFilter(Filter filter, std::string &packets, Direction direction)
{
    if (filter == Filter::None)
        return;
    std::uint64_t guid = 0;
    std::uint64_t time = 0;
    const auto get = [&](std::size_t position) { return numberAt<std::uint64_t>(&packets[position]); };
    const auto set = [&](std::size_t position, std::uint64_t value) {
        std::memcpy(&packets[position], &value, sizeof(value));
    };
    const auto difference = [&](std::size_t position, std::uint64_t &previous) {
        const std::uint64_t stored = get(position);
        set(position, direction == Direction::Undo ? previous += stored : stored - std::exchange(previous, stored));
    };
    walk(filter, asBytes(packets), [&](MessageKind kind, std::size_t position, std::size_t size, std::size_t) {
        if (kind == MessageKind::Entity) {
            difference(position + 4, guid);
        } else if (kind == MessageKind::Event) {
            difference(position + 4, time);
            difference(position + size - 8, guid);
        } else if (kind == MessageKind::Relationship) {
            difference(position + 8, guid);
            for (const std::size_t end : {position + 16, position + 24})
                set(end, exchangeNear(get(end), guid));
        }
    });
}

void forEachEntity(Filter filter, Bytes packets,
                   const std::function<void(std::size_t, std::size_t, std::size_t)> &visit)
{
    walk(filter, packets, [&](MessageKind kind, std::size_t position, std::size_t, std::size_t packet) {
        if (kind != MessageKind::Entity)
            return;

        if (const armnn::PacketHeader header = headerAt(packets, packet);
            header.totalBytes() <= packets.size() - packet)
            visit(packet, position, packet + header.totalBytes());
    });
}

Filter chooseFilter(Bytes packets)
{
    constexpr std::size_t sampleBytes = std::size_t{16} << 10;
    Filter best = Filter::None;
    std::size_t bestScore = 0;
    for (const Filter filter : {Filter::Usual, Filter::WideThreads, Filter::Of2002, Filter::Of2002WideThreads}) {
        std::size_t score = 0;
        walk(filter, packets.first(std::min(packets.size(), sampleBytes)),
             [&](MessageKind kind, std::size_t, std::size_t size, std::size_t) {
                 // In 20.02 an event ends its packet, so only its size tells the two widths apart.
                 score += kind == MessageKind::Label ? 0 : 64 + size / 4;
             });
        if (score > bestScore) {
            bestScore = score;
            best = filter;
        }
    }
    return best;
}

} // namespace layerline::llcap
