#pragma once

#include "model/trace/trace.h"

#include <stop_token>
#include <variant>

namespace layerline {

using SearchMatch = std::variant<std::pair<NetworkId, LayerId>, TrackId, CounterId, SpanId>;

struct SearchResult {
    static constexpr std::size_t mostSpans = 1'000'000; // Of each kind of match.

    // What has just that name, then what has it in its name, then what has it in an argument. Spans are in order of
    // time. A layer stands for its executions, which are listed only for its whole name.
    std::vector<SearchMatch> matches;
    std::vector<std::pair<NetworkId, LayerId>> layers; // Of all matches, sorted.
    bool isCut = false;
};

SearchResult search(const Trace &trace, std::string_view query, const std::stop_token &stop = {});
// The same without spans, so it takes no longer in a huge capture.
SearchResult searchNames(const Trace &trace, std::string_view query);

} // namespace layerline
