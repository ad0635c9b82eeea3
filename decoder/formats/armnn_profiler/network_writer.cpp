#include "decoder/armnn/layer_facts.h"
#include "decoder/formats/armnn_profiler/workloads.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

namespace layerline::profiler {
namespace {

constexpr std::size_t maxLayers = 100'000;

std::string_view nameOf(Phase phase)
{
    constexpr std::array names{"Optimisation", "Loading", "Inference", "Runtime"};
    return names[raw(phase)];
}

TimeRange rangeFrom(Nanoseconds begin, Nanoseconds duration)
{
    return {std::min(begin, maxTime), std::min(saturatingAdd(begin, duration), maxTime)};
}

std::span<const Step> kernelsAfter(std::span<const Step> steps, std::size_t event)
{
    const std::span<const Step> rest = steps.subspan(event + 1);
    return rest.first(std::ranges::find(rest, StepKind::Event, &Step::kind) - rest.begin());
}

Nanoseconds totalOf(std::span<const Step> kernels, StepKind kind)
{
    Nanoseconds total = 0;
    for (const Step &kernel : kernels) {
        if (kernel.kind == kind)
            total = saturatingAdd(total, std::max<Nanoseconds>(kernel.duration.value_or(0), 0));
    }
    return total;
}

class NetworkWriter
{
public:
    // `suffix` tells its tracks from those of other networks.
    NetworkWriter(TraceBuilder &builder, const StringPool &labels, ProcessId process, const Profile &profile,
                  std::string suffix)
        : m_builder(builder),
          m_labels(labels),
          m_process(process),
          m_profile(profile),
          m_suffix(std::move(suffix)),
          m_network(builder.addNetwork(armnn::describeNetwork(process), {.hasEdges = false, .runsByDepth = true}))
    {
        for (const WorkloadDetail &detail : profile.details) {
            if (detail.guid)
                m_details.emplace(*detail.guid, &detail);
        }
    }

    void write()
    {
        // Above the start-up, which is mostly out of view.
        if (std::ranges::count(m_profile.runs, Phase::Inference, &Run::phase) > 0)
            trackFor(m_inferenceTrack, "Inferences");
        for (const Run &run : m_profile.runs)
            writeRun(run);
        if (m_layers.empty()) {
            for (const WorkloadDetail &detail : m_profile.details)
                addLayer(detail.name, StringId::Empty, &detail);
        }
        if (m_profile.hasUnnamedKernels) {
            m_builder.addNote(
                "Some kernels ran only in the first inference, and this release of Arm NN then files the "
                "later times under the wrong names. The times were put right; those kernels are unnamed.");
        }
        markInnerCopies(m_layers);
        if (Timing &timing = m_builder.edit(m_network).timing; timing != Timing::Device && markWaits(m_layers))
            timing = Timing::Launch;
        markFallbacks(m_layers, m_profile.fallbacks);
        for (std::size_t at = 0; at < m_layers.size(); ++at)
            m_builder.edit(m_network, toId<LayerId>(at)) = std::move(m_layers[at]);
    }

private:
    // An event that encloses the step being written.
    struct Parent {
        std::uint16_t depth = 0;
        Nanoseconds next = 0; // Where a child without a start is drawn.
        bool holdsWorkloads = false;
        std::optional<LayerId> layer;
    };
    struct Occurrences {
        std::vector<LayerId> layers;
        std::size_t inThisRun = 0;
        const Run *run = nullptr;
    };

    void writeRun(const Run &run)
    {
        const Step &root = run.steps[0];
        if (*root.duration < 0)
            return reportBackwards();
        const bool isInference = run.phase == Phase::Inference;
        m_track = isInference ? trackFor(m_inferenceTrack, "Inferences") : trackFor(m_startUpTrack, "Start-up");
        if (!root.start && !run.lacksRoot) {
            m_builder.addNote("This profile has durations but no start times, as before Arm NN 19.08. Its events are "
                              "drawn end to end.");
        }
        const TimeRange time = rangeFrom(root.start.value_or(m_lastEnd), *root.duration);
        m_lastEnd = time.end;
        m_gpuFreeAt = time.begin;
        m_isGpuBusy = false;
        const std::string_view name = run.phase == Phase::Other ? m_labels[root.label] : nameOf(run.phase);
        std::optional<SpanId> span;
        if (!run.lacksRoot)
            span = addSpan(time, root,
                           site(name, nameOf(run.phase), isInference ? SiteRole::Inference : SiteRole::Detail));

        m_parents = {{.next = time.begin}};
        for (std::size_t at = 1; at < run.steps.size(); ++at) {
            if (run.steps[at].kind == StepKind::Event)
                writeEvent(run, at);
        }
        if (!span)
            m_lastEnd = m_parents.front().next;
        else if (isInference)
            m_builder.closeInference(m_network, *span, time.duration());
    }

