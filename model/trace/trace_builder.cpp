#include "model/trace/trace_builder.h"

#include "model/base/text.h"
#include "model/platform/page_advice.h"
#include "model/storage/halves.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <atomic>
#include <functional>
#include <utility>

namespace layerline {
namespace {

template <typename Id, typename Item>
Id appendWithin(std::size_t limit, std::string_view things, std::vector<Item> &items, Item item)
{
    if (items.size() == limit)
        throw LimitExceeded(limit, things);
    items.push_back(std::move(item));
    return toId<Id>(items.size() - 1);
}

} // namespace

LimitExceeded::LimitExceeded(std::size_t limit, std::string_view things)
    : std::runtime_error(fmt::format("The capture passes the limit of {} {}.", formatCount(limit), things))
{
}

void TraceBuilder::addNote(std::string note)
{
    if (std::ranges::find(m_notes, note) == m_notes.end())
        m_notes.push_back(std::move(note));
}

void TraceBuilder::setProvisionalProblems(ProcessId process, std::vector<Problem> problems)
{
    m_provisionalProblems.resize(m_processes.size());
    m_provisionalProblems[raw(process)] = std::move(problems);
}

ProcessId TraceBuilder::addProcess(Process process)
{
    return appendWithin<ProcessId>(maxProcesses, "processes", m_processes, std::move(process));
}

TrackId TraceBuilder::addTrack(TrackInfo info)
{
    return appendWithin<TrackId>(maxTracks, "threads and tracks", m_tracks, TrackState{.info = std::move(info)});
}

TrackInfo &TraceBuilder::edit(TrackId id)
{
    m_tracks[raw(id)].published.reset();
    return m_tracks[raw(id)].info;
}

void TraceBuilder::noteEvent(TrackId id)
{
    TrackState &track = m_tracks[raw(id)];
    if (!std::exchange(track.hasEvents, true))
        track.published.reset();
}

NetworkId TraceBuilder::addNetwork(NetworkInfo info, Capabilities capabilities)
{
    return appendWithin<NetworkId>(
        maxNetworks, "networks", m_networks,
        NetworkState{.info = std::move(info), .graph = std::make_shared<Graph>(Graph{capabilities})});
}

Graph &TraceBuilder::editGraph(NetworkId id)
{
    NetworkState &network = m_networks[raw(id)];
    if (std::exchange(network.graphIsPublished, false))
        network.graph = std::make_shared<Graph>(*network.graph);
    return *network.graph;
}

LayerId TraceBuilder::addLayer(NetworkId network, Layer layer)
{
    std::vector<Layer> &layers = editGraph(network).layers;
    if (layers.size() == layers.capacity())
        reserveLarge(layers, 2 * layers.size());
    layers.push_back(std::move(layer));
    return toId<LayerId>(layers.size() - 1);
}

SiteId TraceBuilder::addSite(const Site &site)
{
    assert(site.network || !site.layer);
    if (m_sites.endRow() == maxSites)
        throw LimitExceeded(maxSites, "different spans");
    if (site.role == SiteRole::Kernel && site.layer)
        edit(*site.network).hasKernels = true;
    m_sites.append(site);
    return toId<SiteId>(m_sites.endRow() - 1);
}

SpanId TraceBuilder::addSpan(const Span &span, std::span<const SpanAttribute> attributes)
{
    return appendSpan(span, nullptr, attributes);
}

SpanId TraceBuilder::appendSpan(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes)
{
    if (const auto networkId = m_sites[raw(span.site)].network) {
        constexpr std::size_t shortestGap = 16;
        NetworkState &network = m_networks[raw(*networkId)];
        if (const std::size_t row = m_spans.endRow(); network.endSpanRow == 0)
            network.firstSpanRow = row;
        else if (row - network.endSpanRow >= shortestGap)
            network.gaps.append({static_cast<std::uint32_t>(network.endSpanRow), static_cast<std::uint32_t>(row)});
        network.endSpanRow = m_spans.endRow() + 1;
        if (TrackState &track = m_tracks[raw(span.track)]; std::exchange(track.lastNetwork, networkId) != networkId) {
            network.processes.insert(track.info.process);
            network.info.processCount = network.processes.size();
        }
    }
    const SpanId id = store(span, guids, attributes);
    m_tracks[raw(span.track)].hasEvents = true;
    cover(span.time);
    return id;
}

void TraceBuilder::closeInference(NetworkId network, SpanId span, Nanoseconds latency, StringId shapes)
{
    const auto members = static_cast<std::uint32_t>(m_spans.endRow() - raw(span) - 1);
    m_networks[raw(network)].inferences.append({latency, span, members, shapes});
}

CounterId TraceBuilder::addCounter(CounterInfo info)
{
    CounterWriter counter;
    counter.info = std::move(info);
    return appendWithin<CounterId>(maxCounters, "counters", m_counters, std::move(counter));
}

void TraceBuilder::addSample(CounterId counter, Sample sample)
{
    m_counters[raw(counter)].add(sample);
    cover({sample.time, sample.time});
}

void TraceBuilder::addFact(const EventFact &fact)
{
    m_facts.events.append(fact);
    noteEvent(fact.track);
    cover({fact.time, fact.time});
}

std::size_t TraceBuilder::sampleCount() const
{
    std::size_t count = m_machine.size();
    for (const CounterWriter &counter : m_counters)
        count += counter.size();
    return count;
}

void TraceBuilder::evictOldestSamples(double fraction)
{
    if (!m_machine.isEmpty())
        m_machine.dropBefore(m_machine.extent().begin + scaledTime(m_machine.extent().duration(), fraction));
    for (CounterWriter &counter : m_counters)
        counter.dropOldest(static_cast<std::size_t>(static_cast<double>(counter.size()) * fraction));
}

void TraceBuilder::evictFacts(const SpanTable &spans, std::size_t endRow)
{
    absl::flat_hash_set<std::pair<ProcessId, Guid>> gone;
    absl::flat_hash_set<std::pair<ProcessId, Guid>> mentioned;
    const auto pairOf = [](const EntityKey &key) { return std::pair(key.process, key.guid); };
    for (const AttributeFact &fact : m_facts.attributes.values())
        mentioned.insert(pairOf(fact.entity));
    for (const EventFact &fact : m_facts.events.values())
        mentioned.insert(pairOf(fact.entity));
    for (const LinkFact &fact : m_facts.links.values())
        mentioned.emplace(fact.head.process, fact.tail);
    // A network, layer or lasting workload may have events that are drawn, and outlives them.
    for (const NetworkState &network : m_networks) {
        if (network.info.guid)
            mentioned.erase({network.info.process, *network.info.guid});
        for (const Layer &layer : network.graph->layers) {
            if (layer.guid)
                mentioned.erase({network.info.process, *layer.guid});
        }
    }
    for (const Site &site : m_sites.values()) {
        if (site.workload && site.network)
            mentioned.erase({m_networks[raw(*site.network)].info.process, *site.workload});
    }
    SpanTable::ExtrasCursor cursor(spans);
    for (const SpanId span : idsBetween<SpanId>(spans.firstRow(), mentioned.empty() ? spans.firstRow() : endRow)) {
        const std::optional<SpanGuids> &guids = cursor.read(span).guids;
        const ProcessId process = m_tracks[raw(spans.track(span))].info.process;
        if (guids && mentioned.contains({process, guids->entity}))
            gone.emplace(process, guids->entity);
    }
    if (gone.empty())
        return;
    const auto dropGone = [&]<typename Fact>(Column<Fact> &facts, auto subjectOf) {
        Column<Fact> kept;
        for (const Fact &fact : facts.values()) {
            if (!gone.contains(pairOf(std::invoke(subjectOf, fact))))
                kept.append(fact);
        }
        facts = std::move(kept);
    };
    dropGone(m_facts.entities, std::identity());
    dropGone(m_facts.attributes, &AttributeFact::entity);
    dropGone(m_facts.events, &EventFact::entity);
    dropGone(m_facts.links, [](const LinkFact &link) { return EntityKey{link.head.process, link.tail}; });
}

void TraceBuilder::evictOldest(std::size_t count)
{
    const SpanTable spans = m_spans.table();
    std::size_t cut = spans.firstRow() + std::min(count, spans.size());
    const auto firstKept = [&](const NetworkState &network) {
        return network.inferences.partitionPoint([&](const Inference &each) { return raw(each.span) < cut; });
    };
    for (const NetworkState &network : m_networks) {
        if (const std::size_t kept = firstKept(network); kept > network.inferences.firstRow()) {
            const Inference &last = network.inferences[kept - 1];
            cut = std::max(cut, std::size_t{raw(last.span)} + 1 + last.memberCount);
        }
    }
    for (NetworkState &network : m_networks) {
        network.inferences.dropBefore(firstKept(network));
        network.latencies.dropBefore(network.inferences.firstRow());
        network.gaps.dropBefore(network.gaps.partitionPoint([&](const SpanGap &gap) { return gap.end <= cut; }));
    }
    evictFacts(spans, cut);
    for (TrackState &track : m_tracks) {
        track.lanes.dropBefore(toId<SpanId>(cut));
        track.published.reset();
    }
    if (cut > spans.firstRow()) {
        Nanoseconds earliest = m_extent->end;
        for (std::size_t row = cut; row < spans.endRow(); ++row)
            earliest = std::min(earliest, spans.time(toId<SpanId>(row)).begin);
        m_extent->begin = earliest;
        for (CounterWriter &counter : m_counters)
            counter.dropBefore(earliest);
        m_machine.dropBefore(earliest);
        for (TrackState &track : m_tracks)
            track.handOvers.dropBefore(
                track.handOvers.partitionPoint([&](Nanoseconds time) { return time < earliest; }));
    }
    m_spans.dropBefore(toId<SpanId>(cut));
}

void TraceBuilder::publishTracks(const SpanTable &spans)
{
    std::vector<TrackState *> changed;
    std::size_t waiting = 0;
    for (TrackState &track : m_tracks) {
        if (!track.published || track.lanes.newCount() > 0)
            changed.push_back(&track);
        waiting += track.lanes.newCount();
    }

    std::atomic<std::size_t> leftOut = 0;
    inHalves(changed.size(), waiting >= fewestSpansForTwoThreads, [&](std::size_t first, std::size_t end) {
        for (TrackState *track : std::span(changed).subspan(first, end - first)) {
            leftOut += track->lanes.placeWaiting(spans);
            track->published = std::make_shared<const Track>(
                Track{track->info, track->hasEvents, track->lanes.lanes(), track->handOvers.view()});
        }
    });
    if (leftOut > 0) {
        m_problems.report(problem::limit, std::nullopt,
                          fmt::format("More than {} spans overlap on one track. The deeper ones are counted but not "
                                      "drawn.",
                                      maxLanesPerTrack),
                          leftOut);
    }
}

TracePtr TraceBuilder::snapshot()
{
    auto trace = std::make_shared<Trace>(Trace{
        .format = m_format,
        .isComplete = m_isComplete,
        .extent = extent(),
        .strings = m_strings.table(),
        .processes = m_processes,
        .sites = m_sites.view(),
        .spans = m_spans.table(),
        .flows = m_flows.view(),
        .machine = m_machine.snapshot(),
        .clock = m_clock,
        .facts = {m_facts.entities.view(), m_facts.attributes.view(), m_facts.links.view(), m_facts.events.view()},
        .notes = m_notes,
    });
    publishTracks(trace->spans);
    for (const TrackState &track : m_tracks)
        trace->tracks.push_back(track.published);
    for (NetworkState &network : m_networks) {
        network.graphIsPublished = true;
        network.latencies.extend(network.inferences.firstRow(), network.inferences.endRow(),
                                 [&](std::size_t row) { return LatencyRange::of(network.inferences[row]); });
        const auto kept = [&](std::size_t row) {
            return std::clamp(row, trace->spans.firstRow(), trace->spans.endRow());
        };
        trace->networks.push_back({network.info, network.graph, network.inferences.view(), kept(network.firstSpanRow),
                                   kept(network.endSpanRow), network.gaps.view(), network.latencies.view()});
    }
    for (CounterWriter &counter : m_counters)
        trace->counters.push_back(counter.snapshot());
    trace->problems = m_problems.all();
    for (const std::vector<Problem> &provisional : m_provisionalProblems)
        trace->problems.insert(trace->problems.end(), provisional.begin(), provisional.end());
    return trace;
}

TracePtr TraceBuilder::finish()
{
    m_isComplete = true;
    std::ranges::stable_sort(m_waitingFlows, {},
                             [spans = m_spans.table()](const Flow &flow) { return spans.time(flow.from).begin; });
    for (const Flow &flow : std::exchange(m_waitingFlows, {}))
        m_flows.append(flow);
    return snapshot();
}

} // namespace layerline
