#pragma once

#include "decoder/armnn/cursor.h"
#include "decoder/armnn/vocabulary.h"
#include "decoder/armnn/wire.h"

namespace layerline::armnn {

// The eight messages that Arm NN writes for each workload execution, which are nearly all of any stream. Matching them
// as one saves the general path's look-ups; anything else, a run split between packets included, takes that path.
struct ExecutionRun {
    std::size_t bytes = 0;
    Guid execution{};
    Guid inference{};
    Guid workload{};
    Guid startEvent{};
    Guid endEvent{};
    Nanoseconds start = 0;
    Nanoseconds end = 0;
    Tid thread{};
    std::array<Guid, 5> links{};

    // Returns whether the stream starts with such a run. If not, the members mean nothing.
    bool read(Bytes stream, std::size_t threadIdBytes, const Vocabulary::ExecutionGuids &known)
    {
        return threadIdBytes == 4 ? readWith<std::uint32_t>(stream, known) : readWith<std::uint64_t>(stream, known);
    }

private:
    template <typename ThreadId>
    bool readWith(Bytes stream, const Vocabulary::ExecutionGuids &known)
    {
        constexpr std::size_t entityBytes = 12;
        constexpr std::size_t linkBytes = 40;
        constexpr std::size_t eventBytes = 20 + sizeof(ThreadId);
        bytes = entityBytes + 5 * linkBytes + 2 * eventBytes;
        if (stream.size() < bytes)
            return false;

        const std::uint8_t *next = stream.data();
        const auto take = [&]<typename T>(T value) {
            std::memcpy(&value, next, sizeof(T));
            next += sizeof(T);
            return value;
        };
        // Gathering the bits that differ takes no branch.
        std::uint64_t differences = 0;
        const auto expect = [&](auto value) { differences |= raw(take(value)) ^ raw(value); };
        const auto link = [&](RelationshipType type, Guid &guid, Guid tail, Guid attribute) {
            expect(MessageKind::Relationship);
            expect(type);
            guid = take(Guid{});
            const Guid head = take(Guid{});
            expect(tail);
            expect(attribute);
            return head;
        };
        const auto ownLink = [&](RelationshipType type, Guid &guid, Guid tail, Guid attribute) {
            differences |= raw(link(type, guid, tail, attribute)) ^ raw(execution);
        };
        const auto event = [&](Nanoseconds &time, Guid &guid) {
            expect(MessageKind::Event);
            time = take(Nanoseconds{});
            differences |= static_cast<std::uint64_t>(time & ~maxTime);
            const Tid sender{take(ThreadId{})};
            guid = take(Guid{});
            return sender;
        };

        expect(MessageKind::Entity);
        execution = take(Guid{});
        ownLink(RelationshipType::Label, links[0], known.workloadExecution, known.type);
        inference = link(RelationshipType::Retention, links[1], execution, known.child);
        workload = link(RelationshipType::Retention, links[2], execution, known.executionOf);
        thread = event(start, startEvent);
        ownLink(RelationshipType::Execution, links[3], startEvent, known.startOfLife);
        const Tid endThread = event(end, endEvent);
        ownLink(RelationshipType::Execution, links[4], endEvent, known.endOfLife);
        return differences == 0 && endThread == thread;
    }
};

} // namespace layerline::armnn
