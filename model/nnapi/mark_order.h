#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace layerline::nnapi {

// Text traces count in microseconds, so marks often share a time, and times alone cannot tell whether one span is
// inside another or beside it. A span whose begin or end was not the first mark at its time says so in an attribute.
struct MarkOrder {
    static constexpr std::string_view key = "marks before it at the same time";

    std::uint32_t atBegin = 0;
    std::uint32_t atEnd = 0;

    std::string text() const;
    // What cannot be read counts as 0.
    static MarkOrder parse(std::string_view text);
    bool operator==(const MarkOrder &) const = default;
};

} // namespace layerline::nnapi
