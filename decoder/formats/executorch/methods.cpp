#include "decoder/formats/executorch/methods.h"

#include "decoder/reported/reports.h"
#include "decoder/text/kernel_names.h"
#include "model/base/parsing.h"

#include <fmt/format.h>

#include <numeric>

namespace layerline::executorch {
namespace {

constexpr std::string_view kernelPrefix = "native_call_";
constexpr std::string_view delegateCall = "DELEGATE_CALL";
constexpr std::string_view operatorCall = "OPERATOR_CALL";

bool isInstruction(const Event &event)
{
    return !event.isDelegates && isOneOf(event.name, {operatorCall, delegateCall, "JF_CALL", "MOVE_CALL", "FREE_CALL"});
}

// XNNPACK numbers its operators, as in "Fully Connected (NC, F32) GEMM #3".
std::string_view withoutNumber(std::string_view name)
{
    const std::string_view stem = withoutTrailing(name, "0123456789");
    return stem.ends_with(" #") && stem != name ? stem.substr(0, stem.size() - 2) : name;
}

bool isOfXnnpack(const Event *part)
{
    return withoutNumber(part->name) != part->name && contains(part->name, " (N");
}

// "convolution.out" is an overload of "convolution".
Layer operatorLayer(std::string_view kernel, std::int32_t position)
{
    Layer layer = numberedLayer(kernel.empty() ? "primitive operator" : kernel.substr(0, kernel.rfind('.')), position);
    layer.backend = "CPU";
    if (!kernel.empty())
        layer.attributes.push_back({"kernel", std::string(kernel)});
    if (contains(kernel, "quantize_per") || contains(kernel, "to_copy") || contains(kernel, "dim_order"))
        layer.role = LayerRole::Conversion;
    return layer;
}

Layer partLayer(const Event &part, const Layer &partition, LayerId parent)
{
    const KernelFacts facts = KernelFacts::of(part.name);
    const bool isNumber = parseNumber<int>(part.name).has_value();
    const std::string name = isNumber ? "delegated operator " + part.name : part.name;
    return {.name = name,
            .backend = partition.backend,
            .operation = Operation{.type = std::string(withoutNumber(name)),
                                   .precision = std::string(facts.precision),
                                   .isDepthwise = facts.isDepthwise,
                                   .usualType = std::string(facts.operatorType)},
            .role = facts.isConversion ? LayerRole::Conversion : LayerRole::Compute,
            .backendClass = partition.backendClass,
            .parent = parent,
            .module = partition.name,
            .isNumbered = true};
}

} // namespace

Methods::Methods(TraceBuilder &builder)
    : m_builder(builder),
      m_process(builder.addProcess({.name = "ExecuTorch"})),
      m_track(builder.addTrack({.process = m_process, .purpose = "Methods"}))
{
}

void Methods::addBlock(std::span<const Event> events)
{
    std::size_t first = 0;
    for (std::size_t at = 0; at < events.size(); ++at) {
        if (events[at].name == "Method::execute" && !events[at].isDelegates) {
            addRun(events[at], events.subspan(first, at - first));
            first = at + 1;
        }
    }
    if (std::ranges::any_of(events.subspan(first), isInstruction))
        m_builder.problems().report(problem::truncated, std::nullopt,
                                    "A run did not finish. It is drawn, but not counted.");
    for (const Event &event : events.subspan(first)) {
        if (!event.isDelegates)
            addDetail(event);
    }
}

void Methods::addRun(const Event &run, std::span<const Event> events)
{
    std::vector<Call> calls;
    std::vector<const Event *> scopes;
    Call next;
    absl::flat_hash_map<std::pair<std::int32_t, std::int32_t>, std::size_t> latestCalls;
    for (const Event &event : events) {
        if (isInstruction(event)) {
            next.event = &event;
            latestCalls[event.instruction] = calls.size();
            calls.push_back(std::exchange(next, {}));
        } else if (event.isDelegates) {
            next.parts.push_back(&event);
        } else if (event.name.starts_with(kernelPrefix)) {
            next.kernel = std::string_view(event.name).substr(kernelPrefix.size());
        } else {
            scopes.push_back(&event);
        }
    }
    // A delegate may write its events late, so they go by their instruction.
    for (std::size_t at = 0; at <= calls.size(); ++at) {
        for (const Event *part : std::exchange((at < calls.size() ? calls[at] : next).parts, {})) {
            const bool isOwn = at < calls.size() && calls[at].event->instruction == part->instruction;
            if (const std::size_t *owner = isOwn ? &at : findIn(latestCalls, part->instruction))
                calls[*owner].parts.push_back(part);
        }
    }

    Method &method = methodOf(calls);
    const SpanId span = m_builder.addSpan({run.time, method.run, m_track});
    for (const Call &call : calls)
        addCall(method, call);
    for (const Event *scope : scopes)
        addDetail(*scope);
    m_builder.closeInference(method.network, span, run.time.duration());
}

// Methods have no names here. Their instructions tell them apart, as far as the first jump.
Methods::Method &Methods::methodOf(std::span<const Call> calls)
{
    std::string instructions;
    for (const Call &call : calls) {
        instructions += fmt::format("{} {}\n", call.event->name, call.kernel);
        for (const Event *part : call.parts)
            instructions.append(part->name).append("\n");
        if (call.event->name == "JF_CALL")
            break;
    }
    return findOrAdd(m_methods, instructions, [&] {
        const auto partitions =
            std::ranges::count(calls, delegateCall, [](const Call &call) { return call.event->name; });
        const NetworkId network = m_builder.addNetwork(
            {.process = m_process,
             .partitions = partitions > 0 ? std::optional(static_cast<std::uint32_t>(partitions)) : std::nullopt,
             .mostRecordingTime = 5000},
            layersInOrder);
        return Method{network, m_builder.addSite({.name = m_builder.intern("Method::execute"),
                                                  .role = SiteRole::Inference,
                                                  .network = network})};
    });
}

template <typename MakeLayer>
SiteId Methods::siteOf(Method &method, const Event &event, MakeLayer makeLayer)
{
    return findOrAdd(method.sites,
                     {event.instruction.first, event.instruction.second, (event.isDelegates ? "/" : "") + event.name},
                     [&] {
                         if (method.sites.size() == maxReportedLayers)
                             throw LimitExceeded(maxReportedLayers, "layers");
                         Layer layer = makeLayer();
                         const StringId backend = m_builder.intern(layer.backend.value_or(""));
                         return m_builder.addSite({.category = backend,
                                                   .role = SiteRole::Execution,
                                                   .network = method.network,
                                                   .layer = m_builder.addLayer(method.network, std::move(layer))});
                     });
}

void Methods::addCall(Method &method, const Call &call)
{
    const Event &event = *call.event;
    const SiteId site = siteOf(method, event, [&] {
        Layer layer = event.name == operatorCall ? operatorLayer(call.kernel, event.instruction.second)
                                                 : numberedLayer(event.name, event.instruction.second);
        if (event.name == operatorCall && m_builder.edit(method.network).partitions)
            layer.fallbackReason = "";
        if (event.name == delegateCall) {
            const bool isXnnpack = std::ranges::any_of(call.parts, isOfXnnpack);
            layer.backend = isXnnpack ? "XNNPACK" : "Delegate";
            layer.backendClass = isXnnpack ? BackendClass::CpuLibrary : BackendClass::Accelerator;
            layer.role = LayerRole::Container;
        }
        return layer;
    });
    m_builder.addSpan({event.time, site, m_track});
    if (event.name == delegateCall)
        addParts(method, call, *m_builder.site(site).layer);
}

void Methods::addParts(Method &method, const Call &call, LayerId partition)
{
    const TimeRange whole = call.event->time;
    const Nanoseconds sum = std::transform_reduce(
        call.parts.begin(), call.parts.end(), Nanoseconds{0},
        [](Nanoseconds left, Nanoseconds right) { return boundedSum(left, right); },
        [](const Event *part) { return part->time.duration(); });
    const bool isInside =
        std::ranges::all_of(call.parts, [&](const Event *part) { return whole.contains(part->time); });
    if (sum > whole.duration()) {
        m_builder.addNote("A delegate's events add up to more than its call, so they overlap or are not times. They "
                          "are not counted.");
        for (const Event *part : call.parts | std::views::take(isInside ? call.parts.size() : 0))
            addDetail(*part);
        return;
    }
    if (sum > 0 && sum < whole.duration() - whole.duration() / 10)
        m_builder.addNote("The self time of a DELEGATE_CALL is what the delegate's own events leave unexplained.");
    // XNNPACK knows only durations, and other delegates may have a clock of their own.
    const bool arePlaced = isInside && std::ranges::none_of(call.parts, isOfXnnpack);
    Nanoseconds next = whole.begin;
    for (const Event *part : call.parts) {
        const SiteId site = siteOf(
            method, *part, [&] { return partLayer(*part, m_builder.graph(method.network)[partition], partition); });
        const TimeRange inRow{next, next + part->time.duration()};
        next = inRow.end;
        m_builder.addSpan(
            {arePlaced ? part->time : inRow, site, m_track, arePlaced ? SpanState::Complete : SpanState::Unplaced});
    }
}

void Methods::addDetail(const Event &event)
{
    const SiteId site = findOrAdd(m_details, event.name, [&] {
        if (event.name.starts_with("EthosUBackend"))
            m_builder.addNote(
                "Times are read as nanoseconds. If Arm's bare-metal runner wrote them, they are CPU cycles.");
        return m_builder.addSite({.name = m_builder.intern(event.name)});
    });
    m_builder.addSpan({event.time, site, m_track});
}

} // namespace layerline::executorch
