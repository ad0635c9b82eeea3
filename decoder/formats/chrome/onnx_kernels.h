#pragma once

#include "decoder/formats/chrome/event.h"
#include "decoder/formats/chrome/held_attributes.h"
#include "model/trace/trace_builder.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::chrome {

// One execution of a node that may have launched kernels.
enum class LaunchId : std::uint32_t { None };

// The GPU kernels of an ONNX Runtime profile, held until the execution that launched them is written.
class OnnxKernels
{
public:
    struct Kernel {
        StringId name{};
        TimeRange time;
        bool hasOwnClock = false;
        HeldAttributes attributes;
    };

    explicit OnnxKernels(TraceBuilder &builder) : m_builder(builder) {}

    static bool isKernel(const Event &event);

    LaunchId addLaunch(StringId node, const Event &event);
    // Gives the kernel back if no node launched it.
    std::optional<Kernel> add(const Event &event);
    // WebGPU's kernels come after all nodes, so no launch can be written before join().
    bool needsWholeFile() const { return m_needsWholeFile; }
    void join();

    bool hasDeviceTime() const { return m_hasDeviceTime; }
    std::vector<Kernel> take(LaunchId launch);
    // Those that were never taken, in order of time.
    std::vector<Kernel> takeRest();

private:
    struct Unjoined {
        std::vector<Kernel> kernels;
        std::vector<std::size_t> bursts; // For each kernel: how often another node's had come between until then.
    };

    TraceBuilder &m_builder;
    std::uint32_t m_launchCount = 0;
    std::string m_latestType;
    absl::flat_hash_map<StringId, std::vector<LaunchId>> m_launches; // By node: the latest, or for WebGPU all.
    absl::flat_hash_map<LaunchId, std::vector<Kernel>> m_kernels;
    absl::flat_hash_map<StringId, Unjoined> m_unjoined;
    std::optional<StringId> m_latestUnjoined;
    bool m_needsWholeFile = false;
    bool m_hasDeviceTime = false;
};

} // namespace layerline::chrome
