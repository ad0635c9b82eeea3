#pragma once

#include "decoder/formats/llcap/machine_entries.h"

#include <ctime>
#include <string>
#include <vector>

namespace layerline::relay {

using llcap::EntryKind;

struct NamedEntry {
    llcap::Entry entry;
    std::string text;
};

// Their times are on CLOCK_MONOTONIC_RAW.
using Entries = std::vector<NamedEntry>;

inline std::int64_t readClock(clockid_t clock = CLOCK_MONOTONIC_RAW)
{
    timespec time{};
    ::clock_gettime(clock, &time);
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

} // namespace layerline::relay
