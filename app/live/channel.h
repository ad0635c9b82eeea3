#pragma once

#include "app/link/sockets.h"
#include "app/live/child.h"
#include "app/live/target.h"

#include <filesystem>
#include <stop_token>

namespace layerline::live {

// Where this program is, and beside it layerline-relay.
std::filesystem::path ownFolder();

struct ChannelOptions {
    Target target;
    std::filesystem::path programFolder = ownFolder();
    // Otherwise ssh asks for passwords through SSH_ASKPASS, and not on a terminal that nobody looks at.
    bool usesTerminal = false;
};

// The bytes to and from a target's relay, which is started, and copied there first, if need be.
class Channel
{
public:
    // Waits, until stopped.
    static Result<Channel> open(const ChannelOptions &options, const std::stop_token &stop);

    const relay::Descriptor &socket() const { return m_socket; }
    // Once the other end has hung up: what ssh, adb or the relay had to say.
    Refusal whyClosed();

private:
    Status connectTcp(const Target &target, const std::stop_token &stop);
    Status start(const std::vector<std::string> &arguments, bool usesTerminal);
    Status startRemotely(const ChannelOptions &options, const std::string &relayArguments, const std::stop_token &stop);
    Result<std::string> readAnswer(const std::stop_token &stop);
    Status send(Bytes bytes, const std::stop_token &stop);

    std::unique_ptr<Child> m_child;
    relay::Descriptor m_socket;
    relay::Descriptor m_errors;
};

} // namespace layerline::live
