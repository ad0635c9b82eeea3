#include "networks.h"

#include <armnn/Descriptors.hpp>

#include <string>
#include <vector>

namespace layerline::device {
namespace {

using armnn::ActivationFunction;
using armnn::PoolingAlgorithm;

// A square image of one batch, channels last.
struct Tensor {
    armnn::IConnectableLayer *producer = nullptr;
    unsigned side = 0;
    unsigned channels = 0;

    armnn::TensorInfo info() const { return {{1, side, side, channels}, armnn::DataType::Float32}; }
};

class NetworkMaker
{
public:
    Tensor input(unsigned side, unsigned channels)
    {
        return connect(m_network->AddInputLayer(0, "image"), {}, side, channels);
    }

    armnn::INetworkPtr output(Tensor from)
    {
        from.producer->GetOutputSlot(0).Connect(m_network->AddOutputLayer(0, "scores")->GetInputSlot(0));
        return std::move(m_network);
    }

    Tensor convolve(const std::string &name, Tensor from, unsigned kernel, unsigned channels, unsigned stride = 1)
    {
        const std::vector<float> weights(std::size_t{channels} * kernel * kernel * from.channels, 0.01F);
        const armnn::TensorInfo shape({channels, kernel, kernel, from.channels}, armnn::DataType::Float32);
        const auto descriptor = window<armnn::Convolution2dDescriptor>(kernel, stride);
#if HAS_WEIGHT_LAYERS
        auto *layer = withWeights(m_network->AddConvolution2dLayer(descriptor, name.c_str()), shape, weights);
#else
        auto *layer =
            m_network->AddConvolution2dLayer(descriptor, {shape, weights}, armnn::EmptyOptional(), name.c_str());
#endif

        return connect(layer, {from}, (from.side + stride - 1) / stride, channels);
    }

    Tensor depthwise(const std::string &name, Tensor from, unsigned stride)
    {
        const std::vector<float> weights(std::size_t{from.channels} * 9, 0.1F);
        const auto descriptor = window<armnn::DepthwiseConvolution2dDescriptor>(3, stride);
#if HAS_WEIGHT_LAYERS
        const armnn::TensorInfo shape({1, 3, 3, from.channels}, armnn::DataType::Float32);
        auto *layer = withWeights(m_network->AddDepthwiseConvolution2dLayer(descriptor, name.c_str()), shape, weights);
#else
        const armnn::TensorInfo shape({1, from.channels, 3, 3}, armnn::DataType::Float32);
        auto *layer = m_network->AddDepthwiseConvolution2dLayer(descriptor, {shape, weights}, armnn::EmptyOptional(),
                                                                name.c_str());
#endif

        return connect(layer, {from}, (from.side + stride - 1) / stride, from.channels);
    }

    Tensor activate(const std::string &name, Tensor from, ActivationFunction function = ActivationFunction::ReLu)
    {
        return connect(m_network->AddActivationLayer({function}, name.c_str()), {from}, from.side, from.channels);
    }

    Tensor maxPool(const std::string &name, Tensor from)
    {
        auto descriptor = window<armnn::Pooling2dDescriptor>(3, 1);
        descriptor.m_PoolWidth = descriptor.m_PoolHeight = 3;
        return connect(m_network->AddPooling2dLayer(descriptor, name.c_str()), {from}, from.side, from.channels);
    }

    Tensor averageAll(const std::string &name, Tensor from)
    {
        auto descriptor = window<armnn::Pooling2dDescriptor>(1, 1);
        descriptor.m_PoolType = PoolingAlgorithm::Average;
        descriptor.m_PoolWidth = descriptor.m_PoolHeight = from.side;
        return connect(m_network->AddPooling2dLayer(descriptor, name.c_str()), {from}, 1, from.channels);
    }

    Tensor add(const std::string &name, Tensor left, Tensor right)
    {
        return connect(m_network->AddAdditionLayer(name.c_str()), {left, right}, left.side, left.channels);
    }

    Tensor multiply(const std::string &name, Tensor left, Tensor right)
    {
        return connect(m_network->AddMultiplicationLayer(name.c_str()), {left, right}, left.side, left.channels);
    }

    Tensor concatenate(const std::string &name, const std::vector<Tensor> &parts)
    {
        std::vector<armnn::TensorShape> shapes;
        unsigned channels = 0;
        for (const Tensor &part : parts) {
            shapes.push_back(part.info().GetShape());
            channels += part.channels;
        }
        const auto descriptor = armnn::CreateDescriptorForConcatenation(shapes.begin(), shapes.end(), 3);
        return connect(m_network->AddConcatLayer(descriptor, name.c_str()), parts, parts.front().side, channels);
    }

