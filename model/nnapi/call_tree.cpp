#include "model/nnapi/call_tree.h"

#include "model/nnapi/mark_order.h"
#include "model/storage/sorting.h"

#include <map>

namespace layerline::nnapi {
namespace {

// A mark's place among all marks.
using Moment = std::pair<Nanoseconds, std::uint32_t>;
constexpr Moment never{std::numeric_limits<Nanoseconds>::max(), 0};

struct MarkedSpan {
    TimeRange time;
    MarkOrder order;
    SpanId span{};
    bool isFinished = true;

    Moment begin() const { return {time.begin, order.atBegin}; }
    Moment end() const { return isFinished ? Moment{time.end, order.atEnd} : never; }
};

class TreeBuilder
{
public:
    TreeBuilder(const Trace &trace, const Rules &rules)
        : m_trace(trace), m_rules(rules), m_takesPart(trace.tracks.size()), m_isDriver(trace.processes.size())
    {
        m_meanings.reserve(trace.sites.size());
        for (const Site &site : trace.sites.values())
            m_meanings.push_back(meaningOf(trace.nameOf(site), rules));
    }

    std::vector<CallTree> build(const std::stop_token &stop)
    {
        findParticipants();
        findMarkOrders();
        m_runs.emplace_back();
        const std::vector<SpanId> spans = spansInOrder();
        m_runs.back().nodes.reserve(spans.size());
        for (const SpanId span : spans) {
            if (stop.stop_requested())
                break;
            add(marked(span));
        }
        m_runs.back().hasOpenSpan = m_latestEnd == never;
        return std::move(m_runs);
    }

private:
    struct Open {
        Moment end;
        std::optional<std::size_t> node;      // Its own.
        std::optional<std::size_t> enclosing; // The nearest one around it.

        std::optional<std::size_t> innermost() const { return node ? node : enclosing; }
    };

    const Meaning &meaning(SpanId span) const { return m_meanings[raw(m_trace.spans.site(span))]; }

    void findParticipants()
    {
        for (const SpanId span : m_trace.spans.ids()) {
            if (!meaning(span).admitsThread || m_trace.spans.state(span) == SpanState::Instant)
                continue;
            const TrackId track = m_trace.spans.track(span);
            const TrackInfo &info = m_trace[track].info;
            // Asynchronous spans are no part of any thread's calls.
            if (!info.purpose.empty())
                continue;
            m_takesPart[raw(track)] = true;
            if (meaning(span).marksDriver)
                m_isDriver[raw(info.process)] = true;
        }
    }

    void findMarkOrders()
    {
        const auto keys = idsBetween<StringId>(0, m_trace.strings.size());
        const auto key = std::ranges::find(keys, MarkOrder::key, [&](StringId id) { return m_trace.strings[id]; });
        if (key == keys.end())
            return;
        m_hasOrder.resize(m_trace.spans.endRow());
        SpanTable::ExtrasCursor extras(m_trace.spans);
        for (const SpanId id : m_trace.spans.ids()) {
            if (!m_trace.spans.hasAttributes(id))
                continue;
            for (const auto &[name, value] : extras.read(id, *key).attributes) {
                m_orders.emplace_back(id, MarkOrder::parse(value));
                m_hasOrder[raw(id)] = true;
            }
        }
    }

    MarkOrder orderOf(SpanId id) const
    {
        if (m_orders.empty() || !m_hasOrder[raw(id)])
            return {};
        return std::prev(std::ranges::upper_bound(m_orders, id, {}, &std::pair<SpanId, MarkOrder>::first))->second;
    }

    MarkedSpan marked(SpanId id) const
    {
        const Span span = m_trace.spans[id];
        return {span.time, orderOf(id), id, hasDuration(span.state)};
    }

    std::vector<SpanId> spansInOrder() const
    {
        std::vector<SpanId> spans;
        spans.reserve(m_trace.spans.size());
        m_trace.spans.forEach(m_trace.spans.firstRow(), m_trace.spans.endRow(), [&](SpanId id, const Span &span) {
            if (m_takesPart[raw(span.track)] && span.state != SpanState::Instant)
                spans.push_back(id);
        });
        sortNearlySorted(spans, [this](SpanId one, SpanId other) {
            if (const Nanoseconds lead = m_trace.spans.time(other).begin - m_trace.spans.time(one).begin; lead != 0)
                return lead > 0;
            const MarkedSpan left = marked(one);
            const MarkedSpan right = marked(other);
            return left.begin() != right.begin() ? left.begin() < right.begin() : left.end() > right.end();
        });
        return spans;
    }

