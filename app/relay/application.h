#pragma once

#include "app/link/sockets.h"
#include "app/relay/backlog.h"

namespace layerline::relay {

// One connection to Arm NN's socket. Closing it would abort the application, so it is read until the other end closes
// it, whatever comes.
class Application
{
public:
    Application(Descriptor socket, Backlog &backlog, CounterSelection selection);

    const Descriptor &socket() const { return m_socket; }
    bool wantsToSend() const { return !m_outbox.empty(); }
    bool hasClosed() const { return m_hasClosed; }

    // Reads and writes what it can without waiting. Returns something to tell the user, if there is anything.
    std::optional<std::string_view> serve(std::span<std::uint8_t> room);
    void select(const CounterSelection &selection);

private:
    enum class State : std::uint8_t { Unknown, Framed, Unframed, Foreign };

    void take(Bytes bytes);
    std::size_t takePackets(Bytes bytes);
    void sendSelection();

    Descriptor m_socket;
    Backlog &m_backlog;
    State m_state = State::Unknown;
    std::optional<ProcessKey> m_process;
    bool m_hasClosed = false;
    Buffer m_inbox;
    Buffer m_outbox;
    CounterSelection m_selection;
    Buffer m_counterDirectory;
    bool m_isSelectionDue = false;
    Buffer m_sentSelection = Buffer(sizeof(std::uint32_t)); // A period of 0, which is how Arm NN starts.
};

} // namespace layerline::relay