    Tensor softmax(const std::string &name, Tensor from)
    {
        return connect(m_network->AddSoftmaxLayer({}, name.c_str()), {from}, from.side, from.channels);
    }

    Tensor invertedResidual(const std::string &scope, Tensor from, unsigned channels, unsigned stride)
    {
        Tensor tensor = activate(scope + "/expand/relu", convolve(scope + "/expand", from, 1, from.channels * 3));
        tensor = activate(scope + "/depthwise/relu", depthwise(scope + "/depthwise", tensor, stride));
        tensor = convolve(scope + "/project", tensor, 1, channels);
        return stride == 1 ? add(scope + "/add", from, tensor) : tensor;
    }

private:
#if HAS_WEIGHT_LAYERS
    armnn::IConnectableLayer *withWeights(armnn::IConnectableLayer *layer, armnn::TensorInfo shape,
                                          const std::vector<float> &weights)
    {
        shape.SetConstant();
        const std::string name = std::string(layer->GetName()) + "/weights";
        armnn::IOutputSlot &output = m_network->AddConstantLayer({shape, weights}, name.c_str())->GetOutputSlot(0);
        output.SetTensorInfo(shape);
        output.Connect(layer->GetInputSlot(1));
        return layer;
    }
#endif

    template <typename Descriptor>
    static Descriptor window(unsigned kernel, unsigned stride)
    {
        Descriptor descriptor;
        descriptor.m_PadLeft = descriptor.m_PadRight = descriptor.m_PadTop = descriptor.m_PadBottom = kernel / 2;
        descriptor.m_StrideX = descriptor.m_StrideY = stride;
        descriptor.m_DataLayout = armnn::DataLayout::NHWC;
        return descriptor;
    }

    static Tensor connect(armnn::IConnectableLayer *layer, const std::vector<Tensor> &inputs, unsigned side,
                          unsigned channels)
    {
        unsigned slot = 0;
        for (const Tensor &input : inputs)
            input.producer->GetOutputSlot(0).Connect(layer->GetInputSlot(slot++));
        const Tensor result{layer, side, channels};
        layer->GetOutputSlot(0).SetTensorInfo(result.info());
        return result;
    }

    armnn::INetworkPtr m_network = armnn::INetwork::Create();
};

} // namespace

armnn::INetworkPtr smallNetwork()
{
    NetworkMaker maker;
    const Tensor stem = maker.activate("stem/relu", maker.convolve("stem/conv", maker.input(6, 3), 3, 4));
    const Tensor wide = maker.activate("block/relu", maker.convolve("block/conv3x3", stem, 3, 4));
    const Tensor merged = maker.add("block/merge", wide, maker.convolve("block/conv1x1", stem, 1, 4));
    const Tensor pooled = maker.averageAll("head/pool", maker.add("block/residual", merged, stem));
    return maker.output(maker.softmax("head/softmax", maker.convolve("head/conv", pooled, 1, 10)));
}

armnn::INetworkPtr exampleNetwork(unsigned mixedKernel)
{
    NetworkMaker maker;
    Tensor tensor = maker.activate("stem/relu", maker.convolve("stem/conv", maker.input(32, 3), 3, 8, 2));
    tensor = maker.invertedResidual("block1", tensor, 8, 1);
    tensor = maker.invertedResidual("block2", tensor, 12, 2);
    tensor = maker.invertedResidual("block3", tensor, 12, 1);

    const auto branch = [&](const std::string &scope, unsigned kernel) {
        const Tensor narrow = maker.activate(scope + "/relu", maker.convolve(scope + "/reduce", tensor, 1, 8));
        return maker.convolve(scope + "/conv", narrow, kernel, 8);
    };
    const std::vector branches{maker.convolve("mixed/1x1", tensor, 1, 4), branch("mixed/3x3", mixedKernel),
                               branch("mixed/5x5", 5),
                               maker.convolve("mixed/pool/conv", maker.maxPool("mixed/pool", tensor), 1, 4)};
    tensor = maker.activate("mixed/relu", maker.concatenate("mixed/concat", branches));

    Tensor gate = maker.convolve("gate/squeeze", maker.averageAll("gate/pool", tensor), 1, 6);
    gate = maker.convolve("gate/excite", maker.activate("gate/relu", gate), 1, tensor.channels);
    tensor = maker.multiply("gate/scale", tensor, maker.activate("gate/sigmoid", gate, ActivationFunction::Sigmoid));

    tensor = maker.invertedResidual("block4", tensor, 16, 2);
    tensor = maker.activate("head/relu", maker.convolve("head/conv", tensor, 3, 32));
    tensor = maker.convolve("head/logits", maker.averageAll("head/pool", tensor), 1, 10);
    return maker.output(maker.softmax("head/softmax", tensor));
}

} // namespace layerline::device
