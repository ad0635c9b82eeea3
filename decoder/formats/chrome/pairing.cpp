#include "decoder/formats/chrome/pairing.h"

namespace layerline::chrome {
namespace {

constexpr std::size_t batchMarks = 1 << 16;
constexpr std::string_view unmatched = "unmatched";

} // namespace

void SlicePairing::add(Mark mark)
{
    Nanoseconds &latest = m_stacks[mark.stack].latest;
    m_isOrdered = m_isOrdered && mark.time >= latest;
    latest = mark.time;
    m_latest = std::max(m_latest, mark.time);
    m_held.push_back(std::move(mark));
    if (m_isOrdered && m_held.size() == batchMarks)
        pairHeld();
}

void SlicePairing::pairHeld()
{
    for (; !m_held.empty(); m_held.pop_front()) {
        Mark &mark = m_held.front();
        Stack &stack = m_stacks[mark.stack];
        std::vector<Mark> &open = mark.time < stack.pairedUntil ? m_openLate[mark.stack] : stack.open;
        stack.pairedUntil = std::max(stack.pairedUntil, mark.time);
        if (mark.site)
            open.push_back(std::move(mark));
        else
            close(open, mark);
    }
}

void SlicePairing::close(std::vector<Mark> &open, const Mark &end)
{
    if (open.empty()) {
        m_builder.problems().report(unmatched, end.offset, "The end of a slice that never began was left out.");
        return;
    }
    // An end belongs to the innermost slice, unless it names one close by.
    constexpr std::ptrdiff_t searched = 64;
    const auto last = open.rbegin() + (end.name == StringId::Empty ? 0 : std::min(std::ssize(open), searched));
    const auto named = std::ranges::find(open.rbegin(), last, end.name, &Mark::name);
    const auto begin = std::prev(named == last ? open.end() : named.base());

    m_attributes.clear();
    begin->attributes.appendTo(m_attributes);
    const auto fromBegin = std::min(std::ssize(m_attributes), searched);
    const std::size_t firstOfEnd = m_attributes.size();
    end.attributes.appendTo(m_attributes);
    std::size_t kept = firstOfEnd;
    for (std::size_t at = firstOfEnd; at < m_attributes.size(); ++at) {
        const auto earlier = std::span(m_attributes).first(fromBegin);
        const auto same = std::ranges::find(earlier, m_attributes[at].key, &SpanAttribute::key);
        (same != earlier.end() ? *same : m_attributes[kept++]) = m_attributes[at];
    }
    m_attributes.resize(kept);
    addSpan(*begin, end.time, SpanState::Complete);
    open.erase(begin);
}

void SlicePairing::addSpan(const Mark &begin, Nanoseconds end, SpanState state)
{
    m_builder.addSpan({{begin.time, end}, *begin.site, begin.track, state}, m_attributes);
}

void SlicePairing::finish()
{
    if (!m_isOrdered)
        std::ranges::stable_sort(m_held, {}, &Mark::time);
    pairHeld();

    std::vector<const Mark *> unfinished;
    const auto collect = [&](const std::vector<Mark> &open) {
        for (const Mark &mark : open)
            unfinished.push_back(&mark);
    };
    for (const auto &[id, stack] : m_stacks)
        collect(stack.open);
    for (const auto &[id, open] : m_openLate)
        collect(open);
    std::ranges::sort(unfinished, {}, &Mark::offset);
    const Nanoseconds end = m_builder.spanCount() > 0 ? std::max(m_latest, m_builder.extent().end) : m_latest;
    for (const Mark *mark : unfinished) {
        m_builder.problems().report(unmatched, mark->offset,
                                    "A slice never ended. It is drawn to the end of the trace, and not counted.");
        m_attributes.clear();
        mark->attributes.appendTo(m_attributes);
        addSpan(*mark, end, SpanState::Unfinished);
    }
}

} // namespace layerline::chrome
