#include "model/nnapi/sums.h"

#include "model/nnapi/executions.h"
#include "model/storage/sorting.h"

#include <deque>
#include <map>

namespace layerline::nnapi {
namespace {

using enum StackLayer;
using enum Phase;

constexpr std::string_view unpairedCall = "unpaired-call";

// Disjoint ranges, from ranges that are added in order of their begins.
class TimeSet
{
public:
    void add(TimeRange range)
    {
        if (!m_ranges.empty() && range.begin <= m_ranges.back().end)
            m_ranges.back().end = std::max(m_ranges.back().end, range.end);
        else
            m_ranges.push_back(range);
    }

    bool contains(Nanoseconds time) const
    {
        const auto next = std::ranges::upper_bound(m_ranges, time, {}, &TimeRange::end);
        return next != m_ranges.end() && next->begin <= time;
    }

private:
    std::vector<TimeRange> m_ranges;
};

bool isChildPhase(Phase phase, Phase parent)
{
    if (parent == Overall)
        return phase <= Termination || phase == WarmUp || phase == Benchmark;
    if (parent == WarmUp || parent == Benchmark)
        return phase == Phase::Execution;
    return parent == Phase::Execution && isExecutionSubphase(phase);
}

// A detail is time that its parent already stands for.
bool isDetailOf(const Node &node, const Node &parent)
{
    return node.layer == parent.layer && !isChildPhase(node.phase, parent.phase) &&
           (node.phase != Initialization || parent.phase == Initialization);
}

// Adds up one thread's nested calls. A call is a detail, or counted where it stands, or moved: taken out of its
// caller, to whose phase it does not belong.
class NestingAdder
{
public:
    NestingAdder(const SpanTable &spans, SectionSums &sums, const Rules &rules, const TimeSet &driverCalls)
        : m_spans(spans), m_sums(sums), m_rules(rules), m_driverCalls(driverCalls)
    {
    }

    void add(const Node &node)
    {
        m_stack.resize(node.depth);
        Frame &frame = m_stack.empty() ? m_stack.emplace_back() : m_stack.emplace_back(m_stack.back());
        const Node *parent = frame.node;
        const std::optional<Level> destination = destinationOf(node, frame);
        if (destination || !parent || !isDetailOf(node, *parent)) {
            if (m_rules.countsTimeOnce)
                takeOver(node, destination.has_value(), frame);
            else
                addAsAosp(node, destination, frame);
            frame.caller = &node;
            frame.callerWasMoved = destination.has_value();
            frame.aboveLayer[raw(*node.layer)] = node.depth;
        }
        frame.node = &node;
        if (node.phase == Phase::Execution)
            frame.isExecuting[raw(*node.layer)] = true;
    }

private:
    // A place in the stack, as the number of calls around it.
    using Level = std::uint32_t;

    // What is known inside a call, from it and its ancestors.
    struct Frame {
        const Node *node = nullptr;
        const Node *caller = nullptr; // The nearest that is not a detail.
        bool callerWasMoved = false;
        std::array<Level, layerCount> aboveLayer{}; // Of each layer's nearest call that is not a detail.
        std::array<bool, layerCount> isExecuting{};
        std::array<bool, layerCount> countsInExecution{};
        // The call in whose sum this time is: for each layer, one among the phases and one for Overall.
        std::array<std::array<const Node *, 2>, layerCount> owners{};

        const Node *&ownerLike(const Node &other) { return owners[raw(*other.layer)][other.phase == Overall]; }
    };

    // Empty unless the call is moved.
    static std::optional<Level> destinationOf(const Node &node, const Frame &around)
    {
        const Node *parent = around.node;
        if (node.subtracts)
            return around.aboveLayer[raw(*node.layer)];
        if (node.phase == Initialization && (!parent || parent->phase != Initialization))
            return 0;
        if ((node.layer == Runtime || node.layer == Ipc) && !isPartOfExecution(node.phase) && parent &&
            parent->layer == Application && parent->phase != node.phase && parent->phase != Overall)
            return node.depth - std::min<Level>(node.depth, 2);
        return std::nullopt;
    }

    void credit(const Node &node, Nanoseconds time, bool alsoToExecution)
    {
        Sums &sums = m_sums[raw(node.section)];
        const bool isTimedByCallback = node.layer == Driver && m_driverCalls.contains(node.timeIn(m_spans).begin);
        if (node.phase != Phase::Execution)
            sums.add(*node.layer, node.phase, time);
        if (!isTimedByCallback &&
            (node.phase == Phase::Execution || (alsoToExecution && isExecutionSubphase(node.phase))))
            sums.add(*node.layer, Phase::Execution, time);
    }

