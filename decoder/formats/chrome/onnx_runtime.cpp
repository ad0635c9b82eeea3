#include "decoder/formats/chrome/onnx_runtime.h"

#include "model/base/parsing.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline::chrome {
namespace {

constexpr std::size_t batchSlices = 1 << 14;

NetworkInfo onnxNetworkIn(ProcessId process)
{
    return {.process = process,
            .mostRecordingTime = 50'000,
            .onLaunchTiming = "For the GPU's own times, use a build of ONNX Runtime with --enable_cuda_profiling or "
                              "--enable_rocm_profiling, or a WebGPU device that has timestamp queries."};
}

bool isNode(const Event &event)
{
    return event.category == "Node" && event.name.ends_with(nodeSuffix);
}

bool isStartUp(const Event &event)
{
    return event.name.starts_with("model_loading_") || event.name == "session_initialization";
}

bool isRun(const Event &event)
{
    return event.category == "Session" && event.name == "model_run";
}

// Of the thread pool's statistics, which are most of a profile's bytes, this is what explains a slow execution.
std::string_view mainThreadCore(std::string_view statistics)
{
    constexpr std::string_view key = "\"core\":";
    const std::size_t mainThread = statistics.find("\"main_thread\"");
    const std::size_t at = statistics.find(key, mainThread);
    if (at == std::string_view::npos)
        return {};
    statistics.remove_prefix(at + key.size());
    return statistics.substr(0, statistics.find_first_not_of("0123456789"));
}

// Within one microsecond, what took no time came first, and a container before the nodes in it.
bool startsEarlier(const OnnxSlice &left, const OnnxSlice &right)
{
    if (left.time.begin != right.time.begin)
        return left.time.begin < right.time.begin;
    return right.time.duration() > 0 && (left.time.duration() == 0 || left.time.end > right.time.end);
}

} // namespace

bool OnnxRuntimeProfile::startsWith(const Event &event)
{
    if (event.category == "Session")
        return isStartUp(event) || isRun(event) || event.name.ends_with("Executor::Execute");
    if (OnnxKernels::isKernel(event))
        return !event.argument("cache_key").empty() || event.argument("parent_name").ends_with(nodeSuffix);
    return isNode(event) || (event.category == "Node" &&
                             (event.name.ends_with("_fence_before") || event.name.ends_with("_fence_after")));
}

OnnxRuntimeProfile::OnnxRuntimeProfile(TraceBuilder &builder, Threads &threads, const Event &first)
    : m_builder(builder),
      m_threads(threads),
      m_network(builder.addNetwork(onnxNetworkIn(threads.process(first)), layersInOrder)),
      m_runSite(builder.addSite({.name = builder.intern("model_run"),
                                 .category = builder.intern("Inference"),
                                 .role = SiteRole::Inference,
                                 .network = m_network})),
      m_nodes(builder, m_network),
      m_kernels(builder),
      m_spans(builder, m_network, m_nodes, m_kernels),
      m_settleAt(batchSlices)
{
    if (!isStartUp(first))
        m_cutBefore = first.time;
}

void OnnxRuntimeProfile::add(const Event &event)
{
    // A kernel's time says nothing of how far the file has come.
    if (OnnxKernels::isKernel(event)) {
        if (std::optional<OnnxKernels::Kernel> unlaunched = m_kernels.add(event))
            m_slices.push_back(m_spans.sliceOf(std::move(*unlaunched)));
        return;
    }
    OnnxSlice slice{.time = {*event.time, *event.time + *event.duration}, .track = m_threads.track(event)};
    if (isNode(event)) {
        readNode(event, slice);
    } else {
        slice.isFence = event.category == "Node";
        const std::string_view category = slice.isFence                 ? "Fence"
                                          : event.category != "Session" ? event.category
                                          : isStartUp(event)            ? "Start-up"
                                                                        : "Runtime";
        slice.site = isRun(event) ? m_runSite : m_spans.site(m_builder.intern(event.name), category);
        for (const auto &[key, value] : event.arguments)
            slice.attributes.add({m_builder.intern(key), value});
    }
    if (isStartUp(event)) {
        m_spans.addDetail(slice);
        return;
    }
    m_latestBegin = isRun(event) ? std::nullopt : event.time;
    if (isRun(event)) {
        m_runTracks.insert(slice.track);
        m_runTime = saturatingAdd(m_runTime, *event.duration);
    }
    (isRun(event) ? m_runs : m_slices).push_back(std::move(slice));
    if (m_runs.size() + m_slices.size() >= m_settleAt && !m_kernels.needsWholeFile()) {
        settle(*event.time);
        m_settleAt = std::max(batchSlices, 2 * (m_runs.size() + m_slices.size()));
    }
}

