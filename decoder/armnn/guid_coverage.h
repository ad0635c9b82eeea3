#pragma once

#include "decoder/armnn/digest.h"
#include "model/base/problems.h"

#include <array>
#include <map>

namespace layerline::armnn {

// Which dynamic GUIDs a process has declared. They come from one counter, so a range that never arrives is lost data,
// unless building a network used it up. Memory follows the gaps, not the GUIDs.
class GuidCoverage
{
public:
    void markRelationship(Guid guid);
    // Only entities and events are watched for jumps: a converted 20.02 stream numbers its extra links apart.
    void markWatched(Guid guid, ByteOffset offset);
    // The same for the eight GUIDs of each.
    void markExecutions(std::span<const Digest::Run> runs, ByteOffset offset);
    bool contains(Guid guid) const;

    // The timeline was just switched on: whatever the counter did until the next message is no loss.
    void resume() { m_isResuming = true; }
    // Building a network spends GUIDs silently, about [first, last].
    void excuseBuilding(Guid first, Guid last, std::size_t layers);
    void noteInferenceSize(std::size_t executions);

    // Forgets jumps that other threads have filled since.
    void prune();
    // Before the end only large gaps count, since a thread may be holding back a packet.
    std::vector<Problem> losses(bool isFinal);

private:
    static constexpr std::uint64_t pageGuids = 512;
    using Page = std::array<std::uint64_t, pageGuids / 64>;

    struct Jump {
        std::uint64_t first = 0;
        std::uint64_t end = 0;
        ByteOffset offset = 0;
    };
    struct Building {
        std::uint64_t last = 0;
        std::uint64_t allowance = 0;
    };

    // `bits` are those of the 64 GUIDs from `word` times 64 on.
    void mark(std::uint64_t word, std::uint64_t bits);
    // Moves m_recent into the pages, and on to where the counter stands.
    void foldRecent();
    void watch(Guid guid, ByteOffset offset);
    [[gnu::noinline]] void turnTo(std::uint64_t page);
    void retireIfFull();
    std::uint64_t countMissing(std::uint64_t first, std::uint64_t end) const;

    std::map<std::uint64_t, Page> m_partialPages;
    std::map<std::uint64_t, std::uint64_t> m_fullPages; // From the first of a run to its end.
    Page *m_page = nullptr;
    std::uint64_t m_pageNumber = UINT64_MAX; // Of no GUID, while there is no page.

    // A byte for each GUID from m_recentFirst on. Executions are marked here first, which takes no branch.
    std::vector<char8_t> m_recent;
    std::uint64_t m_recentFirst = 0;
    std::uint64_t m_recentBound = 0; // No byte beyond this one is set.

    bool m_isResuming = true;
    std::uint64_t m_highest = 0;
    std::vector<Jump> m_jumps;
    std::size_t m_jumpsAfterPruning = 0;
    std::map<std::uint64_t, Building> m_buildings; // By first GUID.
    std::optional<std::uint64_t> m_smallestInference;
};

} // namespace layerline::armnn
