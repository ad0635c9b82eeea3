#include "decoder/armnn/process_decoder.h"

#include "decoder/armnn/clock.h"

#include <fmt/format.h>

namespace layerline::armnn {
namespace {

constexpr std::size_t bytesPerRound = 256 * std::size_t{1024};
constexpr std::size_t maxPending = 500'000;

} // namespace

void ProcessDecoder::takeMetadata(const Metadata &metadata, ByteOffset offset)
{
    Process process{.pid = metadata.pid, .name = metadata.processName.value_or("")};
    for (const auto &[key, text] :
         {std::pair("Runtime", metadata.info), std::pair("Software", metadata.softwareVersion),
          std::pair("Hardware", metadata.hardwareVersion)}) {
        if (text && !text->empty())
            process.attributes.push_back({key, *text});
    }
    if (!metadata.processName || !metadata.info || !metadata.softwareVersion || !metadata.hardwareVersion)
        m_store.builder.problems().report("metadata", offset, "The names in the stream's metadata are unreadable.");
    m_store.builder.clock().likely =
        isOnRawClock(metadata.softwareVersion.value_or("")) ? SystemClock::MonotonicRaw : SystemClock::Monotonic;
    m_store.builder.edit(m_store.process) = std::move(process);
}

ProcessDecoder::CounterSlot &ProcessDecoder::counter(std::uint16_t uid)
{
    if (const auto found = m_counters.find(uid); found != m_counters.end())
        return found->second;
    const CounterId id =
        m_store.builder.addCounter({.process = m_store.process, .uid = uid, .name = fmt::format("Counter {}", uid)});
    return m_counters[uid] = {id};
}

void ProcessDecoder::takeCounterDirectory(const Digest::OtherPacket &packet)
{
    auto declarations = parseCounterDirectory(packet.cursor());
    if (!declarations) {
        m_store.builder.problems().report("counter-directory", packet.offset,
                                          "The counter directory is unreadable, so counters have only numbers.");
        return;
    }
    for (CounterDeclaration &declaration : *declarations) {
        CounterSlot &slot = counter(*declaration.info.uid);
        slot.multiplier = declaration.multiplier;
        declaration.info.process = m_store.process;
        m_store.builder.edit(slot.id) = std::move(declaration.info);
    }
}

void ProcessDecoder::takeCounterCapture(const Digest::OtherPacket &packet)
{
    const auto capture = parseCounterCapture(packet.kind, packet.cursor());
    if (!capture) {
        m_store.builder.problems().report(problem::damaged, packet.offset, "A counter sample has an impossible time.");
        return;
    }
    for (const auto &[uid, value] : capture->values) {
        const CounterSlot &slot = counter(uid);
        m_store.builder.addSample(slot.id, {capture->time, value * slot.multiplier});
    }
}

// The directory opens each activation, and each after the first describes the loaded networks again.
void ProcessDecoder::takeTimelineDirectory()
{
    if (m_hasTimeline && canAffordRound())
        runRound(Round::Kind::Live, true);
    m_hasTimeline = true;
    m_store.coverage.resume();
}

void ProcessDecoder::takeEnd(const Digest::EndOfMessages &end)
{
    m_hasTimeline = true;
    if (end.handOver)
        m_store.builder.noteHandOver(m_store.threadTrack(end.handOver->first), end.handOver->second);
    m_bytesSinceRound += end.packetBytes;
    // A round visits all that is pending, so rounds grow rarer when much is: the cost stays linear.
    if (m_bytesSinceRound >= std::max(bytesPerRound, 64 * m_leftPending))
        runRound(Round::Kind::Routine);
}

// A stream can ask for rounds too, by pausing or by repeating its directory. That must not make the cost quadratic.
bool ProcessDecoder::canAffordRound() const
{
    return m_leftPending <= 1024 + m_bytesSinceRound;
}

void ProcessDecoder::runRound(Round::Kind kind, bool reportsAreOver)
{

    Round &round = m_store.round;
    round.kind = kind;
    if (m_store.pending().size() > maxPending) {
        round.abandonBefore = round.number;
        m_store.builder.problems().report(
            problem::limit, m_store.pending().front()->offset,
            fmt::format("More than {} entities were incomplete at once. They were taken as they stood.", maxPending));
    }
    if (kind == Round::Kind::Final || m_messages.waitingCount() > maxPending)
        m_hasStrayEvent |= m_messages.giveUp();
    m_networkAssembler.commit(reportsAreOver);
    m_inferences.commit();
    m_custom.commitReady();
    m_store.sweepCommitted();
    m_store.coverage.prune();

    ++round.number;
    m_bytesSinceRound = 0;
    m_leftPending = 0;
    for (const PendingEntity *entity : m_store.pending()) {
        const bool isStale = entity->lastTouched + 1 < round.number;
        m_leftPending += isStale + (entity->links.size() + entity->events.size() + entity->attributes.size()) / 8;
    }
}

void ProcessDecoder::flush()
{
    if (!canAffordRound())
        return;
    runRound(Round::Kind::Live);
    m_store.builder.setProvisionalProblems(m_store.process, m_store.coverage.losses(false));
}

void ProcessDecoder::finish(ByteOffset end, bool isCut)
{
    runRound(Round::Kind::Final);
    ProblemList &problems = m_store.builder.problems();
    m_store.builder.setProvisionalProblems(m_store.process, {});
    for (const Problem &loss : m_store.coverage.losses(true))
        problems.report(loss.kind, loss.offset, loss.message, loss.count);
    if (isCut)
        return;
    if (m_inferences.endsMidway()) {
        problems.report(problem::truncated, end,
                        "The capture ends in the middle of an inference, which is left out of the latencies.");
    } else if ((m_hasStrayEvent || m_inferences.hasEventlessRun()) && !problems.has(problem::lostData)) {
        problems.report(problem::lostData, end,
                        "Some messages lack the ones that go with them, so packets are missing.");
    }
    if (!m_hasTimeline) {
        problems.report("timeline-off", std::nullopt,
                        "Profiling was on but the timeline was off, so there are no layers or inferences. Set "
                        "m_ProfilingOptions.m_TimelineEnabled (in ExecuteNetwork, --timeline-profiling) and record "
                        "again.");
    } else if (!m_inferences.hasInferences() && problems.all().empty()) {
        m_store.builder.addNote("A process ran no inference while it was profiled. Keep m_EnableProfiling set, and the "
                                "runtime alive, until after its EnqueueWorkload calls.");
    }
}

} // namespace layerline::armnn
