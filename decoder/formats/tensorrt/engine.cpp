#include "decoder/formats/tensorrt/engine.h"

#include "model/base/parsing.h"
#include "model/base/text.h"

#include "model/operators/family.h"
#include <fmt/format.h>

namespace layerline::tensorrt {
namespace {

bool isReformat(std::string_view name)
{
    const std::string_view stem = withoutTrailing(name, "0123456789");
    return name.starts_with("Reformatting CopyNode for ") || stem.ends_with(" input reformatter ") ||
           stem.ends_with(" output reformatter ");
}

bool isRegion(const Layer &layer)
{
    return layer.name.starts_with('{') && layer.name.ends_with('}');
}

// The layers of the network that went into one of the engine, without their constants.
std::vector<std::string_view> partsOf(std::string_view name)
{
    constexpr std::size_t mostParts = 64;
    std::vector<std::string_view> parts;
    while (!name.empty() && parts.size() < mostParts) {
        std::string_view chain = takeUntil(name, " || ");
        while (!chain.empty() && parts.size() < mostParts) {
            std::string_view part = takeUntil(chain, " + ");
            while (part.starts_with("PWN("))
                part.remove_prefix(4);
            part = part.substr(0, part.find_first_of("),"));
            if (!part.empty() && !part.ends_with(".weight") && !part.ends_with(".bias") &&
                !part.starts_with("onnx::") && !part.starts_with("(Unnamed") && !part.ends_with("_output_0"))
                parts.push_back(part);
        }
    }
    return parts;
}

std::string_view lastSegment(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

// Release 7 only submits a region to the DLA in its own row. The next layer that needs the result waits for it.
void markDlaWaits(TraceBuilder &builder, Profile &profile)
{
    std::vector<Layer> &layers = profile.table.layers;
    if (std::ranges::none_of(layers, [](const Layer &layer) { return layer.name.ends_with(" to nvm"); }))
        return;
    bool isPending = false;
    for (Layer &layer : layers) {
        const bool waits = isPending && (layer.role == LayerRole::Conversion || layer.name.ends_with(" from nvm"));
        const bool isTransfer = layer.name.ends_with(" nvm") || layer.name.ends_with(" finish");
        isPending = isRegion(layer) || (isPending && !waits);
        if (waits || isTransfer || isRegion(layer)) {
            layer.backend = "DLA";
            layer.backendClass = BackendClass::Accelerator;
            layer.role = LayerRole::Compute;
            layer.operation = Operation{.type = waits        ? "DLA region's work"
                                                : isTransfer ? "DLA transfer"
                                                             : "DLA submission"};
        }
        if (waits) {
            builder.addNote(fmt::format("The time of \"{}\" is the DLA's work on the region before it, which it waits "
                                        "for. TensorRT does not time the layers in that region.",
                                        shortened(layer.name, 80)));
        }
    }
}

} // namespace

Layer layerNamed(std::string_view name)
{
    Layer layer{.name = std::string(name), .backend = "GPU", .backendClass = BackendClass::Gpu};
    if (isReformat(name)) {
        layer.operation = Operation{.type = "Reformat"};
        layer.role = LayerRole::Conversion;
        return layer;
    }
    std::vector<std::string_view> parts = contains(name, "{") ? std::vector<std::string_view>() : partsOf(name);
    if (parts.empty())
        return layer;
    const auto isWeighted = [](std::string_view part) {
        return lastSegment(part).starts_with("Conv") || lastSegment(part).starts_with("Gemm") ||
               lastSegment(part).starts_with("MatMul");
    };
    auto main = std::ranges::find_if(parts, isWeighted);
    main = main == parts.end() ? parts.begin() : main;
    // An exporter names a node after its type, as in "Conv_9". TensorRT puts a word before that for its own helpers.
    const std::string_view type = withoutTrailing(lastSegment(*main), "0123456789_");
    const bool isExported = (main->starts_with('/') || !contains(*main, "/")) && !type.empty() &&
                            std::isupper(static_cast<unsigned char>(type[0])) != 0;
    if (isExported && (Family(type).isKnown() || Family(type).isIncidental()))
        layer.operation = Operation{.type = std::string(type)};
    layer.module = moduleOfPath(*main);
    layer.sourceName = *main == name ? "" : *main;
    for (const std::string_view part : std::span(main + 1, parts.end()))
        layer.fused.emplace_back(lastSegment(part));
    return layer;
}

void addProfile(TraceBuilder &builder, Profile profile)
{
    builder.setFormat("tensorrt");
    for (Layer &layer : profile.table.layers) {
        if (isRegion(layer) && profile.mayUseDla)
            layer.backend = "GPU or DLA";
    }
    markDlaWaits(builder, profile);
    addReportedNetwork(
        builder,
        {.process = builder.addProcess({.name = "TensorRT"}),
         .reportedLatency = profile.latency,
         .profiledInferences = profile.iterations,
         .onUnaccountedTime = "The GPU waits between small layers. Try --useCudaGraph, or a larger batch."},
        std::move(profile.table.layers));
}

} // namespace layerline::tensorrt
