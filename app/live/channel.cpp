#include "app/live/channel.h"

#include "model/base/parsing.h"

#include <fmt/core.h>

#include <fstream>
#include <netdb.h>
#include <poll.h>
#include <sstream>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace layerline::live {
namespace {

using namespace std::chrono_literals;
using relay::Clock;
using relay::Descriptor;

constexpr auto connectTime = 10s;
constexpr auto loginTime = 2min; // Enough to type a password.
constexpr const char *bufferVariable = "LAYERLINE_RELAY_BUFFER";
constexpr std::string_view answerPrefix = "layerline-says ";

// One session does it all, so a password is asked for once. The script says what the device is, and is told the name
// and size of the relay for it, or "-" if there is none. It has no quote, line end or `!`, so that any login shell
// passes it on unchanged, and it needs no more than the smallest BusyBox has.
//
// It takes the first folder that is this user's alone, and in which a file can be written and run. Nothing follows the
// relay on its input until that has spoken, so dd cannot read too far.
std::string startScript(std::string_view folders, std::string_view relayArguments)
{
    return fmt::format(
        R"(sh -c 'echo; echo {1}$(uname -m); read name size || exit; go() {{ exec "$1" --stdio{2}; }}; )"
        R"(r=$(command -v layerline-relay) && "$r" --help >/dev/null 2>&1 </dev/null && echo {1}ready && go "$r"; )"
        R"([ "$name" = - ] && echo {1}missing && exit; umask 077; )"
        R"(for d in {0}; do r="$d/$name"; p="$d/part$$"; mkdir -p "$d" 2>/dev/null; )"
        R"([ -L "$d" ] && continue; [ -O "$d" ] || continue; )"
        R"([ -O "$r" ] && "$r" --help >/dev/null 2>&1 </dev/null && echo {1}ready && go "$r"; )"
        R"((chmod 700 "$d" && echo exit >"$p" && chmod 700 "$p" && "$p" </dev/null) 2>/dev/null || {{ rm -f "$p" 2>/dev/null; continue; }}; )"
        R"(rm -f "$d"/relay-*; : >"$p"; echo {1}send; n=0; )"
        R"(while [ $n -lt $size ] && dd bs=65536 count=1 >>"$p" 2>/dev/null && m=$(wc -c <"$p") && [ $m -gt $n ]; do n=$m; done; )"
        R"([ $n -eq $size ] && mv "$p" "$r" && go "$r"; rm -f "$p"; echo "Cannot copy the relay to $d. It may be full." >&2; exit 1; done; )"
        R"(echo {1}nowhere')",
        folders, answerPrefix, relayArguments);
}

std::vector<std::string> clientArguments(const Target &target, std::string_view relayArguments)
{
    if (target.kind == Target::Kind::Ssh) {
        return {
            "ssh",
            "-T",
            "-o",
            fmt::format("ConnectTimeout={}", connectTime.count()),
            "--",
            target.host,
            startScript(
                R"("${XDG_CACHE_HOME:-$HOME/.cache}/layerline" "${XDG_RUNTIME_DIR:-/tmp}/layerline-$USER" "${TMPDIR:-/tmp}/layerline-$USER" "/var/tmp/layerline-$USER" "/dev/shm/layerline-$USER")",
                relayArguments)};
    }
    std::vector<std::string> arguments{"adb"};
    if (!target.host.empty())
        arguments.insert(arguments.end(), {"-s", target.host});
    arguments.insert(arguments.end(), {"shell", startScript("/data/local/tmp/layerline", relayArguments)});
    return arguments;
}

// A 64-bit kernel calls itself armv8l to a 32-bit system.
std::string architectureOf(const std::string &machine)
{
    return machine.starts_with("armv7") || machine.starts_with("armv8") ? "armv7l"
           : machine == "arm64"                                         ? "aarch64"
                                                                        : machine;
}

// Empty if there is none.
std::string relayFor(const std::string &architecture, const std::filesystem::path &programFolder)
{
    utsname own{};
    ::uname(&own);
    const bool isName =
        std::ranges::all_of(architecture, [](unsigned char each) { return std::isalnum(each) || each == '_'; });
    if (!isName)
        return {};
    // For other architectures, where the build leaves them and where they are installed.
    const std::array folders{architecture == architectureOf(own.machine) ? programFolder
                                                                         : programFolder / "relay" / architecture,
                             programFolder / "../lib/layerline/relay" / architecture};
    std::ostringstream content;
    for (const std::filesystem::path &folder : folders) {
        if (const std::ifstream file(folder / "layerline-relay", std::ios::binary); file) {
            content << file.rdbuf();
            break;
        }
    }
    return std::move(content).str();
}

Refusal noRelayFor(const std::string &architecture)
{
    const bool isBuiltIn = isOneOf(architecture, {"aarch64", "armv7l", "x86_64"});
    return {fmt::format("Layerline has no relay for this device, which is {}. {}", architecture,
                        isBuiltIn
                            ? fmt::format("Build one with `./dev relay {}`, and connect again.", architecture)
                            : "Build one with its compiler, as docs/live.md says, and put it on the device's PATH.")};
}

Refusal withLoginAdvice(Refusal refusal, const ChannelOptions &options)
{

    if (options.target.kind == Target::Kind::Ssh && options.asksOn == AskOn::Nothing &&
        (contains(refusal.message, "Permission denied") || contains(refusal.message, "Host key verification failed"))) {
        refusal.message += fmt::format(" ssh has no terminal to ask on here: run `ssh-copy-id {}` in one, or set "
                                       "SSH_ASKPASS.",
                                       options.target.host);
    }
    return refusal;
}

Status waitFor(const Descriptor &socket, short events, Clock::time_point deadline, const std::stop_token &stop)
{
    constexpr int sliceMilliseconds = 50;
    for (pollfd watched{socket.get(), events}; ::poll(&watched, 1, sliceMilliseconds) <= 0;) {
        if (stop.stop_requested() || Clock::now() > deadline)
            return refuse("There is no answer. Check that the device is on and can be reached.");
    }
    return {};
}

} // namespace

