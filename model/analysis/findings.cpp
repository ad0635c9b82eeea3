#include "model/analysis/findings.h"

#include "model/analysis/explanation.h"
#include "model/graph/structure.h"
#include "model/graph/wording.h"
#include "model/statistics/latency.h"
#include "model/statistics/robust.h"
#include "model/storage/halves.h"

#include <fmt/core.h>

#include <map>

namespace layerline {
namespace {

constexpr std::string_view referenceBackendName = "CpuRef";

// Runtimes fall back towards the CPU, and last of all to the reference code.
int preferenceFor(std::string_view backend)
{
    if (backend == referenceBackendName)
        return 0;
    return backend.starts_with("Cpu") || backend.starts_with("CPU") || backend.starts_with("cpu") ? 1 : 2;
}

std::optional<std::string_view> fallbackReason(const Layer &layer)
{
    const auto found = std::ranges::find(layer.attributes, "fallback", &Attribute::key);
    return found == layer.attributes.end() ? std::nullopt : std::optional<std::string_view>(found->value);
}

// ONNX gives a depthwise convolution no type of its own, though its rate is a fraction of the others'. Its weights
// are [channels, 1, size, size].
std::string kindOf(const Operation &operation)
{
    const auto isDepthwise = [&](const TensorInfo &weights) {
        const std::vector<std::int64_t> &input = operation.inputs.front().shape;
        const std::vector<std::int64_t> &shape = weights.shape;
        return input.size() == 4 && shape.size() == 4 && input[1] > 1 && shape[0] == input[1] && shape[1] == 1 &&
               shape[2] == shape[3];
    };
    return (std::ranges::any_of(operation.inputs | std::views::drop(1), isDepthwise) ? "depthwise " : "") +
           operation.type;
}

std::string_view verbFor(std::size_t count, std::string_view singular, std::string_view plural)
{
    return count == 1 ? singular : plural;
}

class Examiner
{
public:
    Examiner(const Trace &trace, const NetworkStatistics &statistics, const UsualTimes &usual)
        : m_trace(trace),
          m_network(trace[statistics.network]),
          m_graph(*m_network.graph),
          m_statistics(statistics),
          m_usual(usual),
          m_isCopy(insertedCopies(m_graph))
    {
        for (const LayerId id : m_graph.ids()) {
            if (statistics[id].durations)
                m_byCost.push_back(id);
        }
        std::ranges::stable_sort(m_byCost, std::greater(), [&](LayerId id) { return usual.cost(id); });
    }

    std::vector<Finding> run(const std::stop_token &stop)
    {
        if (m_usual.layerCost > 0) {
            checkHotLayers();
            checkBackends();
            checkCopies();
            checkGaps();
            checkRates();
            checkCriticalPath();
        }
        if (m_statistics.latency && !stop.stop_requested()) {
            const auto warmUp = findWarmUp(m_network);
            const auto change = findSpeedChange(m_network, m_statistics.range);
            if (warmUp && raw(m_statistics.range.first) < warmUp->count)
                reportWarmUp(*warmUp);
            if (change)
                reportSpeedChange(*change);
            if (!stop.stop_requested())
                checkOutliers(change);
        }
        return std::move(m_findings);
    }

private:
    void add(Finding found)
    {
        found.network = m_statistics.network;
        m_findings.push_back(std::move(found));
    }

    Nanoseconds overAll(Nanoseconds each) const
    {
        return scaledTime(each, static_cast<double>(std::max<std::uint64_t>(m_usual.inferenceCount, 1)));
    }

    Nanoseconds costOf(std::span<const LayerId> layers) const
    {
        Nanoseconds cost = 0;
        for (const LayerId id : layers)
            cost = boundedSum(cost, m_usual.cost(id));
        return cost;
    }

    bool hasLayers() const { return m_graph.hasLayers; }

    std::string shareOf(Nanoseconds cost) const { return formatPercent(ratioOf(cost, m_usual.layerCost)); }

    std::string describeCost(Nanoseconds cost) const
    {
        return fmt::format("{} of the {} that {} take{}", formatDuration(cost), formatDuration(m_usual.layerCost),
                           hasLayers() ? "layers" : "spans",
                           m_usual.inferenceCount > 0 ? " in a typical inference"
                                                      : ", not counting nested spans twice");
    }

