#include "app/export/stream_text.h"

#include "model/base/text.h"
#include "model/trace/entity_index.h"

#include <fmt/format.h>

namespace layerline::armnn {
namespace {

std::vector<EntityRef> allEntities(const EntityIndex &index)
{
    const Trace &trace = index.trace();
    std::vector<EntityRef> entities;
    SpanTable::ExtrasCursor cursor(trace.spans);
    for (const SpanId span : trace.spans.ids()) {
        const std::optional<SpanGuids> &guids = cursor.read(span).guids;
        const ProcessId process = trace[trace.spans.track(span)].info.process;
        if (guids && guids->startEvent)
            entities.push_back({{process, guids->entity}, span});
        if (guids && guids->workload)
            entities.push_back({{process, *guids->workload}, span});
    }
    for (const EntityKey &key : trace.facts.entities.values())
        entities.push_back({key});
    std::ranges::stable_sort(entities, {}, &EntityRef::key);
    entities.erase(std::ranges::unique(entities, {}, &EntityRef::key).begin(), entities.end());
    return entities;
}

std::string heading(const EntityIndex &index, const EntityRef &entity)
{
    std::string text = fmt::format("Entity [{}]", raw(entity.key.guid));
    // Arm NN masks the process id, so that descriptions of different runs compare equal.
    for (const auto &[key, value] : index.attributesOf(entity))
        text += printable(fmt::format(" {} = {}", key, key == "processId" ? "[processId]" : value));
    return text;
}

} // namespace

void describe(const TracePtr &trace, std::ostream &out)
{
    EntityIndex index(trace);
    index.indexSpans();
    const std::vector<EntityRef> entities = allEntities(index);
    const auto withSpan = [&](const EntityRef &entity) {
        const auto found = std::ranges::lower_bound(entities, entity.key, {}, &EntityRef::key);
        return !entity.span && found != entities.end() && found->key == entity.key ? *found : entity;
    };
    std::optional<ProcessId> process;
    for (const EntityRef &entity : entities) {
        if (trace->processes.size() > 1 && process != entity.key.process)
            out << "# " << printable(trace->title(process.emplace(entity.key.process))) << '\n';
        out << heading(index, entity) << '\n';
        for (const EntityLink &link : index.factLinks(entity.key)) {
            if (link.kind == LinkKind::Connection) {
                out << fmt::format("   connection [{}] from entity [{}] to entity [{}]\n", raw(link.guid),
                                   raw(entity.key.guid), raw(link.other));
            }
        }
        const std::vector<EntityIndex::Related> below = index.below(entity);
        for (const auto &[kind, label] : {std::pair(LinkKind::Child, "child"), {LinkKind::Execution, "execution"}}) {
            for (const EntityIndex::Related &related : below) {
                if (related.kind == kind)
                    out << "   " << label << ": " << heading(index, withSpan(related.entity)) << '\n';
            }
        }
        for (const EntityEvent &event : index.eventsOf(entity))
            out << fmt::format("   event: [{}] class [{}]\n", raw(event.guid), printable(event.eventClass));
    }
}

} // namespace layerline::armnn
