#include "app/export/plan.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <queue>
#include <set>

namespace layerline::exports {
namespace {

// Hands out a pid or tid as it is if it fits and is free, and otherwise one above Linux's range.
class NumberPool
{
public:
    template <typename Id>
    std::int32_t take(std::optional<Id> wanted)
    {
        if (wanted && raw(*wanted) > 0 && std::in_range<std::int32_t>(raw(*wanted)) &&
            m_taken.insert(static_cast<std::int32_t>(raw(*wanted))).second)
            return static_cast<std::int32_t>(raw(*wanted));
        return invent();
    }

    std::int32_t invent()
    {
        while (!m_taken.insert(m_next).second)
            ++m_next;
        return m_next;
    }

private:
    std::set<std::int32_t> m_taken;
    std::int32_t m_next = 5'000'000;
};

// The first list nests. Whatever does not fit in it goes to further lists, in which nothing overlaps.
std::vector<std::vector<SpanId>> splitIntoNestings(const SpanTable &table, std::vector<SpanId> spans)
{
    // Perfetto drops slices from a depth of 255.
    constexpr std::size_t maxDepth = 250;
    const auto key = [&](SpanId id) { return std::pair(table.time(id).begin, -exportedEnd(table[id])); };
    if (!std::ranges::is_sorted(spans, {}, key))
        std::ranges::stable_sort(spans, {}, key);
    const Nanoseconds lastBegin = spans.empty() ? 0 : table.time(spans.back()).begin;

    std::vector<std::vector<SpanId>> lists(1);
    std::vector<Nanoseconds> openEnds;
    using Vacancy = std::pair<Nanoseconds, std::size_t>;
    std::priority_queue<Vacancy, std::vector<Vacancy>, std::greater<>> vacancies;
    for (const SpanId id : spans) {
        const Span span = table[id];
        const Nanoseconds end = exportedEnd(span);
        while (!openEnds.empty() && openEnds.back() <= span.time.begin)
            openEnds.pop_back();
        const bool wouldSwallowOthers = span.state == SpanState::Unfinished && span.time.end < lastBegin;
        std::size_t list = 0;
        if (!wouldSwallowOthers && openEnds.size() < maxDepth && (openEnds.empty() || end <= openEnds.back())) {
            openEnds.push_back(end);
        } else {
            if (!vacancies.empty() && vacancies.top().first <= span.time.begin) {
                list = vacancies.top().second;
                vacancies.pop();
            } else {
                list = lists.size();
                lists.emplace_back();
            }
            vacancies.emplace(end, list);
        }
        lists[list].push_back(id);
    }
    return lists;
}

class Planner
{
public:
    explicit Planner(const Trace &trace) : m_trace(trace), m_tids(trace.processes.size()) {}

    Plan plan()
    {
        m_plan.shift = std::max<Nanoseconds>(0, -m_trace.extent.begin);
        NumberPool pids;
        for (const Process &process : m_trace.processes)
            m_plan.processes.push_back({pids.take(process.pid), process.name});

        std::vector<std::vector<SpanId>> spans(m_trace.tracks.size());
        for (const SpanId span : m_trace.spans.ids())
            spans[raw(m_trace.spans.track(span))].push_back(span);
        for (const TrackId track : idsBetween<TrackId>(0, spans.size())) {
            if (!spans[raw(track)].empty())
                addRows(track, splitIntoNestings(m_trace.spans, std::move(spans[raw(track)])));
        }
        return std::move(m_plan);
    }

private:
    std::size_t threadRow(const TrackInfo &info)
    {
        const auto [slot, isNew] = m_threadRows.try_emplace({info.process, *info.thread}, m_plan.rows.size());
        if (isNew) {
            const std::int32_t tid = m_tids[raw(info.process)].take(info.thread);
            const bool isRenumbered = std::cmp_not_equal(tid, raw(*info.thread));
            m_plan.rows.push_back({.process = info.process,
                                   .tid = tid,
                                   .isThread = true,
                                   .name = isRenumbered && info.threadName.empty()
                                               ? fmt::format("Thread {}", raw(*info.thread))
                                               : info.threadName});
        }
        return slot->second;
    }

    void addRows(TrackId track, std::vector<std::vector<SpanId>> lists)
    {
        const TrackInfo &info = m_trace[track].info;
        const std::optional<std::size_t> thread = info.thread ? std::optional(threadRow(info)) : std::nullopt;
        const std::string title = info.purpose.empty() ? m_trace.title(track) : info.purpose;
        for (std::size_t list = 0; list < lists.size(); ++list) {
            if (lists[list].empty())
                continue;
            const bool isOwn = list == 0 && info.purpose.empty();
            if (isOwn && thread && m_plan.rows[*thread].spans.empty()) {
                m_plan.rows[*thread].spans = std::move(lists[list]);
                continue;
            }
            m_plan.rows.push_back({.process = info.process,
                                   .tid = m_tids[raw(info.process)].invent(),
                                   .isThread = isOwn && !thread,
                                   .beside = thread,
                                   .name = list == 0 ? title : fmt::format("{} ({})", title, list + 1),
                                   .spans = std::move(lists[list])});
        }
    }

