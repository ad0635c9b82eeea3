#pragma once

#include "app/relay/backlog.h"
#include "app/relay/listening.h"
#include "app/relay/machine_watch.h"

namespace layerline::relay {

// One connection to Arm NN's socket. Closing it would abort the application, so it is read until the other end closes
// it, whatever comes.
class Application
{
public:
    // With a process, it also records the machine for as long as that is connected.
    Application(Descriptor socket, Backlog &backlog, CounterSelection selection, std::optional<std::uint32_t> pid = {});

    const Descriptor &socket() const { return m_socket; }
    bool wantsToSend() const { return !m_outbox.empty(); }
    bool hasClosed() const { return m_hasClosed; }
    std::optional<std::chrono::milliseconds> samplePeriod() const
    {
        return m_machine ? std::optional(m_machine->period()) : std::nullopt;
    }
    // Passes on the machine's record up to now.
    void catchUp();

    // Reads and writes what it can without waiting. Returns something to tell the user, if there is anything.
    std::optional<std::string_view> serve(std::span<std::uint8_t> room);
    void select(const CounterSelection &selection);

private:
    enum class State : std::uint8_t { Unknown, Framed, Unframed, Foreign };

    void take(Bytes bytes);
    std::size_t takePackets(Bytes bytes);
    void sendSelection();
    void watchMachine();

    Descriptor m_socket;
    Backlog &m_backlog;
    State m_state = State::Unknown;
    std::optional<ProcessKey> m_process;
    std::optional<std::uint32_t> m_pid;
    std::optional<MachineWatch> m_machine;
    bool m_hasClosed = false;
    Buffer m_inbox;
    Buffer m_outbox;
    CounterSelection m_selection;
    Buffer m_counterDirectory;
    bool m_isSelectionDue = false;
    Buffer m_sentSelection = Buffer(sizeof(std::uint32_t)); // A period of 0, which is how Arm NN starts.
};

} // namespace layerline::relay
