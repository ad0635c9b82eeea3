// layerline-relay holds Arm NN's socket on the device, and passes what it receives to viewers.

#include "app/relay/server.h"
#include "model/platform/interruptions.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <iostream>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using namespace layerline;
using namespace layerline::relay;

constexpr const char *usage = R"(layerline-relay [--listen [ADDRESS:]PORT | --stdio] [--buffer SIZE]
Holds Arm NN's profiling socket on this device, and passes what it receives to Layerline.
Start it before the application. It always serves this user's local, ssh and adb connections.

  --listen [ADDRESS:]PORT  Also serve TCP, on 127.0.0.1 unless ADDRESS is given. Other users of this device are
                           turned away, but there is no authentication of other machines.
  --stdio                  Serve one viewer on standard input and output, through this user's relay. If there is none,
                           start one in the background, which exits once it has neither viewer nor application.
  --buffer SIZE            Keep this much of the newest inferences, such as 512K, 64M or 1G.
                           The default is 256M, or a sixteenth of the device's memory if that is less.
)";

struct Options {
    std::optional<std::string> listen;
    bool isStdio = false;
    bool wantsHelp = false;
    BacklogLimits limits;
};

Options parseOptions(std::span<char *> arguments)
{
    const auto memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
    Options options{.limits = {.inferenceBytes = std::min(std::uint64_t{256} << 20, memory / 16)}};
    for (std::size_t index = 1; index < arguments.size(); ++index) {
        const std::string name = arguments[index];
        const auto value = [&] { return ++index < arguments.size() ? arguments[index] : ""; };
        if (name == "--listen") {
            options.listen = value();
        } else if (name == "--stdio") {
            options.isStdio = true;
        } else if (name == "--help" || name == "-h") {
            options.wantsHelp = true;
        } else if (name != "--buffer") {
            throw std::runtime_error("Unknown argument " + name + ". See `layerline-relay --help`.");
        } else if (const auto size = parseBufferSize(value())) {
            options.limits.inferenceBytes = *size;
        } else {
            throw std::runtime_error("--buffer takes a size from 64K to 64G, such as 512K, 64M or 1G.");
        }
    }
    if (options.listen && options.isStdio)
        throw std::runtime_error("Give --listen or --stdio, not both.");
    return options;
}

Descriptor listenForApplications()
{
    Descriptor socket = listenAbstract(applicationSocketName);
    if (socket)
        return socket;
    if (errno != EADDRINUSE)
        throw std::runtime_error(std::string("Cannot open Arm NN's socket gatord_namespace: ") + std::strerror(errno) +
                                 '.');
    throw std::runtime_error("Arm NN's socket gatord_namespace is taken by another program, such as gatord or another "
                             "user's layerline-relay. `ss -xlp | grep gatord` names it; stop it and try again.");
}

void takeOverSignals()
{
    countAsInterruption(SIGINT);
    countAsInterruption(SIGTERM);
    // Neither a lost terminal nor a stopped relay may harm the application.
    for (const int ignored : {SIGHUP, SIGTSTP, SIGTTOU})
        std::signal(ignored, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

void serve(Listeners listeners, const Options &options)
{
    if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &files);
    }
    Server(std::move(listeners), options.limits, options.isStdio).run();
}

void serveInForeground(const Options &options)
{
    Listeners listeners{.localViewers = listenAbstract(viewerSocketName())};
    if (!listeners.localViewers) {
        throw std::runtime_error("Arm NN's socket gatord_namespace is taken: a layerline-relay of yours is running "
                                 "already. Connect to it as `local`, or over ssh or adb, or stop it.");
    }
    TcpListener tcp = options.listen ? listenTcp(*options.listen) : TcpListener();
    listeners.applications = listenForApplications();
    if (tcp.socket && !tcp.isLoopback) {
        std::cerr << "layerline-relay: Warning: there is no authentication, so anyone who can reach " << tcp.address
                  << " can read the profile. Prefer ssh.\n";
    }
    takeOverSignals();
    std::cerr << "layerline-relay: Listening" + (tcp.socket ? " on " + tcp.address : "") + "; start the application.\n";
    listeners.tcpViewers = std::move(tcp.socket);
    serve(std::move(listeners), options);
}

