#include "views/graph/colourings.h"

#include "views/kit/strings.h"
#include "views/state/span_text.h"

namespace layerline {
namespace {

using Measure = std::function<std::optional<double>(std::span<const LayerId>)>;
using LayerMeasure = std::function<std::optional<double>(LayerId)>;

Measure summed(const LayerMeasure &ofLayer)
{
    return [ofLayer](std::span<const LayerId> layers) {
        std::optional<double> sum;
        for (const LayerId layer : layers) {
            if (const std::optional<double> value = ofLayer(layer))
                sum = sum.value_or(0) + *value;
        }
        return sum;
    };
}

// Empty if no node has a value.
std::optional<GraphColouring> colouring(const QString &title, std::span<const LayoutNode> nodes, const Measure &measure,
                                        const std::function<QString(double)> &format)
{
    std::optional<double> highest;
    for (const LayoutNode &node : nodes)
        highest = std::max(highest, measure(node.layers));
    if (!highest)
        return std::nullopt;
    const auto valueOf = [=](std::span<const LayerId> layers) -> std::optional<GraphColouring::Value> {
        const std::optional<double> value = measure(layers);
        if (!value)
            return std::nullopt;
        return GraphColouring::Value{*highest > 0 ? heatLevel(*value / *highest) : 0, format(*value)};
    };
    return GraphColouring{.title = title, .lowLabel = "0", .highLabel = format(*highest), .valueOf = valueOf};
}

} // namespace

std::vector<GraphColouring> availableColourings(const Session &session, std::span<const LayoutNode> nodes)
{
    const StatisticsPtr &statistics = session.scopedStatistics();
    if (!statistics || !session.network())
        return {};
    const std::shared_ptr<const Graph> graph = session.network()->graph;
    const auto ofOperation = [graph](std::optional<std::uint64_t> Operation::*field) {
        return [graph, field](LayerId layer) -> std::optional<double> {
            const std::optional<Operation> &operation = (*graph)[layer].operation;
            return operation && ((*operation).*field).value_or(0) > 0 ? std::optional<double>((*operation).*field)
                                                                      : std::nullopt;
        };
    };
    const Measure share = summed([statistics](LayerId layer) {
        return (*statistics)[layer].durations ? std::optional(statistics->share(layer)) : std::nullopt;
    });
    const Measure macs = summed(ofOperation(&Operation::macs));
    const Measure secondsWithMacs = summed([=](LayerId layer) -> std::optional<double> {
        const std::optional<double> rate = macRate((*graph)[layer], (*statistics)[layer]);
        return rate ? std::optional(static_cast<double>(*(*graph)[layer].operation->macs) / *rate) : std::nullopt;
    });
    const Measure rate = [=](std::span<const LayerId> layers) -> std::optional<double> {
        const std::optional<double> seconds = secondsWithMacs(layers);
        return seconds ? std::optional(*macs(layers) / *seconds) : std::nullopt;
    };
    const auto in = [](std::string_view unit) { return [unit](double value) { return quantityText(value, unit); }; };

    std::vector<GraphColouring> colourings;
    for (const std::optional<GraphColouring> &each :
         {colouring(QObject::tr("Share of time"), nodes, share, percentText),
          colouring(QObject::tr("MACs"), nodes, macs, in("")),
          colouring(QObject::tr("MACs a second"), nodes, rate, in("/s")),
          colouring(QObject::tr("Weight bytes"), nodes, summed(ofOperation(&Operation::weightBytes)), in("B"))}) {
        if (each)
            colourings.push_back(*each);
    }
    return colourings;
}

} // namespace layerline
