#include "model/compare/matching.h"

#include "model/graph/structure.h"
#include "model/statistics/robust.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <array>
#include <numeric>

namespace layerline {
namespace {

using Key = std::uint64_t;

Key keyOf(std::string_view text)
{
    return std::hash<std::string_view>()(text);
}

Key mixed(Key first, Key second)
{
    const std::array both{first, second};
    return keyOf({reinterpret_cast<const char *>(both.data()), sizeof both});
}

// Pairs positions on side 0, the base, with positions on side 1.
class Pairing
{
public:
    enum class Repeats : std::uint8_t { Leave, PairInOrder };
    using Test = std::function<bool(std::size_t base, std::size_t changed)>;

    Pairing(std::size_t baseCount, std::size_t changedCount)
    {
        m_partners[0].resize(baseCount);
        m_partners[1].resize(changedCount);
    }

    std::optional<std::size_t> partner(int side, std::size_t position) const { return m_partners[side][position]; }

    void pair(int side, std::size_t position, std::size_t other)
    {
        m_partners[side][position] = other;
        m_partners[1 - side][other] = position;
    }

    std::vector<std::size_t> unpaired(int side) const
    {
        return toVector(std::views::iota(std::size_t{0}, m_partners[side].size()) |
                        std::views::filter([&](std::size_t position) { return !partner(side, position); }));
    }

    // `key(side, position)` may be empty, to leave a position out.
    void pairByKey(Repeats repeats, const std::function<std::optional<Key>(int, std::size_t)> &key,
                   const Test &mayPair = {})
    {
        absl::flat_hash_map<Key, std::array<std::vector<std::size_t>, 2>> groups;
        for (const int side : {0, 1}) {
            for (const std::size_t position : unpaired(side)) {
                if (const auto found = key(side, position))
                    groups[*found][side].push_back(position);
            }
        }
        for (const auto &[_, group] : groups) {
            if (repeats == Repeats::Leave && (group[0].size() > 1 || group[1].size() > 1))
                continue;
            for (std::size_t at = 0; at < std::min(group[0].size(), group[1].size()); ++at) {
                if (!mayPair || mayPair(group[0][at], group[1][at]))
                    pair(0, group[0][at], group[1][at]);
            }
        }
    }

