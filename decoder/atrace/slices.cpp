#include "decoder/atrace/slices.h"

#include "model/text.h"

#include <fmt/core.h>

#include <deque>
#include <numeric>

namespace layerline::atrace {
namespace {

using nnapi::Call;

constexpr std::size_t batchSlices = 4096;

bool delimitsExecution(Call call)
{
    return call == Call::Compute || call == Call::Start || call == Call::Wait;
}

// Of two slices with the same times, the trace draws the one added first as the outer.
std::vector<std::size_t> outerFirst(const std::vector<Slice> &slices)
{
    std::vector<std::size_t> positions(slices.size());
    std::iota(positions.begin(), positions.end(), std::size_t{0});
    std::ranges::stable_sort(positions, {},
                             [&](std::size_t at) { return std::pair(slices[at].time.begin, slices[at].serial); });
    return positions;
}

} // namespace

const SliceStore::Name &SliceStore::nameOf(StringId id)
{
    if (raw(id) >= m_names.size())
        m_names.resize(std::size_t{raw(id)} + 1);
    std::optional<Name> &name = m_names[raw(id)];
    if (!name) {
        const std::string_view text = m_builder.text(id);
        name = Name{nnapi::meaningOf(text), text == nnapi::asynchronousExecutionName};
        m_hasNnapi = m_hasNnapi || name->meaning.isNnapi;
        m_hasApplicationExecution = m_hasApplicationExecution || name->meaning.isApplication(nnapi::Phase::Execution);
    }
    return *name;
}

void SliceStore::expect(const Slice &slice)
{
    if (delimitsExecution(nameOf(slice.name).meaning.call) && isCall(slice))
        ++m_openCalls;
}

void SliceStore::add(const Slice &slice)
{
    const Name name = nameOf(slice.name);
    const ProcessId process = m_tasks.info(slice.track).process;
    if (isCall(slice) && name.meaning.marksDriver)
        m_drivers.insert(process);
    if (isCall(slice) && name.meaning.admitsThread)
        m_nnapiThreads.insert(slice.track);
    if (isCall(slice) && delimitsExecution(name.meaning.call)) {
        --m_openCalls;
        const nnapi::CallSpan call{slice.time, process, slice.track, m_held.size()};
        if (const auto found = hasDuration(slice.state) ? m_finder.add(name.meaning.call, call) : std::nullopt) {
            m_executions.push_back(*found);
            m_hasRuntimeExecution = true;
        }
    }

    const bool isHeld = hasDuration(slice.state) && name.bearsOnExecutions();
    Slice &stored = (isHeld ? m_held : m_plain).emplace_back(slice);
    if (!m_hasNnapi && !isHeld)
        stored.order = {};
}

void SliceStore::addUnfinished(std::vector<Slice> slices, Nanoseconds endOfTrace)
{
    std::ranges::sort(slices, {}, &Slice::serial);
    for (Slice &slice : slices) {
        slice.time.end = endOfTrace;
        slice.state = SpanState::Unfinished;
        add(slice);
        m_builder.problems().report("unfinished", std::nullopt,
                                    "A span was still open when the trace ended. It is drawn to the end and left out "
                                    "of the statistics.");
    }
}

void SliceStore::settle()
{
    if (m_plain.size() >= batchSlices)
        releasePlain();
    // Only the end of the trace can show that the application's marks are all there is.
    const bool isUndecided = m_hasApplicationExecution && !m_hasRuntimeExecution;
    if (m_held.size() >= batchSlices && m_openCalls == 0 && m_finder.unfinishedCount() == 0 && !isUndecided)
        releaseHeld(false);
}

void SliceStore::finish()
{
    releaseHeld(!m_hasRuntimeExecution);
    releasePlain();
    if (m_finder.unfinishedCount() > 0) {
        m_builder.problems().report("unpaired-call", std::nullopt,
                                    "An NNAPI execution was started and never waited for. Waits are matched to starts "
                                    "in order, so later latencies of that thread may be too long.",
                                    m_finder.unfinishedCount());
    }
    if (!m_network)
        return;
    m_builder.edit(*m_network).name = m_hasNnapi ? "NNAPI" : "Spans by name";
    if (m_hasApplicationExecution && !m_hasRuntimeExecution) {
        m_builder.addNote("The trace has no execution calls of the NNAPI runtime, so each inference is one of the "
                          "application's execution spans, which may include compilation.");
    }
}

void SliceStore::reportUnmatchedEnd(std::optional<ByteOffset> offset)
{
    m_builder.problems().report("unmatched-end", offset,
                                "A span ends whose begin is not in the trace, and is left out. This is usual for "
                                "spans that began before tracing did.");
}

void SliceStore::releasePlain()
{
    for (const std::size_t at : outerFirst(m_plain))
        addSpan(m_plain[at], SiteRole::Execution);
    m_plain.clear();
}

void SliceStore::releaseHeld(bool useApplicationMarks)
{
    const std::vector<std::size_t> inOrder = outerFirst(m_held);
    std::vector<Window> windows = useApplicationMarks ? applicationWindows(inOrder) : runtimeWindows();
    const std::vector<std::size_t> others = distribute(inOrder, windows);

    auto other = others.begin();
    for (const Window &window : windows) {
        for (; other != others.end() && m_held[*other].time.begin <= window.time.begin; ++other)
            addSpan(m_held[*other], SiteRole::Execution);
        addInference(window);
    }
    for (; other != others.end(); ++other)
        addSpan(m_held[*other], SiteRole::Execution);
    m_held.clear();
    m_executions.clear();
}

std::vector<SliceStore::Window> SliceStore::runtimeWindows()
{
    // A trace that Layerline exported already has a span from each start to its wait.
    absl::flat_hash_map<std::pair<Nanoseconds, Nanoseconds>, std::size_t> exported;
    for (std::size_t at = 0; at < m_held.size(); ++at) {
        if (nameOf(m_held[at].name).isAsynchronousExecution)
            exported[{m_held[at].time.begin, m_held[at].time.end}] = at;
    }

    std::ranges::stable_sort(m_executions, {}, [](const nnapi::Execution &each) { return each.first.time.begin; });
    std::vector<Window> windows;
    for (const nnapi::Execution &execution : m_executions) {
        Window &window = windows.emplace_back(
            Window{execution.time(), execution.first.thread, m_held[execution.first.position].serial});
        if (execution.first.position == execution.last.position) {
            window.own = execution.first.position;
            continue;
        }
        window.members = {execution.first.position, execution.last.position};
        if (const auto found = exported.extract({window.time.begin, window.time.end}))
            window.own = found.mapped();
    }
    return windows;
}

std::vector<SliceStore::Window> SliceStore::applicationWindows(std::span<const std::size_t> inOrder)
{
    std::vector<Window> windows;
    absl::flat_hash_map<TrackId, Nanoseconds> busyUntil;
    for (const std::size_t at : inOrder) {
        const Slice &slice = m_held[at];
        if (!isOnThread(slice) || !nameOf(slice.name).meaning.isApplication(nnapi::Phase::Execution))
            continue;
        Nanoseconds &until = busyUntil.try_emplace(slice.track, -maxTime).first->second;
        if (slice.time.begin >= until) {
            until = slice.time.end;
            windows.push_back({slice.time, slice.track, slice.serial, at});
        }
    }
    return windows;
}

// Marks do not say which execution they serve. Where several surround a span, it goes to one of its own thread, or else
// of its own process, or else to the oldest. Returns the spans that are in none.
std::vector<std::size_t> SliceStore::distribute(std::span<const std::size_t> inOrder, std::vector<Window> &windows)
{
    constexpr std::size_t maxConcurrentExecutions = 64;
    std::vector<bool> isPlaced(m_held.size());
    for (const Window &window : windows) {
        if (window.own)
            isPlaced[*window.own] = true;
        for (const std::size_t member : window.members)
            isPlaced[member] = true;
    }

    std::vector<std::size_t> others;
    std::deque<Window *> open;
    auto next = windows.begin();
    for (const std::size_t at : inOrder) {
        if (isPlaced[at])
            continue;
        const Slice &slice = m_held[at];
        for (; next != windows.end() && next->time.begin <= slice.time.begin; ++next)
            open.push_back(&*next);
        std::erase_if(open, [&](const Window *window) { return window->time.end < slice.time.begin; });
        while (open.size() > maxConcurrentExecutions)
            open.pop_front();

        const ProcessId process = m_tasks.info(slice.track).process;
        const bool takesPart = nameOf(slice.name).meaning.isNnapi || m_nnapiThreads.contains(slice.track);
        Window *best = nullptr;
        int bestKinship = -1;
        for (Window *window : open) {
            const int kinship = (window->track == slice.track) + (m_tasks.info(window->track).process == process);
            const bool beganEarlier = slice.track == window->track && slice.serial < window->serial;
            if (takesPart && kinship > bestKinship && window->time.contains(slice.time) && !beganEarlier) {
                best = window;
                bestKinship = kinship;
            }
        }
        (best ? best->members : others).push_back(at);
    }
    for (Window &window : windows) {
        std::ranges::sort(window.members, {},
                          [&](std::size_t at) { return std::pair(m_held[at].time.begin, m_held[at].serial); });
    }
    return others;
}

void SliceStore::addInference(const Window &window)
{
    Slice slice{.time = window.time};
    if (window.own) {
        slice = m_held[*window.own];
    } else {
        // It need not nest among the thread's own spans, so it has a track beside them.
        if (!m_executionTracks.contains(window.track)) {
            TrackInfo info = m_builder.edit(window.track);
            info.purpose = "NNAPI executions";
            const TrackId track = m_tasks.addTrack(std::move(info));
            m_executionTracks[window.track] = track;
        }
        slice.name = m_builder.intern(nnapi::asynchronousExecutionName);
        slice.track = m_executionTracks[window.track];
    }
    const SpanId span = addSpan(slice, SiteRole::Inference);
    for (const std::size_t member : window.members)
        addSpan(m_held[member], SiteRole::Execution);
    m_builder.closeInference(*m_network, span, window.time.duration());
    m_builder.edit(*m_network).process = m_tasks.info(window.track).process;
}

SpanId SliceStore::addSpan(const Slice &slice, SiteRole role)
{
    const Span span{slice.time, siteOf(slice, slice.state == SpanState::Instant ? SiteRole::Detail : role), slice.track,
                    slice.state};
    if (slice.order == nnapi::MarkOrder())
        return m_builder.addSpan(span, slice.attributes);
    const std::string order = slice.order.text();
    m_attributes.assign(slice.attributes.begin(), slice.attributes.end());
    m_attributes.push_back({m_builder.intern(nnapi::MarkOrder::key), order});
    return m_builder.addSpan(span, m_attributes);
}

SiteId SliceStore::siteOf(const Slice &slice, SiteRole role)
{
    const nnapi::Meaning meaning = nameOf(slice.name).meaning;
    std::optional<nnapi::StackLayer> stackLayer;
    if (meaning.isNnapi || (meaning.layer && m_nnapiThreads.contains(slice.track))) {
        // A callback is not in the table, but it is IPC all the same.
        stackLayer = meaning.layer || meaning.isTagged
                         ? meaning.layerIn(m_drivers.contains(m_tasks.info(slice.track).process))
                         : nnapi::StackLayer::Ipc;
    }
    StringId category = slice.category;
    if (stackLayer) {
        std::optional<StringId> &title = m_layerTitles[raw(*stackLayer)];
        if (!title)
            title = m_builder.intern(titleOf(*stackLayer));
        category = *title;
    }
    const std::tuple key(slice.name, category, role);
    if (const auto found = m_sites.find(key); found != m_sites.end())
        return found->second;

    Site site{.name = slice.name, .category = category, .role = role};
    if (role != SiteRole::Detail)
        site.network = network(slice.track);
    if (role == SiteRole::Execution) {
        const std::pair layerKey(slice.name, stackLayer ? category : StringId::Empty);
        if (!m_layers.contains(layerKey) && (stackLayer || m_layers.size() < maxNamesWithStatistics) &&
            m_layers.size() < 2 * maxNamesWithStatistics) {
            Layer layer{.name = std::string(m_builder.text(slice.name))};
            if (stackLayer) {
                layer.backend = titleOf(*stackLayer);
                layer.attributes = {{"NNAPI layer", *layer.backend},
                                    {"NNAPI phase", std::string(titleOf(meaning.phase))}};
            }
            m_layers[layerKey] = m_builder.addLayer(*site.network, std::move(layer));
        }
        if (const auto found = m_layers.find(layerKey); found != m_layers.end()) {
            site.layer = found->second;
        } else {
            site.role = SiteRole::Detail;
            m_builder.problems().report(problem::limit, std::nullopt,
                                        fmt::format("The trace has over {} different span names. Later ones are drawn, "
                                                    "but have no statistics.",
                                                    formatCount(maxNamesWithStatistics)));
        }
    }
    return m_sites[key] = m_builder.addSite(site);
}

NetworkId SliceStore::network(TrackId firstUser)
{
    if (!m_network) {
        m_network = m_builder.addNetwork(
            {.process = m_tasks.info(firstUser).process, .name = m_hasNnapi ? "NNAPI" : "Spans by name"},
            GraphKind::None);
    }
    return *m_network;
}

} // namespace layerline::atrace