// In a session of its own and holding nothing of its starter's, so that no terminal, pipe or ssh link waits for it or
// takes it along.
void serveInBackground(Listeners listeners, const Options &options)
{
    const pid_t child = ::fork();
    if (child < 0)
        throw std::runtime_error(std::string("Cannot start the relay: ") + std::strerror(errno) + '.');
    if (child > 0) {
        ::waitpid(child, nullptr, 0);
        return;
    }
    if (::setsid() < 0 || ::chdir("/") != 0 || ::fork() != 0)
        ::_exit(0);
    std::vector<int> inherited;
    for (const auto &entry : std::filesystem::directory_iterator("/proc/self/fd"))
        inherited.push_back(std::stoi(entry.path().filename()));
    for (const int descriptor : inherited) {
        if (descriptor != listeners.applications.get() && descriptor != listeners.localViewers.get())
            ::close(descriptor);
    }
    for (int standard = 0; standard < 3; ++standard)
        ::open("/dev/null", O_RDWR);
    takeOverSignals();
    serve(std::move(listeners), options);
    ::_exit(0);
}

// A relay that is just exiting hangs up before its greeting.
bool greets(const Descriptor &relay)
{
    constexpr int patienceMilliseconds = 10'000;
    pollfd readable{relay.get(), POLLIN};
    if (::poll(&readable, 1, patienceMilliseconds) == 0)
        throw std::runtime_error("The running layerline-relay does not answer. Check whether it has been stopped.");
    char first = 0;
    return ::recv(relay.get(), &first, 1, MSG_PEEK) == 1;
}

Descriptor findOrStartRelay(const Options &options)
{
    // Others may be starting or leaving at the same moment. Whoever binds the viewers' socket is the relay.
    for (int attempt = 0; attempt < 100; ++attempt) {
        if (Descriptor viewers = listenAbstract(viewerSocketName()))
            serveInBackground({listenForApplications(), std::move(viewers)}, options);
        Descriptor relay = connectAbstract(viewerSocketName());
        if (relay && !isPeerThisUser(relay))
            throw std::runtime_error("Another user's program holds the socket " + viewerSocketName() + ". Stop it.");
        if (relay && greets(relay))
            return relay;
        ::poll(nullptr, 0, 20);
    }
    throw std::runtime_error("The running layerline-relay turns viewers away. Close some of the others.");
}

void joinStandardStreams(const Descriptor &relay)
{
    Buffer room(std::size_t{256} << 10);
    const auto pass = [&](int from, int to) {
        const ssize_t count = ::read(from, room.data(), room.size());
        return count > 0 ? writeAll(to, Bytes(room).first(count)) : count < 0 && (errno == EAGAIN || errno == EINTR);
    };
    for (;;) {
        std::array<pollfd, 2> ends{{{STDIN_FILENO, POLLIN}, {relay.get(), POLLIN}}};
        ::poll(ends.data(), ends.size(), -1);
        if ((ends[1].revents && !pass(relay.get(), STDOUT_FILENO)) ||
            (ends[0].revents && !pass(STDIN_FILENO, relay.get())))
            return;
    }
}

} // namespace

int main(int argc, char **argv)
{
    std::signal(SIGPIPE, SIG_IGN);
    try {
        const Options options = parseOptions(std::span(argv, argc));
        if (options.wantsHelp)
            std::cout << usage;
        else if (options.isStdio)
            joinStandardStreams(findOrStartRelay(options));
        else
            serveInForeground(options);
        return 0;
    } catch (const std::exception &error) {
        std::cerr << "layerline-relay: " << error.what() << '\n';
        return 2;
    }
}
