#pragma once

#include "decoder/formats/chrome/held_attributes.h"
#include "model/trace/trace_builder.h"

#include <absl/container/flat_hash_map.h>

#include <deque>

namespace layerline::chrome {

// The events that nest in one another: those of a thread, or of an asynchronous id.
enum class StackId : std::uint64_t {};

// One end of a slice.
struct Mark {
    Nanoseconds time = 0;
    StackId stack{};
    StringId name{};
    std::optional<SiteId> site; // Only a beginning has one.
    TrackId track{};
    ByteOffset offset = 0;
    HeldAttributes attributes;
};

// Makes spans of beginnings and ends. While every stack is in time order, it does so batch by batch. Events need not be
// sorted, though, so from the first that is out of order all are held, and sorted at the end.
class SlicePairing
{
public:
    explicit SlicePairing(TraceBuilder &builder) : m_builder(builder) {}

    void add(Mark mark);
    void finish();

private:
    struct Stack {
        Nanoseconds latest = -maxTime;
        Nanoseconds pairedUntil = -maxTime;
        std::vector<Mark> open;
    };

    void pairHeld();
    void close(std::vector<Mark> &open, const Mark &end);
    void addSpan(const Mark &begin, Nanoseconds end, SpanState state);

    TraceBuilder &m_builder;
    absl::flat_hash_map<StackId, Stack> m_stacks;
    // What is open among marks that arrived after later ones were paired: they can only pair with each other.
    absl::flat_hash_map<StackId, std::vector<Mark>> m_openLate;
    std::deque<Mark> m_held;
    bool m_isOrdered = true;
    Nanoseconds m_latest = -maxTime;
    std::vector<SpanAttribute> m_attributes;
};

} // namespace layerline::chrome
