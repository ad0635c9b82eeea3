#pragma once

#include "views/state/highlights.h"
#include "views/state/summaries.h"
#include "views/state/visible_time.h"

namespace layerline {

template <typename Owner>
struct Holds;
template <>
struct Holds<OpenDocument> {
    OpenDocument &m_document;
};
template <>
struct Holds<SelectionState> {
    SelectionState &m_selection;
};
template <>
struct Holds<VisibleTime> {
    VisibleTime &m_time;
};
template <>
struct Holds<Summaries> {
    Summaries &m_summaries;
};
template <>
struct Holds<Highlights> {
    Highlights &m_highlights;
};

// A view derives from this to name the owners that it needs. It gets a member for each, and can reach no other: it can
// be made only from a Uses that has them all. Views observe the owners and never call each other.
template <typename... Owners>
struct Uses : Holds<Owners>... {
    explicit Uses(Owners &...owners) : Holds<Owners>{owners}... {}
    template <typename... Others>
    Uses(const Uses<Others...> &other) : Holds<Owners>(other)...
    {
    }
};

using UsesAll = Uses<OpenDocument, SelectionState, VisibleTime, Summaries, Highlights>;

} // namespace layerline