    template <typename Id>
    std::vector<Match<Id>> matches() const
    {
        std::vector<Match<Id>> all;
        for (const std::optional<std::size_t> &base : m_partners[1])
            all.push_back({base ? std::optional(toId<Id>(*base)) : std::nullopt, toId<Id>(all.size())});
        for (const std::size_t removed : unpaired(0))
            all.push_back({.base = toId<Id>(removed)});
        return all;
    }

private:
    std::array<std::vector<std::optional<std::size_t>>, 2> m_partners;
};

// What is known of a layer, with the graph's inserted copies seen through.
struct Traits {
    Key name = 0;
    std::optional<Key> type; // Of its family.
    bool isWeighted = false;
    bool isKnown = false;
    bool isDepthwise = false;
    long calls = 1; // Rows that a runtime has merged have more.
    Key place = 0;  // Of everything above and below it, so equal only in graphs of the same shape.
    std::size_t inputCount = 0;
    std::size_t consumerCount = 0;
    double logShare = 0;
    bool isCopy = false;
    bool isUnnamed = false;
};

bool hasOwnName(const Layer &layer)
{
    return layer.isNamed && !layer.isNumbered;
}

std::vector<Traits> traitsOf(const Graph &graph, std::span<const Nanoseconds> costs)
{

    const double logTotal = logOf(std::accumulate(costs.begin(), costs.end(), Nanoseconds{0}, saturatingAdd));
    std::vector<Traits> traits;
    for (const LayerId id : graph.ids()) {
        const Layer &layer = graph[id];
        const Family family = familyOfWork(layer);
        traits.push_back({.name = hasOwnName(layer) ? keyOf(layer.name) : 0,
                          .type = layer.type().empty() ? std::nullopt : std::optional(keyOf(family.name())),
                          .isWeighted = family.isWeighted(),
                          .isKnown = family.isKnown(),
                          .isDepthwise = layer.operation && layer.operation->isDepthwise,
                          .calls = layer.reported ? std::lround(layer.reported->calls) : 1,
                          .inputCount = layer.inputs.size(),
                          .logShare = logOf(costs[raw(id)]) - logTotal,
                          .isCopy = layer.role == LayerRole::Copy,
                          .isUnnamed = !hasOwnName(layer)});
    }

    const std::vector<LayerId> order = topologicalOrder(graph);
    std::vector<LayerId> source = toVector(graph.ids());
    std::vector<Key> above(traits.size());
    std::vector<Key> below(traits.size());
    for (const LayerId id : order) {
        if (traits[raw(id)].isCopy && graph[id].inputs.size() == 1)
            source[raw(id)] = source[raw(graph[id].inputs.front())];
        above[raw(id)] = traits[raw(id)].name;
        for (const LayerId input : graph[id].inputs)
            above[raw(id)] = mixed(above[raw(id)], above[raw(source[raw(input)])]);
    }
    for (const LayerId id : order | std::views::reverse) {
        traits[raw(id)].place = mixed(above[raw(id)], below[raw(id)]);
        for (std::size_t slot = 0; slot < graph[id].inputs.size() && source[raw(id)] == id; ++slot) {
            const auto input = raw(source[raw(graph[id].inputs[slot])]);
            below[input] += mixed(traits[raw(id)].place, slot); // A sum, since consumers have no order.
            ++traits[input].consumerCount;
        }
    }
    return traits;
}

// Runtimes run a convolution as a product and the reverse, and give quantised operators names of their own.
bool areCompatible(const Traits &one, const Traits &other)
{
    return one.type == other.type || !one.isKnown || !other.isKnown || (one.isWeighted && other.isWeighted);
}

// "a_b" and "a" of "a_b_c".
std::vector<std::string_view> stemsOf(std::string_view name)
{
    constexpr std::size_t longestSuffix = 48;
    std::vector<std::string_view> stems;
    for (std::size_t suffix = 2; suffix < std::min(name.size(), longestSuffix); ++suffix) {
        if (name[name.size() - suffix] == '_')
            stems.push_back(name.substr(0, name.size() - suffix));
    }
    return stems;
}

class LayerMatcher
{
public:
    LayerMatcher(std::array<const Graph *, 2> graphs, std::array<std::vector<Traits>, 2> traits)
        : m_graphs(graphs), m_traits(std::move(traits)), m_pairing(m_traits[0].size(), m_traits[1].size())
    {
    }

    std::vector<LayerMatch> run()
    {
        const auto name = [this](int side, std::size_t position) {
            const Traits &layer = m_traits[side][position];
            return layer.isUnnamed ? std::nullopt : std::optional(layer.name);
        };
        m_pairing.pairByKey(Pairing::Repeats::Leave, name, compatible());
        if (m_graphs[0]->hasLayers && m_graphs[1]->hasLayers) {
            pairByExtendedName(0);
            pairByExtendedName(1);
            m_pairing.pairByKey(
                Pairing::Repeats::Leave,
                [this](int side, std::size_t position) -> std::optional<Key> {
                    const Layer &layer = m_graphs[side]->layers[position];
                    return hasOwnName(layer)
                               ? std::optional(keyOf(layer.sourceName.empty() ? layer.name : layer.sourceName))
                               : std::nullopt;
                },
                compatible());
            m_pairing.pairByKey(
                Pairing::Repeats::Leave,
                [this](int side, std::size_t position) { return m_traits[side][position].place; }, compatible());
            m_pairedBeforeAligning = m_pairing;
            alignBetweenPairs();
        }
        m_pairing.pairByKey(Pairing::Repeats::PairInOrder, name, compatible());
        return withParts();
    }

private:
    using Owners = std::vector<std::optional<std::size_t>>;

    Pairing::Test compatible() const
    {
        return [this](std::size_t base, std::size_t changed) {
            return areCompatible(m_traits[0][base], m_traits[1][changed]);
        };
    }

    // The paired layer that an activation or a normalisation follows, if the other side has fused the like into it.
    std::optional<std::size_t> fusedInto(int side, std::size_t position, const Owners &owners) const
    {
        const Graph &graph = *m_graphs[side];
        const Layer &layer = graph.layers[position];
        const Family family = familyOfWork(layer);
        if (!(family.isActivation() || family.isNormalisation() || layer.type().empty()) ||
            (graph.hasEdges ? layer.inputs.size() != 1 : position == 0 || !graph.hasTimeline))
            return std::nullopt;
        const std::size_t before = graph.hasEdges ? raw(layer.inputs[0]) : position - 1;
        const std::size_t owner = owners[before].value_or(before);
        const std::optional<std::size_t> partner = m_pairing.partner(side, owner);
        if (!partner)
            return std::nullopt;
        const Layer &whole = m_graphs[1 - side]->layers[*partner];
        const bool hasFused = layer.type().empty() ? std::ranges::count(whole.fused, layer.name) > 0
                                                   : !whole.fused.empty() || (!whole.sourceName.empty() &&
                                                                              m_traits[1 - side][*partner].isWeighted);
        return hasFused ? std::optional(owner) : std::nullopt;
    }