    const Trace &m_trace;
    Plan m_plan;
    std::vector<NumberPool> m_tids; // By process.
    absl::flat_hash_map<std::pair<ProcessId, Tid>, std::size_t> m_threadRows;
};

std::string describeTensors(const std::vector<TensorInfo> &tensors)
{
    std::string text;
    for (const TensorInfo &tensor : tensors)
        text += fmt::format("{}{}[{}]", text.empty() ? "" : ", ", tensor.type, fmt::join(tensor.shape, ","));
    return text;
}

void addLayerAttributes(const Layer &layer, std::vector<Attribute> &attributes)
{
    if (layer.backend)
        attributes.push_back({"backend", *layer.backend});
    attributes.push_back({"fallback", layer.fallbackReason.value_or("")});
    if (layer.guid)
        attributes.push_back({"layer guid", fmt::to_string(raw(*layer.guid))});
    if (const Boxed<Operation> &operation = layer.operation) {
        attributes.push_back({"op", operation->type});
        attributes.push_back({"inputs", describeTensors(operation->inputs)});
        attributes.push_back({"outputs", describeTensors(operation->outputs)});
        attributes.push_back({"macs", operation->macs ? fmt::to_string(*operation->macs) : ""});
    }
    std::erase_if(attributes, [](const Attribute &attribute) { return attribute.value.empty(); });
    attributes.insert(attributes.end(), layer.attributes.begin(), layer.attributes.end());
}

} // namespace

Plan planExport(const Trace &trace)
{
    return Planner(trace).plan();
}

void visitInTimeOrder(const Plan &plan, const SpanTable &spans,
                      const std::function<bool(std::size_t row, SpanId span)> &visit)
{
    using Next = std::tuple<Nanoseconds, std::size_t, std::size_t>; // A begin, its row, and its place in that.
    std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
    const auto offer = [&](std::size_t row, std::size_t place) {
        if (place < plan.rows[row].spans.size())
            queue.emplace(spans.time(plan.rows[row].spans[place]).begin, row, place);
    };
    for (std::size_t row = 0; row < plan.rows.size(); ++row)
        offer(row, 0);
    while (!queue.empty()) {
        const auto [begin, row, place] = queue.top();
        queue.pop();
        if (!visit(row, plan.rows[row].spans[place]))
            return;
        offer(row, place + 1);
    }
}

Nanoseconds exportedEnd(const Span &span)
{
    return span.state == SpanState::Unfinished ? std::numeric_limits<Nanoseconds>::max() : span.time.end;
}

SpanDescriber::SpanDescriber(const Trace &trace)
    : m_trace(trace), m_extras(trace.spans), m_siteAttributes(trace.sites.endRow())
{
    for (const Network &network : trace.networks) {
        for (const std::size_t row : network.inferences.rows())
            m_inferences.emplace_back(network.inferences[row], toId<InferenceId>(row));
    }
    std::ranges::sort(m_inferences, {}, [](const auto &each) { return each.first.span; });
}

const std::vector<Attribute> &SpanDescriber::attributesOf(SiteId id)
{
    std::optional<std::vector<Attribute>> &attributes = m_siteAttributes[raw(id)];
    if (attributes)
        return *attributes;
    attributes.emplace();
    const Site &site = m_trace[id];
    if (!site.network)
        return *attributes;
    const Graph &graph = *m_trace[*site.network].graph;
    if (graph.hasLayers)
        attributes->push_back({"network", m_trace.title(*site.network)});
    if (site.layer) {
        const Layer &layer = graph[*site.layer];
        if (m_trace.nameOf(site) != layer.name)
            attributes->push_back(site.role == SiteRole::Execution
                                      ? Attribute{"workload", std::string(m_trace.nameOf(site))}
                                      : Attribute{"layer", layer.name});
        addLayerAttributes(layer, *attributes);
    }
    return *attributes;
}

const SpanDescriber::Description &SpanDescriber::describe(SpanId span)
{
    const Site &site = m_trace.siteOf(span);
    m_description.name =
        site.executedLayer() ? (*m_trace[*site.network].graph)[*site.layer].name : m_trace.nameOf(site);
    m_description.category = site.role == SiteRole::Inference ? inferenceKey : m_trace.strings[site.category];

    absl::flat_hash_map<std::string_view, int> uses;
    m_description.inference.reset();
    const auto after =
        std::ranges::upper_bound(m_inferences, span, {}, [](const auto &each) { return each.first.span; });
    if (after != m_inferences.begin()) {
        const auto &[inference, id] = *std::prev(after);
        if (raw(span) - raw(inference.span) <= inference.memberCount)
            m_description.inference = id;
    }

    std::vector<Argument> &arguments = m_description.arguments;
    arguments.clear();
    const SpanTable::Extras &extras = m_extras.read(span);
    m_numberedKeys.clear();
    m_numberedKeys.reserve(extras.attributes.size());
    for (const auto &[keyId, value] : extras.attributes) {
        std::string_view key = m_trace.strings[keyId];
        if (key == inferenceKey)
            m_description.inference.reset();
        if (const int use = ++uses[key]; use > 1)
            key = m_numberedKeys.emplace_back(fmt::format("{} ({})", key, use));
        arguments.push_back({key, value});
    }
    const std::size_t ownCount = arguments.size();
    const auto addShared = [&](std::string_view key, std::string_view value) {
        const auto shared = std::span(arguments).subspan(ownCount);
        if (!uses.contains(key) && std::ranges::find(shared, key, &Argument::key) == shared.end())
            arguments.push_back({key, value, true});
    };
    for (const Attribute &attribute : attributesOf(m_trace.spans.site(span))) {
        if (attribute.key != inferenceKey)
            addShared(attribute.key, attribute.value);
    }
    if (m_trace.spans.state(span) == SpanState::Unplaced)
        addShared("start", "not measured");
    return m_description;
}

} // namespace layerline::exports
