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

    static std::optional<ExecutionRun> match(Bytes bytes, std::size_t threadIdBytes,
                                             const Vocabulary::ExecutionGuids &known)
    {
        return threadIdBytes == 4 ? matchWith<std::uint32_t>(bytes, known) : matchWith<std::uint64_t>(bytes, known);
    }

private:
    template <typename ThreadId>
    static std::optional<ExecutionRun> matchWith(Bytes bytes, const Vocabulary::ExecutionGuids &known)
    {
        constexpr std::size_t entityBytes = 12;
        constexpr std::size_t linkBytes = 40;
        constexpr std::size_t eventBytes = 20 + sizeof(ThreadId);
        constexpr std::size_t runBytes = entityBytes + 5 * linkBytes + 2 * eventBytes;
        if (bytes.size() < runBytes)
            return std::nullopt;

        const std::uint8_t *next = bytes.data();
        const auto read = [&]<typename T>(T value) {
            std::memcpy(&value, next, sizeof(T));
            next += sizeof(T);
            return value;
        };
        bool matches = true;
        const auto expect = [&](auto value) { matches &= read(value) == value; };
        ExecutionRun run{.bytes = runBytes};
        Guid *nextLink = run.links.data();
        const auto link = [&](RelationshipType type, std::optional<Guid> head, Guid tail, Guid attribute) {
            expect(MessageKind::Relationship);
            expect(type);
            *nextLink++ = read(Guid{});
            const Guid actualHead = read(Guid{});
            matches &= actualHead == head.value_or(actualHead);
            expect(tail);
            expect(attribute);
            return actualHead;
        };
        const auto event = [&](Guid eventClass, Nanoseconds &time, Guid &guid) {
            expect(MessageKind::Event);
            time = read(Nanoseconds{});
            matches &= time >= 0 && time <= maxTime;
            const Tid thread{read(ThreadId{})};
            guid = read(Guid{});
            link(RelationshipType::Execution, run.execution, guid, eventClass);
            return thread;
        };

        expect(MessageKind::Entity);
        run.execution = read(Guid{});
        link(RelationshipType::Label, run.execution, known.workloadExecution, known.type);
        run.inference = link(RelationshipType::Retention, std::nullopt, run.execution, known.child);
        run.workload = link(RelationshipType::Retention, std::nullopt, run.execution, known.executionOf);
        run.thread = event(known.startOfLife, run.start, run.startEvent);
        const Tid endThread = event(known.endOfLife, run.end, run.endEvent);
        return matches && endThread == run.thread ? std::optional(run) : std::nullopt;
    }
};

} // namespace layerline::armnn
