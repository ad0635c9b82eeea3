#include "decoder/system/slices.h"

#include "decoder/system/packed.h"
#include "model/base/parsing.h"
#include "model/base/text.h"
#include "model/storage/sorting.h"

#include <fmt/format.h>

namespace layerline::systrace {
namespace {

// "CONV_2D@3/0": an operator, its index and its subgraph.
bool isLiteRtMark(std::string_view name)
{
    const std::size_t at = name.rfind('@');
    const std::size_t slash = name.find('/', at);
    return slash != name.npos && parseNumber<int>(name.substr(at + 1, slash - at - 1)) &&
           parseNumber<int>(name.substr(slash + 1));
}

} // namespace

const nnapi::Meaning &SliceStore::learnMeaning(StringId name)
{
    m_names.resize(std::max(m_names.size(), std::size_t{raw(name)} + 1));
    std::optional<nnapi::Meaning> &meaning = m_names[raw(name)].meaning;
    meaning = nnapi::meaningOf(m_builder.text(name));
    m_hasNnapi = m_hasNnapi || meaning->isNnapi;
    m_hasLiteRt = m_hasLiteRt || isLiteRtMark(m_builder.text(name));
    return *meaning;
}

[[gnu::noinline]] void SliceStore::expect(const Slice &slice)
{
    if (++m_openCount > maxOpenSlices)
        throw LimitExceeded(maxOpenSlices, "spans open at once");
    m_grouper.expect(slice, meaningOf(slice.name));
}

[[gnu::noinline]] void SliceStore::add(const Slice &slice)
{
    const nnapi::Meaning &meaning = meaningOf(slice.name);
    m_openCount -= slice.state == SpanState::Instant ? 0 : 1;
    const TrackInfo &track = m_tasks.info(slice.track);
    if (meaning.marksDriver && slice.state != SpanState::Instant && track.purpose.empty())
        m_drivers.insert(track.process);
    if (m_grouper.add(slice, meaning))
        return;
    m_plain.push_back(slice);
    if (!m_hasNnapi)
        m_plain.back().order = {};
}

void SliceStore::addUnfinished(std::vector<Slice> slices, Nanoseconds endOfTrace)
{
    std::ranges::sort(slices, {}, &Slice::serial);
    for (Slice &slice : slices) {
        slice.time.end = endOfTrace;
        slice.state = SpanState::Unfinished;
        add(slice);
        m_builder.problems().report(problem::unfinished, std::nullopt,
                                    "A span was still open when the trace ended. It is drawn to the end and left out "
                                    "of the statistics.");
    }
}

void SliceStore::releaseBefore(Nanoseconds now)
{
    if (m_plain.size() >= batchSlices)
        releasePlain();
    if (m_grouper.hasBatch())
        release(m_grouper.takeBatch(now));
}

void SliceStore::finish()
{
    release(m_grouper.finish());
    releasePlain();
    if (m_network)
        m_builder.edit(*m_network).name = networkName();
}

void SliceStore::adviseIfWithoutOperators()
{
    if (!m_hasNnapi && !m_hasLiteRt) {
        m_builder.addNote("This system trace has no marks of NNAPI or LiteRT, so it shows no operators. For NNAPI, add "
                          "the atrace category nnapi. For LiteRT, run `adb shell setprop debug.tflite.trace 1` before "
                          "the application starts, and trace it with `atrace -a PACKAGE`.");
    }
}

void SliceStore::reportUnmatchedEnd(std::optional<ByteOffset> offset)
{
    m_builder.problems().report(problem::unmatchedEnd, offset,
                                "A span ends whose begin is not in the trace, and is left out. This is usual for "
                                "spans that began before tracing did.");
}

[[gnu::noinline]] void SliceStore::releasePlain()
{
    // Taken out first, so that none is added twice if a limit ends the reading halfway.
    std::vector<Slice> slices = std::exchange(m_plain, {});
    sortNearlySorted(slices, isOuterFirst);
    for (const Slice &slice : slices)
        addSpan(slice, SiteRole::Execution);
}

[[gnu::noinline]] void SliceStore::release(const ExecutionGrouper::Batch &batch)
{
    auto other = batch.others.begin();
    for (const ExecutionGrouper::Group &group : batch.groups) {
        for (; other != batch.others.end() && other->time.begin <= group.time.begin; ++other)
            addSpan(*other, SiteRole::Execution);
        addInference(group);
    }
    for (; other != batch.others.end(); ++other)
        addSpan(*other, SiteRole::Execution);
}

void SliceStore::addInference(const ExecutionGrouper::Group &group)
{
    Slice slice = group.own.value_or(Slice{.time = group.time});
    if (!group.own) {
        // It need not nest among the thread's own spans, so it has a track beside them.
        slice.track = findOrAdd(m_executionTracks, group.track, [&] {
            TrackInfo info = m_builder.edit(group.track);
            info.purpose = "NNAPI executions";
            return m_tasks.addTrack(std::move(info));
        });
        slice.name = m_builder.intern(nnapi::wholeExecutionName);
        meaningOf(slice.name);
    }
    const SpanId span = addSpan(slice, SiteRole::Inference);
    for (const Slice &member : group.members)
        addSpan(member, SiteRole::Execution);
    m_builder.closeInference(*m_network, span, group.time.duration());
    m_builder.edit(*m_network).process = m_tasks.info(group.track).process;
}

SpanId SliceStore::addSpan(const Slice &slice, SiteRole role)
{
    const Span span{slice.time, siteOf(slice, slice.state == SpanState::Instant ? SiteRole::Detail : role), slice.track,
                    slice.state};
    unpackAttributes(slice.attributes, m_builder, m_attributes);
    if (slice.order == nnapi::MarkOrder())
        return m_builder.addSpan(span, m_attributes);
    const std::string order = slice.order.text();
    m_attributes.push_back({m_builder.intern(nnapi::MarkOrder::key), order});
    return m_builder.addSpan(span, m_attributes);
}

SiteId SliceStore::siteOf(const Slice &slice, SiteRole role)
{
    // A name mostly comes again as it came last. Only a new driver or NNAPI thread can change its site then.
    const Use use{slice.track, slice.category, role, m_drivers.size() + m_grouper.nnapiThreadCount()};
    if (Name &name = m_names[raw(slice.name)]; name.lastUse == use)
        return name.lastSite;
    const SiteId site = findSite(slice, role);
    m_names[raw(slice.name)].lastUse = use;
    return m_names[raw(slice.name)].lastSite = site;
}

SiteId SliceStore::findSite(const Slice &slice, SiteRole role)
{
    const nnapi::Meaning meaning = meaningOf(slice.name);
    std::optional<nnapi::StackLayer> stackLayer;
    if (meaning.isNnapi || (meaning.layer && m_grouper.isNnapiThread(slice.track)))
        stackLayer = meaning.shownLayer(m_drivers.contains(m_tasks.info(slice.track).process));
    StringId category = slice.category;
    if (stackLayer) {
        std::optional<StringId> &title = m_layerTitles[raw(*stackLayer)];
        if (!title)
            title = m_builder.intern(titleOf(*stackLayer));
        category = *title;
    }
    const std::tuple key(slice.name, category, role);
    if (const auto found = m_sites.find(key); found != m_sites.end())
        return found->second;

    Site site{.name = slice.name, .category = category, .role = role};
    if (role != SiteRole::Detail)
        site.network = network(slice.track);
    if (role == SiteRole::Execution) {
        const std::pair layerKey(slice.name, stackLayer ? category : StringId::Empty);
        if (!m_layers.contains(layerKey) && (stackLayer || m_layers.size() < maxNamesWithStatistics) &&
            m_layers.size() < 2 * maxNamesWithStatistics) {
            Layer layer{.name = std::string(m_builder.text(slice.name))};
            if (stackLayer) {
                layer.backend = titleOf(*stackLayer);
                layer.attributes = {{"NNAPI layer", *layer.backend},
                                    {"NNAPI phase", std::string(titleOf(meaning.phase))}};
            }
            m_layers[layerKey] = m_builder.addLayer(*site.network, std::move(layer));
        }
        if (const auto found = m_layers.find(layerKey); found != m_layers.end()) {
            site.layer = found->second;
        } else {
            site.role = SiteRole::Detail;
            m_builder.problems().report(problem::limit, std::nullopt,
                                        fmt::format("The trace has over {} different span names. Later ones are drawn, "
                                                    "but have no statistics.",
                                                    formatCount(maxNamesWithStatistics)));
        }
    }
    return m_sites[key] = m_builder.addSite(site);
}

NetworkId SliceStore::network(TrackId firstUser)
{
    if (!m_network) {
        m_network =
            m_builder.addNetwork({.process = m_tasks.info(firstUser).process, .name = networkName()}, spansByName);
    }
    return *m_network;
}

} // namespace layerline::systrace
