#include "decoder/system/grouper.h"

#include "model/base/text.h"
#include "model/storage/sorting.h"

#include <fmt/format.h>

namespace layerline::systrace {
namespace {

using nnapi::Call;

void forget(absl::btree_multiset<Nanoseconds> &begins, Nanoseconds time)
{
    if (const auto found = begins.find(time); found != begins.end())
        begins.erase(found);
}

} // namespace

bool ExecutionGrouper::isCall(const Slice &slice) const
{
    return slice.state != SpanState::Instant && m_tasks.info(slice.track).purpose.empty();
}

ExecutionGrouper::Begins *ExecutionGrouper::beginsOf(const Slice &slice, const nnapi::Meaning &meaning)
{
    if (meaning.call == Call::Compute || meaning.call == Call::Start)
        return isCall(slice) ? &m_runtimeBegins : nullptr;
    return meaning.isApplication(nnapi::Phase::Execution) && isCall(slice) ? &m_applicationBegins : nullptr;
}

void ExecutionGrouper::expect(const Slice &slice, const nnapi::Meaning &meaning)
{
    if (Begins *begins = beginsOf(slice, meaning)) {
        begins->insert(slice.time.begin);
        m_hasApplicationExecution = m_hasApplicationExecution || begins == &m_applicationBegins;
    }
}

bool ExecutionGrouper::add(const Slice &slice, const nnapi::Meaning &meaning)
{
    Begins *const begins = beginsOf(slice, meaning);
    if (begins)
        forget(*begins, slice.time.begin);
    if (meaning.admitsThread && !isNnapiThread(slice.track) && isCall(slice)) {
        m_isNnapiThread.resize(std::max<std::size_t>(m_isNnapiThread.size(), raw(slice.track) + 1));
        m_isNnapiThread[raw(slice.track)] = true;
        ++m_nnapiThreadCount;
    }
    if (slice.state == SpanState::Unfinished && (begins || meaning.call == Call::Wait)) {
        Nanoseconds &longest = begins == &m_applicationBegins ? m_longestUnfinishedMark : m_longestUnfinishedCall;
        longest = std::max(longest, slice.time.duration());
    }
    if (!hasDuration(slice.state) || !(meaning.layer || meaning.isNnapi || meaning.isWholeExecution))
        return false;
    if (meaning.call == Call::None || !isCall(slice) || !addCall(slice, meaning.call))
        m_held.push_back({slice, meaning.isNnapi, begins == &m_applicationBegins, meaning.isWholeExecution});
    return true;
}

// False unless the call starts or ends an execution.
bool ExecutionGrouper::addCall(const Slice &slice, Call call)
{
    const std::size_t position = m_callCount++;
    const auto execution = m_finder.add(call, {slice.time, m_tasks.info(slice.track).process, slice.track, position});
    if (call == Call::Start) {
        m_starts[position] = slice;
        m_runtimeBegins.insert(slice.time.begin);
        return true;
    }
    if (!execution)
        return false;
    m_hasRuntimeExecution = true;
    if (call == Call::Compute) {
        addGroup({slice.time, slice.track, slice.serial, slice});
        return true;
    }
    const Slice start = m_starts.extract(execution->first.position).mapped();
    forget(m_runtimeBegins, start.time.begin);
    addGroup({execution->time(), start.track, start.serial, std::nullopt, {start, slice}});
    return true;
}

void ExecutionGrouper::addGroup(Group group)
{
    if (group.time.begin < m_takenUntil) {
        m_builder.problems().report(problem::limit, std::nullopt,
                                    fmt::format("An NNAPI execution lasts for over {} spans. Its waterfall lacks the "
                                                "earlier ones, but they are in the timeline and the table.",
                                                formatCount(maxHeldSlices)));
    }
    m_slowest = std::max(m_slowest, group.time.duration());
    constexpr std::size_t usualMembers = 8;
    m_groups.emplace_back(std::move(group)).members.reserve(usualMembers);
}

// Any trace may end inside an execution. The slower one is, the likelier that is, and then the rest look too good.
void ExecutionGrouper::reportUnfinished()
{
    const Nanoseconds elapsed = std::max(m_longestUnfinishedCall, m_hasRuntimeExecution ? 0 : m_longestUnfinishedMark);
    if (elapsed <= m_slowest)
        return;
    m_builder.problems().report(
        problem::truncated, std::nullopt,
        fmt::format("The slowest NNAPI execution has no end in the trace. It had run for {}{}, and is not among the "
                    "latencies. Record until it is over.",
                    formatDuration(elapsed),
                    m_slowest > 0 ? fmt::format(", against at most {} for the others", formatDuration(m_slowest))
                                  : ""));
}

[[gnu::noinline]] ExecutionGrouper::Batch ExecutionGrouper::takeBatch(Nanoseconds now)
{
    m_takenUntil = std::min(m_takenUntil, now);
    const bool isFull = m_held.size() > maxHeldSlices;
    if (m_hasApplicationExecution && !m_hasRuntimeExecution && !isFull) {
        m_batchSize = maxHeldSlices + 1;
        return {};
    }
    // An execution that never ends must not keep the rest of the trace from being shown.
    const Nanoseconds horizon = isFull ? m_held[m_held.size() - maxHeldSlices - 1].slice.time.begin : -maxTime;
    Nanoseconds cut = now;
    const auto waitFor = [&](const Begins &begins) {
        if (const auto oldest = begins.lower_bound(horizon); oldest != begins.end())
            cut = std::min(cut, *oldest);
    };
    waitFor(m_runtimeBegins);
    if (!m_hasRuntimeExecution)
        waitFor(m_applicationBegins);
    return takeBefore(cut);
}

ExecutionGrouper::Batch ExecutionGrouper::finish()
{
    if (!m_starts.empty()) {
        m_builder.problems().report("unpaired-call", std::nullopt,
                                    "An NNAPI execution was started and never waited for. Waits are matched to starts "
                                    "in order, so later latencies of that thread may be too long.",
                                    m_starts.size());
    }
    for (const auto &[position, start] : std::exchange(m_starts, {}))
        m_held.push_back({.slice = start, .isNnapi = true});
    Batch batch = takeBefore(maxTime + 1);
    reportUnfinished();
    return batch;
}

// Takes a thread's outermost execution spans out of `slices`.
void ExecutionGrouper::groupByApplicationMarks(std::vector<Held> &slices)
{
    std::erase_if(slices, [&](const Held &held) {
        const Slice &slice = held.slice;
        if (!held.isApplicationExecution)
            return false;
        Nanoseconds &busyUntil = m_applicationEnds.try_emplace(slice.track, -maxTime).first->second;
        if (slice.time.begin < busyUntil)
            return false;
        if (busyUntil == -maxTime) {
            m_builder.addNote("Where the trace has no execution calls of the NNAPI runtime, an inference is one of the "
                              "application's execution spans, which may include compilation.");
        }
        busyUntil = slice.time.end;
        addGroup({slice.time, slice.track, slice.serial, slice});
        return true;
    });
}

// Marks do not say which execution they serve. Where several surround a slice, it goes to one of its own thread, or
// else of its own process, or else to the oldest.
ExecutionGrouper::Group *ExecutionGrouper::groupOf(const Held &held, std::span<Group *const> candidates) const
{
    const Slice &slice = held.slice;
    if (held.isWholeExecution) {
        const auto found = std::ranges::find_if(
            candidates, [&](const Group *group) { return !group->own && group->time == slice.time; });
        return found == candidates.end() ? nullptr : *found;
    }
    if (!held.isNnapi && !isNnapiThread(slice.track))
        return nullptr;
    const ProcessId process = m_tasks.info(slice.track).process;
    Group *best = nullptr;
    int bestKinship = -1;
    for (Group *group : candidates) {
        const int kinship = (group->track == slice.track) + (m_tasks.info(group->track).process == process);
        const bool beganEarlier = slice.track == group->track && slice.serial < group->serial;
        if (kinship > bestKinship && group->time.contains(slice.time) && !beganEarlier) {
            best = group;
            bestKinship = kinship;
        }
    }
    return best;
}

// Every execution that begins before `cut` has ended, so the slices that begin before it can be placed for good.
ExecutionGrouper::Batch ExecutionGrouper::takeBefore(Nanoseconds cut)
{
    constexpr std::size_t maxConcurrentExecutions = 64;
    std::vector<Held> slices = std::exchange(m_held, {});
    m_held.reserve(batchSlices);
    const auto isLater = [&](const Held &held) { return held.slice.time.begin >= cut; };
    std::ranges::copy_if(slices, std::back_inserter(m_held), isLater);
    std::erase_if(slices, isLater);
    sortNearlySorted(slices, [](const Held &one, const Held &other) { return isOuterFirst(one.slice, other.slice); });
    if (!m_hasRuntimeExecution)
        groupByApplicationMarks(slices);
    sortNearlySorted(m_groups, [](const Group &one, const Group &other) { return one.time.begin < other.time.begin; });

    Batch batch;
    std::vector<Group *> open;
    auto next = m_groups.begin();
    for (const Held &held : slices) {
        for (; next != m_groups.end() && next->time.begin <= held.slice.time.begin; ++next)
            open.push_back(&*next);
        std::erase_if(open, [&](const Group *group) { return group->time.end < held.slice.time.begin; });
        if (open.size() > maxConcurrentExecutions) {
            open.erase(open.begin(), open.end() - maxConcurrentExecutions);
            m_builder.problems().report(
                problem::limit, std::nullopt,
                fmt::format("More than {} NNAPI executions run at once. The waterfalls of the oldest lack later spans, "
                            "but those are in the timeline and the table.",
                            maxConcurrentExecutions));
        }
        Group *const group = groupOf(held, open);
        if (group && held.isWholeExecution)
            group->own = held.slice;
        else
            (group ? group->members : batch.others).push_back(held.slice);
    }

    const auto firstOpen = std::ranges::find_if(m_groups, [&](const Group &group) { return group.time.end >= cut; });
    batch.groups.assign(std::move_iterator(m_groups.begin()), std::move_iterator(firstOpen));
    m_groups.erase(m_groups.begin(), firstOpen);
    for (Group &group : batch.groups)
        sortNearlySorted(group.members, isOuterFirst);
    m_takenUntil = std::max(m_takenUntil, cut);
    m_batchSize = std::max(batchSlices, 2 * (m_held.size() + m_groups.size()));
    return batch;
}

} // namespace layerline::systrace