    // For each leftover, the paired layer of its own side whose work it shares.
    Owners findOwners(int side) const
    {
        Owners owners(m_traits[side].size());
        const auto nameAt = [this](int of, std::size_t position) -> const std::string & {
            return m_graphs[of]->layers[position].name;
        };
        absl::flat_hash_map<std::string_view, std::size_t> byPartnerName;
        for (std::size_t position = 0; position < owners.size(); ++position) {
            if (const auto partner = m_pairing.partner(side, position);
                partner && nameAt(1 - side, *partner) != nameAt(side, position))
                byPartnerName.emplace(nameAt(1 - side, *partner), position);
        }
        for (const std::size_t position :
             m_graphs[side]->hasLayers ? m_pairing.unpaired(side) : std::vector<std::size_t>()) {
            const std::vector<std::string_view> stems = stemsOf(nameAt(side, position));
            const auto stem =
                std::ranges::find_if(stems, [&](std::string_view each) { return byPartnerName.contains(each); });
            owners[position] = stem != stems.end() ? byPartnerName[*stem] : fusedInto(side, position, owners);
        }
        return owners;
    }

    std::vector<LayerMatch> withParts() const
    {
        std::vector<LayerMatch> all;
        for (const Match<LayerId> &match : m_pairing.matches<LayerId>()) {
            LayerMatch &full = all.emplace_back(LayerMatch{match});
            if (!match.base || !match.changed || !m_pairedBeforeAligning ||
                m_pairedBeforeAligning->partner(0, raw(*match.base)))
                continue;
            const Traits &one = m_traits[0][raw(*match.base)];
            const Traits &other = m_traits[1][raw(*match.changed)];
            full.isByPlaceAlone = one.name != other.name && !one.isUnnamed && !other.isUnnamed;
        }
        const std::array owners{findOwners(0), findOwners(1)};
        for (const int side : {0, 1}) {
            for (std::size_t position = 0; position < owners[side].size(); ++position) {
                if (const std::optional<std::size_t> owner = owners[side][position])
                    (side == 0 ? all[*m_pairing.partner(0, *owner)].baseParts : all[*owner].changedParts)
                        .push_back(toId<LayerId>(position));
            }
        }
        std::erase_if(all, [&](const LayerMatch &match) {
            return match.changed ? owners[1][raw(*match.changed)] : owners[0][raw(*match.base)];
        });
        return all;
    }

    // A quantiser turns "Conv" into "Conv_quant", and adds "Conv_quant_scales_mul" and others around it.
    void pairByExtendedName(int side)
    {

        struct Stem {
            std::size_t position = 0;
            bool isRepeated = false;
            std::optional<std::tuple<bool, bool, std::size_t, std::size_t>> best; // Ends with the extension's position.
        };
        absl::flat_hash_map<std::string_view, Stem> stems;
        for (const std::size_t position : m_pairing.unpaired(side)) {
            const auto [entry, isNew] = stems.try_emplace(m_graphs[side]->layers[position].name, Stem{position});
            entry->second.isRepeated = !isNew;
        }
        for (const std::size_t position : m_pairing.unpaired(1 - side)) {
            const std::string_view name = m_graphs[1 - side]->layers[position].name;
            for (const std::string_view start : stemsOf(name)) {
                const auto stem = stems.find(start);
                if (stem == stems.end())
                    continue;
                const Traits &own = m_traits[side][stem->second.position];
                const Traits &other = m_traits[1 - side][position];
                if (!areCompatible(own, other) || (own.type && !own.isWeighted && other.isWeighted))
                    break;
                const std::tuple rank(own.type != other.type, m_graphs[1 - side]->layers[position].sourceName.empty(),
                                      name.size(), position);
                stem->second.best = std::min(stem->second.best.value_or(rank), rank);
                break;
            }
        }
        for (const auto &[_, stem] : stems) {
            if (stem.best && !stem.isRepeated)
                m_pairing.pair(side, stem.position, std::get<3>(*stem.best));
        }
    }

