#pragma once

#include "model/nnapi/accounting.h"

namespace layerline::nnapi {

// Where a span belongs in the table, as far as its name and its callers say.
struct Tag {
    std::optional<StackLayer> layer;
    Phase phase = Phase::Unspecified;
    bool isNnapi = false;

    bool operator==(const Tag &) const = default;
};

// The tag of every span, as a look-up that is quick enough to paint with.
class Tags
{
public:
    Tags(const Trace &trace, const Accounts &accounts);

    // `trace` may be a later snapshot, whose new spans are judged by their names alone.
    Tag of(const Trace &trace, SpanId span) const;

private:
    std::vector<Tag> m_bySite;
    std::vector<Tag> m_bySpan; // By row, and set only for the calls that are in a table.
};

} // namespace layerline::nnapi
