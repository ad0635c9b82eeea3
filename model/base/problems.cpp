#include "model/base/problems.h"

namespace layerline {

void ProblemList::report(std::string_view kind, std::optional<ByteOffset> offset, std::string_view message,
                         std::uint64_t count)
{
    constexpr std::size_t maxMessagesOfAKind = 20;
    constexpr std::string_view overflow = "Further problems of this kind, not listed one by one.";

    std::size_t ofThisKind = 0;
    for (Problem &known : m_problems) {
        if (known.kind != kind)
            continue;
        if (known.message == message || known.message == overflow) {
            known.count += count;
            return;
        }
        ++ofThisKind;
    }
    m_problems.push_back(
        {std::string(kind), count, offset, std::string(ofThisKind < maxMessagesOfAKind ? message : overflow)});
}

bool ProblemList::has(std::string_view kind) const
{
    return std::ranges::any_of(m_problems, [&](const Problem &known) { return known.kind == kind; });
}

} // namespace layerline
