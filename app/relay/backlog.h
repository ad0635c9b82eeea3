#pragma once

#include "app/link/protocol.h"
#include "app/relay/inference_finder.h"

#include <deque>
#include <set>

namespace layerline::relay {

// What one viewer has been sent.
struct Progress {
    Positions positions;
    std::set<ProcessKey> ended;
    std::uint64_t forgotten = 0;
};

struct BacklogLimits {
    std::uint64_t inferenceBytes = 0; // For all that can be dropped, counter samples too.
    std::uint64_t declarationBytes = std::uint64_t{64} << 20;
};

// Holds every process's stream, whether or not it has been sent, and drops the oldest inferences past a limit.
class Backlog
{
public:
    explicit Backlog(BacklogLimits limits) : m_limits(limits) {}

    ProcessKey addProcess(StreamKind kind = StreamKind::Application);
    void addPacket(ProcessKey key, const armnn::PacketHeader &header, Bytes packet);
    // For what follows damage, where packets cannot be told apart, and for the record of the machine.
    void addUnframed(ProcessKey key, Bytes bytes);
    void endProcess(ProcessKey key);
    // A viewer has all there is of an ended process, so later viewers do not get it.
    void release(ProcessKey key);

    // Appends the next frames for a viewer, a bounded amount from each process; none if it has everything.
    void write(Progress &progress, Buffer &out) const;
    std::optional<std::int64_t> latestEventTime(ProcessKey key) const;
    Positions ends() const;
    bool hasReached(const Progress &progress, const Positions &goal) const;

    // An inference of which one of these viewers has a part is spared, so they get each whole or not at all.
    void trim(std::span<const Progress *const> viewers);
    std::uint64_t memoryBytes() const;

private:
    struct Packet {
        Buffer bytes;
        std::uint32_t headerBytes = 0;
        std::uint32_t droppedBytes = 0;
        std::uint32_t inferencesKept = 0; // Of those that end in it.
        std::uint64_t inferencesSoFar = 0;
        std::vector<Part> holes; // In order.
    };
    struct Process {
        std::map<std::uint64_t, Packet> packets; // By offset.
        StreamKind kind = StreamKind::Application;
        Position end;
        std::optional<InferenceFinder> finder{
            std::in_place}; // Without one, all that comes is droppable packet by packet.
        std::uint64_t storedBytes = 0;
        std::uint64_t droppableBytes = 0;
        bool hasEnded = false;
        bool isReleased = false;

        std::uint64_t declarationBytes() const;
    };
    struct Droppable {
        ProcessKey process{};
        DropUnit unit;
        std::uint64_t cost = 0;
    };
    using Processes = std::map<ProcessKey, Process>;

    static Packet &store(Process &process, Bytes bytes, std::size_t headerBytes);
    void allowDropping(ProcessKey key, DropUnit unit);
    void stopFindingInferences(ProcessKey key);
    static void writeData(ProcessKey key, const Process &process, Position &position, Buffer &out);
    void drop(const Droppable &droppable);
    Processes::iterator erase(Processes::iterator process);
    void limitDeclarations();

    BacklogLimits m_limits;
    Processes m_processes;
    std::uint32_t m_processCount = 0;
    std::deque<Droppable> m_droppable; // Oldest first.
    std::uint64_t m_droppableBytes = 0;
    std::uint64_t m_forgotten = 0;
};

} // namespace layerline::relay
