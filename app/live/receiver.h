#pragma once

#include "app/link/protocol.h"
#include "decoder/formats/llcap/records.h"

#include <functional>

namespace layerline::live {

struct Totals {
    std::size_t processes = 0;
    std::size_t runningProcesses = 0;
    std::uint64_t bytes = 0;
    std::uint64_t droppedBytes = 0; // By the relay.
    std::uint64_t droppedInferences = 0;
    std::string notice; // The relay's latest.
};

// The viewer's side of the link, without the socket: turns frames into records. It outlasts a connection, and has the
// next one carry on where that one broke off.
class Receiver
{
public:
    Receiver(std::function<void(const llcap::Record &)> pass, relay::CounterSelection selection);

    void beginConnection();
    // Throws relay::LinkError.
    void feed(Bytes bytes);
    // What is to be sent; the caller takes off what it has.
    Buffer &outbox() { return m_outbox; }

    bool isAttached() const { return m_stage == Stage::Attached; }
    void select(const relay::CounterSelection &selection);
    void sendHeartbeat();
    void askToCatchUp();
    bool hasCaughtUp() const { return m_hasCaughtUp; }
    // For when the processes that are still running will not be heard from again.
    void abandonProcesses(std::string_view why);
    const Totals &totals() const { return m_totals; }

private:
    enum class Stage : std::uint8_t { Greeting, Attaching, Attached };
    struct Process {
        llcap::StreamId stream{};
        relay::Position position;
        bool hasEnded = false;
        bool isMachine = false;
    };

    void take(const relay::Frame &frame);
    void attach(std::uint64_t instance);
    void takeData(const relay::DataHeader &header, Bytes bytes);
    void end(Process &process);

    std::function<void(const llcap::Record &)> m_pass;
    relay::CounterSelection m_selection;
    relay::FrameReader m_frames;
    Buffer m_outbox;
    Stage m_stage = Stage::Greeting;
    bool m_hasCaughtUp = false;
    std::optional<std::uint64_t> m_instance;
    std::map<relay::ProcessKey, Process> m_processes; // Of that instance.
    std::uint64_t m_forgotten = 0;
    Totals m_totals;
};

} // namespace layerline::live
