#pragma once

#include "decoder/reported/reports.h"

namespace layerline::tensorrt {

constexpr std::string_view description = "trtexec's profile, as JSON or a log";

// With what TensorRT's way of naming tells of it.
Layer layerNamed(std::string_view name);

struct Profile {
    ReportedTable table;
    std::optional<std::uint64_t> iterations;
    std::optional<Figures> latency;
    bool mayUseDla = true;
};

void addProfile(TraceBuilder &builder, Profile profile);

} // namespace layerline::tensorrt