void OnnxRuntimeProfile::readNode(const Event &event, OnnxSlice &slice)
{
    slice.execution = m_nodes.read(event);
    const OnnxNodes::Node &node = m_nodes[*slice.execution];
    if (node.layer.backendClass >= BackendClass::Gpu)
        slice.launch = m_kernels.addLaunch(node.name, event);
    m_hasAsynchronousNodes |= node.isAsynchronous;
    m_hasEngines |= node.isEngine;
    m_nodeTime = boundedSum(m_nodeTime, *event.duration);
    if (const std::string_view core = mainThreadCore(event.argument("thread_scheduling_stats")); !core.empty())
        slice.attributes.add({m_builder.intern("core"), core});
    for (const auto &[key, value] : event.arguments) {
        if (key.starts_with("mem_"))
            slice.attributes.add({m_builder.intern(key), value});
    }
}

void OnnxRuntimeProfile::settle(Nanoseconds horizon)
{
    std::ranges::stable_sort(m_runs, startsEarlier);
    std::ranges::stable_sort(m_slices, startsEarlier);

    // A slice belongs to the run on its own thread. Only on a thread that has no runs, a worker's or the GPU's, does
    // it belong to the latest run of any.
    std::vector<std::vector<const OnnxSlice *>> members(m_runs.size());
    absl::flat_hash_map<TrackId, std::size_t> latestOnTrack;
    std::vector<OnnxSlice> waiting;
    std::size_t begun = 0;
    for (OnnxSlice &slice : m_slices) {
        for (; begun < m_runs.size() && m_runs[begun].time.begin <= slice.time.begin; ++begun)
            latestOnTrack[m_runs[begun].track] = begun;
        std::optional<std::size_t> run;
        if (const auto own = latestOnTrack.find(slice.track); own != latestOnTrack.end())
            run = own->second;
        else if (begun > 0 && !m_runTracks.contains(slice.track))
            run = begun - 1;
        if (run && slice.time.begin <= m_runs[*run].time.end && m_runs[*run].time.end < horizon)
            members[*run].push_back(&slice);
        else
            waiting.push_back(std::move(slice));
    }
    for (std::size_t run = 0; run < m_runs.size(); ++run) {
        if (m_runs[run].time.end < horizon)
            addRun(m_runs[run], members[run]);
    }
    std::erase_if(m_runs, [&](const OnnxSlice &run) { return run.time.end < horizon; });
    m_slices = std::move(waiting);
}

void OnnxRuntimeProfile::addRun(const OnnxSlice &run, std::vector<const OnnxSlice *> &members)
{
    m_hasRuns = true;
    const bool isWhole = !lacksNodes(run, members);
    const SpanId span = m_spans.addDetail(run, isWhole ? SpanState::Complete : SpanState::Unfinished);
    // Fences take no time, and as members they would be two rows in three of the waterfall.
    const auto fences = std::ranges::stable_partition(members, [](const OnnxSlice *each) { return !each->isFence; });
    const std::uint64_t shapes = m_spans.addInOrder(std::span(members.begin(), fences.begin()));
    if (isWhole) {
        const auto [name, isNew] = m_shapeNames.try_emplace(shapes);
        if (isNew)
            name->second = nameShapes(std::span(members.begin(), fences.begin()));
        m_builder.closeInference(m_network, span, run.time.duration(), name->second);
    } else {
        m_builder.problems().report(problem::truncated, std::nullopt,
                                    "The file holds only a part of one run, which is not counted as an inference.");
    }
    for (const OnnxSlice *fence : fences)
        m_spans.addDetail(*fence);
}