    // The longest run of pairs that stand in the same order on both sides.
    std::vector<std::array<std::size_t, 2>> anchors() const
    {
        std::vector<std::size_t> tails;
        std::vector<std::optional<std::size_t>> previous(m_traits[0].size());
        const auto partnerOf = [this](std::size_t position) { return *m_pairing.partner(0, position); };
        for (std::size_t position = 0; position < previous.size(); ++position) {
            if (!m_pairing.partner(0, position))
                continue;
            const auto tail = std::ranges::lower_bound(tails, partnerOf(position), {}, partnerOf);
            if (tail != tails.begin())
                previous[position] = *(tail - 1);
            if (tail == tails.end())
                tails.push_back(position);
            else
                *tail = position;
        }
        std::vector<std::array<std::size_t, 2>> run{{m_traits[0].size(), m_traits[1].size()}};
        for (auto at = tails.empty() ? std::nullopt : std::optional(tails.back()); at; at = previous[*at])
            run.push_back({*at, partnerOf(*at)});
        std::ranges::reverse(run);
        return run;
    }

    void alignBetweenPairs()
    {
        std::array<std::size_t, 2> next{};
        for (const auto &anchor : anchors()) {
            std::array<std::vector<std::size_t>, 2> open;
            std::array<std::size_t, 2> computing{};
            for (const int side : {0, 1}) {
                for (; next[side] < anchor[side]; ++next[side]) {
                    if (m_pairing.partner(side, next[side]))
                        continue;
                    open[side].push_back(next[side]);
                    computing[side] += m_traits[side][next[side]].isCopy ? 0 : 1;
                }
            }
            if (!open[0].empty() && !open[1].empty())
                align(open, computing[0] == computing[1]);
        }
    }

    // Zero for layers that cannot be the same one.
    double likeness(const Traits &one, const Traits &other, bool isOneForOne) const
    {
        const bool sameName = one.name == other.name;
        const bool sameType = one.type && (one.type == other.type || (one.isWeighted && other.isWeighted));
        const bool hasEdges = m_graphs[0]->hasEdges && m_graphs[1]->hasEdges;
        const bool sameInputs = !hasEdges || one.inputCount == other.inputCount;
        const bool sameConsumers = !hasEdges || one.consumerCount == other.consumerCount;
        if (one.isCopy != other.isCopy || (one.isCopy && !sameName) || (one.type && other.type && !sameType))
            return 0;
        if (!sameName && !(one.calls == other.calls && sameInputs && sameConsumers &&
                           (sameType || isOneForOne || one.isUnnamed || other.isUnnamed)))
            return 0;
        return (one.isWeighted && other.isWeighted ? 20 : 1) + (one.type == other.type ? 0.5 : 0) +
               (one.isDepthwise && other.isDepthwise ? 2 : 0) + (sameName ? 2 : 0) + (sameInputs ? 1 : 0) +
               (sameConsumers ? 1 : 0) + 1 / (1 + std::abs(one.logShare - other.logShare));
    }

    // The pairs in order that are most alike in all. Only a band about the diagonal is searched, which keeps the cost
    // linear; it is all of the table for up to 400 layers.
    void align(const std::array<std::vector<std::size_t>, 2> &open, bool isOneForOne)
    {
        enum class Step : std::uint8_t { SkipRow, SkipColumn, Pair };
        const int side = open[0].size() >= open[1].size() ? 0 : 1;
        const std::vector<std::size_t> &rows = open[side];
        const std::vector<std::size_t> &columns = open[1 - side];
        const std::size_t reach = std::min(columns.size(), std::clamp<std::size_t>(4'000'000 / rows.size(), 8, 400));
        const std::size_t width = 2 * reach + 1;
        const auto firstColumn = [&](std::size_t row) {
            return std::max((row + 1) * columns.size() / rows.size(), reach) - reach;
        };

        std::vector<Step> steps(rows.size() * width);
        std::vector<double> best(columns.size() + 1); // By the number of columns used.
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const std::size_t first = firstColumn(row);
            double diagonal = best[first];
            for (std::size_t column = first; column < std::min(first + width, columns.size()); ++column) {
                const double gain =
                    likeness(m_traits[side][rows[row]], m_traits[1 - side][columns[column]], isOneForOne);
                const double above = best[column + 1];
                const double skipping = std::max(above, best[column]);
                const bool pairs = gain > 0 && diagonal + gain > skipping;
                steps[row * width + column - first] = pairs               ? Step::Pair
                                                      : above >= skipping ? Step::SkipRow
                                                                          : Step::SkipColumn;
                best[column + 1] = pairs ? diagonal + gain : skipping;
                diagonal = above;
            }
        }
        for (std::size_t row = rows.size(), column = columns.size(); row > 0 && column > 0;) {
            const std::size_t first = firstColumn(row - 1);
            const Step step = column <= first          ? Step::SkipRow
                              : column > first + width ? Step::SkipColumn
                                                       : steps[(row - 1) * width + column - 1 - first];
            if (step == Step::Pair)
                m_pairing.pair(side, rows[row - 1], columns[column - 1]);
            row -= step == Step::SkipColumn ? 0 : 1;
            column -= step == Step::SkipRow ? 0 : 1;
        }
    }

