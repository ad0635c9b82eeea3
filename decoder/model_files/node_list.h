#pragma once

#include "model/operators/model_file.h"
#include "model/platform/page_advice.h"

namespace layerline::models {

// A small file can name one tensor from a million places, so the limit is on what is made of it.
constexpr std::size_t maxDescriptionBytes = std::size_t{1} << 30;

class ModelTooLarge : public std::exception
{
};

// The nodes of a model while it is read.
class NodeList
{
public:
    void expect(std::size_t count)
    {
        reserveLarge(m_model.nodes, std::min(count, maxDescriptionBytes / sizeof(ModelNode)));
    }

    // Throws ModelTooLarge.
    void charge(std::size_t bytes)
    {
        m_bytes += bytes;
        if (m_bytes > maxDescriptionBytes)
            throw ModelTooLarge();
    }

    TensorInfo charged(TensorInfo tensor)
    {
        charge(sizeof tensor + tensor.shape.size() * sizeof(std::int64_t));
        return tensor;
    }

    std::size_t add(ModelNode node)
    {
        charge(sizeof node + node.operation.type.size() + node.operation.modelName.size());
        m_model.nodes.push_back(std::move(node));
        return m_model.nodes.size() - 1;
    }

    std::size_t addEnd(NodeKind kind, const std::string &name, const TensorInfo &tensor, std::uint32_t subgraph,
                       std::optional<std::size_t> producer = {})
    {
        ModelNode node{.kind = kind,
                       .operation = {.type = kind == NodeKind::Input ? "Input" : "Output",
                                     .modelName = name,
                                     .outputs = {charged(tensor)}},
                       .names = {name},
                       .subgraph = subgraph};
        if (producer)
            node.producers = {*producer};
        return add(std::move(node));
    }

    ModelFile take() { return std::move(m_model); }

private:
    ModelFile m_model;
    std::size_t m_bytes = 0;
};

} // namespace layerline::models
