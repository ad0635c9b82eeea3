#include "model/trace/trace.h"

#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline {

std::string_view Trace::nameOf(const Site &site) const
{
    if (site.name == StringId::Empty && site.layer)
        return (*(*this)[*site.network].graph)[*site.layer].name;
    return strings[site.name];
}

std::vector<Attribute> Trace::attributesOf(SpanId span) const
{
    std::vector<Attribute> attributes;
    for (auto &[key, value] : spans.extras(span).attributes)
        attributes.push_back({std::string(strings[key]), std::move(value)});
    return attributes;
}

Capabilities Trace::capabilities() const
{
    const auto any = [this](bool Capabilities::*has) {
        return std::ranges::any_of(networks, [&](const Network &network) { return *network.graph.*has; });
    };
    return {.hasLayers = any(&Capabilities::hasLayers),
            .hasEdges = any(&Capabilities::hasEdges),
            .hasTimeline = networks.empty() || any(&Capabilities::hasTimeline),
            .hasTimes = networks.empty() || any(&Capabilities::hasTimes)};
}

std::optional<InferenceRef> Trace::inferenceOf(SpanId span) const
{
    const auto findIn = [&](NetworkId network) -> std::optional<InferenceRef> {
        const ColumnView<Inference> &inferences = (*this)[network].inferences;
        const std::size_t after = inferences.partitionPoint([&](const Inference &each) { return each.span <= span; });
        if (after == inferences.firstRow() ||
            raw(span) - raw(inferences[after - 1].span) > inferences[after - 1].memberCount)
            return std::nullopt;
        return InferenceRef{network, toId<InferenceId>(after - 1)};
    };
    if (const auto network = siteOf(span).network) {
        if (const auto found = findIn(*network))
            return found;
    }
    for (const NetworkId network : networkIds()) {
        if (const auto found = findIn(network))
            return found;
    }
    return std::nullopt;
}

std::optional<TimeRange> Trace::lifetime(NetworkId network) const
{
    const NetworkInfo &info = (*this)[network].info;
    if (!info.loadedAt && !info.unloadedAt)
        return std::nullopt;
    return TimeRange{info.loadedAt.value_or(extent.begin), info.unloadedAt.value_or(extent.end)};
}

std::string Trace::title(ProcessId process) const
{
    const Process &found = (*this)[process];
    const std::string name = found.name.empty() ? "Process" : found.name;
    return found.pid ? fmt::format("{} {}", name, raw(*found.pid)) : name;
}

std::string Trace::title(TrackId track) const
{
    const TrackInfo &info = (*this)[track].info;
    if (!info.thread)
        return info.purpose.empty() ? "Thread" : info.purpose;
    // Some writers put the number in the name.
    const std::string number = fmt::format(" {}", raw(*info.thread));
    const bool hasNumber = (info.threadName + ' ').find(number + ' ') != std::string::npos;
    const std::string thread = (info.threadName.empty() ? "Thread" : info.threadName) + (hasNumber ? "" : number);
    return info.purpose.empty() ? thread : fmt::format("{} ({})", info.purpose, thread);
}

std::string Trace::title(NetworkId network) const
{
    const std::string &name = (*this)[network].info.name;
    return name.empty() ? fmt::format("Network {}", raw(network) + 1) : name;
}

std::string Trace::processesOf(const Network &network) const
{
    const std::size_t count = network.info.processCount;
    if (count <= 1 || network.graph->hasLayers)
        return title(network.info.process);
    if (network.inferences.empty())
        return fmt::format("{} processes", count);
    return fmt::format("{} and {} other {}", title(network.info.process), count - 1,
                       count == 2 ? "process" : "processes");
}

std::vector<Tid> Trace::threadsWithEvents() const
{
    std::vector<Tid> threads;
    for (const auto &track : tracks) {
        if (track->hasEvents && track->info.thread)
            threads.push_back(*track->info.thread);
    }
    std::ranges::sort(threads);
    threads.erase(std::ranges::unique(threads).begin(), threads.end());
    return threads;
}

std::string Trace::describeSize() const
{
    if (!networks.empty() && networks[0].graph->isEstimate)
        return "estimates, with no timeline";
    if (!capabilities().hasTimeline)
        return capabilities().hasTimes ? "averages, with no timeline" : "a model, with no times";
    const std::size_t threads = threadsWithEvents().size();
    return fmt::format("{}{} over {}", formatCount(drawnSpanCount(), "span"),
                       threads > 0 ? " on " + formatCount(threads, "thread") : "", formatDuration(extent.duration()));
}

std::size_t Trace::drawnSpanCount() const
{
    const auto hasLifetime = [](const Network &network) { return network.info.loadedAt || network.info.unloadedAt; };
    return spans.size() + std::ranges::count_if(networks, hasLifetime);
}

} // namespace layerline
