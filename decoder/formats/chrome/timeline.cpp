#include "decoder/formats/chrome/timeline.h"

#include "decoder/system/carried_problems.h"
#include "model/base/text.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cmath>

namespace layerline::chrome {

void Timeline::add(const Event &event)
{
    switch (event.phase) {
    case 'X':
        return addSlice(event);
    case 'B':
    case 'E': {
        const TrackId track = m_threads.track(event);
        return addMark(event, StackId{raw(track)}, event.phase == 'B' ? std::optional(track) : std::nullopt);
    }
    case 'b':
    case 'S':
        return addMark(event, asyncStack(event), m_threads.asyncTrack(event));
    case 'e':
    case 'F':
        return addMark(event, asyncStack(event), std::nullopt);
    case 'i':
    case 'I':
    case 'R':
        return addInstant(event, m_threads.track(event));
    case 'n':
    case 'T':
    case 'p':
        return addInstant(event, m_threads.asyncTrack(event));
    case 'C':
        return addSamples(event);
    case 'M':
        restoreProblem(event.name, event.argument("message"), m_builder.problems());
        return m_threads.readMetadata(event);
    case 's':
    case 't':
    case 'f':
        return m_flows.add(event, m_threads.track(event));
    default:
        ++m_otherCount;
    }
}

void Timeline::finish()
{
    m_pairing.finish();
    if (m_held)
        releaseHeld(m_network && m_held->time.contains(m_builder.extent()) ? SiteRole::Detail : SiteRole::Execution);
    m_flows.finish(m_builder);
    if (m_otherCount > 0) {
        m_builder.addNote(fmt::format("Stack samples, object snapshots and memory dumps are not shown ({}).",
                                      formatCount(m_otherCount, "event")));
    }
}

void Timeline::addSlice(const Event &event)
{
    if (!event.duration) {
        m_builder.problems().report("unmatched", event.offset,
                                    "A slice has no duration. It is drawn as unfinished, and not counted.");
    }
    const TimeRange time{*event.time, *event.time + event.duration.value_or(0)};
    const TrackId track = m_threads.track(event);
    // PyTorch's profiler says so itself.
    const bool isWrapper = event.category == "Trace" && event.name.starts_with("PyTorch Profiler");
    if (!isWrapper && event.duration && holdsAsWrapper(event, track, time))
        return;
    m_builder.addSpan({time, siteOf(event, isWrapper ? SiteRole::Detail : SiteRole::Execution), track,
                       event.duration ? SpanState::Complete : SpanState::Unfinished},
                      attributesOf(event));
}

// A profiler's own span is alone on a track that is no thread, and encloses everything else. It is drawn, but is no
// cost.
bool Timeline::holdsAsWrapper(const Event &event, TrackId track, TimeRange time)
{
    if (!m_held && raw(track) < m_hasSlices.size() && m_hasSlices[raw(track)])
        return false;
    if (m_held && (m_held->track == track || !m_held->time.contains(time)))
        releaseHeld(SiteRole::Execution);
    m_hasSlices.resize(std::max<std::size_t>(m_hasSlices.size(), raw(track) + 1));
    const bool isFirst = !m_hasSlices[raw(track)];
    m_hasSlices[raw(track)] = true;
    if (!isFirst || m_held || event.tid.empty() || m_builder.edit(track).thread ||
        (m_builder.spanCount() > 0 && !time.contains(m_builder.extent())))
        return false;
    m_held = {time, track, m_builder.intern(event.name), m_builder.intern(event.category), m_builder.intern(event.pid)};
    for (const SpanAttribute &attribute : attributesOf(event))
        m_held->attributes.add(attribute);
    return true;
}

void Timeline::releaseHeld(SiteRole role)
{
    const Event event{.name = m_builder.text(m_held->name),
                      .category = m_builder.text(m_held->category),
                      .pid = m_builder.text(m_held->pid)};
    m_attributes.clear();
    m_held->attributes.appendTo(m_attributes);
    m_builder.addSpan({m_held->time, siteOf(event, role), m_held->track}, m_attributes);
    m_held.reset();
}

void Timeline::addInstant(const Event &event, TrackId track)
{
    attributesOf(event);
    if (event.instantScope == "g" || event.instantScope == "p")
        m_attributes.push_back({m_builder.intern("scope"), event.instantScope == "g" ? "global" : "process"});
    m_builder.addSpan({{*event.time, *event.time}, siteOf(event, SiteRole::Detail), track, SpanState::Instant},
                      m_attributes);
}

void Timeline::addMark(const Event &event, StackId stack, std::optional<TrackId> beginsOn)
{
    Mark mark{.time = *event.time, .stack = stack, .name = m_builder.intern(event.name), .offset = event.offset};
    if (beginsOn) {
        mark.site = siteOf(event, SiteRole::Execution);
        mark.track = *beginsOn;
    }
    for (const SpanAttribute &attribute : attributesOf(event))
        mark.attributes.add(attribute);
    m_pairing.add(std::move(mark));
}

StackId Timeline::asyncStack(const Event &event)
{
    const std::string key =
        fmt::format("{}\n{}\n{}\n{}", event.category, event.scope, event.id, event.isIdLocal ? event.pid : "");
    // A thread's stack has its track's number, so these come after all of those.
    return m_asyncStacks.try_emplace(key, StackId{maxTracks + m_asyncStacks.size()}).first->second;
}

void Timeline::addSamples(const Event &event)
{
    for (const auto &[series, text] : event.arguments) {
        double value = 0;
        if (!absl::SimpleAtod({text.data(), text.size()}, &value) || !std::isfinite(value)) {
            m_builder.problems().report(problem::damaged, event.offset,
                                        "A counter's value that is not a number was left out.");
            continue;
        }
        std::pair key(m_threads.process(event), std::string(event.name));
        if (!event.id.empty())
            key.second += fmt::format(" [{}]", event.id);
        if (!series.empty() && series != "value" && series != event.name)
            key.second += fmt::format(" {}", series);
        const auto add = [&] { return m_builder.addCounter({.process = key.first, .name = key.second}); };
        m_builder.addSample(findOrAdd(m_counters, key, add), {*event.time, value});
    }
}

SiteId Timeline::siteOf(const Event &event, SiteRole role)
{
    auto &sites = role == SiteRole::Execution ? m_sliceSites : m_instantSites;
    if (const auto known = sites.find(Texts(event.name, event.category)); known != sites.end())
        return known->second;
    Site site{.name = m_builder.intern(event.name), .category = m_builder.intern(event.category)};
    site.layer = role == SiteRole::Execution ? layerOf(event) : std::nullopt;
    if (site.layer) {
        site.role = role;
        site.network = m_network;
    }
    const SiteId id = m_builder.addSite(site);
    sites.emplace(Texts(m_builder.text(site.name), m_builder.text(site.category)), id);
    return id;
}

std::optional<LayerId> Timeline::layerOf(const Event &event)
{
    const StringId name = m_builder.intern(event.name);
    if (const auto known = m_layers.find(name); known != m_layers.end())
        return known->second;
    if (m_layers.size() == maxCountedNames) {
        if (!m_builder.problems().has("too-many-names")) {
            m_builder.problems().report(
                "too-many-names", event.offset,
                fmt::format("Slices have more than {} names. All are drawn, but the later names have no statistics.",
                            formatCount(maxCountedNames)));
        }
        return std::nullopt;
    }
    if (!m_network)
        m_network = m_builder.addNetwork({.process = m_threads.process(event), .name = "Slices"}, spansByName);
    // PyTorch's profiler puts this around each step. What it leaves uncovered is no operator's work.
    const LayerRole role = event.name.starts_with("ProfilerStep#") ? LayerRole::Wait : LayerRole::Compute;
    return m_layers[name] = m_builder.addLayer(*m_network, {.name = std::string(event.name), .role = role});
}

std::span<const SpanAttribute> Timeline::attributesOf(const Event &event)
{
    // Events mostly have the keys of the one before, and comparing is cheaper than looking up.
    m_attributes.resize(event.arguments.size());
    for (std::size_t at = 0; at < m_attributes.size(); ++at) {
        if (m_builder.text(m_attributes[at].key) != event.arguments[at].key)
            m_attributes[at].key = m_builder.intern(event.arguments[at].key);
        m_attributes[at].value = event.arguments[at].value;
    }
    return m_attributes;
}

} // namespace layerline::chrome
