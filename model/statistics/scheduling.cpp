#include "model/statistics/scheduling.h"

namespace layerline {
namespace {

// Calls `visit(change, part)` for each state that holds during a part of that time.
template <typename Change, typename Visit>
void forEachState(const ColumnView<Change> &changes, TimeRange time, Visit visit)
{
    const std::size_t after = changes.partitionPoint([&](const Change &change) { return change.time <= time.begin; });
    for (std::size_t row = after - (after > changes.firstRow() ? 1 : 0);
         row < changes.endRow() && changes[row].time <= time.end; ++row)
        visit(changes[row], TimeRange{std::max(time.begin, changes[row].time),
                                      changes.hasRow(row + 1) ? std::min(time.end, changes[row + 1].time) : time.end});
}

} // namespace

void Agreement::add(const ThreadHistory &thread, Nanoseconds time, Nanoseconds until)
{
    constexpr Nanoseconds drift = 300'000;
    const std::optional<std::size_t> row = thread.rowAt(time);
    if (!row || time > until || thread.changes[*row].state == ThreadState::Unknown)
        return;
    ++known;
    if (thread.changes[*row].state == ThreadState::Running)
        ++running;
    else if (thread.at(std::min(time, maxTime - drift) + drift).ran ==
             thread.at(std::max(time, drift - maxTime) - drift).ran)
        ++contrary;
}

std::vector<std::pair<TrackId, Nanoseconds>> sampleMoments(const Trace &trace, const Network &network,
                                                           std::size_t inferences)
{
    constexpr std::uint32_t spansEach = 8;
    std::vector<std::pair<TrackId, Nanoseconds>> moments;
    const std::size_t count = std::min(inferences, network.inferences.size());
    for (std::size_t at = 0; at < count; ++at) {
        const Inference &inference =
            network.inferences[network.inferences.firstRow() + at * network.inferences.size() / count];
        for (std::size_t offset = 0; offset <= inference.memberCount; offset += inference.memberCount / spansEach + 1) {
            if (const Span span = trace.spans[toId<SpanId>(raw(inference.span) + offset)];
                span.state == SpanState::Complete)
                moments.emplace_back(span.track, span.time.begin);
        }
    }
    return moments;
}

Scheduling::Scheduling(const Trace &trace, NetworkId network) : m_trace(trace)
{
    if (!trace.machine)
        return;
    constexpr std::size_t inferencesAsked = 24;
    Agreement agreement;
    for (const auto &[track, time] : sampleMoments(trace, trace[network], inferencesAsked)) {
        if (const ThreadHistory *thread = threadOf(track, {time, time}))
            agreement.add(*thread, time, trace.machine->until);
    }
    m_isContradicted = agreement.known > 0 && !agreement.holds();
}

const ThreadHistory *Scheduling::threadOf(TrackId track, TimeRange time) const
{
    const std::optional<Tid> id = m_trace.machine && !m_isContradicted ? m_trace[track].info.thread : std::nullopt;
    const ThreadHistory *thread =
        id && time.end <= m_trace.machine->until ? findIn(m_trace.machine->threads, *id) : nullptr;
    if (!thread)
        return nullptr;
    if (thread->changes.empty())
        return !thread->waits.empty() && thread->waits.front().time <= time.begin ? thread : nullptr;
    bool isKnown = thread->changes.front().time <= time.begin;
    forEachState(thread->changes, time,
                 [&](const StateChange &change, TimeRange) { isKnown &= change.state != ThreadState::Unknown; });
    return isKnown ? thread : nullptr;
}

std::vector<std::pair<TimeRange, CpuId>> Scheduling::lossesIn(const ThreadHistory &thread, TimeRange time)
{
    std::vector<std::pair<TimeRange, CpuId>> losses;
    forEachState(thread.changes, time, [&](const StateChange &change, TimeRange part) {
        if (change.state == ThreadState::Preempted && part.duration() > 0)
            losses.emplace_back(part, change.cpu);
    });
    return losses;
}

Nanoseconds Scheduling::waitedIn(const ThreadHistory &thread, TimeRange time)
{
    if (!thread.changes.empty())
        return thread.at(time.end).waited - thread.at(time.begin).waited;
    // Only samples that differ are kept, each with the one before it. A wait shows in the first after its end.
    const auto after = [&](Nanoseconds moment) {
        return thread.waits.partitionPoint([&](const WaitSample &sample) { return sample.time <= moment; });
    };
    return thread.waits[std::min(after(time.end), thread.waits.endRow() - 1)].waited -
           thread.waits[after(time.begin) - 1].waited;
}

std::optional<Scheduling::Pace> Scheduling::paceIn(TrackId track, TimeRange time) const
{
    const ThreadHistory *thread = threadOf(track, time);
    if (!thread)
        return std::nullopt;
    Pace pace{.hertz = 0};
    double whole = 0;
    Nanoseconds longest = 0;
    bool isKnown = true;
    forEachState(thread->changes, time, [&](const StateChange &change, TimeRange part) {
        if (change.state != ThreadState::Running || part.duration() == 0)
            return;
        const std::optional<double> speed = m_trace.machine->speedOf(change.cpu, part);
        const std::optional<double> hertz = m_trace.machine->meanHertz(change.cpu, part);
        const auto weight = static_cast<double>(part.duration());
        isKnown &= speed > 0;
        pace.speed += speed.value_or(0) * weight;
        pace.hertz = pace.hertz && hertz ? std::optional(*pace.hertz + *hertz * weight) : std::nullopt;
        whole += weight;
        if (part.duration() > longest)
            std::tie(longest, pace.cpu) = std::pair(part.duration(), change.cpu);
    });
    if (!isKnown || whole == 0)
        return std::nullopt;
    return Pace{pace.speed / whole, pace.hertz ? std::optional(*pace.hertz / whole) : std::nullopt, pace.cpu};
}

void Scheduling::addTakers(const ThreadHistory &thread, TimeRange time, std::map<Tid, Nanoseconds> &takers) const
{
    for (const auto &[loss, cpu] : lossesIn(thread, time)) {
        if (raw(cpu) >= m_trace.machine->cpus.size())
            continue;
        forEachState(m_trace.machine->cpus[raw(cpu)].occupants, loss, [&](const Occupant &occupant, TimeRange part) {
            if (occupant.thread != Tid{0} && part.duration() > 0)
                takers[occupant.thread] = saturatingAdd(takers[occupant.thread], part.duration());
        });
    }
}

} // namespace layerline
