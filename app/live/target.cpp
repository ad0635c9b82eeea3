#include "app/live/target.h"

#include "model/base/parsing.h"

#include <fmt/format.h>

namespace layerline::live {
namespace {

// It becomes an argument of ssh or adb, which must not take it for an option, nor hand it to a shell as more.
bool isName(std::string_view text)
{
    const auto isPlain = [](unsigned char letter) {
        return std::isalnum(letter) || letter >= 0x80 ||
               std::string_view("._-@:%[]+=/").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    return !text.empty() && !text.starts_with('-') && !text.ends_with('@') &&
           text.find("@-") == std::string_view::npos && std::ranges::all_of(text, isPlain);
}

} // namespace

Result<Target> Target::parse(std::string_view text)
{
    if (text == "local")
        return Target{};
    if (text == "adb")
        return Target{.kind = Kind::Adb};
    const std::string_view rest = text.substr(std::min<std::size_t>(4, text.size()));
    if (text.starts_with("adb:") && isName(rest))
        return Target{Kind::Adb, std::string(rest)};
    if (text.starts_with("ssh:") && isName(rest)) {
        if (std::ranges::count(rest, ':') == 1) {
            return refuse(
                fmt::format("{}: An ssh target has no port. Give the host a Port line in ~/.ssh/config.", text));
        }
        return Target{Kind::Ssh, std::string(rest)};
    }
    if (const std::size_t colon = rest.rfind(':'); text.starts_with("tcp:") && colon != std::string_view::npos) {
        std::string_view host = rest.substr(0, colon);
        if (host.starts_with('[') && host.ends_with(']'))
            host = host.substr(1, host.size() - 2);
        if (const std::uint16_t port = parseNumber<std::uint16_t>(rest.substr(colon + 1)).value_or(0);
            port > 0 && isName(host))
            return Target{Kind::Tcp, std::string(host), port};
    }
    return refuse(
        fmt::format("\"{}\" is not a target. Give local, tcp:HOST:PORT, ssh:[USER@]HOST or adb[:SERIAL].", text));
}

std::string Target::text() const
{
    switch (kind) {
    case Kind::Tcp:
        return fmt::format("tcp:{}:{}", host.find(':') == std::string::npos ? host : '[' + host + ']', port);
    case Kind::Ssh:
        return "ssh:" + host;
    case Kind::Adb:
        return host.empty() ? "adb" : "adb:" + host;
    default:
        return "local";
    }
}

Result<relay::CounterSelection> parseCounters(std::string_view list, std::uint32_t periodMilliseconds)
{
    constexpr auto shortest = shortestCounterPeriod.count();
    constexpr auto longest = longestCounterPeriod.count();
    if (periodMilliseconds < shortest || periodMilliseconds > longest)
        return refuse(fmt::format("Give a counter period from {} to {} milliseconds.", shortest, longest));
    relay::CounterSelection selection{.periodMicroseconds = periodMilliseconds * 1000};
    if (list == "all")
        return selection;
    selection.uids.emplace();
    for (std::size_t start = 0; list != "none" && start <= list.size();) {
        const std::size_t comma = std::min(list.find(',', start), list.size());
        const std::optional<std::uint16_t> uid = parseNumber<std::uint16_t>(list.substr(start, comma - start));
        if (!uid)
            return refuse(fmt::format("\"{}\" is not a list of counters. Give all, none, or uids such as 0,4.", list));
        selection.uids->insert(*uid);
        start = comma + 1;
    }
    return selection;
}

} // namespace layerline::live