std::filesystem::path ownFolder()
{
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

Result<Channel> Channel::open(const ChannelOptions &options, const std::stop_token &stop)
{
    const char *buffer = std::getenv(bufferVariable);
    if (buffer && !relay::parseBufferSize(buffer))
        return refuse(fmt::format("Set {} to a size from 64K to 64G, such as 512K, 64M or 1G.", bufferVariable));
    Channel channel;
    Status status;
    if (options.target.kind == Target::Kind::Tcp) {
        status = channel.connectTcp(options.target, stop);
    } else if (options.target.kind == Target::Kind::Local) {
        std::vector<std::string> arguments{options.programFolder / "layerline-relay", "--stdio"};
        if (buffer)
            arguments.insert(arguments.end(), {"--buffer", buffer});
        status = channel.start(arguments, false);
    } else {
        status = channel.startRemotely(options, buffer ? fmt::format(" --buffer {}", buffer) : "", stop);
    }
    return status.map([&] { return std::move(channel); });
}

Status Channel::connectTcp(const Target &target, const std::stop_token &stop)
{
    const addrinfo wanted{.ai_socktype = SOCK_STREAM};
    addrinfo *found = nullptr;
    if (const int error = ::getaddrinfo(target.host.c_str(), std::to_string(target.port).c_str(), &wanted, &found))
        return refuse(fmt::format("Cannot find the host: {}. Check its name.", ::gai_strerror(error)));
    const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> addresses(found, ::freeaddrinfo);
    int error = 0;
    for (const addrinfo *address = found; address && !stop.stop_requested(); address = address->ai_next) {
        m_socket = Descriptor(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        socklen_t size = sizeof(error);
        if (!m_socket ||
            (::connect(m_socket.get(), address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)) {
            error = errno;
        } else if (!waitFor(m_socket, POLLOUT, Clock::now() + connectTime, stop)) {
            error = ETIMEDOUT;
        } else if (::getsockopt(m_socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) == 0 && error == 0) {
            relay::sendWithoutDelay(m_socket);
            return {};
        }
    }
    return refuse(
        fmt::format("Cannot connect: {}. Start `layerline-relay --listen {}` on the device; it listens only on "
                    "loopback unless given an address.",
                    std::generic_category().message(error), target.port));
}

Status Channel::start(const std::vector<std::string> &arguments, bool usesTerminal, std::vector<std::string> variables)
{
    // A file, unlike a pipe, never fills up and so needs no reader.
    m_errors = Descriptor(::memfd_create("errors", MFD_CLOEXEC));
    std::array<int, 2> pair{};
    if (!m_errors || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair.data()) != 0)
        return refuse(fmt::format("Cannot start {}: {}.", arguments.front(), std::strerror(errno)));
    m_socket = Descriptor(pair[0]);
    const Descriptor theirs(pair[1]);
    const ChildOptions options{.inputAndOutput = theirs.get(),
                               .errors = m_errors.get(),
                               .ignoresInterrupt = true,
                               .hasTerminal = usesTerminal,
                               .variables = std::move(variables)};
    return Child::start(arguments, options).map([&](std::unique_ptr<Child> child) { m_child = std::move(child); });
}

Status Channel::startRemotely(const ChannelOptions &options, const std::string &relayArguments,
                              const std::stop_token &stop)
{
    std::vector<std::string> variables;
    if (options.asksOn == AskOn::Dialog)
        variables = {"SSH_ASKPASS_REQUIRE=force"};
    if (options.asksOn == AskOn::Dialog && !std::getenv("SSH_ASKPASS"))
        variables.insert(variables.end(), {"SSH_ASKPASS=" + (options.programFolder / "layerline").string(),
                                           std::string(askingVariable) + "=1"});
    const Result<std::string> architecture =
        start(clientArguments(options.target, relayArguments), options.asksOn == AskOn::Terminal, std::move(variables))
            .and_then([&] { return readAnswer(stop); });
    if (!architecture)
        return tl::unexpected(withLoginAdvice(architecture.error(), options));
    const std::string program = relayFor(architectureOf(*architecture), options.programFolder);
    const std::string offer =
        program.empty() ? "-\n" : fmt::format("relay-{:016x} {}\n", std::hash<std::string>()(program), program.size());
    const Result<std::string> answer = send(asBytes(offer), stop).and_then([&] { return readAnswer(stop); });
    if (!answer)
        return tl::unexpected(answer.error());
    if (*answer == "missing")
        return tl::unexpected(noRelayFor(architectureOf(*architecture)));
    if (*answer == "nowhere")
        return refuse("No folder on the device lets this user write a program and run it: not its home, /tmp, /var/tmp "
                      "or /dev/shm. Put layerline-relay on the device's PATH.");
    return *answer == "send" ? send(asBytes(program), stop) : Status();
}

// A byte at a time, to leave what follows for the link. Other lines are what a login script prints.
Result<std::string> Channel::readAnswer(const std::stop_token &stop)
{
    constexpr int maxBytes = 1 << 16;
    const Clock::time_point deadline = Clock::now() + loginTime;
    std::string line;
    for (int count = 0; count < maxBytes; ++count) {
        if (const Status status = waitFor(m_socket, POLLIN, deadline, stop); !status)
            return tl::unexpected(status.error());
        std::array<std::uint8_t, 1> room{};
        const std::optional<Bytes> byte = relay::receiveSome(m_socket, room);
        if (!byte)
            return tl::unexpected(whyClosed());
        line += asText(*byte);
        if (!line.ends_with('\n'))
            continue;
        if (line.starts_with(answerPrefix) && line.ends_with("\r\n"))
            return refuse(
                "The device's shell alters binary data. Use Android 7 or later, or forward a port and use tcp:.");
        if (line.starts_with(answerPrefix))
            return line.substr(answerPrefix.size(), line.size() - answerPrefix.size() - 1);
        line.clear();
    }
    return refuse("The device's login prints without end. Check its shell's start-up files.");
}

Status Channel::send(Bytes bytes, const std::stop_token &stop)
{
    while (!bytes.empty()) {
        if (Status status = waitFor(m_socket, POLLOUT, Clock::now() + loginTime, stop); !status)
            return status;
        const std::optional<std::size_t> sent = relay::sendSome(m_socket, bytes);
        if (!sent)
            return tl::unexpected(whyClosed());
        bytes = bytes.subspan(*sent);
    }
    return {};
}

Refusal Channel::whyClosed()
{
    std::string message;
    if (m_child) {
        m_child->waitStatus(500ms);
        std::string said(1000, '\0');
        const off_t start = std::max<off_t>(0, ::lseek(m_errors.get(), 0, SEEK_END) - std::ssize(said));
        said.resize(std::max<ssize_t>(0, ::pread(m_errors.get(), said.data(), said.size(), start)));
        std::istringstream words(said);
        for (std::string word; words >> word;) {
            if (word != "layerline-relay:")
                message += (message.empty() ? "" : " ") + word;
        }
    }
    if (!m_child)
        return {"The connection to the relay was closed. A relay serves no other user of its own machine."};
    return {message.empty() ? "The connection to the relay was closed." : message};
}

} // namespace layerline::live
