#include "decoder/formats/armnn_profiler/document.h"

#include "model/base/parsing.h"

#include <array>
#include <cmath>

namespace layerline::profiler {
namespace {

constexpr std::array<std::string_view, 3> wallClockLabels{"Wall clock time", "Wall clock time (Start)",
                                                          "Wall clock time (Stop)"};

struct Series {
    StringId label{};
    StepKind kind = StepKind::Event;
    std::uint64_t position = 0; // Among the kernels of its workload.
    std::span<const double> values;
    long double nanosecondsPerUnit = 1;

    std::optional<Nanoseconds> operator[](std::size_t run) const
    {
        const long double time = values[run] * nanosecondsPerUnit;
        return std::abs(time) <= maxProfilerTime ? std::optional(std::llround(time)) : std::nullopt;
    }
};

struct EventTree {
    Step step;
    std::vector<Series> kernels;
    std::vector<Series> wallClock; // The duration, then the start and the stop if the release has them.
    std::vector<EventTree> children;
    std::size_t runCount = 0; // The most values that any of its own series has.
};

// Empty for an object that holds no measurement, or was cut off before its unit.
std::optional<Series> seriesOf(const Object &object)
{
    const std::string_view unit = object.text("unit");
    if (unit != "ns" && unit != "us" && unit != "ms")
        return std::nullopt;
    return Series{.values = object.raw, .nanosecondsPerUnit = unit == "ns" ? 1 : unit == "us" ? 1e3L : 1e6L};
}

// Numbers give back the order of execution, should a tool have sorted the keys.
std::vector<const Object *> childrenInOrder(const Object &object)
{
    std::vector<const Object *> children;
    children.reserve(object.children.size());
    for (const Object &child : object.children)
        children.push_back(&child);
    std::ranges::stable_sort(children, {}, [](const Object *child) { return splitKey(child->key).second; });
    return children;
}

TensorInfo tensorOf(const Object &object)
{
    TensorInfo tensor{.type = std::string(object.text("DataType"))};
    for (std::string_view shape = object.text("Shape"); shape.size() > 2;) {
        const std::size_t end = std::min(shape.find_first_of(",]", 1), shape.size());
        tensor.shape.push_back(parseNumber<std::int64_t>(trimmed(shape.substr(1, end - 1))).value_or(-1));
        shape.remove_prefix(end);
    }
    return tensor;
}

std::optional<Guid> guidOf(const Object &object)
{
    const auto number = parseNumber<std::uint64_t>(object.text("GUID"));
    return number ? std::optional(Guid{*number}) : std::nullopt;
}

WorkloadDetail detailOf(const Object &object)
{
    WorkloadDetail detail{.name = std::string(object.text("Name")), .guid = guidOf(object)};
    for (const std::string_view kind : {"Input ", "Weights ", "Bias ", "Output "}) {
        for (const Object &child : object.children) {
            if (child.key.starts_with(kind))
                (kind == "Output " ? detail.outputs : detail.inputs).push_back(tensorOf(child));
        }
    }
    for (const Attribute &field : object.texts) {
        if (field.key != "Name" && field.key != "GUID")
            detail.descriptor.push_back(field);
    }
    return detail;
}

Phase phaseOf(std::string_view label)
{
    if (label == "inference_measurements")
        return Phase::Inference;
    if (label == "optimize_measurements")
        return Phase::Optimisation;
    return label == "loaded_network_measurements" ? Phase::Loading : Phase::Other;
}

// Whether the three are a duration, its start and its stop.
bool agree(std::span<const std::optional<Nanoseconds>, 3> times)
{
    constexpr Nanoseconds tolerance = 1000; // A double's steps grow with the time since boot.
    if (!times[0] || !times[1] || !times[2])
        return false;
    const Nanoseconds error = std::abs(*times[2] - *times[1] - *times[0]);
    return error <= tolerance || std::abs(error - clockPeriod) <= tolerance;
}

class ProfileReader
{
public:
    ProfileReader(Profile &profile, StringPool &labels, ProblemList &problems)
        : m_profile(profile), m_labels(labels), m_problems(problems)
    {
    }

    EventTree readTree(const Object &object, std::uint16_t depth)
    {
        EventTree tree{
            .step = {.label = m_labels.intern(splitKey(object.key).first), .depth = depth, .guid = guidOf(object)}};
        std::array<std::optional<Series>, 3> wallClock{seriesOf(object)}; // Until 19.05 an event held its own times.
        for (const Object *child : childrenInOrder(object)) {
            const std::string_view label = splitKey(child->key).first;
            if (const auto slot = std::ranges::find(wallClockLabels, label); slot != wallClockLabels.end())
                wallClock[slot - wallClockLabels.begin()] = seriesOf(*child);
            else if (const auto kernel = kernelOf(*child, label))
                tree.kernels.push_back(*kernel);
            else if (child->text("type") != "Measurement")
                tree.children.push_back(readTree(*child, static_cast<std::uint16_t>(depth + 1)));
        }
        std::ranges::stable_sort(tree.kernels, {}, &Series::position);
        if (wallClock[0] && wallClock[1] && wallClock[2])
            tree.wallClock = {*wallClock[0], *wallClock[1], *wallClock[2]};
        else if (wallClock[0] && (m_profile.isWhole || object.text("type").empty())) // Otherwise its start was cut off.
            tree.wallClock = {*wallClock[0]};
        for (const auto *list : {&tree.kernels, &tree.wallClock}) {
            for (const Series &series : *list)
                tree.runCount = std::max(tree.runCount, series.values.size());
        }
        return tree;
    }