    void writeEvent(const Run &run, std::size_t at)
    {
        const Step &step = run.steps[at];
        while (m_parents.back().depth >= step.depth)
            m_parents.pop_back();
        const Parent parent = m_parents.back();
        const std::string_view label = m_labels[step.label];
        const bool isWorkload = run.phase == Phase::Inference && !parent.layer &&
                                (label.ends_with("_Execute") ||
                                 (parent.holdsWorkloads && label != "Working Memory Allocation" && step.duration));
        const std::optional<LayerId> layer = isWorkload ? layerOf(run, step) : parent.layer;
        const TimeRange time =
            rangeFrom(step.start.value_or(parent.next), std::max<Nanoseconds>(step.duration.value_or(0), 0));
        m_parents.back().next = time.end;
        m_parents.push_back({step.depth, time.begin, label == "Execute" || label == "layer_measurements", layer});
        if (!step.duration)
            return;
        if (*step.duration < 0)
            return reportBackwards();

        const std::span<const Step> kernels = kernelsAfter(run.steps, at);
        if (isWorkload)
            return writeWorkload(run, at, *layer, time);
        const Phase category = run.phase == Phase::Inference ? Phase::Other : run.phase;
        addSpan(time, step, site(label, nameOf(category), SiteRole::Detail, layer));
        writeKernels(kernels, layer, m_track, time.begin);
    }

    // On GpuAcc a workload's wall time is only the time to enqueue it, and whichever copy comes next waits for the GPU.
    // So what counts is the kernels' time, and of the copy what is left without the wait.
    void writeWorkload(const Run &run, std::size_t at, LayerId id, TimeRange time)
    {
        const Step &step = run.steps[at];
        const Layer &layer = m_layers[raw(id)];
        const std::span<const Step> kernels = kernelsAfter(run.steps, at);
        const SiteId counted = site({}, layer.backend.value_or(""), SiteRole::Execution, id);
        const Nanoseconds gpuTime = totalOf(kernels, StepKind::GpuKernel);
        if (gpuTime > 0) {
            m_builder.edit(m_network).timing = Timing::Device;
            addSpan(time, step, site("Enqueue " + layer.name, "Enqueue", SiteRole::Detail, id));
            const TimeRange onGpu = rangeFrom(std::max(m_gpuFreeAt, time.begin), gpuTime);
            const TrackId track = trackFor(m_gpuTrack, "GPU kernels");
            m_builder.addSpan({onGpu, counted, track, SpanState::Unplaced});
            writeKernels(kernels, id, track, onGpu.begin);
            m_gpuFreeAt = onGpu.end;
            m_isGpuBusy = true;
            return;
        }

        if (m_isGpuBusy && layer.operation->type.starts_with("Mem")) {
            m_isGpuBusy = false;
            const TimeRange own{endOfWait(run, at, time), time.end};
            addSpan(time, step, site("Wait for the GPU, then " + layer.name, "Wait", SiteRole::Detail, id));
            // Without "Synchronize buffers", where the wait ends is an estimate.
            m_builder.addSpan({own, counted, m_track, hasWait(run, at) ? SpanState::Complete : SpanState::Unplaced});
            return;
        }
        addSpan(time, step, counted);
        writeKernels(kernels, id, m_track, time.begin);
    }

    bool hasWait(const Run &run, std::size_t copy) const
    {
        return copy + 1 < run.steps.size() && run.steps[copy + 1].start &&
               m_labels[run.steps[copy + 1].label] == "Synchronize buffers";
    }

    Nanoseconds endOfWait(const Run &run, std::size_t copy, TimeRange time) const
    {
        const Nanoseconds end =
            hasWait(run, copy) ? *run.steps[copy + 1].start + *run.steps[copy + 1].duration : m_gpuFreeAt;
        return std::clamp(end, time.begin, time.end);
    }