    void checkHotLayers()
    {
        const std::size_t most = std::min(m_byCost.size() / 2, std::max<std::size_t>(10, m_byCost.size() / 20));
        std::vector<LayerId> hot;
        Nanoseconds cost = 0;
        const auto takeNext = [&] {
            hot.push_back(m_byCost[hot.size()]);
            cost = boundedSum(cost, m_usual.cost(hot.back()));
        };
        while (hot.size() < most && cost <= m_usual.layerCost / 2)
            takeNext();
        if (cost <= m_usual.layerCost / 2)
            return;
        // The line is not drawn between layers that cost about the same.
        const Nanoseconds nearlyAsHot = scaledTime(m_usual.cost(hot.back()), 0.9);
        while (hot.size() < most && m_usual.cost(m_byCost[hot.size()]) >= nearlyAsHot)
            takeNext();
        if (ratioOf(cost, m_usual.layerCost) < 2 * ratioOf(std::ssize(hot), std::ssize(m_byCost)))
            return;
        add({.kind = finding::hotLayers,
             .headline = fmt::format("{} of {} {} {} of the time", hot.size(),
                                     formatCount(m_byCost.size(), hasLayers() ? "layer" : "span name"),
                                     verbFor(hot.size(), "takes", "take"), shareOf(cost)),
             .evidence = fmt::format("{}: {}.", mention(m_graph, hot), describeCost(cost)),
             .atStake = overAll(cost),
             .layers = hot});
    }

    void checkBackends()
    {
        std::map<std::string_view, std::vector<LayerId>> byBackend;
        for (const LayerId id : m_byCost) {
            if (m_graph[id].backend && !m_isCopy[raw(id)])
                byBackend[*m_graph[id].backend].push_back(id);
        }
        if (byBackend.empty() || !hasLayers())
            return;
        const std::string_view main = std::ranges::max_element(byBackend, {}, [](const auto &entry) {
                                          return std::pair(preferenceFor(entry.first), entry.second.size());
                                      })->first;
        if (main == referenceBackendName) {
            const Nanoseconds cost = costOf(byBackend[main]);
            add({.kind = finding::referenceBackend,
                 .headline = "The whole network runs on CpuRef",
                 .evidence = fmt::format("That backend is written to be correct, not fast, and its {} {} {}. CpuAcc "
                                         "and GpuAcc are the optimised ones.",
                                         formatCount(byBackend[main].size(), "layer"),
                                         verbFor(byBackend[main].size(), "takes", "take"), formatDuration(cost)),
                 .atStake = overAll(cost),
                 .layers = byBackend[main]});
        }
        for (auto &[backend, layers] : byBackend) {
            if (backend == main)
                std::erase_if(layers, [&](LayerId id) { return !fallbackReason(m_graph[id]); });
            if (!layers.empty())
                reportFallback(layers, backend, main);
        }
    }

    void reportFallback(const std::vector<LayerId> &layers, std::string_view backend, std::string_view main)
    {
        const Nanoseconds cost = costOf(layers);
        std::string evidence = fmt::format("{}: {} ({}).", mention(m_graph, layers), describeCost(cost), shareOf(cost));
        const auto explained =
            std::ranges::find_if(layers, [&](LayerId id) { return fallbackReason(m_graph[id]).has_value(); });
        if (explained != layers.end()) {
            evidence += fmt::format(" The reason given for {}: {}", mention(m_graph, *explained),
                                    shortened(*fallbackReason(m_graph[*explained]), 300));
        }
        const std::string count = formatCount(layers.size(), "layer");
        add({.kind = finding::fallback,
             .headline = backend == main ? fmt::format("{} fell back to {}", count, backend)
                                         : fmt::format("{} {} on {} instead of {}", count,
                                                       verbFor(layers.size(), "runs", "run"), backend, main),
             .evidence = std::move(evidence),
             .atStake = overAll(cost),
             .layers = layers});
    }

    void checkCopies()
    {
        const auto isCopy = [&](LayerId id) { return m_isCopy[raw(id)]; };
        const auto costliest = std::ranges::find_if(m_byCost, isCopy);
        if (costliest == m_byCost.end())
            return;
        const std::vector<LayerId> copies = toVector(m_graph.ids() | std::views::filter(isCopy));
        const Nanoseconds cost = costOf(copies);
        add({.kind = finding::backendCopies,
             .headline = fmt::format("{} inserted {} {} of the time", formatCount(copies.size()),
                                     verbFor(copies.size(), "copy or conversion takes", "copies and conversions take"),
                                     shareOf(cost)),
             .evidence = fmt::format(
                 "Moving tensors between backends or precisions costs {}. The costliest is {}, at {}.",
                 describeCost(cost), mention(m_graph, *costliest), formatDuration(m_usual.cost(*costliest))),
             .atStake = overAll(cost),
             .layers = copies});
    }

