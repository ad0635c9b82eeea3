#pragma once

#include "model/base/types.h"

#include <array>
#include <optional>
#include <string>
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

// The same for many lines. All that comes before the time repeats, and comparing it is quicker than parsing it.
class FtraceLineParser
{
public:
    // Valid until the next call. Null if it is no event.
    const FtraceLine *parse(std::string_view line);

private:
    struct Start {
        std::string text; // The task's name is a view of this.
        FtraceLine line;
    };

    std::array<Start, 64> m_starts;
};

} // namespace layerline::atrace
