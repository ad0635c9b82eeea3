#include "decoder/formats/chrome/onnx_spans.h"

#include <absl/hash/hash.h>

namespace layerline::chrome {
namespace {

constexpr std::size_t mostOpenContainers = 256;

TimeRange lasting(Nanoseconds begin, Nanoseconds duration)
{
    return {begin, std::min(saturatingAdd(begin, duration), maxTime)};
}

} // namespace

OnnxSpans::OnnxSpans(TraceBuilder &builder, NetworkId network, OnnxNodes &nodes, OnnxKernels &kernels)
    : m_builder(builder), m_network(network), m_nodes(nodes), m_kernels(kernels)
{
}

SpanId OnnxSpans::addDetail(const OnnxSlice &slice, SpanState state)
{
    m_attributes.clear();
    slice.attributes.appendTo(m_attributes);
    return m_builder.addSpan({slice.time, slice.site, slice.track, state}, m_attributes);
}

// A profile does not list the inputs of a run, so its nodes' stand for them, up to the first whose result has a shape
// that the data decides.
std::uint64_t OnnxSpans::addInOrder(std::span<const OnnxSlice *const> slices)
{
    ++m_runNumber;
    std::uint64_t shapes = 0;
    bool followsInputs = true;
    for (const OnnxSlice *slice : slices) {
        if (!slice->execution) {
            addDetail(*slice);
            continue;
        }
        closeContainersBefore(slice);
        const OpenContainer *parent = containerOn(slice->track);
        const OnnxNodes::Node &node = m_nodes[*slice->execution];
        const OpenContainer execution{
            slice, m_nodes.place(*slice->execution, parent ? std::optional(parent->instance.layer) : std::nullopt,
                                 m_runNumber)};
        if (const StringId inputs = slice->execution->shapes.inputs; followsInputs && inputs != StringId::Empty)
            shapes += absl::HashOf(execution.instance.layer, inputs);
        followsInputs = followsInputs && !node.decidesShapes;
        if (node.layer.role == LayerRole::Container && m_open.size() < mostOpenContainers)
            m_open.push_back(execution);
        else
            addExecution(execution);
    }
    closeContainersBefore(nullptr);
    return shapes;
}

// Starts and durations are cut to microseconds apart, so a node can seem to end after its container. Its start tells.
void OnnxSpans::closeContainersBefore(const OnnxSlice *next)
{
    for (std::size_t at = m_open.size(); at-- > 0;) {
        if (next && next->time.begin < m_open[at].slice->time.end)
            continue;
        const OpenContainer closed = m_open[at];
        m_open.erase(m_open.begin() + static_cast<std::ptrdiff_t>(at));
        addExecution(closed);
    }
}

OnnxSpans::OpenContainer *OnnxSpans::containerOn(TrackId track)
{
    const auto innermost = std::find_if(m_open.rbegin(), m_open.rend(),
                                        [&](const OpenContainer &open) { return open.slice->track == track; });
    return innermost == m_open.rend() ? nullptr : &*innermost;
}

void OnnxSpans::addExecution(const OpenContainer &execution)
{
    const OnnxSlice &slice = *execution.slice;
    m_attributes.clear();
    slice.attributes.appendTo(m_attributes);
    if (const OnnxNodes::Shapes shapes = slice.execution->shapes; shapes != execution.instance.shapes) {
        m_attributes.push_back({m_builder.intern("input_type_shape"), m_builder.text(shapes.inputs)});
        m_attributes.push_back({m_builder.intern("output_type_shape"), m_builder.text(shapes.outputs)});
    }
    std::vector<OnnxKernels::Kernel> kernels;
    if (slice.launch != LaunchId::None)
        kernels = m_kernels.take(slice.launch);
    const bool isOnDevice = !kernels.empty() || execution.holdsDeviceWork ||
                            (m_kernels.hasDeviceTime() && m_nodes[*slice.execution].isAsynchronous);

    if (isOnDevice)
        addDeviceWork(execution, kernels);
    else
        m_builder.addSpan({slice.time, execution.instance.site, slice.track}, m_attributes);
    if (OpenContainer *parent = containerOn(slice.track))
        parent->holdsDeviceWork |= isOnDevice;
}

void OnnxSpans::addDeviceWork(const OpenContainer &execution, std::span<const OnnxKernels::Kernel> kernels)
{
    const OnnxSlice &slice = *execution.slice;
    const LayerId layer = execution.instance.layer;
    const auto [launch, isNew] = m_launchSites.try_emplace(layer);
    if (isNew) {
        const Layer &own = m_builder.graph(m_network)[layer];
        launch->second =
            own.type() == "MemcpyToHost"
                ? site(m_builder.intern("Wait for the GPU, then " + own.name), "Wait", SiteRole::Detail, layer)
                : site(m_builder.intern("Launch " + own.name), "Launch", SiteRole::Detail, layer);
    }
    const SpanId launcher = m_builder.addSpan({slice.time, launch->second, slice.track});

    Nanoseconds total = 0;
    for (const OnnxKernels::Kernel &kernel : kernels)
        total = boundedSum(total, kernel.time.duration());
    const bool isPlaced = !kernels.empty() && !kernels[0].hasOwnClock;

    Nanoseconds next = isPlaced ? kernels[0].time.begin : std::max(slice.time.begin, m_deviceFreeAt);
    const TimeRange time = lasting(next, total);
    const bool isExact = isPlaced && kernels.size() == 1;
    m_builder.addSpan(
        {time, execution.instance.site, deviceTrack(), isExact ? SpanState::Complete : SpanState::Unplaced},
        m_attributes);
    for (const OnnxKernels::Kernel &kernel : kernels) {
        const TimeRange drawn = isPlaced ? kernel.time : lasting(next, kernel.time.duration());
        m_attributes.clear();
        kernel.attributes.appendTo(m_attributes);
        const SpanId span = m_builder.addSpan({drawn, site(kernel.name, "Kernel", SiteRole::Kernel, layer),
                                               deviceTrack(), isPlaced ? SpanState::Complete : SpanState::Unplaced},
                                              m_attributes);
        m_builder.addFlow({launcher, span});
        m_deviceFreeAt = next = drawn.end;
    }
}

OnnxSlice OnnxSpans::sliceOf(OnnxKernels::Kernel kernel)
{
    return {.time = kernel.time,
            .track = deviceTrack(),
            .site = site(kernel.name, "Kernel"),
            .attributes = std::move(kernel.attributes)};
}

SiteId OnnxSpans::site(StringId name, std::string_view category, SiteRole role, std::optional<LayerId> layer)
{
    const StringId categoryId = m_builder.intern(category);
    const auto [entry, isNew] = m_sites.try_emplace({name, categoryId, layer});
    if (isNew) {
        entry->second = m_builder.addSite({.name = name,
                                           .category = categoryId,
                                           .role = role,
                                           .network = layer ? std::optional(m_network) : std::nullopt,
                                           .layer = layer});
    }
    return entry->second;
}

TrackId OnnxSpans::deviceTrack()
{
    if (!m_deviceTrack)
        m_deviceTrack = m_builder.addTrack({.process = m_builder.edit(m_network).process, .purpose = "GPU kernels"});
    return *m_deviceTrack;
}

} // namespace layerline::chrome
