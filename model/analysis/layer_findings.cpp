#include "model/analysis/findings.h"

#include "model/analysis/explanation.h"
#include "model/analysis/summary.h"
#include "model/graph/wording.h"
#include "model/statistics/robust.h"

#include <fmt/format.h>

#include <map>

namespace layerline {
namespace {

constexpr double largeShare = 0.15; // Of the latency, outside the layers.

bool isMovingData(const Layer &layer)
{
    return layer.role == LayerRole::Copy || layer.role == LayerRole::Wait;
}

// Has a rule for each kind of finding about layers, and keeps what they find.
class LayerRules
{
public:
    explicit LayerRules(const Summary &summary)
        : m_summary(summary),
          m_trace(*summary.trace),
          m_network(summary.network()),
          m_graph(summary.graph()),
          m_statistics(summary.statistics),
          m_usual(summary.usual)
    {
        for (const LayerId id : m_graph.ids()) {
            if (m_statistics[id].durations)
                m_byCost.push_back(id);
        }
        std::ranges::stable_sort(m_byCost, std::greater(), [&](LayerId id) { return m_usual.cost(id); });
    }

    std::vector<Finding> apply()
    {
        if (!m_summary.canBlameLayers()) {
            reportLaunchTimes();
            checkBackends();
        } else if (m_usual.layerCost > 0) {
            checkHotLayers();
            checkBackends();
            checkCopies();
            checkConversions();
            checkGaps();
            checkUnaccountedTime();
            checkProfilingCost();
            checkRates();
            checkCriticalPath();
        }
        return std::move(m_findings);
    }

private:
    void add(Finding found)
    {
        found.unit = m_graph.costUnit;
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

    std::string shareOf(Nanoseconds cost) const { return formatPercent(ratioOf(cost, m_usual.layerCost)); }

    std::string describeCost(Nanoseconds cost) const
    {
        return fmt::format("{} of the {} that {} take{}", m_summary.format(cost), m_summary.format(m_usual.layerCost),
                           m_graph.hasLayers ? "layers" : "spans",
                           m_usual.inferenceCount > 0 ? " in a typical inference"
                                                      : ", not counting nested spans twice");
    }

    void reportLaunchTimes()
    {
        add({.kind = finding::launchTimes,
             .headline = "This file cannot say which layer is slow",
             .evidence =
                 fmt::format("It times only the sending of work to the device, not the work. The latency is real. {}",
                             m_network.info.onLaunchTiming),
             .atStake = m_statistics.latency ? m_statistics.latency->total : m_statistics.layerTotal});
    }

    void checkHotLayers()
    {
        // Spans that cover little of an inference cannot say where its time goes.
        if (!m_graph.hasLayers && m_usual.layerCost < m_usual.latency / 2)
            return;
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
             .headline =
                 fmt::format("{} of {} {} {} of the time", hot.size(), formatCount(m_byCost.size(), m_graph.noun()),
                             verbFor(hot.size(), "takes", "take"), shareOf(cost)),
             .evidence = fmt::format("{}: {}.", mention(m_graph, hot), describeCost(cost)),
             .advice =
                 m_graph.hasLayers ? "Start there: try a lower precision, fewer channels or another backend." : "",
             .atStake = overAll(cost),
             .layers = hot});
    }

    void checkBackends()
    {
        std::map<std::string_view, std::vector<LayerId>> byBackend;
        for (const LayerId id : m_byCost) {
            if (m_graph[id].backend && !isMovingData(m_graph[id]))
                byBackend[*m_graph[id].backend].push_back(id);
        }
        for (const LayerId id : m_graph.ids()) {
            if (m_graph.isEstimate && m_graph[id].backend && m_graph[id].fallbackReason)
                byBackend[*m_graph[id].backend].push_back(id);
        }
        if (byBackend.empty() || !m_graph.hasLayers)
            return;
        const auto rankOf = [&](const auto &entry) {
            return std::pair(m_graph[entry.second.front()].backendClass, entry.second.size());
        };
        const auto &[main, onMain] = *std::ranges::max_element(byBackend, {}, rankOf);
        const BackendClass best = m_graph[onMain.front()].backendClass;
        if (best == BackendClass::Reference) {
            const Nanoseconds cost = costOf(onMain);
            add({.kind = finding::referenceBackend,
                 .headline = fmt::format("The whole network runs on {}", main),
                 .evidence =
                     fmt::format("That backend is written to be correct, not fast. It takes {} an inference. {}",
                                 m_summary.format(cost), m_network.info.onReferenceBackend),
                 .advice = "Load the network on an optimised backend before tuning any layer.",
                 .atStake = overAll(cost),
                 .layers = onMain});
        }
        if (m_network.info.hasUnlistedFallback) {
            add({.kind = finding::fallback,
                 .headline = fmt::format("Some operators run on the CPU instead of {}", main),
                 .evidence = fmt::format("The file neither lists nor costs them, so an inference takes longer than it "
                                         "says. The rest runs as {}.",
                                         formatCount(m_network.info.partitions.value_or(1), "partition")),
                 .advice = "The compiler's warnings name each one, with the reason."});
        }
        // Where delegates share out the graph, the reader has marked all that none of them took.
        const auto fellBack = [&](LayerId id) {
            const Layer &layer = m_graph[id];
            return layer.fallbackReason || (layer.backendClass < best && layer.role != LayerRole::Boundary &&
                                            layer.role != LayerRole::Container && !m_network.info.partitions);
        };
        const auto isDelegate = [&](const auto &entry) {
            return m_graph[entry.second.front()].backendClass > BackendClass::Cpu && !fellBack(entry.second.front());
        };
        const auto delegates = m_network.info.partitions ? std::ranges::count_if(byBackend, isDelegate) : 0;
        for (const auto &[backend, all] : byBackend) {
            if (const std::vector<LayerId> layers = toVector(all | std::views::filter(fellBack)); !layers.empty())
                reportFallback(layers, backend, delegates > 1 ? "a delegate" : main);
        }
    }

