#pragma once

#include "model/operators/model_file.h"
#include "model/trace/trace.h"

#include <tl/expected.hpp>

namespace layerline {

// What a model adds to a capture. It holds no span, so it can be laid over every later snapshot of a live one.
class Attachment
{
public:
    // In a comparison, one build's clock serves the others too.
    enum class Origin : std::uint8_t { ThisBuild, AnyBuild };

    // Refuses a model that fits none of the networks, with the reason.
    static tl::expected<Attachment, Refusal> make(const Trace &trace, const ModelFile &model,
                                                  Origin origin = Origin::ThisBuild);

    // A copy of the trace whose layers tell what they compute. A network that has been added or has changed since
    // make() is left as it is, until the model is matched again.
    TracePtr applyTo(const Trace &trace) const;

    // "resnet8.tflite matches 25 of 25 layers.", and what became of each network if there are several.
    const std::string &report() const { return m_report; }
    std::size_t matchedLayers() const { return m_matchedLayers; }
    std::size_t layers() const { return m_layers; }

private:
    static tl::expected<Attachment, Refusal> ofClock(const Trace &trace, const ModelFile &model, Origin origin);

    std::vector<std::shared_ptr<const Graph>> m_originals; // By network, as are the next.
    std::vector<std::shared_ptr<const Graph>> m_described;
    std::string m_report;
    std::size_t m_matchedLayers = 0;
    std::size_t m_layers = 0;
};

} // namespace layerline
