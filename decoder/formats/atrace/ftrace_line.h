#pragma once

#include "model/base/types.h"

#include <optional>
#include <string_view>

namespace layerline::atrace {

// TASK-TID [(TGID)] [CPU] [FLAGS] SECONDS: EVENT: PAYLOAD
struct FtraceLine {
    std::string_view task; // Empty if the kernel had forgotten it.
    Tid thread{};
    std::optional<Pid> process;
    Nanoseconds time = 0;
    std::int64_t cpu = 0;
    std::string_view event;               // With its name.
    std::optional<std::string_view> mark; // Empty for other events.

    static std::optional<FtraceLine> parse(std::string_view line);
};

} // namespace layerline::atrace
