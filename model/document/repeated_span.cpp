#include "model/document/repeated_span.h"

#include "model/base/text.h"
#include "model/trace/trace_builder.h"

#include <map>
#include <unordered_map>

namespace layerline {
namespace {

bool hasOnlyNamedSpans(const Trace &trace)
{
    return trace.isComplete && !trace.capabilities().hasLayers && trace.facts.size() == 0;
}

RepeatedSpan patternOf(const Trace &trace, const Site &site)
{
    return {withoutCounters(trace.nameOf(site), "N"), std::string(trace.strings[site.category])};
}

// Copies a trace, with each inference's members right after it.
class Regrouper
{
public:
    Regrouper(const Trace &trace, const RepeatedSpan &step)
        : m_trace(trace),
          m_step(step),
          m_extras(trace.spans),
          m_copies(trace.spans.endRow()),
          m_isTaken(m_copies.size())
    {
        for (const Flow &flow : trace.flows.values())
            m_targets.emplace(flow.from, flow.to);
    }

    TracePtr run()
    {
        const std::vector<SpanId> steps = findSteps();
        if (steps.empty())
            return nullptr;
        const NetworkId network = *m_trace.siteOf(steps.front()).network;
        copyAllButSpans(network);
        m_builder.edit(network).process = m_trace[m_trace.spans.track(steps.front())].info.process;
        const SiteId stepSite = m_builder.addSite(
            {.name = m_builder.intern(m_step.pattern), .role = SiteRole::Inference, .network = network});
        for (const SpanId step : steps)
            m_isTaken[raw(step)] = true;
        for (const SpanId step : steps) {
            copy(step, stepSite);
            for (const SpanId member : takeMembers(step))
                copy(member, m_trace.spans.site(member));
            m_builder.closeInference(network, m_copies[raw(step)], m_trace.spans.time(step).duration());
        }
        for (const SpanId span : m_trace.spans.ids()) {
            if (!m_isTaken[raw(span)])
                copy(span, m_trace.spans.site(span));
        }
        for (const Flow &flow : m_trace.flows.values())
            m_builder.addFlow({m_copies[raw(flow.from)], m_copies[raw(flow.to)]});
        auto result = std::make_shared<Trace>(*m_builder.finish());
        result->problems = m_trace.problems;
        result->notes = m_trace.notes;
        result->counters = m_trace.counters;
        result->machine = m_trace.machine;
        result->extent = m_trace.extent;
        return result;
    }

private:
    auto outerFirst() const
    {
        return [this](SpanId id) { return std::tuple(m_trace.spans.time(id).begin, -m_trace.spans.time(id).end, id); };
    }

    // In order of time, and of one machine. One that lies in another is no step.
    std::vector<SpanId> findSteps() const
    {
        std::vector<bool> isStep;
        for (const Site &site : m_trace.sites.values())
            isStep.push_back(site.network && patternOf(m_trace, site) == m_step);
        std::vector<SpanId> all =
            toVector(m_trace.spans.ids() | std::views::filter([&](SpanId id) {
                         return isStep[raw(m_trace.spans.site(id))] && m_trace.spans.state(id) == SpanState::Complete;
                     }));
        std::ranges::sort(all, {}, outerFirst());
        std::vector<Nanoseconds> busyUntil(m_trace.tracks.size(), -maxTime);
        std::vector<SpanId> steps;
        for (const SpanId id : all) {
            const Span span = m_trace.spans[id];
            if (span.time.end > busyUntil[raw(span.track)] &&
                m_trace[span.site].network == m_trace.siteOf(all.front()).network) {
                busyUntil[raw(span.track)] = span.time.end;
                steps.push_back(id);
            }
        }
        return steps;
    }

    // Ids stay as they are.
    void copyAllButSpans(NetworkId stepped)
    {
        m_builder.setFormat(m_trace.format);
        for (const StringId id : idsBetween<StringId>(0, m_trace.strings.size()))
            m_builder.intern(m_trace.strings[id]);
        for (const Process &process : m_trace.processes)
            m_builder.addProcess(process);
        for (const auto &track : m_trace.tracks)
            m_builder.addTrack(track->info);
        for (const NetworkId id : m_trace.networkIds()) {
            Capabilities capabilities = *m_trace[id].graph;
            capabilities.callsAcrossThreads = false;
            m_builder.addNetwork(m_trace[id].info, capabilities);
            for (const Layer &layer : m_trace[id].graph->layers)
                m_builder.addLayer(id, layer);
        }
        m_builder.edit(stepped).name = m_step.pattern;
        for (Site site : m_trace.sites.values()) {
            site.role = site.role == SiteRole::Inference ? SiteRole::Detail : site.role;
            m_builder.addSite(site);
        }
    }

