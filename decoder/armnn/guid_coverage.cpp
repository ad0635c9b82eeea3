#include "decoder/armnn/guid_coverage.h"

#include "model/base/text.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <utility>

namespace layerline::armnn {
namespace {

constexpr std::uint64_t firstStaticGuid = std::uint64_t{1} << 63;
constexpr std::uint64_t guidsPerExecution = 8;
constexpr std::uint64_t recentGuids = 1 << 14; // A power of two. A round of 256 KB holds half as many.
constexpr std::size_t mostBuiltAtOnce = 256;
constexpr std::uint64_t smallestJump = 16;
constexpr std::uint64_t guidsInAFullPacket = 96; // A little under the 125 or so that 4 KB of executions hold.
constexpr std::uint64_t largestJump = std::uint64_t{1} << 36; // Further than this is a garbled GUID.

constexpr std::uint64_t bitOf(Guid guid)
{
    return std::uint64_t{1} << raw(guid) % 64;
}

} // namespace

void GuidCoverage::turnTo(std::uint64_t page)
{
    retireIfFull();
    m_page = &m_partialPages[page];
    m_pageNumber = page;
}

inline void GuidCoverage::mark(std::uint64_t word, std::uint64_t bits)
{
    constexpr std::uint64_t pageWords = Page().size();
    if (word / pageWords != m_pageNumber) [[unlikely]] {
        if (word >= firstStaticGuid / 64)
            return;
        turnTo(word / pageWords);
    }
    (*m_page)[word % pageWords] |= bits;
}

inline void GuidCoverage::watch(Guid guid, ByteOffset offset)
{
    if (raw(guid) > m_highest + smallestJump) [[unlikely]] {
        if (raw(guid) >= firstStaticGuid || (!m_isResuming && raw(guid) - m_highest > largestJump))
            return;
        if (!m_isResuming)
            m_jumps.push_back({m_highest + 1, raw(guid), offset});
    }
    m_highest = std::max(m_highest, raw(guid));
}

void GuidCoverage::markRelationship(Guid guid)
{
    mark(raw(guid) / 64, bitOf(guid));
    // A late activation reports a network under GUIDs from long ago; only its links show where the counter stands.
    if (m_isResuming && raw(guid) < std::min(firstStaticGuid, m_highest + largestJump)) {
        m_isResuming = false;
        m_highest = std::max(m_highest, raw(guid));
    }
}

void GuidCoverage::markWatched(Guid guid, ByteOffset offset)
{
    mark(raw(guid) / 64, bitOf(guid));
    watch(guid, offset);
}

[[gnu::flatten]] void GuidCoverage::markExecutions(std::span<const Digest::Run> runs, ByteOffset offset)
{
    constexpr std::size_t guidsAtStart = 6;
    constexpr std::size_t guidsAtEnd = 2;
    m_recent.resize(recentGuids);
    for (const Digest::Run &run : runs) {
        const std::uint64_t start = raw(run.execution) - m_recentFirst;
        const std::uint64_t end = raw(run.endEvent) - m_recentFirst;
        if (m_isResuming || std::max(start, end) >= recentGuids - guidsAtStart) [[unlikely]] {
            const std::array<Guid, 8> guids = ExecutionMessages::usualGuids(run.execution, run.endEvent);
            for (std::size_t at = 0; at < guids.size(); ++at)
                at == 0 || at == 4 || at == 6 ? markWatched(guids[at], offset) : markRelationship(guids[at]);
            continue;
        }
        watch(run.execution, offset);
        m_highest = std::max(m_highest, raw(run.startEvent()));
        watch(run.endEvent, offset);
        std::fill_n(&m_recent[start], guidsAtStart, 1);
        std::fill_n(&m_recent[end], guidsAtEnd, 1);
        m_recentBound = std::max(m_recentBound, std::max(start, end) + guidsAtStart);
    }
}

void GuidCoverage::foldRecent()
{
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t gathersLowBits = 0x0102'0408'1020'4080;
    const std::size_t end = std::min<std::size_t>(m_recent.size(), (std::exchange(m_recentBound, 0) / 64 + 1) * 64);
    for (std::size_t first = 0; first < end; first += 64) {
        std::uint64_t bits = 0;
        for (std::size_t at = 0; at < 64; at += 8) {
            std::uint64_t eight = 0;
            std::memcpy(&eight, &m_recent[first + at], sizeof eight);
            bits |= eight * gathersLowBits >> 56 << at;
        }
        if (bits != 0)
            mark((m_recentFirst + first) / 64, bits);
    }
    std::fill_n(m_recent.begin(), end, 0);
    // Other threads may still hold packets with somewhat earlier GUIDs.
    m_recentFirst = (std::max(m_highest, recentGuids / 4) - recentGuids / 4) / 64 * 64;
}

void GuidCoverage::retireIfFull()
{
    if (!m_page || std::ranges::any_of(*m_page, [](std::uint64_t bits) { return ~bits != 0; }))
        return;
    m_partialPages.erase(m_pageNumber);
    std::uint64_t end = m_pageNumber + 1;
    if (const auto next = m_fullPages.extract(end))
        end = next.mapped();
    const auto after = m_fullPages.upper_bound(m_pageNumber);
    if (after != m_fullPages.begin() && std::prev(after)->second >= m_pageNumber)
        std::prev(after)->second = std::max(std::prev(after)->second, end);
    else
        m_fullPages.emplace(m_pageNumber, end);
}

bool GuidCoverage::contains(Guid guid) const
{
    const std::uint64_t distance = raw(guid) - m_recentFirst;
    return raw(guid) < firstStaticGuid &&
           ((distance < m_recent.size() && m_recent[distance]) || countMissing(raw(guid), raw(guid) + 1) == 0);
}

std::uint64_t GuidCoverage::countMissing(std::uint64_t first, std::uint64_t end) const
{
    const auto overlap = [&](std::uint64_t firstPage, std::uint64_t endPage) {
        const std::uint64_t from = std::max(first, firstPage * pageGuids);
        return std::pair(from, std::max(from, std::min(end, endPage * pageGuids)));
    };
    std::uint64_t present = 0;
    auto run = m_fullPages.upper_bound(first / pageGuids);
    for (run = run == m_fullPages.begin() ? run : std::prev(run);
         run != m_fullPages.end() && run->first * pageGuids < end; ++run) {
        const auto [from, to] = overlap(run->first, run->second);
        present += to - from;
    }
    for (auto page = m_partialPages.lower_bound(first / pageGuids);
         page != m_partialPages.end() && page->first * pageGuids < end; ++page) {
        const auto [from, to] = overlap(page->first, page->first + 1);
        for (std::uint64_t guid = from, count = 0; guid < to; guid += count) {
            count = std::min(64 - guid % 64, to - guid);
            present += std::popcount(page->second[guid % pageGuids / 64] >> guid % 64 << (64 - count));
        }
    }
    return end - first - std::min(present, end - first); // A full page may be opened again by a repeated GUID.
}

void GuidCoverage::excuseBuilding(Guid first, Guid last, std::size_t layers)
{
    // Optimising clones every layer and may drop most of them again.
    m_buildings[raw(first)] = {raw(last), 16 * layers + 256};
}

void GuidCoverage::noteInferenceSize(std::size_t executions)
{
    const std::uint64_t guids = guidsPerExecution * executions + 7;
    m_smallestInference = std::min(m_smallestInference.value_or(guids), guids);
}

void GuidCoverage::prune()
{
    foldRecent();
    if (m_jumps.size() < 2 * m_jumpsAfterPruning)
        return;

    std::erase_if(m_jumps, [&](const Jump &jump) { return countMissing(jump.first, jump.end) < smallestJump; });
    m_jumpsAfterPruning = m_jumps.size();
}

std::vector<Problem> GuidCoverage::losses(bool isFinal)
{
    foldRecent();
    const std::uint64_t threshold =
        isFinal ? std::clamp(m_smallestInference.value_or(guidsInAFullPacket), smallestJump, guidsInAFullPacket)
                : 8 * guidsInAFullPacket;
    ProblemList problems;
    for (const Jump &jump : m_jumps) {
        const std::uint64_t missing = countMissing(jump.first, jump.end);
        std::uint64_t allowance = 0;
        auto building = std::make_reverse_iterator(m_buildings.upper_bound(jump.end));
        for (std::size_t count = 0; count < mostBuiltAtOnce && building != m_buildings.rend() &&
                                    building->second.last + 1 >= jump.first && allowance < missing;
             ++count, ++building)
            allowance += building->second.allowance;
        if (missing < threshold + allowance)
            continue;
        problems.report(problem::lostData, jump.offset,
                        fmt::format("Packets were lost before GUID {}, with about {}. Arm NN drops data when the "
                                    "profiler reads too slowly.",
                                    jump.end, formatCount(missing / guidsPerExecution, "workload execution")));
    }
    return problems.all();
}

} // namespace layerline::armnn
