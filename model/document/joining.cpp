#include "model/document/joining.h"

#include "model/document/clock_link.h"
#include "model/trace/trace_builder.h"

namespace layerline {
namespace {

// Appends a trace to a builder, with its ids moved past those of the traces before it.
class Appender
{
public:
    explicit Appender(TraceBuilder &builder) : m_builder(builder) {}

    void append(const Trace &trace, const ClockLink &link)
    {
        const auto strings =
            toVector(idsBetween<StringId>(0, trace.strings.size()) |
                     std::views::transform([&](StringId id) { return m_builder.intern(trace.strings[id]); }));
        appendDeclarations(trace, strings);
        appendSpans(trace, link, strings);
        for (const Flow &flow : trace.flows.values())
            m_builder.addFlow({moved(flow.from, m_spans), moved(flow.to, m_spans)});
        for (const Counter &counter : trace.counters) {
            CounterInfo info = counter.info;
            info.process = moved(info.process, m_processes);
            const CounterId id = m_builder.addCounter(std::move(info));
            for (const Sample &sample : counter.samples.values())
                m_builder.addSample(id, {link.toCapture(sample.time), sample.value});
        }
        m_processes += trace.processes.size();
        m_tracks += trace.tracks.size();
        m_networks += trace.networks.size();
        m_sites += trace.sites.size();
        m_spans += trace.spans.size();
    }

private:
    template <typename Id>
    static Id moved(Id id, std::size_t by)
    {
        return toId<Id>(raw(id) + by);
    }

    void appendDeclarations(const Trace &trace, std::span<const StringId> strings)
    {
        for (const Process &process : trace.processes)
            m_builder.addProcess(process);
        for (const auto &track : trace.tracks) {
            TrackInfo info = track->info;
            info.process = moved(info.process, m_processes);
            const TrackId id = m_builder.addTrack(std::move(info));
            if (track->hasEvents)
                m_builder.noteEvent(id);
            for (const Nanoseconds time : track->handOvers.values())
                m_builder.noteHandOver(id, time);
        }
        for (const Network &network : trace.networks) {
            NetworkInfo info = network.info;
            info.process = moved(info.process, m_processes);
            const NetworkId id = m_builder.addNetwork(std::move(info), *network.graph);
            for (const Layer &layer : network.graph->layers)
                m_builder.addLayer(id, layer);
        }
        for (Site site : trace.sites.values()) {
            site.name = strings[raw(site.name)];
            site.category = strings[raw(site.category)];
            site.network = site.network ? std::optional(moved(*site.network, m_networks)) : std::nullopt;
            m_builder.addSite(site);
        }
    }

    void appendSpans(const Trace &trace, const ClockLink &link, std::span<const StringId> strings)
    {
        // An inference is closed right after its last member.
        std::vector<std::tuple<std::size_t, NetworkId, std::size_t>> closings;
        for (const NetworkId network : trace.networkIds()) {
            for (const std::size_t row : trace[network].inferences.rows())
                closings.emplace_back(raw(trace[network].inferences[row].span) +
                                          trace[network].inferences[row].memberCount,
                                      network, row);
        }
        std::ranges::sort(closings);
        auto closing = closings.begin();
        SpanTable::ExtrasCursor cursor(trace.spans);
        std::vector<SpanAttribute> attributes;
        for (const SpanId id : trace.spans.ids()) {
            const Span from = trace.spans[id];
            const Span span{{link.toCapture(from.time.begin), link.toCapture(from.time.end)},
                            moved(from.site, m_sites),
                            moved(from.track, m_tracks),
                            from.state};
            const SpanTable::Extras &extras = cursor.read(id);
            attributes.clear();
            for (const auto &[key, value] : extras.attributes)
                attributes.push_back({strings[raw(key)], value});
            if (extras.guids)
                m_builder.addSpan(span, *extras.guids, attributes);
            else
                m_builder.addSpan(span, attributes);
            for (; closing != closings.end() && std::get<0>(*closing) == raw(id); ++closing) {
                const Inference &inference = trace[std::get<1>(*closing)].inferences[std::get<2>(*closing)];
                m_builder.closeInference(moved(std::get<1>(*closing), m_networks), moved(inference.span, m_spans),
                                         inference.latency, strings[raw(inference.shapes)]);
            }
        }
    }

