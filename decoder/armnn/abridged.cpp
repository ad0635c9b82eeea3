#include "decoder/armnn/abridged.h"

namespace layerline::armnn {

std::size_t Abridged::bytesOf(std::span<const Group> some) const
{
    std::size_t runs = 0;
    for (const Group &group : some)
        runs += group.runs.size();
    return runs * ExecutionMessages::bytesWith(threadIdBytes);
}

Bytes Abridged::restore(std::size_t first, std::size_t end, std::span<const Group> some, Buffer &room) const
{
    room.resize(end - first + bytesOf(some));
    std::uint8_t *next = room.data();
    const auto put = [&](auto... fields) {
        ((std::memcpy(next, &fields, sizeof(fields)), next += sizeof(fields)), ...);
    };
    const auto write = [&]<typename Message>(const Message &message) {
        if constexpr (std::is_same_v<Message, EntityMessage>)
            put(MessageKind::Entity, message.guid);
        else if constexpr (std::is_same_v<Message, RelationshipMessage>)
            put(MessageKind::Relationship, message.type, message.guid, message.head, message.tail, *message.attribute);
        else if (threadIdBytes == 4)
            put(MessageKind::Event, message.time, static_cast<std::uint32_t>(message.thread), message.guid);
        else
            put(MessageKind::Event, message.time, static_cast<std::uint64_t>(message.thread), message.guid);
    };
    std::uint8_t *header = next;
    for (const Group &group : some) {
        header = group.packet >= first ? next + (group.packet - first) : header;
        next = std::ranges::copy(content.subspan(first, group.position - first), next).out;
        first = group.position;
        addToPacketLength(header, static_cast<std::uint32_t>(bytesOf({&group, 1})));
        for (const Digest::Run &run : group.runs) {
            ExecutionMessages{ExecutionMessages::usualGuids(run.execution, run.endEvent), group.inference, run.workload,
                              run.time, group.thread}
                .forEachMessage(words, write);
        }
    }
    std::ranges::copy(content.subspan(first, end - first), next);
    return room;
}

void addToPacketLength(void *header, std::uint32_t bytes)
{
    std::array<std::uint32_t, 2> words{};
    std::memcpy(words.data(), header, sizeof(words));
    words[1] += bytes;
    std::memcpy(header, words.data(), sizeof(words));
}

} // namespace layerline::armnn
