#include "decoder/armnn/inference_assembler.h"

namespace layerline::armnn {
namespace {

// The asynchronous Execute ends an inference's life before it starts the work. This is where that work ends.
std::optional<Nanoseconds> asynchronousEnd(const Execution &life, std::span<const Execution> members)
{
    Nanoseconds end = life.time.end;
    for (const Execution &member : members) {
        if (member.time.begin <= life.time.end || member.startTrack != life.startTrack)
            return std::nullopt;
        end = std::max({end, member.time.begin, member.time.end});
    }
    return life.hasEnd && !life.isBackwards() && end - life.time.end > life.time.duration() ? std::optional(end)
                                                                                            : std::nullopt;
}

} // namespace

void InferenceAssembler::commit()
{
    for (const PendingEntity *entity : m_store.pending()) {
        if (const Event *start =
                entity->type == EntityType::Inference ? entity->findEvent(m_words.startOfLife) : nullptr)
            m_latestStart[start->track] = std::max(m_latestStart[start->track], start->time);
    }
    for (PendingEntity *entity : m_store.pending()) {
        if (entity->type == EntityType::Execution)
            commitExecution(*entity);
    }
    commitInferences();
}

std::optional<Execution> InferenceAssembler::lifeOf(const PendingEntity &entity) const
{
    const Event *start = entity.findEvent(m_words.startOfLife);
    const Event *end = entity.findEvent(m_words.endOfLife);
    if (!start)
        return std::nullopt;
    const Event &last = end ? *end : *start;
    return Execution{.guid = entity.guid,
                     .startEvent = start->guid,
                     .endEvent = last.guid,
                     .time = {start->time, last.time},
                     .startTrack = start->track,
                     .endTrack = last.track,
                     .hasEnd = end != nullptr};
}

void InferenceAssembler::commitExecution(PendingEntity &entity)
{
    const Round &round = m_store.round;
    const Link *parentLink = m_store.findLink(entity, LinkKind::Child);
    const Link *workloadLink = m_store.findLink(entity, LinkKind::Execution);
    PendingEntity *parent = parentLink ? m_store.findPending(parentLink->head) : nullptr;
    if (parent && parent->type != EntityType::Inference)
        parent = nullptr;
    std::optional<Execution> execution = lifeOf(entity);
    const bool hasEnded = execution && execution->hasEnd;

    const bool isReady = hasEnded && workloadLink && parent;
    // One that is still running may take long; one that has ended lacks only what another thread is about to send.
    if (!isReady && !(entity.findEvent(m_words.endOfLife) ? round.isOverdue(entity) : round.isLastChance(entity))) {
        if (parent)
            parent->lastAwaitedMember = round.number;
        return;
    }
    if (!execution) {
        if (entity.events.empty())
            m_hasEventlessRun = true;
        else
            m_store.reportDangling(entity.offset);
        m_store.commitAsFacts(entity);
        return;
    }
    if (workloadLink) {
        execution->workload = workloadLink->head;
        execution->hasWorkload = true;
    }
    if (parent) {
        parent->members.push_back(*execution);
        commitRest(entity, *execution, {parentLink, workloadLink});
    } else {
        addExecution(*execution, execution->time.begin, entity.offset);
        commitRest(entity, *execution, {workloadLink});
    }
}

void InferenceAssembler::commitInferences()
{
    const Round &round = m_store.round;
    std::vector<std::pair<Nanoseconds, PendingEntity *>> ended;
    for (PendingEntity *entity : m_store.pending()) {
        if (entity->type != EntityType::Inference)
            continue;
        const Event *start = entity->findEvent(m_words.startOfLife);
        const bool hasLostItsEnd = start && m_latestStart[start->track] > start->time && round.isOverdue(*entity);
        if (entity->findEvent(m_words.endOfLife) || hasLostItsEnd || round.isLastChance(*entity))
            ended.emplace_back(start ? start->time : maxTime, entity);
    }
    std::ranges::stable_sort(ended, {}, &std::pair<Nanoseconds, PendingEntity *>::first);
    // Those that began later wait their turn, so that inferences are numbered in time order.
    bool isBlocked = false;
    for (const auto &[start, entity] : ended) {
        if (round.isOverdue(*entity) || (!isBlocked && round.isQuiet(*entity) && isResolved(*entity)))
            commitInference(*entity);
        else
            isBlocked = true;
    }
}

bool InferenceAssembler::isResolved(PendingEntity &inference)
{
    const std::optional<NetworkId> network = networkOf(inference);
    const auto hasWorkload = [&](Execution &member) {
        if (!member.hasWorkload || member.hasSite)
            return true;
        const LastingWorkload *lasting = m_lastingWorkloads.find(member.workload);
        if (!lasting) [[unlikely]] {
            const KnownEntity *workload = m_store.findKnown(member.workload);
            if (!workload || !workload->site || workload->lastsOneInference)
                return workload != nullptr;
            m_lastingWorkloads.put(member.workload, {*workload->site, m_store.builder.site(*workload->site).network});
            lasting = m_lastingWorkloads.find(member.workload);
        }
        member.site = lasting->site;
        member.hasSite = lasting->network == network;
        return true;
    };
    return inference.lastAwaitedMember != m_store.round.number && inference.findEvent(m_words.startOfLife) && network &&
           !awaitsWork(inference, *network) && std::ranges::all_of(inference.members, hasWorkload);
}

bool InferenceAssembler::awaitsWork(const PendingEntity &inference, NetworkId network)
{
    const Execution life = *lifeOf(inference);
    const auto known = m_asynchronousSizes.find(network);
    const bool hasAll = known != m_asynchronousSizes.end() && inference.members.size() >= known->second;
    return (inference.members.empty() || asynchronousEnd(life, inference.members)) && !hasAll &&
           m_latestStart[life.startTrack] <= life.time.begin;
}

std::optional<NetworkId> InferenceAssembler::networkOf(const PendingEntity &inference)
{
    const Link *link = m_store.findLink(inference, LinkKind::Execution);
    const KnownEntity *head = link ? m_store.findKnown(link->head) : nullptr;
    return head && head->type == EntityType::Network ? head->network : std::nullopt;
}

void InferenceAssembler::commitInference(PendingEntity &entity)
{
    // Those that took the short cut are in order already, and the few others follow them.
    const auto byStart = [](const Execution &member) { return std::pair(member.time.begin, member.guid); };
    const auto others = std::ranges::is_sorted_until(entity.members, {}, byStart);
    std::ranges::stable_sort(others, entity.members.end(), {}, byStart);
    std::ranges::inplace_merge(entity.members, others, {}, byStart);
    m_store.usualMemberCount = std::min<std::size_t>(entity.members.size(), 256);

    std::optional<Execution> life = lifeOf(entity);
    const std::optional<NetworkId> network = networkOf(entity);
    if (life && life->hasEnd && network) {
        const std::optional<Nanoseconds> end = asynchronousEnd(*life, entity.members);
        if (end || (entity.members.empty() && m_asynchronousSizes.contains(*network))) {
            // The span lasts as long as the work, so the event that ended its life stays a fact.
            m_store.builder.addFact(EventFact{
                {m_store.process, entity.guid}, life->endEvent, life->time.end, m_words.endOfLife, life->endTrack});
            std::size_t &size = m_asynchronousSizes[*network];
            life->time.end = end.value_or(life->time.end);
            life->hasEnd = entity.members.size() >= size && std::ranges::all_of(entity.members, &Execution::hasEnd);
            life->hasOwnEnd = false;
            size = std::max(size, entity.members.size());
        }
    }
    const bool isBackwards = life && life->isBackwards();
    const bool isComplete = life && life->hasEnd && !isBackwards;

    Nanoseconds lastSeen = isComplete ? life->time.end : life ? life->time.begin : 0;
    for (const Execution &member : isComplete ? std::span<Execution>() : entity.members)
        lastSeen = std::max({lastSeen, member.time.begin, member.time.end});

    std::optional<SpanId> span;
    if (isBackwards)
        m_store.reportEndBeforeStart(entity.offset);
    else if (life)
        span = addSpan(*life, inferenceSite(network), lastSeen);
    else if (entity.events.empty() && entity.members.empty())
        m_hasEventlessRun = true;
    else
        m_store.reportDangling(entity.offset);
    if (life && !life->hasEnd)
        reportUnfinished(*life, entity.offset);

    for (std::span<const Execution> rest = entity.members; !rest.empty(); rest = rest.subspan(1)) {
        rest = rest.subspan(isComplete && network ? addUsualMembers(*network, *life, rest) : 0);
        if (rest.empty())
            break;
        const Execution &member = rest.front();
        if (!addExecution(member, lastSeen, entity.offset))
            continue;
        if (isComplete && member.hasEnd && member.startTrack == life->startTrack && !life->time.contains(member.time)) {
            m_store.builder.problems().report("outside-inference", entity.offset,
                                              "A workload execution lies outside its own inference. It is counted, "
                                              "but one of their timestamps may be damaged.");
        }
        // Only a completed inference of a known network records its members.
        if (!isComplete || !network)
            m_store.builder.addFact(LinkFact{{m_store.process, entity.guid}, member.guid, {}, LinkKind::Child});
    }
    if (isComplete && network) {
        m_store.builder.closeInference(*network, *span, life->time.duration());
        m_store.coverage.noteInferenceSize(entity.members.size());
    }
    if (span)
        commitRest(entity, *life, {network ? m_store.findLink(entity, LinkKind::Execution) : nullptr});
    else
        m_store.commitAsFacts(entity);
}

// The same as addExecution() and its checks, for those that pass them all.
[[gnu::flatten]] std::size_t InferenceAssembler::addUsualMembers(NetworkId network, const Execution &inference,
                                                                 std::span<const Execution> members)
{
    TraceBuilder &builder = m_store.builder;
    std::size_t count = 0;
    for (const Execution &member : members) {
        if (!member.hasSite || !member.hasEnd || member.isBackwards() || member.startTrack != inference.startTrack ||
            member.endTrack != inference.startTrack || !inference.time.contains(member.time))
            break;
        builder.addEnclosedSpan(network, {member.time, member.site, member.startTrack},
                                SpanGuids{member.guid, member.startEvent, member.endEvent});
        ++count;
    }
    return count;
}

bool InferenceAssembler::addExecution(const Execution &execution, Nanoseconds limit, ByteOffset offset)
{
    if (execution.isBackwards()) {
        m_store.reportEndBeforeStart(offset);
        return false;
    }
    if (!execution.hasEnd)
        reportUnfinished(execution, offset);
    if (execution.hasSite) {
        addSpan(execution, execution.site, limit);
        return true;
    }
    const KnownEntity *workload = execution.hasWorkload ? m_store.findKnown(execution.workload) : nullptr;
    if (workload && workload->site) {
        addSpan(execution, *workload->site, limit, workload->lastsOneInference);
        if (workload->lastsOneInference)
            m_networkAssembler.retire(execution.workload);
        return true;
    }
    if (!workload)
        m_store.reportDangling(offset);
    if (execution.hasWorkload)
        m_store.builder.addFact(
            LinkFact{{m_store.process, execution.workload}, execution.guid, {}, LinkKind::Execution});
    if (!m_unknownWorkloadSite) {
        m_unknownWorkloadSite =
            m_store.builder.addSite({.name = m_store.builder.intern("Unknown workload"), .role = SiteRole::Execution});
    }
    addSpan(execution, *m_unknownWorkloadSite, limit);
    return true;
}

SpanId InferenceAssembler::addSpan(const Execution &run, SiteId site, Nanoseconds limit, bool hasOwnWorkload)
{
    const Span span{{run.time.begin, run.hasEnd ? run.time.end : std::max(run.time.begin, limit)},
                    site,
                    run.startTrack,
                    run.hasEnd ? SpanState::Complete : SpanState::Unfinished};
    SpanGuids guids{.entity = run.guid, .startEvent = run.startEvent};
    if (run.hasEnd && run.hasOwnEnd)
        guids.endEvent = run.endEvent;
    if (hasOwnWorkload)
        guids.workload = run.workload;
    if (run.endTrack != run.startTrack) {
        guids.endTrack = run.endTrack;
        m_store.builder.noteEvent(run.endTrack);
    }
    return m_store.builder.addSpan(span, guids);
}

void InferenceAssembler::reportUnfinished(const Execution &run, ByteOffset offset)
{
    if (m_latestStart[run.startTrack] <= run.time.begin) {
        m_endsMidway = true;
        return;
    }
    m_store.builder.problems().report(problem::lostData, offset,
                                      "An inference or execution never ends although its thread goes on, so packets "
                                      "are missing. It is drawn as unfinished and left out of the statistics.");
}

SiteId InferenceAssembler::inferenceSite(std::optional<NetworkId> network)
{
    return findOrAdd(m_inferenceSites, network, [&] {
        return m_store.builder.addSite(
            {.name = m_store.builder.intern("Inference"), .role = SiteRole::Inference, .network = network});
    });
}

void InferenceAssembler::commitRest(PendingEntity &entity, const Execution &run,
                                    std::initializer_list<const Link *> links)
{
    decltype(entity.links) otherLinks;
    for (const Link &link : entity.links) {
        if (std::ranges::find(links, &link) == links.end())
            otherLinks.push_back(link);
    }
    entity.links = std::move(otherLinks);
    eraseIf(entity.events,
            [&](const Event &event) { return event.guid == run.startEvent || event.guid == run.endEvent; });
    eraseIf(entity.attributes, [&](const auto &attribute) { return attribute.first == m_words.type; });
    if (!entity.isDeclared)
        m_store.reportDangling(entity.offset);
    entity.isDeclared = false;
    if (entity.links.empty() && entity.events.empty() && entity.attributes.empty())
        entity.isCommitted = true;
    else
        m_custom.commit(entity);
}

} // namespace layerline::armnn