    void takeOver(const Node &node, bool isMoved, Frame &frame)
    {
        const auto release = [&](const Node *&owner) {
            if (owner)
                credit(*owner, -node.timeIn(m_spans).duration(), true);
            owner = nullptr;
        };
        if (isMoved && frame.caller && frame.ownerLike(*frame.caller) == frame.caller)
            release(frame.ownerLike(*frame.caller));
        release(frame.ownerLike(node));
        frame.ownerLike(node) = &node;
        credit(node, node.timeIn(m_spans).duration(), true);
    }

    void addAsAosp(const Node &node, std::optional<Level> destination, Frame &frame)
    {
        const Nanoseconds time = node.timeIn(m_spans).duration();
        const std::size_t layer = raw(*node.layer);
        if (!destination) {
            frame.countsInExecution[layer] = !frame.isExecuting[layer];
            credit(node, time, frame.countsInExecution[layer]);
            return;
        }
        if (frame.caller && !frame.callerWasMoved)
            credit(*frame.caller, -time, frame.countsInExecution[raw(*frame.caller->layer)]);

        const Frame *home = *destination > 0 ? &m_stack[*destination - 1] : nullptr;
        if (home && isDetailOf(node, *home->node))
            return;
        credit(node, time, !home || !home->isExecuting[layer]);
        if (home && (node.layer == Runtime || node.layer == Ipc) && node.phase == Initialization &&
            home->node->layer == Application && home->node->phase != Overall && home->node->phase != Initialization)
            m_sums[raw(node.section)].add(Application, Initialization, time);
    }

