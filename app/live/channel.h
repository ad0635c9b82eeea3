#pragma once

#include "app/link/protocol.h"
#include "app/live/target.h"
#include "decoder/io/reader.h"
#include "model/platform/child.h"
#include "model/platform/files.h"
#include "model/platform/this_process.h"

#include <filesystem>
#include <stop_token>

namespace layerline::live {

// With the cause that errno gives.
Refusal cannotRun(const std::string &program);

// Where ssh asks for a password or a passphrase, or whether to trust a new host.
enum class AskOn : std::uint8_t { Nothing, Terminal, Dialog };

// With this set, Layerline was started by ssh to show such a dialog.
constexpr const char *askingVariable = "LAYERLINE_ASKS_FOR_SSH";
constexpr std::string_view loginCancelled = "The login was cancelled.";

struct ChannelOptions {
    Target target;
    std::filesystem::path programFolder = ownFolder(); // layerline-relay is there too.
    AskOn asksOn = AskOn::Nothing;
};

// The bytes to and from a target's relay, which is started, and copied there first, if need be.
class Channel
{
public:
    // Waits, until stopped.
    static Result<Channel> open(const ChannelOptions &options, const std::stop_token &stop);

    const Descriptor &socket() const { return m_socket; }
    // Once the other end has hung up: what ssh, adb or the relay had to say.
    Refusal whyClosed();

private:
    Status connectTo(const Target &target, const std::stop_token &stop);
    Status start(const std::vector<std::string> &arguments, bool usesTerminal, std::vector<std::string> variables = {});
    Status startRemotely(const ChannelOptions &options, const std::string &relayArguments, const std::stop_token &stop);
    Result<std::string> readAnswer(const std::stop_token &stop);
    Status send(Bytes bytes, const std::stop_token &stop);

    std::unique_ptr<Child> m_child;
    Descriptor m_socket;
    File m_errors;
};

} // namespace layerline::live