bool OnnxRuntimeProfile::lacksNodes(const OnnxSlice &run, std::span<const OnnxSlice *const> members) const
{
    const auto holds = [&](std::optional<Nanoseconds> time) { return time && run.time.contains({*time, *time}); };
    if (!holds(m_cutBefore) && !holds(m_cutAfter))
        return false;
    std::optional<TimeRange> nodes;
    for (const OnnxSlice *member : members) {
        if (member->execution)
            nodes = nodes.value_or(member->time).united(member->time);
    }
    // The runtime's own work at either end of a run is less than this.
    const Nanoseconds margin = std::max<Nanoseconds>(20'000, run.time.duration() / 20);
    if (!nodes)
        return m_nodeTime > 0;
    return (holds(m_cutBefore) && m_cutBefore > run.time.begin && nodes->begin - run.time.begin > margin) ||
           (holds(m_cutAfter) && run.time.end - nodes->end > margin);
}

void OnnxRuntimeProfile::finish(bool isCutShort)
{
    // If the last slice is a run, it lacks nodes only if it has none: it would have come before them.
    if (isCutShort && !m_runs.empty()) {
        const bool isBare = m_slices.empty() || m_slices.back().time.begin < m_runs.back().time.begin;
        m_cutAfter = !m_latestBegin && isBare ? m_runs.back().time.end : m_latestBegin;
    }
    m_kernels.join();
    settle(maxTime + 1);
    m_spans.addInOrder(toVector(m_slices | std::views::transform([](const OnnxSlice &slice) { return &slice; })));
    for (OnnxKernels::Kernel &kernel : m_kernels.takeRest())
        m_spans.addDetail(m_spans.sliceOf(std::move(kernel)));
    m_nodes.finish();
    describeTiming();

    const auto strays =
        std::ranges::count_if(m_slices, [](const OnnxSlice &slice) { return slice.execution.has_value(); });
    if (strays > 0) {
        m_builder.problems().report(
            problem::truncated, std::nullopt,
            fmt::format("The profile lacks the run around {}. They count for their layers, but for no inference. ONNX "
                        "Runtime stops recording at 1,000,000 events.",
                        formatCount(strays, "operator execution")));
    } else if (!m_hasRuns) {
        m_builder.addNote("The profile has no run: the session was made, but never ran while it was profiled. Call "
                          "end_profiling() after run(), on the session that has enable_profiling set.");
    }
}

// After the first input of the run, and where another set has that too, after the first that has changed.
StringId OnnxRuntimeProfile::nameShapes(std::span<const OnnxSlice *const> members)
{
    std::string name;
    const auto isUsed = [&] { return m_usedShapeNames.contains(m_builder.intern(name)); };
    for (const OnnxSlice *member : members) {
        if (!member->execution || (!name.empty() && m_nodes.hasFirstShapes(*member->execution)))
            continue;
        const std::string input = m_nodes.describeInput(*member->execution);
        const bool isFirst = name.empty();
        name += isFirst ? input : fmt::format(", with {} at {}", input, m_nodes[*member->execution].layer.name);
        if (!isFirst || (!name.empty() && !isUsed()))
            break;
    }
    if (isUsed())
        name += fmt::format("{}set {}", name.empty() ? "" : ", ", m_shapeNames.size());
    return *m_usedShapeNames.insert(m_builder.intern(name)).first;
}

void OnnxRuntimeProfile::describeTiming()
{
    if (m_kernels.hasDeviceTime()) {
        m_builder.edit(m_network).timing = Timing::Device;
    } else if (m_hasAsynchronousNodes || (m_hasEngines && m_nodeTime < m_runTime / 2)) {
        m_builder.edit(m_network).timing = Timing::Launch;
        m_nodes.markWaits();
    }
}

} // namespace layerline::chrome
