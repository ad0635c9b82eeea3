#pragma once

// The far ends of a live connection: relays, the ways to them, and senders. For programs that link app/.

#include "app/relay/listening.h"
#include "decoder/loader.h"
#include "support/device.h"
#include "support/printing.h"
#include "support/stream_writer.h"

#include <QRegularExpression>
#include <fmt/format.h>

#include <csignal>
#include <unistd.h>

namespace layerline::test {

using Counts = std::vector<std::size_t>;
using Arguments = std::vector<std::string>;

#define VERIFY_SAYS(text, part)                                                                                        \
    do {                                                                                                               \
        const std::string said = (text);                                                                               \
        QVERIFY2(said.find(part) != std::string::npos, said.c_str());                                                  \
    } while (false)

// Of each network, sorted.
inline Counts inferenceCounts(const Trace &trace)
{
    Counts counts;
    for (const Network &network : trace.networks)
        counts.push_back(network.inferences.size());
    std::ranges::sort(counts);
    return counts;
}

class Recorder : public RunningProgram
{
public:
    Recorder(const std::filesystem::path &file, const std::string &target)
        : RunningProgram(builtProgram("layerline"), {"record", "-o", file, "--connect", target}), m_file(file)
    {
        waitForOutput("Listening");
    }

    void waitForInferences(std::size_t count)
    {
        waitUntil("inferences in the file", [&] {
            const Result<TracePtr> trace = loadFile(m_file);
            return trace && !(*trace)->networks.empty() && inferenceCounts(**trace).back() >= count;
        });
    }

    TracePtr interrupt()
    {
        signal(SIGINT);
        if (wait() != 0)
            throw std::runtime_error(output());
        return load(m_file);
    }

private:
    std::filesystem::path m_file;
};

class TcpRelay : public RunningProgram
{
public:
    explicit TcpRelay(const Arguments &arguments = {"--listen", "0"},
                      const std::filesystem::path &program = builtProgram("layerline-relay"))
        : RunningProgram(program, arguments)
    {
        waitForOutput("start the application");
        const auto match = QRegularExpression(R"(Listening on (127\.0\.0\.1:\d+))").match(output().c_str());
        target = "tcp:" + match.captured(1).toStdString();
    }

    std::string target;
};

// Puts shell scripts first on the PATH for as long as it lives.
class Programs
{
public:
    Programs() { qputenv("PATH", (folder / "").c_str() + (':' + m_path)); }
    Programs(const Programs &) = delete;
    ~Programs() { qputenv("PATH", m_path); }

    void add(std::string_view name, const std::string &script) const
    {
        std::filesystem::permissions(folder.write(name, asBytes("#!/bin/sh\n" + script + '\n')),
                                     std::filesystem::perms::owner_all);
    }

    ScratchFolder folder;

private:
    QByteArray m_path = qgetenv("PATH");
};

// A real sshd on loopback. The `ssh` on the PATH is the real one too, given a configuration in which it is `board`.
class SshServer : public Programs
{
public:
    SshServer()
    {
        const std::string here = folder / "";
        for (const char *key : {"host", "user"})
            runProgram("ssh-keygen", {"-q", "-t", "ed25519", "-N", "", "-f", here + key});
        const std::string address = relay::listenTcp("0").address;
        const std::string port = address.substr(address.find(':') + 1);
        folder.write("sshd_config", asBytes(fmt::format("ListenAddress {1}\nHostKey {0}host\nPidFile none\n"
                                                        "AuthorizedKeysFile {0}user.pub\nStrictModes no\nUsePAM no\n"
                                                        "PasswordAuthentication no\nSetEnv XDG_CACHE_HOME={0}cache\n",
                                                        here, address)));
        folder.write("ssh_config",
                     asBytes(fmt::format("Host *\nHostName 127.0.0.1\nPort {1}\nIdentityFile {0}user\n"
                                         "IdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n"
                                         "UserKnownHostsFile {0}known\nStrictHostKeyChecking accept-new\n",
                                         here, port)));
        // Like most wrappers it runs another program first, which makes the shell unblock all signals.
        add("ssh", fmt::format("/bin/echo $$ >{0}pid; exec /usr/bin/ssh -F {0}ssh_config \"$@\"", here));
        if (::geteuid() == 0)
            std::filesystem::create_directories("/run/sshd"); // Its service would have made it.
        m_daemon.emplace("/usr/sbin/sshd", Arguments{"-D", "-e", "-f", here + "sshd_config"});
        m_daemon->waitForOutput("Server listening");
    }

    void signalClient(int number) const { ::kill(std::stoi(std::string(asText(readFile(folder / "pid")))), number); }
    void cutLink() const { signalClient(SIGKILL); }

private:
    std::optional<RunningProgram> m_daemon;
};

// Stands in for adb and its device: it runs the shell command here, after a greeting such as logins print.
class FakeAdb : public Programs
{
public:
    FakeAdb()
    {
        add("adb",
            fmt::format(R"sh([ "$1 $2 $3 $#" = "-s R58 shell 4" ] || {{ echo "adb: device not found" >&2; exit 1; }}
printf 'Welcome'; exec sh -c "$(printf %s "$4" | sed 's,/data/local/tmp/,{},')")sh",
                        (folder / "").string()));
    }
};

inline Descriptor connectTo(std::string_view name, Bytes bytes = {})
{
    Descriptor socket = relay::connectAbstract(name);
    if (!socket || !writeAll(socket.get(), bytes))
        throw std::runtime_error("Cannot send to " + std::string(name));
    return socket;
}

inline Buffer syntheticStream(int inferences)
{
    StreamWriter writer;
    const WrittenNetwork network = writer.begin().loadNetwork(diamondLayers());
    for (Nanoseconds time = 2000; inferences-- > 0;)
        time = writer.inference(network, time, std::vector<Nanoseconds>(6, 100));
    return writer.take();
}

} // namespace layerline::test