    TraceBuilder &m_builder;
    std::size_t m_processes = 0;
    std::size_t m_tracks = 0;
    std::size_t m_networks = 0;
    std::size_t m_sites = 0;
    std::size_t m_spans = 0;
};

template <typename Row>
ColumnView<Row> onCaptureClock(const ColumnView<Row> &rows, const ClockLink &link)
{
    Column<Row> copy;
    for (Row row : rows.values()) {
        row.time = link.toCapture(row.time);
        copy.append(row);
    }
    return copy.view();
}

// The system trace knows every thread. Sensors that it lacks are kept from the capture's own record.
std::shared_ptr<const Machine> joinMachines(const Machine *own, const Machine &system, const ClockLink &link)
{
    auto machine = std::make_shared<Machine>(system);
    machine->until = link.toCapture(system.until);
    for (ThreadHistory &thread : machine->threads | std::views::values) {
        Column<StateChange> changes;
        for (const StateChange &change : thread.changes.values()) {
            StateChange next = changes.empty() ? StateChange{link.toCapture(change.time)}
                                               : changes.back().carriedTo(link.toCapture(change.time));
            std::tie(next.cpu, next.state) = std::tie(change.cpu, change.state);
            changes.append(next);
        }
        thread.changes = changes.view();
    }
    for (Cpu &cpu : machine->cpus)
        cpu.occupants = onCaptureClock(cpu.occupants, link);
    for (Gauge &gauge : machine->gauges) {
        CounterWriter counter;
        counter.info = gauge.counter.info;
        for (const Sample &sample : gauge.counter.samples.values())
            counter.add({link.toCapture(sample.time), sample.value});
        gauge.counter = counter.snapshot();
    }
    if (!own)
        return machine;
    if (system.threads.empty())
        std::tie(machine->threads, machine->until) = std::tie(own->threads, own->until);
    machine->cpus.resize(std::max(machine->cpus.size(), own->cpus.size()));
    for (std::size_t cpu = 0; cpu < own->cpus.size(); ++cpu)
        std::tie(machine->cpus[cpu].capacity, machine->cpus[cpu].highestHertz) =
            std::tie(own->cpus[cpu].capacity, own->cpus[cpu].highestHertz);
    for (const Gauge &gauge : own->gauges) {
        if (std::ranges::count(system.gauges, gauge.kind, &Gauge::kind) > 0)
            continue;
        if (gauge.kind == GaugeKind::Frequency)
            machine->cpus[gauge.subject].frequency = machine->gauges.size();
        machine->gauges.push_back(gauge);
    }
    return machine;
}

} // namespace

tl::expected<TracePtr, Refusal> joinSystemTrace(const Trace &capture, const Trace &system)
try {
    const tl::expected<ClockLink, Refusal> link = ClockLink::find(capture, system);
    if (!link)
        return tl::unexpected(link.error());
    auto joined = std::make_shared<Trace>(capture);
    if (system.spans.size() > 0 || !system.counters.empty()) {
        TraceBuilder builder;
        Appender appender(builder);
        appender.append(capture, {});
        appender.append(system, *link);
        *joined = *builder.finish();
        std::tie(joined->format, joined->facts, joined->clock, joined->problems, joined->notes) =
            std::tie(capture.format, capture.facts, capture.clock, capture.problems, capture.notes);
        joined->extent = joined->extent.united(capture.extent);
    }
    joined->machine = system.machine ? joinMachines(capture.machine.get(), *system.machine, *link) : capture.machine;
    for (const auto &[id, thread] : link->threads) {
        auto track = std::make_shared<Track>((*joined)[id]);
        track->info.thread = thread;
        joined->tracks[raw(id)] = std::move(track);
    }
    for (const Problem &found : system.problems)
        joined->problems.push_back({found.kind, found.count, found.offset, "In the system trace: " + found.message});
    if (!link->note.empty())
        joined->notes.push_back(link->note);
    return joined;
} catch (const LimitExceeded &limit) {
    return tl::unexpected(Refusal{std::string(limit.what()) + " Record a shorter system trace."});
}

} // namespace layerline
