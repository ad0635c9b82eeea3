#include "model/statistics/breakdown.h"

#include "model/base/text.h"
#include "model/graph/wording.h"

#include <absl/container/flat_hash_map.h>

namespace layerline {

Breakdown Breakdown::of(const Costs &costs, Grouping grouping, bool sumsRepeats)
{
    constexpr int deepest = 16;
    Breakdown tree{.leafOfLayer = std::vector<std::size_t>(costs.graph().layers.size())};
    const auto add = [&](std::size_t parent, std::string name) {
        tree.nodes[parent].children.push_back(tree.nodes.size());
        tree.nodes.push_back({std::move(name), parent});
        return tree.nodes.size() - 1;
    };
    absl::flat_hash_map<std::tuple<std::size_t, std::string, bool>, std::size_t> shared;
    const auto findOrAdd = [&](std::size_t parent, const std::string &name, bool isLeaf) {
        const auto [entry, isNew] = shared.try_emplace({parent, name, isLeaf});
        return isNew ? entry->second = add(parent, name) : entry->second;
    };
    for (const CostGroup &group : costs.groups(grouping == Grouping::Module ? Grouping::None : grouping)) {
        const std::size_t top =
            grouping == Grouping::Module || grouping == Grouping::None ? 0 : add(0, std::string(group.name));
        for (const LayerId id : group.layers) {
            const Layer &layer = costs.graph()[id];
            std::size_t node = top;
            std::string name = labelOf(costs.graph(), id);
            if (grouping == Grouping::Module && !layer.module.empty()) {
                for (const auto part : layer.module | std::views::split('/') | std::views::take(deepest)) {
                    const std::string scope(part.begin(), part.end());
                    node = findOrAdd(node, sumsRepeats ? withoutCounters(scope) : scope, false);
                }
                if (const std::size_t at = name.find(layer.module + '/'); at != std::string::npos)
                    name.erase(0, at + layer.module.size() + 1);
            }
            node = sumsRepeats && layer.isNamed ? findOrAdd(node, withoutCounters(name), true)
                                                : add(node, std::move(name));
            for (tree.leafOfLayer[raw(id)] = node; node != 0; node = tree.nodes[node].parent)
                tree.nodes[node].layers.push_back(id);
            tree.nodes[0].layers.push_back(id);
        }
    }
    for (Node &node : tree.nodes)
        node.totals = costs.totalsOf(node.layers);
    for (Node &node : tree.nodes)
        std::ranges::stable_sort(node.children, std::greater(),
                                 [&](std::size_t child) { return tree.nodes[child].totals.self; });
    return tree;
}

} // namespace layerline
