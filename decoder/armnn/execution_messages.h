#pragma once

#include "decoder/armnn/cursor.h"
#include "decoder/armnn/messages.h"

namespace layerline::armnn {

// The labels and event classes that a stream uses in every workload execution.
struct ExecutionWords {
    Guid workloadExecution{};
    Guid type{};
    Guid child{};
    Guid executionOf{};
    Guid startOfLife{};
    Guid endOfLife{};

    bool operator==(const ExecutionWords &) const = default;
};

// The eight messages that Arm NN writes for each workload execution, which are nearly all of any stream. Matching them
// as one saves the general path's look-ups; anything else takes that path. They are in this machine's byte order.
struct ExecutionMessages {
    static constexpr std::size_t entityBytes = 12;
    static constexpr std::size_t linkBytes = 40;
    static constexpr std::size_t eventBytesButThread = 20;
    static constexpr std::size_t bytesWith(std::size_t threadIdBytes)
    {
        return entityBytes + 5 * linkBytes + 2 * (eventBytesButThread + threadIdBytes);
    }
    static constexpr std::size_t mostBytes = entityBytes + 5 * linkBytes + 2 * (eventBytesButThread + 8);

    std::array<Guid, 8> guids{}; // Of each message.
    Guid inference{};
    Guid workload{};
    TimeRange time;
    Tid thread{};

    Guid execution() const { return guids[0]; }
    Guid startEvent() const { return guids[4]; }
    Guid endEvent() const { return guids[6]; }

    // A thread takes the GUIDs of the first six messages one after the other, and later those of the last two. Only
    // another that does so in the same microsecond comes between.
    static std::array<Guid, 8> usualGuids(Guid execution, Guid endEvent)
    {
        const auto after = [](Guid guid, std::uint64_t steps) { return Guid{raw(guid) + steps}; };
        return {execution,
                after(execution, 1),
                after(execution, 2),
                after(execution, 3),
                after(execution, 4),
                after(execution, 5),
                endEvent,
                after(endEvent, 1)};
    }
    bool hasUsualGuids() const
    {
        const auto step = [this](std::size_t to, std::size_t from) { return raw(guids[to]) - raw(guids[from]); };
        return step(1, 0) == 1 && step(2, 0) == 2 && step(3, 0) == 3 && step(4, 0) == 4 && step(5, 0) == 5 &&
               step(7, 6) == 1;
    }

    template <typename Visit>
    void forEachMessage(const ExecutionWords &words, Visit visit) const
    {
        using enum RelationshipType;
        visit(EntityMessage{execution()});
        visit(RelationshipMessage{Label, guids[1], execution(), words.workloadExecution, words.type});
        visit(RelationshipMessage{Retention, guids[2], inference, execution(), words.child});
        visit(RelationshipMessage{Retention, guids[3], workload, execution(), words.executionOf});
        visit(EventMessage{time.begin, thread, startEvent()});
        visit(RelationshipMessage{Execution, guids[5], execution(), startEvent(), words.startOfLife});
        visit(EventMessage{time.end, thread, endEvent()});
        visit(RelationshipMessage{Execution, guids[7], execution(), endEvent(), words.endOfLife});
    }

    // What stands in their places, if the stream starts with such a run. It must be long enough for one.
    static ExecutionWords wordsOf(Bytes stream, std::size_t threadIdBytes)
    {
        const auto before = [&](std::size_t end) {
            return Cursor(stream, std::endian::native, end - sizeof(Guid)).read<Guid>();
        };
        const std::size_t links = entityBytes + 3 * linkBytes;
        return {before(entityBytes + linkBytes - sizeof(Guid)),
                before(entityBytes + linkBytes),
                before(links - linkBytes),
                before(links),
                before(links + eventBytesButThread + threadIdBytes + linkBytes),
                before(bytesWith(threadIdBytes))};
    }

    // Whether these are sound messages that begin a run: its declaration, its type, and maybe more, but not all.
    static bool isBeginning(Bytes stream, std::size_t threadIdBytes, const ExecutionWords &known)
    {
        Cursor cursor(stream, std::endian::native);
        if (cursor.at(entityBytes + 24).read<Guid>() != known.workloadExecution ||
            cursor.read<MessageKind>() != MessageKind::Entity)
            return false;
        cursor.take(entityBytes - 4);
        for (const bool isEvent : {false, false, false, true, false, true}) {
            if (cursor.read<MessageKind>() != (isEvent ? MessageKind::Event : MessageKind::Relationship) ||
                (isEvent ? cursor.read<std::uint64_t>() > maxTime
                         : cursor.read<RelationshipType>() > RelationshipType::Label))
                return false;
            cursor.take(isEvent ? threadIdBytes + 8 : linkBytes - 8);
            if (cursor.rest().empty())
                return !cursor.ranOut();
        }
        return false;
    }

    // The thread and time of the last event among the messages that begin a run, if they have one.
    static std::optional<std::pair<Tid, Nanoseconds>> lastEventOf(Bytes beginning, std::size_t threadIdBytes)
    {
        const std::size_t eventBytes = eventBytesButThread + threadIdBytes;
        const std::size_t start = entityBytes + 3 * linkBytes;
        const std::size_t end = start + eventBytes + linkBytes;
        if (beginning.size() < start + eventBytes)
            return std::nullopt;
        Cursor cursor = Cursor(beginning, std::endian::native)
                            .at((beginning.size() < end + eventBytes ? start : end) + sizeof(MessageKind));
        const auto time = static_cast<Nanoseconds>(cursor.read<std::uint64_t>());
        return std::pair(Tid{threadIdBytes == 4 ? cursor.read<std::uint32_t>() : cursor.read<std::uint64_t>()}, time);
    }

    // Returns whether the stream starts with such a run. If not, the members mean nothing.
    template <typename ThreadId>
    [[gnu::always_inline]] bool read(Bytes stream, const ExecutionWords &known)
    {
        if (stream.size() < bytesWith(sizeof(ThreadId)))
            return false;
        const std::uint8_t *next = stream.data();
        const auto take = [&]<typename T>(T &value) {
            std::memcpy(&value, next, sizeof(T));
            next += sizeof(T);
            return true;
        };
        const auto expect = [&]<typename T>(T wanted) {
            T found{};
            return take(found) && found == wanted;
        };
        const auto link = [&](RelationshipType type, Guid &guid) {
            return expect(std::bit_cast<std::uint64_t>(std::array{raw(MessageKind::Relationship), raw(type)})) &&
                   take(guid);
        };
        const auto event = [&](Nanoseconds &moment) {
            return expect(MessageKind::Event) && take(moment) && (moment & ~maxTime) == 0;
        };
        const auto expectAll = [&](auto... wanted) { return (expect(wanted) && ...); };

        using enum RelationshipType;
        ThreadId sender{};
        const bool isRun = expect(MessageKind::Entity) && take(guids[0]) &&                                        //
                           link(Label, guids[1]) && expectAll(execution(), known.workloadExecution, known.type) && //
                           link(Retention, guids[2]) && take(inference) && expectAll(execution(), known.child) &&  //
                           link(Retention, guids[3]) && take(workload) &&
                           expectAll(execution(), known.executionOf) &&                                            //
                           event(time.begin) && take(sender) && take(guids[4]) &&                                  //
                           link(Execution, guids[5]) && expectAll(execution(), startEvent(), known.startOfLife) && //
                           event(time.end) && expect(sender) && take(guids[6]) &&                                  //
                           link(Execution, guids[7]) && expectAll(execution(), endEvent(), known.endOfLife);
        thread = Tid{sender};
        return isRun;
    }
};

} // namespace layerline::armnn
