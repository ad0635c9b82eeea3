#include "model/trace/search.h"

#include "model/trace/navigation.h"

#include <set>

namespace layerline {
namespace {

enum Likeness : std::uint8_t { Exact, InName, InArgument, NoLikeness };

class Searcher
{
public:
    Searcher(const Trace &trace, std::string_view query) : m_trace(trace), m_query(query) {}

    void findNames()
    {
        findLayers();
        for (const TrackId track : idsBetween<TrackId>(0, m_trace.tracks.size())) {
            if (!m_trace[track].lanes.empty())
                m_things[likenessOf(m_trace.title(track))].emplace_back(track);
        }
        for (const CounterId counter : idsBetween<CounterId>(0, m_trace.counters.size())) {
            if (!m_trace[counter].samples.empty())
                m_things[likenessOf(m_trace[counter].info.name)].emplace_back(counter);
        }
    }

    void findSpans(const std::stop_token &stop)
    {
        std::vector<Likeness> bySite;
        for (const Site &site : m_trace.sites.values())
            bySite.push_back(likenessOf(site));
        const auto holdsQuery = [this](const auto &attribute) { return containsText(attribute.second, m_query); };
        SpanTable::ExtrasCursor extras(m_trace.spans);
        for (const SpanId id : m_trace.spans.ids()) {
            if (stop.stop_requested())
                return;
            Likeness likeness = bySite[raw(m_trace.spans.site(id))];
            if (likeness == NoLikeness) {
                if (!m_trace.spans.hasAttributes(id) || std::ranges::none_of(extras.read(id).attributes, holdsQuery))
                    continue;
                likeness = InArgument;
                if (const Site &site = m_trace.siteOf(id); site.layer)
                    m_layers.emplace(*site.network, *site.layer);
            }
            if (m_spans[likeness].size() < SearchResult::mostSpans)
                m_spans[likeness].push_back(id);
            else
                m_result.isCut = true;
        }
    }

    SearchResult result()
    {
        for (const Likeness likeness : {Exact, InName, InArgument}) {
            std::ranges::stable_sort(m_spans[likeness], {}, [&](SpanId id) { return m_trace.spans.time(id).begin; });
            std::ranges::copy(m_things[likeness], std::back_inserter(m_result.matches));
            std::ranges::copy(m_spans[likeness], std::back_inserter(m_result.matches));
        }
        m_result.layers.assign(m_layers.begin(), m_layers.end());
        return std::move(m_result);
    }

private:
    Likeness likenessOf(std::string_view name) const
    {
        return !containsText(name, m_query) ? NoLikeness : name.size() == m_query.size() ? Exact : InName;
    }

    void findLayers()
    {
        const auto holdsQuery = [this](const Attribute &attribute) { return containsText(attribute.value, m_query); };
        for (const NetworkId network : m_trace.networkIds()) {
            const Graph &graph = *m_trace[network].graph;
            for (const LayerId id : graph.ids()) {
                const Layer &layer = graph[id];
                const Likeness likeness = matchesLayer(layer, m_query) ? std::min(likenessOf(layer.name), InName)
                                          : std::ranges::any_of(layer.attributes, holdsQuery) ? InArgument
                                                                                              : NoLikeness;
                if (likeness == NoLikeness)
                    continue;
                m_layers.emplace(network, id);
                if (graph.hasLayers)
                    m_things[likeness].emplace_back(std::pair(network, id));
            }
        }
    }

    Likeness likenessOf(const Site &site) const
    {
        const Likeness byName = likenessOf(m_trace.nameOf(site));
        if (!site.executedLayer() || byName == Exact)
            return byName;
        if (m_trace[*site.network].graph->hasLayers)
            return site.name == StringId::Empty ? NoLikeness : byName;
        return m_layers.contains({*site.network, *site.layer}) ? InName : byName;
    }

    const Trace &m_trace;
    std::string_view m_query;
    std::array<std::vector<SearchMatch>, NoLikeness + 1> m_things;
    std::array<std::vector<SpanId>, NoLikeness> m_spans;
    std::set<std::pair<NetworkId, LayerId>> m_layers;
    SearchResult m_result;
};

} // namespace

SearchResult search(const Trace &trace, std::string_view query, const std::stop_token &stop)
{
    if (query.empty())
        return {};
    Searcher searcher(trace, query);
    searcher.findNames();
    searcher.findSpans(stop);
    return searcher.result();
}

SearchResult searchNames(const Trace &trace, std::string_view query)
{
    if (query.empty())
        return {};
    Searcher searcher(trace, query);
    searcher.findNames();
    return searcher.result();
}

} // namespace layerline