    void followRunsAndSections(const MarkedSpan &span, const Meaning &name)
    {
        if (name.isApplication(Phase::Overall)) {
            if (m_runs.back().overall) {
                m_runs.back().hasOpenSpan = m_latestEnd > span.begin();
                m_runs.back().nodes.shrink_to_fit();
                m_runs.emplace_back();
                m_stacks.clear();
                m_latestEnd.reset();
                m_section = Section::Other;
            }
            m_runs.back().overall = span.span;
        }
        if (m_rules.endsSections && m_sectionEnd <= span.begin())
            m_section = Section::Other;
        if (name.isApplication(Phase::WarmUp) || name.isApplication(Phase::Benchmark)) {
            const Section section = name.phase == Phase::WarmUp ? Section::WarmUp : Section::Benchmark;
            m_sectionEnd = section == m_section ? std::max(m_sectionEnd, span.end()) : span.end();
            m_section = section;
        }
        CallTree &run = m_runs.back();
        run.time = m_latestEnd ? run.time.united(span.time) : span.time;
        m_latestEnd = std::max(m_latestEnd.value_or(span.end()), span.end());
    }

    [[gnu::flatten]] void add(const MarkedSpan &span)
    {
        const Meaning &name = meaning(span.span);
        followRunsAndSections(span, name);

        std::vector<Node> &nodes = m_runs.back().nodes;
        const TrackId thread = m_trace.spans.track(span.span);
        std::vector<Open> &stack = m_stacks[thread];
        // A span that outlasts the one it began in, which marks cannot express but other formats can, is not its child.
        while (!stack.empty() && (stack.back().end <= span.begin() || stack.back().end.first < span.time.end))
            stack.pop_back();
        if (name.switches && !stack.empty() && stack.back().node) {
            nodes[*stack.back().node].last = span.span;
            stack.back().node.reset();
        }

        Open open{.end = span.end(), .enclosing = stack.empty() ? std::nullopt : stack.back().innermost()};
        const Node *parent = open.enclosing ? &nodes[*open.enclosing] : nullptr;
        const bool isCall = name.layer ? span.isFinished : name.call != Call::None;
        if (isCall && parent && parent->depth + 1U == maxCallDepth) {
            ++m_runs.back().tooDeepCount;
        } else if (isCall) {
            if (name.layer)
                open.node = nodes.size();
            nodes.push_back({.span = span.span,
                             .last = span.span,
                             .depth = static_cast<std::uint16_t>(parent ? parent->depth + 1 : 0),
                             .layer = name.layerIn(m_isDriver[raw(m_trace[thread].info.process)]),
                             .phase = name.phase == Phase::Unspecified && parent ? parent->phase : name.phase,
                             .section = m_section,
                             .call = name.call,
                             .subtracts = name.subtracts,
                             .isApplicationExecution = name.isApplication(Phase::Execution)});
        }
        stack.push_back(open);
    }

    const Trace &m_trace;
    Rules m_rules;
    std::vector<Meaning> m_meanings; // By site.
    std::vector<bool> m_takesPart;   // By track.
    std::vector<bool> m_isDriver;    // By process.
    std::vector<bool> m_hasOrder;    // By span.
    std::vector<std::pair<SpanId, MarkOrder>> m_orders;
    std::vector<CallTree> m_runs;
    std::map<TrackId, std::vector<Open>> m_stacks;
    std::optional<Moment> m_latestEnd; // In this run.
    Section m_section = Section::Other;
    Moment m_sectionEnd;
};

} // namespace

bool hasMarks(const Trace &trace)
{
    return std::ranges::any_of(trace.sites.values(), [&](const Site &site) {
        const std::string_view name = trace.nameOf(site);
        return (name.starts_with('[') || name.find("IDL::") == 1) && meaningOf(name).isNnapi;
    });
}

std::vector<CallTree> buildCallTrees(const Trace &trace, const Rules &rules, const std::stop_token &stop)
{
    return hasMarks(trace) ? TreeBuilder(trace, rules).build(stop) : std::vector<CallTree>();
}

} // namespace layerline::nnapi
