#pragma once

#include "app/link/protocol.h"
#include "decoder/io/reader.h"

namespace layerline::live {

// Where the application runs.
struct Target {
    enum class Kind : std::uint8_t { Local, Tcp, Ssh, Adb };

    Kind kind = Kind::Local;
    std::string host; // For ssh with its user, if any; for adb the serial, or empty.
    std::uint16_t port = 0;

    // local, tcp:HOST:PORT, ssh:[USER@]HOST or adb[:SERIAL].
    static Result<Target> parse(std::string_view text);
    std::string text() const;
};

// Arm NN samples no faster.
constexpr std::chrono::milliseconds shortestCounterPeriod{10};
constexpr std::chrono::milliseconds longestCounterPeriod{60'000};

// `list` is all, none, or uids with commas between.
Result<relay::CounterSelection> parseCounters(std::string_view list, std::uint32_t periodMilliseconds);

} // namespace layerline::live