    void checkGaps()
    {
        if (!m_usual.withUsualGap)
            return;
        constexpr double largeShare = 0.15;
        const auto isLarge = [&](Nanoseconds gap) { return gap > 0 && ratioOf(gap, m_usual.latency) >= largeShare; };
        const bool isUsual = isLarge(m_usual.gap);
        const InferenceId example = isUsual ? *m_usual.withUsualGap : *m_usual.withLongGap;
        InferenceSplitter splitter(m_trace, m_statistics.network);
        const InferenceTimes &times = splitter.split(example);
        Finding found{.kind = finding::gaps, .inferences = InferenceRange::only(example)};
        if (isUsual) {
            found.headline = fmt::format("{} of an inference belongs to no layer",
                                         formatPercent(ratioOf(m_usual.gap, m_usual.latency)));
            found.evidence = fmt::format("No layer runs for {} of the median {}.", formatDuration(m_usual.gap),
                                         formatDuration(m_usual.latency));
            found.atStake = overAll(m_usual.gap);
        } else if (isLarge(times.gap - m_usual.gap) && m_usual.gapShare >= largeShare) {
            found.headline = fmt::format("{} of all latency belongs to no layer", formatPercent(m_usual.gapShare));
            found.evidence = fmt::format("In a quarter of the inferences no layer runs for {} or more, against the "
                                         "usual {}.",
                                         formatDuration(times.gap), formatDuration(m_usual.gap));
            found.atStake = scaledTime(m_statistics.latency->total, m_usual.gapShare);
        } else {
            return;
        }
        if (const auto &pause = times.longestPause) {
            found.evidence +=
                fmt::format(" In {} the longest gap is {}.", mention(example), describePause(m_graph, *pause));
            if (pause->before)
                found.layers = {*pause->before};
        }
        add(std::move(found));
    }

    double rateOf(LayerId id) const { return *macRate(m_graph[id], m_statistics[id]); }

    void checkRates()
    {
        std::map<std::pair<std::string, std::optional<std::string>>, std::vector<LayerId>> byKind;
        for (const LayerId id : m_byCost) {
            if (macRate(m_graph[id], m_statistics[id]))
                byKind[{kindOf(*m_graph[id].operation), m_graph[id].backend}].push_back(id);
        }
        for (const auto &[kind, layers] : byKind) {
            if (layers.size() >= 3)
                checkRatesOfKind(kind.first, layers);
        }
    }

    void checkRatesOfKind(std::string_view type, const std::vector<LayerId> &layers)
    {
        const double usualRate =
            medianOf(toVector(layers | std::views::transform([&](LayerId id) { return rateOf(id); })));
        std::vector<LayerId> slow;
        Nanoseconds saving = 0;
        for (const LayerId id : layers) {
            // A tiny layer is all overhead, and has a low rate whatever is done to it.
            const Nanoseconds own = scaledTime(m_usual.cost(id), 1 - rateOf(id) / usualRate);
            if (rateOf(id) < usualRate / 3 && own >= m_usual.layerCost / 100) {
                slow.push_back(id);
                saving = boundedSum(saving, own);
            }
        }
        if (slow.empty())
            return;
        add({.kind = finding::lowRate,
             .headline = fmt::format("{} of {} {} layers {} far below the rate of the others", slow.size(),
                                     formatCount(layers.size()), type, verbFor(slow.size(), "runs", "run")),
             .evidence = fmt::format("{} does {}, against a median of {}. At that rate, {} would save {}.",
                                     mention(m_graph, slow.front()), formatQuantity(rateOf(slow.front()), "MAC/s"),
                                     formatQuantity(usualRate, "MAC/s"), verbFor(slow.size(), "it", "they"),
                                     describeCost(saving)),
             .atStake = overAll(saving),
             .layers = slow});
    }

    void checkCriticalPath()
    {
        const auto path = findCriticalPath(m_graph, m_usual.costs);
        if (!path || m_usual.inferenceCount == 0)
            return;
        const Nanoseconds gain = m_usual.layerCost - m_usual.overlap - path->time;
        if (gain <= m_usual.latency / 20)
            return;
        add({.kind = finding::criticalPath,
             .headline = fmt::format("Running branches in parallel could gain at most {}",
                                     formatPercent(ratioOf(gain, std::max(m_usual.latency, m_usual.layerCost)))),
             .evidence =
                 fmt::format("The critical path of {} takes {}, so at most {} an inference could be saved.",
                             formatCount(path->layers.size(), "layer"), describeCost(path->time), formatDuration(gain)),
             .atStake = overAll(gain),
             .layers = path->layers});
    }

