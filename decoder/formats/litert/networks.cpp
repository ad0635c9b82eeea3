#include "decoder/formats/litert/networks.h"

#include "decoder/formats/litert/delegates.h"
#include "decoder/formats/litert/row_name.h"
#include "model/base/parsing.h"
#include "model/base/text.h"
#include "model/operators/litert_names.h"

#include <fmt/format.h>

#include <functional>
#include <numeric>

namespace layerline::litert {
namespace {

using Place = ModelPlace::Kind;

struct Draft {
    NetworkInfo info;
    std::vector<Layer> layers;
    bool isWhole = true;
};

bool isAt(const Layer &layer, Place kind)
{
    return layer.place && layer.place->kind == kind;
}

double inferenceCost(const Layer &layer)
{
    return layer.reported->mean * layer.reported->calls;
}

double sumOfRows(const Block &block)
{
    return std::transform_reduce(block.rows.begin(), block.rows.end(), 0.0, std::plus(),
                                 std::mem_fn(&Row::costOfInference));
}

void setBackend(Layer &layer, Backend backend)
{
    layer.backend = std::move(backend.name);
    layer.backendClass = backend.backendClass;
}

Layer kernelLayer(const RowName &name, std::uint32_t subgraph)
{
    const KernelFacts facts = KernelFacts::of(name.kernel);
    Layer layer{.name = name.number ? fmt::format("{}:{}", name.kernel, *name.number) : std::string(name.kernel),
                .operation = Operation{.type = std::string(name.kernel),
                                       .precision = std::string(facts.precision),
                                       .isDepthwise = facts.isDepthwise},
                .role = facts.isConversion ? LayerRole::Conversion : LayerRole::Compute,
                .place = ModelPlace{Place::Kernel, subgraph, name.number, std::string(facts.operatorType)}};
    // The GPU delegate's "convolution_2d 1 -> relu 2".
    std::string_view linked = name.kernel;
    for (takeUntil(linked, ">"); !linked.empty() && layer.fused.size() < 16; takeUntil(linked, ">"))
        layer.fused.emplace_back(trimmed(linked).substr(0, trimmed(linked).find(' ')));
    if (const std::optional<Backend> backend = backendOfKernel(name.kernel))
        setBackend(layer, *backend);
    return layer;
}

Layer nodeLayer(const Row &row, const RowName &name, std::uint32_t subgraph, const Run &run)
{
    // A description may follow the type.
    const std::string type = row.type.substr(0, row.type.find('/'));
    Layer layer{
        .backend = "CPU",
        .operation = Operation{.type = row.type, .isDepthwise = type == "DEPTHWISE_CONV_2D"},
        .attributes = {{"row", row.name}},
        .place = ModelPlace{Place::Operator, subgraph, name.number, type, {name.outputs.begin(), name.outputs.end()}}};
    if (isDelegateType(type, run)) {
        setBackend(layer, delegateNamed(type));
        layer.role = LayerRole::Container;
        layer.place->kind = Place::Partition;
        return layer;
    }
    if (const std::optional<Backend> backend = backendOfCompiledOperator(type))
        setBackend(layer, *backend);
    if (isOneOf(type, {"QUANTIZE", "DEQUANTIZE", "CAST"}))
        layer.role = LayerRole::Conversion;
    if (isOneOf(type, {"WHILE", "IF", "CALL", "CALL_ONCE", "STABLEHLO_WHILE", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE"}))
        layer.role = LayerRole::Container;
    nameLiteRtOperator(layer, name.outputs.empty() ? "" : name.outputs[0], type, name.number);
    return layer;
}

Layer rowLayer(const Row &row, std::uint32_t subgraph, const Run &run)
{
    const RowName name = RowName::of(row);
    Layer layer{.name = row.name, .backend = "CPU", .operation = Operation{.type = row.type}};
    if (name.kind == RowName::Kind::Kernel)
        layer = kernelLayer(name, subgraph);
    else if (name.kind == RowName::Kind::Node)
        layer = nodeLayer(row, name, subgraph, run);
    layer.reported = row.cost;
    return layer;
}

// Partitions are numbered, and operators that would share a name get their index.
void completeNames(std::vector<Layer> &layers)
{
    std::vector<Layer *> partitions;
    std::map<std::string, std::size_t> uses;
    for (Layer &layer : layers) {
        ++uses[layer.name];
        if (isAt(layer, Place::Partition))
            partitions.push_back(&layer);
    }
    for (Layer &layer : layers) {
        if (isAt(layer, Place::Operator) && layer.place->index && uses[layer.name] > 1)
            layer.name += fmt::format(":{}", *layer.place->index);
    }
    // Rows can be out of order, but a delegate's nodes are made in the order that they run.
    std::ranges::stable_sort(partitions, {}, [](const Layer *layer) { return layer->place->index; });
    std::map<std::string, std::size_t> numbers;
    for (Layer *layer : partitions)
        layer->name = fmt::format("{} partition {}", *layer->backend, ++numbers[*layer->backend]);
}

// For kernels whose own names do not tell. One delegate reports them all, unless their names show otherwise.
void completeBackends(std::vector<Layer> &layers, const Backend &otherwise)
{
    const auto known =
        std::ranges::find_if(layers, [](const Layer &layer) { return isAt(layer, Place::Kernel) && layer.backend; });
    const Backend backend = known == layers.end() ? otherwise : Backend{*known->backend, known->backendClass};
    for (Layer &layer : layers) {
        if (!layer.backend)
            setBackend(layer, backend);
    }
}

// A partition either has a row, or has its kernels numbered from 0.
std::optional<std::uint32_t> countPartitions(const Draft &draft, bool runsOnce)
{
    double count = 0;
    for (const Layer &layer : draft.layers) {
        if (isAt(layer, Place::Kernel) && !runsOnce)
            return std::nullopt;
        if (isAt(layer, Place::Partition))
            count += layer.backendClass > BackendClass::Cpu ? 1 : 0;
        else if (isAt(layer, Place::Kernel) && layer.place->index == 0U)
            count += layer.reported->calls;
    }
    return draft.isWhole && count >= 1 && count <= maxRows ? std::optional(std::lround(count)) : std::nullopt;
}

class RunWriter
{
public:
    RunWriter(Run run, TraceBuilder &builder) : m_run(std::move(run)), m_builder(builder) {}

    void write(const std::string &title)
    {
        const Block inside = takeInternalRows();
        std::erase_if(m_run.blocks, [](const Block &block) { return block.rows.empty(); });
        // A signature runs a subgraph of its own, which then holds the time of all that it calls.
        if (!m_run.blocks.empty()) {
            auto invoked = std::ranges::find(m_run.blocks, 0U, &Block::subgraph);
            if (invoked == m_run.blocks.end())
                invoked = std::ranges::max_element(m_run.blocks, {}, sumOfRows);
            std::rotate(m_run.blocks.begin(), invoked, invoked + 1);
        }
        for (const Block &block : m_run.blocks)
            addDraft(block, title);
        if (!inside.rows.empty())
            addInternalRows(inside);
        markFallbacks();

        Process process{.name = "benchmark_model"};
        if (!m_run.model.empty())
            process.attributes.push_back({"model", m_run.model});
        if (m_run.initialisation)
            process.attributes.push_back({"initialisation", formatDuration(*m_run.initialisation)});
        const ProcessId id = m_builder.addProcess(std::move(process));
        for (Draft &draft : m_drafts) {
            draft.info.process = id;
            const NetworkId network = m_builder.addNetwork(std::move(draft.info), reportedLayers);
            for (Layer &layer : draft.layers)
                m_builder.addLayer(network, std::move(layer));
        }
    }

private:
    // The first releases that reported them put them among the subgraph's rows.
    Block takeInternalRows()
    {
        Block inside{.subgraph = std::nullopt};
        for (Block &block : m_run.blocks) {
            const auto internal = std::ranges::stable_partition(
                block.rows, [&](const Row &row) { return block.subgraph && row.type != "DelegateOpInvoke"; });
            std::ranges::move(internal, std::back_inserter(inside.rows));
            block.rows.erase(internal.begin(), internal.end());
            if (!block.subgraph)
                inside.timings = block.timings;
        }
        return inside;
    }

    void addDraft(const Block &block, const std::string &title)
    {
        const bool isInvoked = m_drafts.empty();
        Draft draft{.info = {.name = title, .reportedLatency = block.timings}, .isWhole = block.isWhole};
        // A line with another count is left over from a run whose tables are missing.
        if (isInvoked && m_run.wallTime && (!block.timings || block.timings->count == m_run.wallTime->count))
            draft.info.reportedLatency = m_run.wallTime;
        if (block.subgraph != 0U) {
            draft.info.name = fmt::format("{}{}subgraph {}{}", title, title.empty() ? "" : ", ", *block.subgraph,
                                          block.name.empty() ? "" : " (" + block.name + ")");
        }
        if (!isInvoked)
            m_builder.addNote("A subgraph's time is also a part of the WHILE, IF or composite operator that ran it.");
        for (const Row &row : block.rows)
            draft.layers.push_back(rowLayer(row, *block.subgraph, m_run));
        completeNames(draft.layers);
        completeBackends(draft.layers, delegateNamed(m_run.appliedDelegate));
        draft.info.partitions = countPartitions(draft, isInvoked);
        for (Layer &layer : draft.layers) {
            if (isInvoked && isAt(layer, Place::Kernel) && layer.reported->calls > 1)
                layer.attributes.push_back({"merged", "LiteRT adds up the kernels of this name in all partitions."});
        }
        m_drafts.push_back(std::move(draft));
    }

    // All partitions share these rows. They are nested where that is certain, and otherwise a network of their own.
    void addInternalRows(const Block &inside)
    {
        Draft apart{.info = {.name = "inside the delegates", .reportedLatency = inside.timings}};
        for (const Row &row : inside.rows)
            apart.layers.push_back(rowLayer(row, 0, m_run));
        completeBackends(apart.layers, delegateNamed(m_run.appliedDelegate));

        std::vector<std::pair<Draft *, LayerId>> owners;
        for (Draft &draft : m_drafts) {
            for (std::size_t at = 0; at < draft.layers.size(); ++at) {
                if (isAt(draft.layers[at], Place::Partition))
                    owners.emplace_back(&draft, toId<LayerId>(at));
            }
        }
        const auto layerOf = [](const auto &owner) -> Layer & { return owner.first->layers[raw(owner.second)]; };
        const auto isOther = [&](const auto &owner) { return layerOf(owner).backend != apart.layers[0].backend; };
        if (!std::ranges::all_of(owners, isOther))
            std::erase_if(owners, isOther);
        double room = 0;
        bool isOneDelegate = !owners.empty();
        for (const auto &owner : owners) {
            room += inferenceCost(layerOf(owner));
            isOneDelegate &= owner.first == owners[0].first && layerOf(owner).backend == layerOf(owners[0]).backend;
        }
        // Rows are rounded to a microsecond. Far beyond that, they were timed in another pass or in cycles.
        const double slack = 0.02 * room + 500.0 * static_cast<double>(inside.rows.size());
        if (!isOneDelegate || sumOfRows(inside) > room + slack) {
            m_builder.addNote("The rows inside the delegates fit no one delegate's row, so they are a network of "
                              "their own. Their time is also a part of those rows.");
            for (Layer &layer : apart.layers)
                layer.place.reset();
            m_drafts.push_back(std::move(apart));
            return;
        }

        std::vector<Layer> &layers = owners[0].first->layers;
        const Backend backend{*layerOf(owners[0]).backend, layerOf(owners[0]).backendClass};
        const std::optional<std::uint32_t> subgraph = layerOf(owners[0]).place->subgraph;
        LayerId parent = owners[0].second;
        if (owners.size() > 1) {
            parent = toId<LayerId>(layers.size());
            double calls = 0;
            for (const auto &owner : owners) {
                Layer &partition = layerOf(owner);
                calls += partition.reported->calls;
                partition.attributes.push_back({"time of one call", formatDuration(partition.reported->mean)});
                partition.reported.reset();
                partition.parent = parent;
            }
            layers.push_back({.name = fmt::format("{}, all partitions", backend.name),
                              .backend = backend.name,
                              .operation = layerOf(owners[0]).operation,
                              .role = LayerRole::Container,
                              .backendClass = backend.backendClass,
                              .reported = ReportedCost{.mean = calls > 0 ? room / calls : 0, .calls = calls}});
        }
        for (Layer &layer : apart.layers) {
            setBackend(layer, backend);
            layer.parent = parent;
            if (layer.place)
                layer.place->subgraph = subgraph;
            layers.push_back(std::move(layer));
        }
    }

    void markFallbacks()
    {
        BackendClass best = BackendClass::Cpu;
        for (const Draft &draft : m_drafts) {
            for (const Layer &layer : draft.layers)
                best = std::max(best, layer.backendClass);
        }
        for (Draft &draft : m_drafts) {
            for (Layer &layer : draft.layers) {
                // The time of a loop is that of its body, which a delegate may well have taken.
                const bool runsSubgraph =
                    layer.role == LayerRole::Container && isAt(layer, Place::Operator) && m_run.blocks.size() > 1;
                if (layer.backendClass == best || !layer.place || runsSubgraph)
                    continue;
                const auto refusal = m_run.refusals.find(layer.place->type);
                layer.fallbackReason = refusal == m_run.refusals.end() ? "" : refusal->second;
            }
        }
    }

    Run m_run;
    TraceBuilder &m_builder;
    std::vector<Draft> m_drafts;
};

} // namespace

void addRuns(std::vector<Run> runs, TraceBuilder &builder)
{
    builder.setFormat("litert-profile");
    for (std::size_t at = 0; at < runs.size(); ++at) {
        std::string title = runs[at].model.substr(runs[at].model.find_last_of("/\\") + 1);
        if (runs.size() > 1)
            title += fmt::format("{}run {}", title.empty() ? "" : ", ", at + 1);
        RunWriter(std::move(runs[at]), builder).write(title);
    }
}

} // namespace layerline::litert
