#include "model/statistics/inference_times.h"

#include "model/statistics/robust.h"
#include "model/statistics/selection.h"
#include "model/storage/sorting.h"

#include <array>
#include <numeric>
#include <random>

namespace layerline {

namespace {

// A delegate may know how long its operators took, but not when. They follow its call in the span table.
bool takeOutUnplaced(std::span<Execution> executions, const Graph &graph)
{
    const auto isPart = [&](const Execution &each) { return !each.stack && graph[each.layer].parent; };
    if (std::ranges::none_of(executions, isPart))
        return false;
    std::ranges::sort(executions, {}, &Execution::span);
    bool hasNesting = false;
    Execution *call = nullptr;
    for (Execution &execution : executions) {
        if (execution.stack) {
            call = &execution;
        } else if (call && graph[execution.layer].parent == call->layer) {
            call->own -= std::min(call->own, execution.own);
            hasNesting = execution.isEnclosed = true;
        }
    }
    return hasNesting;
}

} // namespace

[[gnu::noinline]] bool takeOutNested(std::span<Execution> executions, const Graph &graph)
{
    const auto order = [](const Execution &each) {
        return std::tuple(each.stack ? raw(*each.stack) + 1 : 0, each.time.begin, -each.time.end, each.span);
    };
    sortNearlySorted(executions,
                     [&](const Execution &one, const Execution &other) { return order(one) < order(other); });
    bool hasNesting = false;
    std::vector<std::pair<Execution *, Nanoseconds>> open; // Each with the time that it has had so far.
    Nanoseconds now = -maxTime;
    const auto advanceTo = [&](Nanoseconds time) {
        for (; !open.empty(); open.pop_back()) {
            auto &[execution, had] = open.back();
            const Nanoseconds until = std::max(now, std::min(execution->time.end, time));
            had += until - std::exchange(now, until);
            if (execution->time.end > time)
                break;
            if (had < execution->own && (!graph.hasLayers || graph[execution->layer].role == LayerRole::Container)) {
                execution->own = had;
                hasNesting = true;
            }
        }
        now = time;
    };
    for (Execution &execution : executions) {
        if (!open.empty() && open.back().first->stack != execution.stack)
            advanceTo(maxTime);
        advanceTo(execution.time.begin);
        if (execution.stack)
            open.emplace_back(&execution, 0);
    }
    advanceTo(maxTime);
    return takeOutUnplaced(executions, graph) || hasNesting;
}

InferenceSplitter::InferenceSplitter(const Trace &trace, NetworkId network)
    : m_trace(trace),
      m_network(network),
      m_scheduling(trace, network),
      m_partOfLayer(trace[network].graph->layers.size())
{
}

[[gnu::flatten]] const InferenceTimes &InferenceSplitter::split(InferenceId id)
{
    const Inference &inference = m_trace[m_network][id];
    const Graph &graph = *m_trace[m_network].graph;
    // Written in place: appending would keep the end of the list in memory.
    m_executions.resize(inference.memberCount);
    Execution *next = m_executions.data();
    Nanoseconds latestEnd = -maxTime;
    bool isSequence = true;
    const std::size_t firstMember = std::size_t{raw(inference.span)} + 1;
    m_trace.spans.forEach(firstMember, firstMember + inference.memberCount, [&](SpanId member, const Span &span) {
        // Member by member: GCC copies an optional through memory, which takes twice as long as the rest of this.
        const Site &site = m_trace[span.site];
        if (!site.executesLayerOf(m_network) || !hasDuration(span.state))
            return;
        isSequence &= std::exchange(latestEnd, span.time.end) <= span.time.begin;
        Execution &execution = *next++;
        execution.time = span.time;
        execution.own = boundedSum(span.time.duration());
        execution.span = member;
        execution.layer = *site.layer;
        if (span.state == SpanState::Complete)
            execution.stack.emplace(graph.callsAcrossThreads ? TrackId{} : span.track);
        else
            execution.stack.reset();
        execution.isEnclosed = false;
    });
    m_executions.resize(next - m_executions.data());
    m_times.hasNesting = !isSequence && takeOutNested(m_executions, graph);
    if (!isSequence)
        std::ranges::sort(m_executions, {},
                          [](const Execution &each) { return std::pair(each.time.begin, each.span); });

    const Nanoseconds lostInGaps = m_trace.machine ? takeOutPreemption(m_trace.spans[inference.span], isSequence) : 0;

    m_times.layers.resize(m_executions.size());
    std::uint32_t partCount = 0;
    Nanoseconds sum = m_times.isPreemptionSampled ? 0 : m_times.preempted;
    for (const Execution &execution : m_executions) {
        sum = boundedSum(sum, execution.own);
        std::optional<std::uint32_t> &position = m_partOfLayer[raw(execution.layer)];
        if (!position) {
            position.emplace(partCount);
            InferenceTimes::Part &first = m_times.layers[partCount++];
            first.layer = execution.layer;
            first.time = execution.own;
            first.longest = execution.span;
            continue;
        }
        InferenceTimes::Part &part = m_times.layers[*position];
        part.time = boundedSum(part.time, execution.own);
        if (execution.time.duration() > m_trace.spans.time(part.longest).duration())
            part.longest = execution.span;
    }
    m_times.layers.resize(partCount);
    for (const InferenceTimes::Part &part : m_times.layers)
        m_partOfLayer[raw(part.layer)].reset();

    m_times.latency = boundedSum(inference.latency);
    m_times.gap = std::max<Nanoseconds>(0, m_times.latency - coveredTime(m_trace.spans[inference.span]) - lostInGaps);
    m_times.profiling = std::min(m_times.profiling, m_times.gap);
    m_times.overlap = sum + m_times.gap - m_times.latency;
    return m_times;
}

// A thread writes no event while it is off its CPU, so each loss lies within one execution, or within one gap. Returns
// what was lost in gaps.
[[gnu::noinline]] Nanoseconds InferenceSplitter::takeOutPreemption(const Span &inference, bool isSequence)
{
    m_times.preempted = 0;
    m_times.offCpu.reset();
    const ThreadHistory *own = m_scheduling.threadOf(inference.track, inference.time);
    m_times.isPreemptionSampled = own && own->changes.empty();
    if (!own)
        return 0;
    if (m_times.isPreemptionSampled) {
        m_times.offCpu = m_times.preempted =
            std::min(Scheduling::waitedIn(*own, inference.time), boundedSum(inference.time.duration()));
        return 0;
    }
    Agreement agreement;
    const auto threadOf = [&](const Execution &each) {
        return each.stack ? m_trace[m_trace.spans.track(each.span)].info.thread : std::nullopt;
    };
    const Tid ownId = *m_trace[inference.track].info.thread;
    std::map<Tid, TrackId> tracks{{ownId, inference.track}};
    for (const Execution &execution : m_executions) {
        if (const std::optional<Tid> id = threadOf(execution); id == ownId)
            agreement.add(*own, execution.time.begin, maxTime);
        else if (id)
            tracks.emplace(*id, m_trace.spans.track(execution.span));
    }
    if (agreement.contrary > 0)
        return 0;
    m_times.offCpu = inference.time.duration() - (own->at(inference.time.end).ran - own->at(inference.time.begin).ran);

    Nanoseconds inGaps = 0;
    for (const auto &[id, track] : tracks) {
        const ThreadHistory *thread = m_scheduling.threadOf(track, inference.time);
        if (!thread)
            continue;
        for (const auto &[loss, cpu] : Scheduling::lossesIn(*thread, inference.time)) {
            constexpr std::size_t mostOpen = 1024;
            const Nanoseconds middle = std::midpoint(loss.begin, loss.end);
            const std::span begun(m_executions.begin(),
                                  std::ranges::upper_bound(m_executions, middle, {},
                                                           [](const Execution &each) { return each.time.begin; }));
            const std::span recent = begun.last(std::min(begun.size(), isSequence ? 1 : mostOpen));
            const auto holder = std::find_if(recent.rbegin(), recent.rend(), [&, wanted = id](const Execution &each) {
                return each.time.end > middle && threadOf(each) == wanted;
            });
            const Nanoseconds lost = holder != recent.rend() ? std::min(holder->own, loss.duration())
                                     : thread == own         ? boundedSum(loss.duration())
                                                             : 0;
            if (holder != recent.rend())
                holder->own -= lost;
            else
                inGaps = boundedSum(inGaps, lost);
            m_times.preempted = boundedSum(m_times.preempted, lost);
        }
    }
    return inGaps;
}

Nanoseconds InferenceSplitter::coveredTime(const Span &inference)
{
    const TimeRange whole = inference.time;
    const ColumnView<Nanoseconds> &handOvers = m_trace[inference.track].handOvers;
    std::size_t nextHandOver = handOvers.partitionPoint([&](Nanoseconds time) { return time < whole.begin; });
    const auto timeOf = [&](std::size_t row) { return row < handOvers.endRow() ? handOvers[row] : INT64_MAX; };
    Nanoseconds handOverTime = timeOf(nextHandOver);
    Nanoseconds covered = 0;
    Nanoseconds reached = whole.begin;
    Pause longest;
    bool areAllPlaced = true;
    m_times.handOvers = 0;
    const Nanoseconds most = m_trace[m_network].info.mostRecordingTime;
    m_pauses.clear();
    std::array<Nanoseconds, 2> atEnds{};
    const auto pause = [&](Nanoseconds end, const Execution *before) {
        if (handOverTime <= reached) {
            while (handOverTime <= reached)
                handOverTime = timeOf(++nextHandOver);
            m_times.handOvers += end - reached;
            return;
        }
        if (!before || reached <= whole.begin)
            atEnds[before ? 0 : 1] += end - reached;
        else if (most > 0)
            m_pauses.push_back(end - reached);
        if (end - reached > longest.time.duration())
            longest = {{reached, end}, before ? std::optional(before->layer) : std::nullopt};
    };
    for (const Execution &execution : m_executions) {
        if (execution.isEnclosed)
            continue;
        if (!execution.stack) {
            covered = boundedSum(covered, execution.own);
            areAllPlaced = false;
            continue;
        }
        const Nanoseconds begin = std::clamp(execution.time.begin, reached, whole.end);
        pause(begin, &execution);
        reached = std::clamp(execution.time.end, begin, whole.end);
        covered = boundedSum(covered, reached - begin);
    }
    pause(whole.end, nullptr);
    m_times.longestPause = areAllPlaced && longest.time.duration() > 0 ? std::optional(longest) : std::nullopt;

    // Recording takes about the same short time between any two layers, and before the first and after the last.
    m_times.profiling = m_times.handOvers;
    if (const Nanoseconds usual = m_pauses.empty() || !areAllPlaced ? 0 : medianOfTimes(m_pauses); usual <= most) {
        for (const Nanoseconds each : m_pauses)
            m_times.profiling += std::min(each, 3 * usual);
        for (const Nanoseconds each : atEnds)
            m_times.profiling += std::min(each, 3 * usual);
    }
    return covered;
}

std::vector<InferenceId> sampleInferences(const Network &network, InferenceRange range, std::size_t spanBudget,
                                          std::optional<StringId> shapes)
{
    constexpr std::size_t fewest = 25;
    constexpr std::size_t most = 5000;
    const auto all = range.rowsIn(network);
    const auto hasShapes = [&](std::size_t row) { return network.inferences[row].shapes == shapes; };
    const std::vector<std::size_t> chosen =
        shapes ? toVector(all | std::views::filter(hasShapes)) : std::vector<std::size_t>();
    const auto rows = std::views::iota(std::size_t{0}, shapes ? chosen.size() : std::size_t(all.size())) |
                      std::views::transform([&](std::size_t at) { return shapes ? chosen[at] : all.front() + at; });
    if (rows.empty())
        return {};
    // Not the rows that they stretch over, which other networks may fill.
    const std::size_t glanced = std::min<std::size_t>(rows.size(), fewest);
    std::size_t spans = 0;
    for (std::size_t at = 0; at < glanced; ++at)
        spans += network.inferences[rows[at * rows.size() / glanced]].memberCount;
    const std::size_t spansEach = spans / glanced + 1;
    const std::size_t count = std::min<std::size_t>(rows.size(), std::clamp(spanBudget / spansEach, fewest, most));

    // One from each equal stretch, but not at a fixed stride, which could fall in step with a periodic stall.
    std::minstd_rand random;
    std::vector<InferenceId> sample;
    for (std::size_t stretch = 0; stretch < count; ++stretch) {
        const std::size_t first = stretch * rows.size() / count;
        const std::size_t end = (stretch + 1) * rows.size() / count;
        sample.push_back(toId<InferenceId>(rows[first + random() % (end - first)]));
    }
    return sample;
}

UsualTimes usualTimes(const Trace &trace, const NetworkStatistics &statistics, const std::stop_token &stop,
                      std::optional<StringId> shapes)
{
    constexpr std::size_t spanBudget = 1 << 18;
    const Network &network = trace[statistics.network];
    const std::size_t layerCount = network.graph->layers.size();
    const std::vector<InferenceId> sample = sampleInferences(network, statistics.range, spanBudget, shapes);

    std::vector<std::vector<Nanoseconds>> times(layerCount);
    std::vector<std::pair<Nanoseconds, InferenceId>> gaps;
    std::vector<InferenceTimes> wholes; // Without their layers.
    std::vector<Scheduling::Pace> paces;
    wholes.reserve(sample.size());
    bool hasNesting = false;
    InferenceSplitter splitter(trace, statistics.network);
    for (const InferenceId id : sample) {
        if (stop.stop_requested())
            break;
        const InferenceTimes &split = splitter.split(id);
        for (const InferenceTimes::Part &part : split.layers) {
            constexpr std::size_t firstRoom = 32;
            times[raw(part.layer)].reserve(firstRoom);
            times[raw(part.layer)].push_back(part.time);
        }
        gaps.emplace_back(split.gap - split.profiling, id);
        wholes.push_back({split.latency,
                          {},
                          split.gap,
                          split.profiling,
                          split.handOvers,
                          split.overlap,
                          split.isPreemptionSampled ? 0 : split.preempted});
        hasNesting = hasNesting || split.hasNesting || wholes.back().preempted > 0;
        const Span whole = trace.spans[network[id].span];
        if (const auto pace = splitter.scheduling().paceIn(whole.track, whole.time))
            paces.push_back(*pace);
    }

    UsualTimes usual{.network = statistics.network};
    usual.inferenceCount = !network.graph->hasTimeline ? std::max<std::uint64_t>(network.info.reportedInferences(), 1)
                           : statistics.latency        ? statistics.latency->count
                                                       : 0;
    usual.latency = statistics.latency ? boundedSum(statistics.latency->typical()) : 0;
    if (!gaps.empty()) {
        const auto each = [&](Nanoseconds InferenceTimes::*part) {
            return toVector(wholes | std::views::transform(part));
        };
        const auto median = [&](Nanoseconds InferenceTimes::*part) {
            std::vector<Nanoseconds> values = each(part);
            return medianOfTimes(values);
        };
        const auto sum = [&](Nanoseconds InferenceTimes::*part) {
            const std::vector<Nanoseconds> values = each(part);
            return static_cast<double>(std::accumulate(values.begin(), values.end(), Nanoseconds{0}, saturatingAdd));
        };
        const double all = std::max(sum(&InferenceTimes::latency), 1.0);
        usual.latency = shapes ? median(&InferenceTimes::latency) : usual.latency;
        usual.gap = median(&InferenceTimes::gap);
        usual.profiling = median(&InferenceTimes::profiling);
        usual.overlap = median(&InferenceTimes::overlap);
        usual.preempted = median(&InferenceTimes::preempted);
        std::ranges::sort(paces, {}, &Scheduling::Pace::speed);
        if (!paces.empty())
            usual.pace = paces[paces.size() / 2];
        usual.withUsualGap = medianOf(gaps).second;
        usual.withLongGap = percentileOf(gaps, 75).second;
        usual.profilingShare = sum(&InferenceTimes::profiling) / all;
        usual.handOverShare = sum(&InferenceTimes::handOvers) / all;
        usual.gapShare = sum(&InferenceTimes::gap) / all - usual.profilingShare;
    }
    for (const LayerId id : network.graph->ids()) {
        const std::optional<Distribution> &durations = statistics[id].durations;
        std::vector<Nanoseconds> &own = times[raw(id)];
        const bool runsOnceEach = durations && durations->count == usual.inferenceCount &&
                                  own.size() == sample.size() && !hasNesting && !shapes;
        Nanoseconds median = durations ? boundedSum(durations->typical()) : 0;
        if (!runsOnceEach && !own.empty())
            median = medianOfTimes(own);
        usual.medians.push_back(median);
        usual.costs.push_back(sample.empty()
                                  ? boundedSum(statistics[id].self) /
                                        std::max<Nanoseconds>(static_cast<Nanoseconds>(usual.inferenceCount), 1)
                                  : scaledTime(median, ratioOf(std::ssize(own), std::ssize(sample))));
        usual.layerCost = boundedSum(usual.layerCost, usual.costs.back());
    }
    return usual;
}

} // namespace layerline
