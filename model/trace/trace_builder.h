#pragma once

#include "model/trace/trace.h"

#include <set>
#include <stdexcept>

namespace layerline {

constexpr std::size_t maxTracks = 100'000;
constexpr std::size_t maxProcesses = 100'000;
constexpr std::size_t maxNetworks = 100'000;
constexpr std::size_t maxCounters = 100'000;
constexpr std::size_t maxSites = 1'000'000'000;
constexpr std::size_t maxSpans = 4'000'000'000;

// Thrown when input passes a stated limit. The builder stays sound, so whoever drives the reader keeps what was read.
class LimitExceeded : public std::runtime_error
{
public:
    LimitExceeded(std::size_t limit, std::string_view things);
};

// The one way into a trace, for every format. It has one writer; what it hands out is immutable.
class TraceBuilder
{
public:
    void setFormat(std::string_view format) { m_format = format; }
    void addNote(std::string note);
    ProblemList &problems() { return m_problems; }
    // Problems that later data may withdraw, such as a gap that another thread has yet to fill.
    void setProvisionalProblems(ProcessId process, std::vector<Problem> problems);

    StringId intern(std::string_view text) { return m_strings.intern(text); }
    std::string_view text(StringId id) const { return m_strings[id]; }

    ProcessId addProcess(Process process);
    Process &edit(ProcessId id) { return m_processes[raw(id)]; }

    TrackId addTrack(TrackInfo info);
    TrackInfo &edit(TrackId id);
    // For an event that is neither the start of a span nor a fact.
    void noteEvent(TrackId id);
    void noteHandOver(TrackId id, Nanoseconds lastEvent) { m_tracks[raw(id)].handOvers.append(lastEvent); }

    NetworkId addNetwork(NetworkInfo info, Capabilities capabilities = {});
    NetworkInfo &edit(NetworkId id) { return m_networks[raw(id)].info; }
    const Graph &graph(NetworkId id) const { return *m_networks[raw(id)].graph; }
    LayerId addLayer(NetworkId network, Layer layer);
    Layer &edit(NetworkId network, LayerId layer) { return editGraph(network).layers[raw(layer)]; }

    SiteId addSite(const Site &site);
    const Site &site(SiteId id) const { return m_sites[raw(id)]; }

    // Spans may come in any order, though time order within a track is the cheapest. Times must be within maxTime,
    // and the end not before the begin.
    SpanId addSpan(const Span &span, std::span<const SpanAttribute> attributes = {});
    SpanId addSpan(const Span &span, const SpanGuids &guids, std::span<const SpanAttribute> attributes = {})
    {
        return appendSpan(span, &guids, attributes);
    }
    // The same with less work, for a span that an earlier one of that network encloses on the same track.
    void addEnclosedSpan(NetworkId network, const Span &span, const SpanGuids &guids);
    // Declares `span` a completed inference whose members are all the spans added since. A network's inferences are
    // numbered in the order of these calls.
    void closeInference(NetworkId network, SpanId span, Nanoseconds latency, StringId shapes = {});

    void addFlow(Flow flow) { m_waitingFlows.push_back(flow); }

    CounterId addCounter(CounterInfo info);
    CounterInfo &edit(CounterId id) { return m_counters[raw(id)].info; }
    void addSample(CounterId counter, Sample sample);

    MachineWriter &machine() { return m_machine; }
    ClockFacts &clock() { return m_clock; }

    void addFact(const EntityKey &entity) { m_facts.entities.append(entity); }
    void addFact(const AttributeFact &fact) { m_facts.attributes.append(fact); }
    void addFact(const LinkFact &fact) { m_facts.links.append(fact); }
    void addFact(const EventFact &fact);

    std::size_t spanCount() const { return m_spans.size(); }
    std::size_t sampleCount() const;
    TimeRange extent() const { return m_extent.value_or(m_machine.isEmpty() ? TimeRange{} : m_machine.extent()); }

    // Lets go of about the `count` oldest spans, in whole inferences, of the facts about the entities that they were,
    // and of the counter samples before the rest.
    void evictOldest(std::size_t count);
    // Lets go of that part of each counter's samples.
    void evictOldestSamples(double fraction);

    // Costs the spans added since the last one, plus a little for each track, network and counter.
    TracePtr snapshot();
    TracePtr finish();

private:
    struct TrackState {
        TrackInfo info;
        bool hasEvents = false;
        std::optional<NetworkId> lastNetwork;
        LaneWriter lanes;
        Column<Nanoseconds> handOvers;
        std::shared_ptr<const Track> published; // Reset by any change.
    };
    struct NetworkState {
        NetworkInfo info;
        std::shared_ptr<Graph> graph;
        bool graphIsPublished = false;
        Column<Inference> inferences;
        Pyramid<LatencyRange> latencies;
        std::size_t firstSpanRow = 0;
        std::size_t endSpanRow = 0;
        Column<SpanGap> gaps;
        std::set<ProcessId> processes;
    };

    Graph &editGraph(NetworkId id);
    SpanId appendSpan(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes);
    SpanId store(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes);
    void evictFacts(const SpanTable &spans, std::size_t endRow);
    void cover(TimeRange time) { m_extent = m_extent ? m_extent->united(time) : time; }
    void publishTracks(const SpanTable &spans);

    std::string m_format;
    bool m_isComplete = false;
    std::optional<TimeRange> m_extent;
    StringPool m_strings;
    std::vector<Process> m_processes;
    std::vector<TrackState> m_tracks;
    std::vector<NetworkState> m_networks;
    std::vector<CounterWriter> m_counters;
    MachineWriter m_machine;
    ClockFacts m_clock;
    Column<Site> m_sites;
    SpanWriter m_spans;
    std::vector<Flow> m_waitingFlows;
    Column<Flow> m_flows;
    FactWriter m_facts;
    ProblemList m_problems;
    std::vector<std::vector<Problem>> m_provisionalProblems; // By process.
    std::vector<std::string> m_notes;
};

inline SpanId TraceBuilder::store(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes)
{
    assert(-maxTime <= span.time.begin && span.time.begin <= span.time.end && span.time.end <= maxTime);
    static_assert(maxTracks < 1U << SpanTable::trackBits && maxSites < 1U << SpanTable::siteBits);
    if (m_spans.endRow() == maxSpans) [[unlikely]]
        throw LimitExceeded(maxSpans, "spans");

    const SpanId id = m_spans.append(span, guids, attributes);
    m_tracks[raw(span.track)].lanes.add(id, span.time);
    return id;
}

inline void TraceBuilder::addEnclosedSpan(NetworkId network, const Span &span, const SpanGuids &guids)
{
    assert(m_sites[raw(span.site)].network == network && m_extent->contains(span.time));
    m_networks[raw(network)].endSpanRow = std::size_t{raw(store(span, &guids, {}))} + 1;
}

} // namespace layerline