    std::vector<SpanId> takeMembers(SpanId step)
    {
        std::vector<SpanId> members;
        const auto take = [&](SpanId id) {
            if (!m_isTaken[raw(id)])
                members.push_back(id);
            m_isTaken[raw(id)] = true;
        };
        const auto takeWithin = [&](SpanId outer) {
            const TimeRange time = m_trace.spans.time(outer);
            for (const Lane &lane : m_trace[m_trace.spans.track(outer)].lanes) {
                for (auto [row, end] = lane.rowsTouching(m_trace.spans, time); row < end; ++row) {
                    if (time.contains(m_trace.spans.time(lane.spans[row])))
                        take(lane.spans[row]);
                }
            }
        };
        takeWithin(step);
        for (std::size_t at = 0; at <= members.size(); ++at) {
            for (auto [flow, end] = m_targets.equal_range(at == 0 ? step : members[at - 1]); flow != end; ++flow) {
                if (!m_isTaken[raw(flow->second)] && m_trace.spans.track(flow->second) != m_trace.spans.track(step))
                    takeWithin(flow->second);
            }
        }
        std::ranges::sort(members, {}, outerFirst());
        return members;
    }

    void copy(SpanId id, SiteId site)
    {
        std::vector<SpanAttribute> attributes;
        if (m_trace.spans.hasAttributes(id)) {
            for (const auto &[key, value] : m_extras.read(id).attributes)
                attributes.push_back({key, value});
        }
        if (site != m_trace.spans.site(id) && m_trace.nameOf(id) != m_step.pattern)
            attributes.push_back({m_builder.intern("name"), m_trace.nameOf(id)});
        Span span = m_trace.spans[id];
        span.site = site;
        m_copies[raw(id)] = m_builder.addSpan(span, attributes);
    }

    const Trace &m_trace;
    const RepeatedSpan &m_step;
    TraceBuilder m_builder;
    SpanTable::ExtrasCursor m_extras;
    std::unordered_multimap<SpanId, SpanId> m_targets;
    std::vector<SpanId> m_copies;
    std::vector<bool> m_isTaken;
};

} // namespace

std::optional<RepeatedSpan> RepeatedSpan::like(const Trace &trace, SpanId span)
{
    if (!hasOnlyNamedSpans(trace) || trace.spans.state(span) != SpanState::Complete ||
        !trace.siteOf(span).executedLayer())
        return std::nullopt;
    return patternOf(trace, trace.siteOf(span));
}

std::optional<RepeatedSpan> RepeatedSpan::named(const Trace &trace, std::string_view name)
{
    std::vector<bool> isNamed;
    for (const Site &site : trace.sites.values())
        isNamed.push_back(site.executedLayer() &&
                          withoutCounters(trace.nameOf(site), "N") == withoutCounters(name, "N"));
    std::optional<SpanId> first;
    for (const SpanId id : trace.spans.ids()) {
        if (isNamed[raw(trace.spans.site(id))] && trace.spans.state(id) == SpanState::Complete &&
            (!first || trace.spans.time(id).begin < trace.spans.time(*first).begin))
            first = id;
    }
    return first ? like(trace, *first) : std::nullopt;
}

std::optional<RepeatedSpan> RepeatedSpan::suggestedFor(const Trace &trace)
{
    if (!hasOnlyNamedSpans(trace) ||
        std::ranges::any_of(trace.networks, [](const Network &each) { return !each.inferences.empty(); }))
        return std::nullopt;
    std::optional<RepeatedSpan> best;
    std::size_t mostHeld = 0;
    for (const auto &track : trace.tracks) {
        if (track->lanes.size() < 2 || track->lanes[1].spans.size() <= mostHeld)
            continue;
        std::map<SiteId, std::pair<std::size_t, Nanoseconds>> bySite;
        for (const SpanId id : track->lanes[0].spans.values()) {
            if (trace.spans.state(id) == SpanState::Complete && trace.siteOf(id).executedLayer()) {
                auto &[count, time] = bySite[trace.spans.site(id)];
                ++count;
                time += trace.spans.time(id).duration();
            }
        }
        std::map<RepeatedSpan, std::pair<std::size_t, Nanoseconds>> byPattern;
        for (const auto &[site, sums] : bySite) {
            auto &[count, time] = byPattern[patternOf(trace, trace[site])];
            count += sums.first;
            time += sums.second;
            if (time >= trace.extent.duration() / 2 && count >= 2) {
                best = patternOf(trace, trace[site]);
                mostHeld = track->lanes[1].spans.size();
            }
        }
    }
    return best;
}

TracePtr RepeatedSpan::asInferencesOf(const Trace &trace) const
{
    return hasOnlyNamedSpans(trace) ? Regrouper(trace, *this).run() : nullptr;
}

} // namespace layerline