    void reportWarmUp(const WarmUp &warmUp)
    {
        const Nanoseconds first = m_network.inferences[0].latency;
        add({.kind = finding::warmUp,
             .headline = warmUp.count == 1 ? "The first inference is warm-up"
                                           : fmt::format("The first {} inferences are warm-up", warmUp.count),
             .evidence = fmt::format("The first takes {}, {} the {} of later ones. Warm-up costs {} in all.",
                                     formatDuration(first), formatRatio(ratioOf(first, warmUp.steady)),
                                     formatDuration(warmUp.steady), formatDuration(warmUp.excess)),
             .atStake = warmUp.excess,
             .inferences = InferenceRange{.end = InferenceId{warmUp.count}}});
    }

    void reportSpeedChange(const SpeedChange &change)
    {
        const auto rows = m_statistics.range.rowsIn(m_network);
        const std::size_t countAfter = rows.back() + 1 - raw(change.first);
        const bool slowed = change.after > change.before;
        const Nanoseconds began = m_trace.spans.time(m_network[change.first].span).begin - m_trace.extent.begin;
        add({.kind = finding::speedChange,
             .headline = fmt::format("The network {} {} {}", slowed ? "slowed down" : "sped up",
                                     change.isGradual ? "gradually from about" : "at", mention(change.first)),
             .evidence = fmt::format("From {} into the capture, the median latency went from {} to {} ({}) and stayed "
                                     "there.{}",
                                     formatDuration(began), formatDuration(change.before), formatDuration(change.after),
                                     formatRatio(ratioOf(change.after, change.before)),
                                     slowed ? " Throttling or another load can do this." : ""),
             .atStake = scaledTime(std::abs(change.after - change.before),
                                   static_cast<double>(slowed ? countAfter : rows.size() - countAfter)),
             .inferences = InferenceRange{change.first, toId<InferenceId>(rows.back() + 1)}});
    }

    void checkOutliers(const std::optional<SpeedChange> &change)
    {
        const std::vector<InferenceId> outliers = findOutliers(m_network, m_statistics.range, change);
        Nanoseconds excess = 0;
        for (const InferenceId id : outliers) {
            const Nanoseconds level = !change ? m_usual.latency : id < change->first ? change->before : change->after;
            excess = boundedSum(excess, std::max<Nanoseconds>(0, m_network[id].latency - level));
        }
        if (excess <= m_statistics.latency->total / 20)
            return;
        const InferenceId worst = std::ranges::max(outliers, {}, [&](InferenceId id) { return m_network[id].latency; });
        const Explanation why = explainInference(m_trace, m_usual, worst);
        add({.kind = finding::outliers,
             .headline = fmt::format("{} of {} {} far slower than the rest", formatCount(outliers.size()),
                                     formatCount(m_statistics.latency->count, "inference"),
                                     verbFor(outliers.size(), "is", "are")),
             .evidence =
                 fmt::format("The excess is {}, {} of all latency. The slowest is {}, at {}. {}",
                             formatDuration(excess), formatPercent(ratioOf(excess, m_statistics.latency->total)),
                             mention(worst), formatDuration(why.latency), describeCause(m_trace, why)),
             .atStake = excess,
             .layers = why.cause == Cause::OneLayer ? std::vector{why.layers.front().layer} : std::vector<LayerId>(),
             .inferences = InferenceRange::only(worst)});
    }

    const Trace &m_trace;
    const Network &m_network;
    const Graph &m_graph;
    const NetworkStatistics &m_statistics;
    const UsualTimes &m_usual;
    std::vector<bool> m_isCopy;
    std::vector<LayerId> m_byCost; // The layers that ran.
    std::vector<Finding> m_findings;
};

std::vector<Finding> ranked(std::vector<Finding> findings)
{
    std::ranges::stable_sort(findings, std::greater(), &Finding::atStake);
    return findings;
}

} // namespace

std::vector<Finding> computeFindings(const Trace &trace, const NetworkStatistics &statistics, const UsualTimes &usual,
                                     const std::stop_token &stop)
{
    return ranked(Examiner(trace, statistics, usual).run(stop));
}

std::vector<Finding> computeFindings(const Trace &trace, std::span<const NetworkStatistics> networks,
                                     const std::stop_token &stop)
{
    std::vector<std::vector<Finding>> byNetwork(networks.size());
    inHalves(networks.size(), trace.spans.size() >= fewestSpansForTwoThreads, [&](std::size_t first, std::size_t end) {
        for (std::size_t at = first; at < end; ++at)
            byNetwork[at] = Examiner(trace, networks[at], usualTimes(trace, networks[at], stop)).run(stop);
    });
    return ranked(toVector(byNetwork | std::views::join));
}

} // namespace layerline