    // Drops what has no values left, so that a run costs only what it holds. Runs must be asked for in order.
    void appendSteps(EventTree &tree, std::size_t run, std::size_t runCount, std::vector<Step> &steps)
    {
        appendOwnSteps(tree, run, steps);
        for (EventTree &child : tree.children)
            appendSteps(child, run, runCount, steps);
        std::erase_if(tree.kernels, [&](const Series &kernel) { return kernel.values.size() <= run + 1; });
        const auto isSpent = [&](const EventTree &child) { return child.runCount <= run + 1; };
        if (run + 1 < runCount && std::erase_if(tree.children, isSpent) > 0)
            reportMisaligned();
    }

private:
    std::optional<Series> kernelOf(const Object &object, std::string_view label)
    {
        constexpr std::string_view timer = "KernelTimer/";
        const bool isGpu = label.starts_with("OpenClKernelTimer/");
        std::optional<Series> kernel = seriesOf(object);
        if (!kernel || !(isGpu || label.starts_with("NeonKernelTimer/")))
            return std::nullopt;
        label.remove_prefix(label.find(timer) + timer.size());
        const std::size_t colon = label.find(':');
        kernel->position = parseNumber<std::uint64_t>(label.substr(0, colon)).value_or(0);
        kernel->label = m_labels.intern(trimmed(label.substr(colon + 1)));
        kernel->kind = isGpu ? StepKind::GpuKernel : StepKind::CpuKernel;
        return kernel;
    }

    // Before 22.11, a workload that ran fewer kernels than in its first inference filled its measurements from the
    // front all the same. So its wall clock is the last values that it has, under whichever labels.
    void appendOwnSteps(const EventTree &tree, std::size_t run, std::vector<Step> &steps)
    {
        m_values.clear();
        for (const auto *list : {&tree.kernels, &tree.wallClock}) {
            for (const Series &series : *list) {
                if (run < series.values.size())
                    m_values.push_back(series[run]);
            }
        }
        Step &step = steps.emplace_back(tree.step);
        if (tree.wallClock.empty())
            return;
        const bool isShifted = run >= tree.wallClock.back().values.size();
        const bool hasStart = tree.wallClock.size() == 3;
        if (hasStart ? m_values.size() < 3 || !agree(std::span(m_values).last<3>()) : isShifted || !m_values.back()) {
            m_problems.report(problem::damaged, std::nullopt,
                              "An event whose times are missing or contradict each other was left out.");
            return;
        }
        const std::size_t kernelCount = m_values.size() - tree.wallClock.size();
        step.duration = m_values[kernelCount];
        if (hasStart)
            step.start = m_values[kernelCount + 1];
        for (std::size_t at = 0; at < std::min(kernelCount, tree.kernels.size()); ++at) {
            steps.push_back({.label = isShifted ? unnamedKernel() : tree.kernels[at].label,
                             .depth = static_cast<std::uint16_t>(tree.step.depth + 1),
                             .kind = tree.kernels[at].kind,
                             .duration = m_values[at]});
        }
    }

    StringId unnamedKernel()
    {
        m_profile.hasUnnamedKernels = true;
        return m_labels.intern("Unnamed kernel");
    }

    void reportMisaligned()
    {
        m_problems.report("misaligned", std::nullopt,
                          "An event has values for only some of the inferences. The profiler merges inferences by "
                          "position, so the later times of the events beside it may be each other's.");
    }

    Profile &m_profile;
    StringPool &m_labels;
    ProblemList &m_problems;
    std::vector<std::optional<Nanoseconds>> m_values;
};

} // namespace

Profile readProfile(const Object &document, bool isWhole, StringPool &labels, ProblemList &problems)
{
    Profile profile{.isWhole = isWhole};
    ProfileReader reader(profile, labels, problems);
    std::vector<Step> steps;
    for (const Object *child : childrenInOrder(document)) {
        if (!child->text("Name").empty()) {
            profile.details.push_back(detailOf(*child));
            continue;
        }
        const Phase phase = phaseOf(splitKey(child->key).first);
        EventTree tree = reader.readTree(*child, 0);
        if (phase == Phase::Other && tree.runCount > 0)
            problems.report(problem::damaged, std::nullopt, "An event stands outside every inference.");
        for (std::size_t index = 0; index < tree.runCount; ++index) {
            steps.clear();
            reader.appendSteps(tree, index, tree.runCount, steps);
            if (steps[0].duration)
                profile.runs.push_back({phase, steps});
        }
    }
    return profile;
}

Profile readFragment(Object fragment, StringPool &labels, ProblemList &problems)
{
    const auto phase = [](const Object &child) { return phaseOf(splitKey(child.key).first); };
    if (std::ranges::count(fragment.children, Phase::Inference, phase) > 0) {
        std::erase_if(fragment.children, [&](const Object &child) { return phase(child) == Phase::Other; });
        return readProfile(fragment, false, labels, problems);
    }
    Profile profile{.isWhole = false};
    ProfileReader reader(profile, labels, problems);
    std::erase_if(fragment.children, [](const Object &child) { return child.text("type") != "Event"; });
    EventTree tree = reader.readTree(fragment, 0);
    for (const EventTree &child : tree.children)
        tree.runCount = std::max(tree.runCount, child.runCount);
    for (std::size_t index = 0; index < tree.runCount; ++index) {
        Run &run = profile.runs.emplace_back(Run{.lacksRoot = true});
        reader.appendSteps(tree, index, tree.runCount, run.steps);
        run.steps[0].duration = 0;
    }
    return profile;
}

} // namespace layerline::profiler