    std::array<const Graph *, 2> m_graphs;
    std::array<std::vector<Traits>, 2> m_traits;
    Pairing m_pairing;
    std::optional<Pairing> m_pairedBeforeAligning;
};

double commonShare(const Graph &one, const Graph &other)
{
    absl::flat_hash_set<std::string_view> names;
    for (const Layer &layer : one.layers)
        names.insert(layer.name);
    const auto common =
        std::ranges::count_if(other.layers, [&](const Layer &each) { return names.contains(each.name); });
    return ratioOf(std::min(common, std::ssize(one.layers)),
                   std::max(std::ssize(one.layers), std::ssize(other.layers)));
}

void pairByCommonNames(const std::array<const Trace *, 2> &traces, Pairing &pairing)
{
    constexpr std::size_t mostCandidates = 32;
    const std::array open{pairing.unpaired(0), pairing.unpaired(1)};
    if (open[0].size() > mostCandidates || open[1].size() > mostCandidates)
        return;
    std::vector<std::tuple<double, std::size_t, std::size_t>> candidates;
    for (const std::size_t base : open[0]) {
        for (const std::size_t changed : open[1]) {
            if (const double share = commonShare(*traces[0]->networks[base].graph, *traces[1]->networks[changed].graph);
                share > 0)
                candidates.emplace_back(-share, base, changed);
        }
    }
    std::ranges::sort(candidates);
    for (const auto &[_, base, changed] : candidates) {
        if (!pairing.partner(0, base) && !pairing.partner(1, changed))
            pairing.pair(0, base, changed);
    }
}

} // namespace

Family familyOfWork(const Layer &layer)
{
    const bool isKernel = layer.place && layer.place->kind == ModelPlace::Kind::Kernel && !layer.place->type.empty();
    return Family(isKernel ? std::string_view(layer.place->type) : layer.usualType());
}

bool isRerun(const Graph &one, const Graph &other)
{
    return one.hasLayers == other.hasLayers && commonShare(one, other) >= (one.hasLayers ? 0.5 : 0.1);
}

std::vector<LayerMatch> matchLayers(const Graph &base, std::span<const Nanoseconds> baseCosts, const Graph &changed,
                                    std::span<const Nanoseconds> changedCosts)
{
    return LayerMatcher({&base, &changed}, {traitsOf(base, baseCosts), traitsOf(changed, changedCosts)}).run();
}

std::vector<Match<NetworkId>> matchNetworks(const Trace &base, const Trace &changed)
{
    const std::array traces{&base, &changed};
    Pairing pairing(base.networks.size(), changed.networks.size());
    pairing.pairByKey(Pairing::Repeats::PairInOrder, [&](int side, std::size_t position) {
        const Network &network = traces[side]->networks[position];
        Key key = mixed(keyOf(network.info.name), network.inferences.empty() ? 0 : 1);
        for (const Layer &layer : network.graph->layers)
            key = mixed(key, keyOf(layer.name));
        return key;
    });
    pairByCommonNames(traces, pairing);
    pairing.pairByKey(Pairing::Repeats::PairInOrder, [&](int side, std::size_t position) {
        return Key{traces[side]->networks[position].inferences.empty()};
    });
    pairing.pairByKey(Pairing::Repeats::PairInOrder, [](int, std::size_t) { return Key{0}; });
    return pairing.matches<NetworkId>();
}

} // namespace layerline
