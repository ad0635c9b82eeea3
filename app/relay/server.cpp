#include "app/relay/server.h"

#include "app/relay/tcp_peers.h"
#include "model/platform/interruptions.h"

#include <iostream>
#include <poll.h>
#include <random>
#include <sys/socket.h>

namespace layerline::relay {
namespace {

using namespace std::chrono_literals;

constexpr auto idleTime = 400ms;
constexpr auto attachTime = 10s;
// A viewer sends heartbeats. This long without one, it is behind a link that died without a word.
constexpr auto silenceTime = 5min;
constexpr std::size_t maxViewers = 32;
constexpr std::ptrdiff_t maxWatched = 16; // Each holds descriptors and locked memory for every CPU.

} // namespace

Server::Server(Listeners listeners, BacklogLimits limits, bool exitsWhenIdle)
    : m_listeners(std::move(listeners)), m_backlog(limits), m_exitsWhenIdle(exitsWhenIdle)
{
    std::random_device random("/dev/urandom");
    m_instance = std::uniform_int_distribution<std::uint64_t>()(random);
}

void Server::run()
{
    Clock::time_point lastNeeded = Clock::now();
    bool hasExplained = false;
    while (interruptionCount() < 2) {
        wait();
        serve();
        if (!m_applications.empty() || !m_viewers.empty())
            lastNeeded = Clock::now();
        const bool isStopping = interruptionCount() > 0;
        if (isStopping && !m_applications.empty() && !std::exchange(hasExplained, true)) {
            std::cerr << "layerline-relay: Stopping now would abort the connected applications, so the relay stops "
                         "when they exit. Interrupt again to stop anyway.\n";
        }
        // A viewer that is still being sent data gets a moment for it.
        const bool isSending = std::ranges::any_of(m_viewers, [](const Viewer &viewer) {
            return viewer.hasMore && Clock::now() - viewer.lastHeard < 2 * heartbeatPeriod;
        });
        const bool isDone =
            isStopping ? m_applications.empty() && !isSending : m_exitsWhenIdle && Clock::now() - lastNeeded > idleTime;
        if (isDone && closeApplicationSocket())
            return;
    }
}

void Server::serve()
{
    serveApplications();
    serveViewers();
}

// An application that connected a moment ago would be aborted. So new ones are refused first, and if one is already in
// the queue the relay carries on.
bool Server::closeApplicationSocket()
{
    ::shutdown(m_listeners.applications.get(), SHUT_RD);
    serveApplications();
    m_listeners.applications = {};
    if (m_applications.empty())
        return true;
    m_listeners.applications = listenAbstract(applicationSocketName);
    return false;
}

void Server::wait()
{
    auto tick = 100ms;
    std::vector<pollfd> watched;
    const auto watch = [&](const Descriptor &socket, bool wantsToSend) {
        watched.push_back({socket.get(), static_cast<short>(POLLIN | (wantsToSend ? POLLOUT : 0))});
    };
    if (!std::exchange(m_isOutOfDescriptors, false)) {
        for (const Descriptor *listener :
             {&m_listeners.applications, &m_listeners.localViewers, &m_listeners.tcpViewers})
            watch(*listener, false);
    }
    for (const Application &application : m_applications) {
        watch(application.socket(), application.wantsToSend());
        tick = std::min(tick, application.samplePeriod().value_or(tick));
    }
    for (const Viewer &viewer : m_viewers)
        watch(viewer.socket, viewer.hasMore);
    ::poll(watched.data(), watched.size(), static_cast<int>(tick.count()));
}

Descriptor Server::accept(const Descriptor &listener)
{
    if (!listener)
        return {};
    Descriptor socket = acceptFrom(listener);
    m_isOutOfDescriptors = m_isOutOfDescriptors || (!socket && (errno == EMFILE || errno == ENFILE));
    return socket;
}

void Server::serveApplications()
{
    while (Descriptor socket = accept(m_listeners.applications)) {
        const auto isWatched = [](const Application &other) { return other.samplePeriod().has_value(); };
        const std::optional<std::uint32_t> pid =
            std::ranges::count_if(m_applications, isWatched) < maxWatched ? peerProcess(socket) : std::nullopt;
        m_applications.emplace_back(std::move(socket), m_backlog, m_selection, pid);
    }
    for (Application &application : m_applications) {
        const std::optional<std::string_view> notice = application.serve(m_room);
        for (Viewer &viewer : m_viewers) {
            if (notice && viewer.progress && viewer.outbox.size() < maxFrameBytes)
                putFrame(viewer.outbox, FrameType::Notice, asBytes(*notice));
        }
    }
    m_applications.remove_if([](const Application &application) { return application.hasClosed(); });
}

void Server::addViewer(Descriptor socket)
{
    if (m_viewers.size() == maxViewers) {
        const auto silent = std::ranges::find_if(m_viewers, [](const Viewer &viewer) { return !viewer.progress; });
        if (silent == m_viewers.end())
            return;
        m_viewers.erase(silent);
    }
    Viewer &viewer = m_viewers.emplace_back();
    viewer.socket = std::move(socket);
    putGreeting(viewer.outbox);
    putNumbers(viewer.outbox, FrameType::Welcome, m_instance);
}

void Server::serveViewers()
{
    if (Descriptor socket = accept(m_listeners.localViewers); socket && isPeerThisUser(socket))
        addViewer(std::move(socket));
    if (Descriptor socket = accept(m_listeners.tcpViewers); socket && !isOtherLocalUser(socket)) {
        sendWithoutDelay(socket);
        addViewer(std::move(socket));
    }
    std::vector<const Progress *> attached;
    for (Viewer &viewer : m_viewers) {
        receiveFrom(viewer);
        sendTo(viewer);
        if (viewer.progress && !viewer.hasClosed)
            attached.push_back(&*viewer.progress);
    }
    // Once a turn, however many selections came.
    if (std::exchange(m_hasNewSelection, false)) {
        for (Application &application : m_applications)
            application.select(m_selection);
    }
    m_backlog.trim(attached);
    m_viewers.remove_if([](const Viewer &viewer) { return viewer.hasClosed; });
}

void Server::receiveFrom(Viewer &viewer)
{
    const std::optional<Bytes> bytes = receiveSome(viewer.socket, m_room);
    try {
        viewer.frames.feed(bytes.value_or(Bytes()));
        while (const std::optional<Frame> frame = viewer.frames.next()) {
            viewer.lastHeard = Clock::now();
            handleFrame(viewer, *frame);
        }
    } catch (const LinkError &) {
        viewer.hasClosed = true;
    }
    if (!bytes || Clock::now() - viewer.lastHeard > (viewer.progress ? silenceTime : attachTime))
        viewer.hasClosed = true;
}

void Server::handleFrame(Viewer &viewer, const Frame &frame)
{
    Cursor fields(frame.body);
    switch (frame.type) {
    case FrameType::Select:
        m_selection = CounterSelection::decoded(frame.body);
        m_hasNewSelection = true;
        break;
    case FrameType::Attach:
        viewer.progress.emplace();
        while (fields.rest().size() >= sizeof(ProcessKey) + sizeof(Position)) {
            const auto process = fields.read<ProcessKey>();
            viewer.progress->positions[process] = fields.read<Position>();
        }
        break;
    case FrameType::Received:
        if (const auto process = fields.read<ProcessKey>(); viewer.progress && viewer.progress->ended.contains(process))
            m_backlog.release(process);
        break;
    case FrameType::CatchUp:
        if (!viewer.goal) {
            serveApplications();
            std::ranges::for_each(m_applications, &Application::catchUp);
            viewer.goal = m_backlog.ends();
        }
        break;
    default:
        break;
    }
}

void Server::sendTo(Viewer &viewer)
{
    // Several rounds, so that a viewer that keeps up is sent all of a turn's data before any is dropped.
    constexpr int maxRounds = 16;
    viewer.hasMore = true;
    for (int round = 0; round < maxRounds && viewer.hasMore; ++round) {
        if (viewer.progress && viewer.outbox.empty()) {
            if (Clock::now() >= viewer.nextHeartbeat) {
                putFrame(viewer.outbox, FrameType::Heartbeat);
                viewer.nextHeartbeat = Clock::now() + heartbeatPeriod;
            }
            m_backlog.write(*viewer.progress, viewer.outbox);
            if (viewer.goal && m_backlog.hasReached(*viewer.progress, *viewer.goal)) {
                putFrame(viewer.outbox, FrameType::CaughtUp);
                viewer.goal.reset();
            }
        }
        viewer.hasMore = !viewer.outbox.empty();
        if (!sendFrom(viewer.socket, viewer.outbox))
            viewer.hasClosed = true;
        if (viewer.hasClosed || !viewer.outbox.empty())
            return;
    }
}

} // namespace layerline::relay