    void reportFallback(const std::vector<LayerId> &layers, std::string_view backend, std::string_view main)
    {
        const Nanoseconds cost = costOf(layers);
        std::string evidence =
            mention(m_graph, layers) + (m_graph.isEstimate ? ". The estimate leaves out what that costs."
                                        : m_summary.canBlameLayers()
                                            ? fmt::format(": {} ({}).", describeCost(cost), shareOf(cost))
                                            : ".");
        const auto explained =
            std::ranges::find_if(layers, [&](LayerId id) { return !m_graph[id].fallbackReason.value_or("").empty(); });
        if (explained != layers.end()) {
            evidence += fmt::format(" The reason given for {}: {}", mention(m_graph, *explained),
                                    shortened(*m_graph[*explained].fallbackReason, 300));
        }
        if (const std::optional<std::uint32_t> partitions = m_network.info.partitions)
            evidence +=
                fmt::format(" The rest of the graph runs as {}.", formatCount(*partitions, "delegated partition"));
        const std::string count = formatCount(layers.size(), "layer");
        add({.kind = finding::fallback,
             .headline = backend == main ? fmt::format("{} fell back to {}", count, backend)
                                         : fmt::format("{} {} on {} instead of {}", count,
                                                       verbFor(layers.size(), "runs", "run"), backend, main),
             .evidence = std::move(evidence),
             .advice =
                 fmt::format("Replace {} with what {} supports, in type, shape and precision.",
                             verbFor(layers.size(), "it", "them"), backend == main ? "the preferred backend" : main),
             .atStake = overAll(cost),
             .layers = layers});
    }

