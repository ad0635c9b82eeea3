#pragma once

#include "decoder/formats/chrome/onnx_kernels.h"
#include "decoder/formats/chrome/onnx_nodes.h"

namespace layerline::chrome {

// A complete slice of an ONNX Runtime profile, held until its run is known.
struct OnnxSlice {
    TimeRange time;
    TrackId track{};
    SiteId site{}; // Of a slice that is no node's.
    std::optional<OnnxNodes::Execution> execution;
    LaunchId launch = LaunchId::None;
    bool isFence = false;
    HeldAttributes attributes;
};

// Makes spans of slices. A node becomes an execution of its layer inside whichever container is open. Where the profile
// has kernels, what counts for a node on the GPU is their time, and its launch is only drawn. A container of such
// nodes then counts only its own kernels.
class OnnxSpans
{
public:
    OnnxSpans(TraceBuilder &builder, NetworkId network, OnnxNodes &nodes, OnnxKernels &kernels);

    SpanId addDetail(const OnnxSlice &slice, SpanState state = SpanState::Complete);
    // Those of one run, in order of their start. Returns a number that differs between runs of other input shapes.
    std::uint64_t addInOrder(std::span<const OnnxSlice *const> slices);
    // Of a kernel that no node launched.
    OnnxSlice sliceOf(OnnxKernels::Kernel kernel);
    SiteId site(StringId name, std::string_view category, SiteRole role = SiteRole::Detail,
                std::optional<LayerId> layer = {});

private:
    struct OpenContainer {
        const OnnxSlice *slice;
        OnnxNodes::Instance instance;
        bool holdsDeviceWork = false;
    };

    void closeContainersBefore(const OnnxSlice *next);
    OpenContainer *containerOn(TrackId track);
    void addExecution(const OpenContainer &execution);
    void addDeviceWork(const OpenContainer &execution, std::span<const OnnxKernels::Kernel> kernels);
    TrackId deviceTrack();

    TraceBuilder &m_builder;
    NetworkId m_network;
    OnnxNodes &m_nodes;
    OnnxKernels &m_kernels;
    std::vector<OpenContainer> m_open; // The innermost of a thread is its last.
    std::uint64_t m_runNumber = 0;
    std::optional<TrackId> m_deviceTrack;
    Nanoseconds m_deviceFreeAt = -maxTime;
    absl::flat_hash_map<std::tuple<StringId, StringId, std::optional<LayerId>>, SiteId> m_sites;
    absl::flat_hash_map<LayerId, SiteId> m_launchSites;
    std::vector<SpanAttribute> m_attributes;
};

} // namespace layerline::chrome