    void writeKernels(std::span<const Step> kernels, std::optional<LayerId> layer, TrackId track, Nanoseconds begin)
    {
        for (const Step &kernel : kernels) {
            // A kernel that did not run in this inference reads zero.
            if (kernel.duration.value_or(0) <= 0)
                continue;
            const TimeRange time = rangeFrom(begin, *kernel.duration);
            m_builder.addSpan(
                {time, site(m_labels[kernel.label], "Kernel", SiteRole::Kernel, layer), track, SpanState::Unplaced});
            begin = time.end;
        }
    }

    // Labels repeat, so a workload is known by its label and by how often that has come before in the inference.
    LayerId layerOf(const Run &run, const Step &step)
    {
        Occurrences &seen = m_occurrences[step.label];
        if (std::exchange(seen.run, &run) != &run)
            seen.inThisRun = 0;
        if (seen.inThisRun == seen.layers.size()) {
            const auto detail = step.guid ? m_details.find(*step.guid) : m_details.end();
            seen.layers.push_back(
                addLayer(m_labels[step.label], step.device, detail == m_details.end() ? nullptr : detail->second));
            m_layers.back().guid = step.guid;
        }
        return seen.layers[seen.inThisRun++];
    }

    LayerId addLayer(std::string_view text, StringId device, const WorkloadDetail *detail)
    {
        if (m_layers.size() == maxLayers)
            throw LimitExceeded(maxLayers, "layers in one network");
        const WorkloadLabel label = WorkloadLabel::parse(text);
        Layer &layer = m_layers.emplace_back(describeLayer(label, ++m_typeCounts[label.type], detail));
        if (device != StringId::Empty)
            armnn::setBackend(layer, m_labels[device]);
        return m_builder.addLayer(m_network, layer);
    }

    SiteId site(std::string_view name, std::string_view category, SiteRole role, std::optional<LayerId> layer = {})
    {
        if (const auto known = m_sites.find(std::tuple(name, category, role, layer)); known != m_sites.end())
            return known->second;
        const Site made{m_builder.intern(name), m_builder.intern(category), role, m_network, layer};
        return m_sites[{m_builder.text(made.name), m_builder.text(made.category), role, layer}] =
                   m_builder.addSite(made);
    }

    TrackId trackFor(std::optional<TrackId> &track, std::string_view purpose)
    {
        if (!track)
            track = m_builder.addTrack({.process = m_process, .purpose = std::string(purpose) + m_suffix});
        return *track;
    }

    SpanId addSpan(TimeRange time, const Step &step, SiteId spanSite)
    {
        return m_builder.addSpan({time, spanSite, m_track, step.start ? SpanState::Complete : SpanState::Unplaced});
    }

    void reportBackwards()
    {
        m_builder.problems().report(problem::endBeforeStart, std::nullopt,
                                    "An event with a negative duration was left out.");
    }

    TraceBuilder &m_builder;
    const StringPool &m_labels;
    ProcessId m_process;
    const Profile &m_profile;
    std::string m_suffix;
    NetworkId m_network;
    absl::flat_hash_map<Guid, const WorkloadDetail *> m_details;
    absl::flat_hash_map<StringId, Occurrences> m_occurrences;
    absl::flat_hash_map<std::string_view, std::size_t> m_typeCounts;
    absl::flat_hash_map<std::tuple<std::string_view, std::string_view, SiteRole, std::optional<LayerId>>, SiteId>
        m_sites;
    std::vector<Layer> m_layers;
    std::optional<TrackId> m_startUpTrack;
    std::optional<TrackId> m_inferenceTrack;
    std::optional<TrackId> m_gpuTrack;
    Nanoseconds m_lastEnd = 0;

    // Of the run being written.
    TrackId m_track{};
    std::vector<Parent> m_parents;
    Nanoseconds m_gpuFreeAt = 0;
    bool m_isGpuBusy = false;
};

} // namespace

void writeNetworks(std::span<Profile> profiles, const StringPool &labels, Process process, TraceBuilder &builder)
{
    builder.setFormat("armnn-profiler");
    builder.clock().likely = SystemClock::MonotonicRaw;
    const ProcessId id = builder.addProcess(std::move(process));
    for (std::size_t at = 0; at < profiles.size(); ++at) {
        if (unwrapClock(profiles[at].runs)) {
            builder.addNote("The device's clock comes round every 4.29 s. It was unwrapped, but a longer pause or "
                            "workload is short by a multiple of that.");
        }
        const std::string suffix = profiles.size() > 1 ? fmt::format(" of network {}", at + 1) : "";
        NetworkWriter(builder, labels, id, profiles[at], suffix).write();
    }
}

} // namespace layerline::profiler