    const SpanTable &m_spans;
    SectionSums &m_sums;
    const Rules &m_rules;
    const TimeSet &m_driverCalls;
    std::vector<Frame> m_stack;
};

void addNesting(const SpanTable &spans, const CallTree &run, const Rules &rules, const TimeSet &driverCalls,
                SectionSums &sums)
{
    std::map<TrackId, NestingAdder> threads;
    for (const Node &node : run.nodes) {
        if (node.layer)
            threads.try_emplace(spans.track(node.span), spans, sums, rules, driverCalls).first->second.add(node);
    }
}

using ThreadSection = std::pair<TrackId, Section>;

// The most execution objects that one thread made, or else the most executions that it marked as an application.
void countObjects(const SpanTable &spans, const CallTree &run, SectionSums &sums)
{
    std::map<ThreadSection, std::pair<std::uint64_t, std::uint64_t>> counts;
    for (const Node &node : run.nodes) {
        if (node.call == Call::Create)
            ++counts[{spans.track(node.span), node.section}].first;
        if (node.isApplicationExecution)
            ++counts[{spans.track(node.span), node.section}].second;
    }
    for (const auto &[where, count] : counts) {
        std::uint64_t &executions = sums[raw(where.second)].executions;
        executions = std::max(executions, count.first > 0 ? count.first : count.second);
    }
}

// Execution is asynchronous, so in the runtime and the driver it is timed from one call to another, not by nesting.
SectionSums sumAsAosp(const SpanTable &spans, const CallTree &run, const Rules &rules, ProblemList &problems)
{
    SectionSums sums;
    addNesting(spans, run, rules, {}, sums);
    countObjects(spans, run, sums);
    for (Sums &section : sums) {
        section.set(Runtime, Phase::Execution, 0);
        section.set(Driver, Phase::Execution, 0);
    }

    struct Pairs {
        std::vector<Nanoseconds> begins;
        std::vector<Nanoseconds> ends;
    };
    std::map<std::tuple<StackLayer, Section, TrackId>, Pairs> lists;
    for (const Node &node : run.nodes) {
        if (node.call == Call::Create || node.call == Call::Housekeeping)
            sums[raw(node.section)].add(Runtime, Phase::Execution, node.timeIn(spans).duration());
        else if (node.call == Call::Start)
            lists[{Runtime, node.section, spans.track(node.span)}].begins.push_back(node.timeIn(spans).begin);
        else if (node.call == Call::Wait)
            lists[{Runtime, node.section, spans.track(node.span)}].ends.push_back(node.timeIn(spans).end);
        else if (node.call == Call::DriverStart)
            lists[{Driver, node.section, {}}].begins.push_back(node.timeIn(spans).begin);
        else if (node.call == Call::DriverFinish)
            lists[{Driver, node.section, {}}].ends.push_back(node.timeIn(spans).begin);
    }
    for (const auto &[where, pairs] : lists) {
        const StackLayer layer = std::get<StackLayer>(where);
        for (std::size_t at = 0; at < std::min(pairs.begins.size(), pairs.ends.size()); ++at)
            sums[raw(std::get<Section>(where))].add(layer, Phase::Execution, pairs.ends[at] - pairs.begins[at]);
        if (pairs.begins.size() != pairs.ends.size()) {
            problems.report(unpairedCall, std::nullopt,
                            "The starts and ends of executions differ in number, and were paired in order as far as "
                            "they go. AOSP's parser may give up on this trace.");
        }
    }
    return sums;
}

// Returns when the driver had an asynchronous call in hand. What it did then is not counted as execution again.
TimeSet addDriverCalls(const SpanTable &spans, const CallTree &run, SectionSums &sums)
{
    TimeSet busy;
    std::deque<const Node *> starts;
    for (const Node &node : run.nodes) {
        if (node.call == Call::DriverStart)
            starts.push_back(&node);
        if (node.call != Call::DriverFinish || starts.empty())
            continue;
        const TimeRange time{starts.front()->timeIn(spans).begin, node.timeIn(spans).begin};
        sums[raw(starts.front()->section)].add(Driver, Phase::Execution, time.duration());
        busy.add(time);
        starts.pop_front();
    }
    return busy;
}

SectionSums sumEveryExecution(const Trace &trace, const CallTree &run, const Rules &rules, ProblemList &problems)
{
    const SpanTable &spans = trace.spans;
    SectionSums sums;
    addNesting(spans, run, rules, addDriverCalls(spans, run, sums), sums);

    ExecutionFinder finder;
    std::map<ThreadSection, std::deque<TimeRange>> inRuntime;
    std::array<std::uint64_t, sectionCount> calls{};
    for (std::size_t position = 0; position < run.nodes.size(); ++position) {
        const Node &node = run.nodes[position];
        if (node.call == Call::None || node.call == Call::DriverStart || node.call == Call::DriverFinish)
            continue;
        inRuntime[{spans.track(node.span), node.section}].push_back(node.timeIn(spans));
        if (node.call == Call::Compute || node.call == Call::Start)
            ++calls[raw(node.section)];
        const auto execution = finder.add(node.call, {node.timeIn(spans), trace[spans.track(node.span)].info.process,
                                                      spans.track(node.span), position});
        if (execution && node.call == Call::Wait) {
            // The wait is that execution's, on whichever thread and in whichever section it happens.
            inRuntime[{spans.track(node.span), node.section}].pop_back();
            const Node &start = run.nodes[execution->first.position];
            inRuntime[{spans.track(start.span), start.section}].push_back(execution->time());
        }
    }
    if (finder.unfinishedCount() > 0) {
        problems.report(unpairedCall, std::nullopt,
                        "An execution was started and never waited for. Only its start is in the runtime's time.",
                        finder.unfinishedCount());
    }

    for (const auto &[where, ranges] : inRuntime)
        sums[raw(where.second)].set(Runtime, Phase::Execution, 0);
    for (auto &[where, ranges] : inRuntime) {
        sortNearlySorted(ranges, [](TimeRange one, TimeRange other) { return one.begin < other.begin; });
        Nanoseconds busy = 0;
        for (Nanoseconds reached = -maxTime; const TimeRange range : ranges) {
            const Nanoseconds from = std::max(reached, range.begin);
            reached = std::max(from, range.end);
            busy += reached - from;
        }
        sums[raw(where.second)].add(Runtime, Phase::Execution, busy);
    }

    if (calls == decltype(calls){})
        countObjects(spans, run, sums);
    for (std::size_t section = 0; section < sectionCount; ++section)
        sums[section].executions += calls[section];
    return sums;
}

} // namespace

void Sums::set(StackLayer layer, Phase phase, Nanoseconds time)
{
    cells[raw(layer)][raw(phase)] = std::clamp(time, -maxSum, maxSum);
}

void Sums::add(StackLayer layer, Phase phase, Nanoseconds time)
{
    set(layer, phase, at(layer, phase) + std::clamp(time, -maxSum, maxSum));
}

void Sums::add(const Sums &other)
{
    for (const StackLayer layer : tableLayers) {
        for (std::size_t phase = 0; phase < phaseCount; ++phase)
            add(layer, toId<Phase>(phase), other.at(layer, toId<Phase>(phase)));
    }
    executions += other.executions;
}

SectionSums sumRun(const Trace &trace, const CallTree &run, const Rules &rules, ProblemList &problems)
{
    return rules.knowsEveryExecution ? sumEveryExecution(trace, run, rules, problems)
                                     : sumAsAosp(trace.spans, run, rules, problems);
}

} // namespace layerline::nnapi
