#include "app/live/channel.h"

#include "model/base/parsing.h"
#include "model/platform/tcp.h"

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <sstream>

namespace layerline::live {
namespace {

using namespace std::chrono_literals;
using relay::Clock;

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

// Ctrl+C reaches all that share the terminal, and the link must outlast it to fetch the last data. Blocking it is not
// enough: a wrapper script, or the shell of a ProxyCommand, unblocks it again. What is ignored stays ignored.
std::vector<std::string> ignoringInterrupt(std::vector<std::string> arguments)
{
    arguments.insert(arguments.begin(), {"/bin/sh", "-c",
                                         R"(trap "" INT; command -v "$0" >/dev/null && exec "$0" "$@"; )"
                                         R"(echo "Cannot run $0. Check that it is installed, and on the PATH." >&2)"});
    return arguments;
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

    const bool isName =
        std::ranges::all_of(architecture, [](unsigned char each) { return std::isalnum(each) || each == '_'; });
    if (!isName)
        return {};
    // For other architectures, where the build leaves them and where they are installed.
    const std::array folders{architecture == architectureOf(ownMachine()) ? programFolder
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

Status waitFor(const Descriptor &socket, Readiness readiness, Clock::time_point deadline, const std::stop_token &stop)
{
    while (!becomesReady(socket, readiness, 50ms)) {
        if (stop.stop_requested() || Clock::now() > deadline)
            return refuse("There is no answer. Check that the device is on and can be reached.");
    }
    return {};
}

} // namespace

Refusal cannotRun(const std::string &program)
{
    return {
        fmt::format("Cannot run {}: {}. Check that it is installed, and on the PATH.", program, std::strerror(errno))};
}

Result<Channel> Channel::open(const ChannelOptions &options, const std::stop_token &stop)
{
    const char *buffer = std::getenv(bufferVariable);
    if (buffer && !relay::parseBufferSize(buffer))
        return refuse(fmt::format("Set {} to a size from 64K to 64G, such as 512K, 64M or 1G.", bufferVariable));
    Channel channel;
    Status status;
    if (options.target.kind == Target::Kind::Tcp) {
        status = channel.connectTo(options.target, stop);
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

Status Channel::connectTo(const Target &target, const std::stop_token &stop)
{
    TcpConnection connection = connectTcp(target.host, target.port, [&](const Descriptor &socket) {
        return waitFor(socket, Readiness::ToSend, Clock::now() + connectTime, stop).has_value();
    });
    if (!connection.isHostKnown)
        return refuse(fmt::format("Cannot find the host: {}. Check its name.", connection.failure));
    m_socket = std::move(connection.socket);
    if (m_socket)
        return {};
    return refuse(
        fmt::format("Cannot connect: {}. Start `layerline-relay --listen {}` on the device; it listens only on "
                    "loopback unless given an address.",
                    connection.failure, target.port));
}

Status Channel::start(const std::vector<std::string> &arguments, bool usesTerminal, std::vector<std::string> variables)
{
    // A file, unlike a pipe, never fills up and so needs no reader.
    m_errors = File::inMemory();
    auto [ours, theirs] = newSocketPair();
    if (!m_errors || !ours)
        return refuse(fmt::format("Cannot start {}: {}.", arguments.front(), std::strerror(errno)));
    m_socket = std::move(ours);
    const ChildOptions options{.inputAndOutput = theirs.get(),
                               .errors = m_errors.descriptor().get(),
                               .ignoresInterrupt = true,
                               .hasTerminal = usesTerminal,
                               .variables = std::move(variables)};
    m_child = Child::start(arguments, options);
    return m_child ? Status() : tl::unexpected(cannotRun(arguments.front()));
}

Status Channel::startRemotely(const ChannelOptions &options, const std::string &relayArguments,
                              const std::stop_token &stop)
{
    std::vector<std::string> variables;
    if (options.asksOn == AskOn::Dialog)
        variables = {"SSH_ASKPASS_REQUIRE=force"};
    if (options.asksOn == AskOn::Dialog && !std::getenv("SSH_ASKPASS"))
        variables.insert(variables.end(), {"SSH_ASKPASS=" + (options.programFolder / "layerline-window").string(),
                                           std::string(askingVariable) + "=1"});
    const Result<std::string> architecture = start(ignoringInterrupt(clientArguments(options.target, relayArguments)),
                                                   options.asksOn == AskOn::Terminal, std::move(variables))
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
        if (const Status status = waitFor(m_socket, Readiness::ToReceive, deadline, stop); !status)
            return tl::unexpected(status.error());
        std::array<std::uint8_t, 1> room{};
        const std::optional<Bytes> byte = receiveSome(m_socket, room);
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
        if (Status status = waitFor(m_socket, Readiness::ToSend, Clock::now() + loginTime, stop); !status)
            return status;
        const std::optional<std::size_t> sent = sendSome(m_socket, bytes);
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
        m_child->waitForEnd(500ms);
        std::array<char, 1000> room{};
        const std::uint64_t start = std::max<std::uint64_t>(m_errors.size(), room.size()) - room.size();
        std::istringstream words{std::string(m_errors.readAt(start, room))};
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