    void checkCopies()
    {
        const auto isCopy = [&](LayerId id) { return m_graph[id].role == LayerRole::Copy; };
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
                 describeCost(cost), mention(m_graph, *costliest), m_summary.format(m_usual.cost(*costliest))),
             .advice = "Keep neighbouring layers on one backend, even a slower one.",
             .atStake = overAll(cost),
             .layers = copies});
    }

    void checkConversions()
    {
        const auto converts = [&](LayerId id) { return m_graph[id].role == LayerRole::Conversion; };
        const std::vector<LayerId> layers = toVector(m_byCost | std::views::filter(converts));
        const Nanoseconds cost = costOf(layers);
        if (cost <= m_usual.layerCost / 10)
            return;
        add({.kind = finding::conversions,
             .headline = fmt::format("Quantising, casting and reordering take {} of the time", shareOf(cost)),
             .evidence = fmt::format("{}: {}.", mention(m_graph, layers), describeCost(cost)),
             .advice = "Keep neighbouring layers in one precision and layout.",
             .atStake = overAll(cost),
             .layers = layers});
    }

    void checkProfilingCost()
    {
        if (m_usual.profilingShare < largeShare)
            return;
        const bool isHandOver = m_usual.handOverShare >= m_usual.profilingShare / 2;
        add({.kind = finding::profilingCost,
             .headline =
                 fmt::format("{} of all latency is the cost of profiling", formatPercent(m_usual.profilingShare)),
             .evidence = (isHandOver ? "Whenever its buffer is full, the profiler stops the inference to pass it on."
                                     : fmt::format("Recording and starting each layer takes a moment, which adds up to "
                                                   "{} in a typical inference.",
                                                   formatDuration(m_usual.profiling))),
             .advice = "Take the latency from a run without profiling.",
             .atStake = scaledTime(m_statistics.latency->total, m_usual.profilingShare)});
    }

    void checkGaps()
    {
        // A device's kernels leave the host waiting, and the names of spans need not cover anything.
        if (!m_usual.withUsualGap || m_network.info.timing != Timing::Execution || !m_graph.hasLayers)
            return;
        const auto isLarge = [&](Nanoseconds gap) { return gap > 0 && ratioOf(gap, m_usual.latency) >= largeShare; };
        InferenceSplitter splitter(m_trace, m_statistics.network);
        const auto gapIn = [&](InferenceId id) {
            const InferenceTimes &times = splitter.split(id);
            return times.gap - times.profiling;
        };
        const Nanoseconds usualGap = gapIn(*m_usual.withUsualGap);
        const Nanoseconds longGap = gapIn(*m_usual.withLongGap);
        const bool isUsual = isLarge(usualGap);
        const InferenceId example = isUsual ? *m_usual.withUsualGap : *m_usual.withLongGap;
        Finding found{.kind = finding::gaps,
                      .advice = "Look at what the thread does in the longest gap.",
                      .inferences = InferenceRange::only(example)};
        if (isUsual) {
            found.headline = fmt::format("{} of an inference belongs to no layer",
                                         formatPercent(ratioOf(usualGap, m_usual.latency)));
            found.evidence = fmt::format("No layer runs for {} of the median {}.", formatDuration(usualGap),
                                         formatDuration(m_usual.latency));
            found.atStake = overAll(usualGap);
        } else if (isLarge(longGap - usualGap) && m_usual.gapShare >= largeShare) {
            found.headline = fmt::format("{} of all latency belongs to no layer", formatPercent(m_usual.gapShare));
            found.evidence = fmt::format("In a quarter of the inferences no layer runs for {} or more, against the "
                                         "usual {}.",
                                         formatDuration(longGap), formatDuration(usualGap));
            found.atStake = scaledTime(m_statistics.latency->total, m_usual.gapShare);
        } else {
            return;
        }
        if (const auto &pause = splitter.split(example).longestPause) {
            found.evidence +=
                fmt::format(" In {} the longest gap is {}.", mention(example), describePause(m_graph, *pause));
            if (pause->before)
                found.layers = {*pause->before};
        }
        add(std::move(found));
    }

    void checkUnaccountedTime()
    {
        const Nanoseconds gap = m_summary.unaccounted().value_or(0);
        const Nanoseconds latency = gap > 0 ? scaledTime(1, m_statistics.latency->mean) : 0;
        if (m_network.info.onUnaccountedTime.empty() || gap <= 0 || ratioOf(gap, latency) < largeShare)
            return;
        m_findings.push_back(
            {.kind = finding::gaps,
             .headline = fmt::format("{} of an inference belongs to no layer", formatPercent(ratioOf(gap, latency))),
             .evidence = fmt::format("The layers account for {} of the mean {}.", formatDuration(latency - gap),
                                     formatDuration(latency)),
             .advice = std::string(m_network.info.onUnaccountedTime),
             .atStake = overAll(gap)});
    }

    double rateOf(LayerId id) const { return *macRate(m_graph, id, m_statistics[id]); }

    void checkRates()
    {
        std::map<std::pair<std::string, std::optional<std::string>>, std::vector<LayerId>> byKind;
        for (const LayerId id : m_byCost) {
            if (macRate(m_graph, id, m_statistics[id]))
                byKind[{(m_graph[id].operation->isDepthwise ? "depthwise " : "") + m_graph[id].operation->type,
                        m_graph[id].backend}]
                    .push_back(id);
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
             .advice = "Look for an unusual shape, stride or layout that misses the fast kernel.",
             .atStake = overAll(saving),
             .layers = slow});
    }

    void checkCriticalPath()
    {
        const std::optional<CriticalPath> &path = m_summary.criticalPath;
        if (m_summary.criticalPathGain.value_or(0) <= 0.05)
            return;
        const Nanoseconds gain = m_usual.layerCost - m_usual.overlap - path->time;
        add({.kind = finding::criticalPath,
             .headline = fmt::format("Running branches in parallel could gain at most {}",
                                     formatPercent(*m_summary.criticalPathGain)),
             .evidence = fmt::format("The critical path of {} takes {}, so at most {} an inference could be saved.",
                                     formatCount(path->layers.size(), "layer"), describeCost(path->time),
                                     m_summary.format(gain)),
             .advice = "It helps only if the layers leave cores idle. Otherwise shorten the critical path.",
             .atStake = overAll(gain),
             .layers = path->layers});
    }

    const Summary &m_summary;
    const Trace &m_trace;
    const Network &m_network;
    const Graph &m_graph;
    const NetworkStatistics &m_statistics;
    const UsualTimes &m_usual;

    std::vector<LayerId> m_byCost; // The layers that ran.
    std::vector<Finding> m_findings;
};

} // namespace

std::vector<Finding> findInLayers(const Summary &summary)
{
    return LayerRules(summary).apply();
}

} // namespace layerline
