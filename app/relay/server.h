#pragma once

#include "app/relay/application.h"

#include <list>

namespace layerline::relay {

struct Listeners {
    Descriptor applications;
    Descriptor localViewers;
    Descriptor tcpViewers; // May be empty.
};

// The relay's one thread. It never waits for any one peer.
class Server
{
public:
    Server(Listeners listeners, BacklogLimits limits, bool exitsWhenIdle);

    // After one interruption it returns when no application is connected, and after two straight away.
    void run();
    // Reads and writes what it can without waiting.
    void serve();

private:
    struct Viewer {
        Descriptor socket;
        FrameReader frames;
        Buffer outbox;
        std::optional<Progress> progress; // Once attached.
        std::optional<Positions> goal;    // While catching up.
        Clock::time_point lastHeard = Clock::now();
        Clock::time_point nextHeartbeat;
        bool hasMore = false;
        bool hasClosed = false;
    };

    void wait();
    Descriptor accept(const Descriptor &listener);
    void serveApplications();
    void addViewer(Descriptor socket);
    void serveViewers();
    void receiveFrom(Viewer &viewer);
    void handleFrame(Viewer &viewer, const Frame &frame);
    void sendTo(Viewer &viewer);
    bool closeApplicationSocket();

    Listeners m_listeners;
    Backlog m_backlog;
    bool m_exitsWhenIdle;
    std::uint64_t m_instance;
    CounterSelection m_selection;
    bool m_hasNewSelection = false;
    std::list<Application> m_applications;
    std::list<Viewer> m_viewers;
    bool m_isOutOfDescriptors = false;
    Buffer m_room = Buffer(std::size_t{256} << 10);
};

} // namespace layerline::relay
