#include "decoder/formats/perfetto/sequences.h"

#include "decoder/formats/perfetto/flows.h"

#include <fmt/format.h>

#include <cmath>

namespace layerline::perfetto {
namespace {

constexpr std::uint64_t microsecond = 1000;

constexpr std::array kindsOfTypes{Event::Kind::Begin, Event::Kind::End, Event::Kind::Instant, Event::Kind::Sample};

std::optional<Event::Kind> kindOf(const pb::TrackEvent &source)
{
    using enum Event::Kind;
    if (!source.legacy_event().has_phase()) {

        const bool isKnown = SliceBegin <= source.type() && source.type() <= CounterEvent;
        return isKnown ? std::optional(kindsOfTypes[source.type() - SliceBegin]) : std::nullopt;
    }
    for (const auto &[phases, kind] : {std::pair("BbS", Begin), {"EeF", End}, {"X", Whole}, {"iIRnTp", Instant}}) {
        if (std::ranges::count(std::string_view(phases), source.legacy_event().phase()) > 0)
            return kind;
    }
    return std::nullopt;
}

} // namespace

void Sequences::add(const pb::TracePacket &packet, ByteOffset offset)
{
    m_offset = offset;
    const std::uint32_t sequence = packet.trusted_packet_sequence_id();
    State &state = m_states[sequence];
    updateState(packet, state);
    if (packet.has_clock_snapshot())
        m_clocks.add(packet.clock_snapshot(), sequence);
    if (packet.clock_snapshot().clocks_size() > maxClocksInSnapshot) {
        m_builder.problems().report(
            problem::limit, offset,
            fmt::format("Only the first {} clocks of a snapshot were read.", maxClocksInSnapshot));
    }
    if ((packet.sequence_flags() & NeedsState) && !state.isValid) {
        if (packet.has_track_event()) {
            m_builder.problems().report(problem::lostData, offset,
                                        "An event depends on packets that were lost, and was skipped. Record with a "
                                        "larger buffer, or set incremental_state_config.");
        }
        return;
    }

    std::optional<Reading> time;
    if (packet.has_timestamp()) {
        const std::uint32_t clock =
            packet.has_timestamp_clock_id() ? packet.timestamp_clock_id() : state.defaults.clock;
        time = m_clocks.read(clockOf(clock, sequence), packet.timestamp());
    }
    if (packet.has_track_descriptor())
        m_tracks.describe(packet.track_descriptor());
    if (packet.has_thread_descriptor() || packet.track_descriptor().has_thread()) {
        const pb::ThreadDescriptor &thread =
            packet.has_thread_descriptor() ? packet.thread_descriptor() : packet.track_descriptor().thread();
        state.thread = m_tracks.describe(thread);
        if (thread.has_reference_timestamp_us())
            state.microseconds = thread.reference_timestamp_us();
    }
    if (packet.has_track_event() && sequence == 0)
        m_builder.problems().report(problem::damaged, offset, "An event has no sequence id, and was skipped.");
    else if (packet.has_track_event())
        addEvent(packet.track_event(), time, state);
}

[[gnu::flatten]] bool Sequences::add(const UsualEvent &source, ByteOffset offset)
{
    State *state = findIn(m_states, source.sequence);
    if (!state || !state->isValid || source.sequence == 0 || !(source.track || state->defaults.track || state->thread))
        return false;
    m_offset = offset;
    state->hasEvents = true;
    const std::optional<Reading> time =
        m_clocks.read(clockOf(state->defaults.clock, source.sequence), source.timestamp);
    if (!time) {
        reportTimeless();
        return true;
    }
    Event event{.time = *time, .kind = kindsOfTypes[source.type - SliceBegin], .offset = offset};
    event.track = source.track            ? m_tracks.byUuid(*source.track)
                  : state->defaults.track ? m_tracks.byUuid(*state->defaults.track)
                                          : *state->thread;
    event.name = source.name != 0 ? lookUp(state->names, source.name) : StringId::Empty;
    event.category = source.category ? lookUp(state->categories, *source.category) : StringId::Empty;
    m_attributes.clear();
    for (const UsualEvent::Annotation &annotation : std::span(source.annotations).first(source.annotationCount)) {
        const StringId key = lookUp(state->annotationNames, annotation.name);
        if (annotation.kind == UsualEvent::Annotation::Kind::Interned)
            addValue(key, lookUp(state->annotationValues, annotation.number));
        else if (annotation.kind == UsualEvent::Annotation::Kind::Integer)
            addValue(key, fmt::format_int(static_cast<std::int64_t>(annotation.number)));
        else
            addValue(key, annotation.text);
    }
    event.attributes = m_attributes.bytes();
    m_log.add(event);
    return true;
}

[[gnu::noinline]] void Sequences::reportTimeless()
{
    m_builder.problems().report(problem::damaged, m_offset, "An event has no usable time, and was skipped.");
}

void Sequences::updateState(const pb::TracePacket &packet, State &state)
{
    // Every sequence's first packet has this flag, so only a later one is news.
    if (packet.previous_packet_dropped() != 0 && state.hasEvents) {
        m_builder.problems().report(problem::lostData, m_offset,
                                    "Packets were dropped here, so spans may be missing or wrongly paired. Record "
                                    "with a larger buffer.");
    }
    if ((packet.sequence_flags() & StateCleared) || packet.incremental_state_cleared())
        state = {.isValid = true, .hasEvents = state.hasEvents, .thread = state.thread};
    else if (packet.previous_packet_dropped() != 0)
        state.isValid = false;
    state.hasEvents = state.hasEvents || packet.has_track_event() || packet.has_ftrace_events();

    if (packet.has_trace_packet_defaults()) {
        const auto &events = packet.trace_packet_defaults().track_event_defaults();
        state.defaults = {
            packet.trace_packet_defaults().timestamp_clock_id(),
            events.has_track_uuid() ? std::optional(events.track_uuid()) : std::nullopt,
            {events.extra_counter_track_uuids().begin(), events.extra_counter_track_uuids().end()},
            {events.extra_double_counter_track_uuids().begin(), events.extra_double_counter_track_uuids().end()}};
    }
    if (state.isValid && packet.has_interned_data()) {
        const auto learn = [&](Texts &texts, const auto &entries) {
            for (const pb::InternedText &entry : entries)
                texts.define(entry.iid(), m_log.intern(entry.text()));
        };
        learn(state.categories, packet.interned_data().event_categories());
        learn(state.names, packet.interned_data().event_names());
        learn(state.annotationNames, packet.interned_data().debug_annotation_names());
        learn(state.annotationValues, packet.interned_data().debug_annotation_string_values());
    }
}

void Sequences::addEvent(const pb::TrackEvent &source, std::optional<Reading> packetTime, State &state)
{
    const auto monotonic = [](std::optional<std::uint64_t> microseconds) -> std::optional<Reading> {
        const auto time = microseconds ? scaled(*microseconds, microsecond) : std::nullopt;
        return time ? std::optional(Reading{Clock::Monotonic, *time}) : std::nullopt;
    };
    std::optional<Reading> time = packetTime;
    if (source.has_timestamp_delta_us()) {
        if (state.microseconds)
            *state.microseconds += source.timestamp_delta_us();
        time = monotonic(state.microseconds);
    } else if (source.timestamp_absolute_us() != 0) {
        time = monotonic(source.timestamp_absolute_us());
    }
    if (!time)
        return reportTimeless();

    const auto addExtras = [&](const auto &values, const auto &own, const std::vector<std::uint64_t> &defaults) {
        const auto uuids = own.empty() ? std::span(defaults) : std::span<const std::uint64_t>(own.data(), own.size());
        for (int at = 0; at < values.size() && at < std::ssize(uuids); ++at)
            addSample(*time, m_tracks.byUuid(uuids[at]), static_cast<double>(values[at]), state);
    };
    addExtras(source.extra_counter_values(), source.extra_counter_track_uuids(), state.defaults.counterTracks);
    addExtras(source.extra_double_counter_values(), source.extra_double_counter_track_uuids(),
              state.defaults.doubleCounterTracks);

    const std::optional<Event::Kind> kind = kindOf(source);
    if (!kind)
        return;
    const std::optional<std::uint64_t> uuid = source.has_track_uuid() ? source.track_uuid() : state.defaults.track;
    Event event{.time = *time,
                .kind = *kind,
                .track = !uuid && state.thread ? *state.thread : m_tracks.byUuid(uuid.value_or(0)),
                .offset = m_offset};
    if (kind == Event::Kind::Sample) {
        addSample(*time, event.track,
                  source.has_counter_value() ? static_cast<double>(source.counter_value())
                                             : source.double_counter_value(),
                  state);
        return;
    }
    const std::uint64_t nameId = source.name_iid() != 0 ? source.name_iid() : source.legacy_event().name_iid();
    event.name = nameId != 0             ? lookUp(state.names, nameId)
                 : source.name().empty() ? StringId::Empty
                                         : m_log.intern(source.name());
    event.category = categoryOf(source, state);
    event.attributes = attributesOf(source, state);
    if (!source.has_legacy_event() || applyLegacyFields(source, event))
        m_log.add(event);
}

bool Sequences::applyLegacyFields(const pb::TrackEvent &source, Event &event)
{
    const pb::TrackEvent::LegacyEvent &legacy = source.legacy_event();
    ThreadKey thread = m_tracks.threadOf(event.track).value_or(ThreadKey());
    if (legacy.has_pid_override())
        thread = {Pid{legacy.pid_override()}, static_cast<Tid>(legacy.pid_override())};
    if (legacy.tid_override() > 0)
        thread.tid = static_cast<Tid>(legacy.tid_override());
    if (legacy.has_pid_override() || legacy.has_tid_override())
        event.track = m_tracks.ofThread(thread);

    if (event.kind == Event::Kind::Whole) {
        const std::optional<Nanoseconds> duration = scaled(legacy.duration_us(), microsecond);
        if (!duration) {
            m_builder.problems().report(problem::damaged, m_offset,
                                        "An event has no usable duration, and was skipped.");
            return false;
        }
        event.duration = *duration;
    }
    const auto phase = static_cast<char>(legacy.phase());
    const bool isNestable = std::string_view("ben").find(phase) != std::string_view::npos;
    if (isNestable || std::string_view("STpF").find(phase) != std::string_view::npos) {
        const std::string key = fmt::format("{} {} {} {} {}", legacy.has_local_id() ? raw(thread.pid) : -1,
                                            legacy.unscoped_id() | legacy.local_id() | legacy.global_id(),
                                            raw(event.category), isNestable ? 0 : raw(event.name), legacy.id_scope());
        m_expansion.noteOutput(m_builder.text(event.name).size());
        event.asynchronousId = m_asynchronousIds.try_emplace(key, m_asynchronousIds.size()).first->second;
    }
    return true;
}

void Sequences::addSample(Reading time, TrackRef track, double value, State &state)
{
    const Tracks::CounterKind &kind = m_tracks.counterKind(track);
    value *= kind.multiplier;
    if (kind.isIncremental && std::isfinite(value))
        value = state.counterSums[track] += value;
    if (!std::isfinite(value)) {
        m_builder.problems().report(problem::damaged, m_offset, "A counter's value is not a number, and was skipped.");
        return;
    }
    m_log.add({.time = time, .kind = Event::Kind::Sample, .track = track, .value = value, .offset = m_offset});
}

StringId Sequences::categoryOf(const pb::TrackEvent &source, const State &state)
{
    constexpr std::size_t enoughBytes = 1024;
    if (source.category_iids_size() == 1 && source.categories_size() == 0)
        return lookUp(state.categories, source.category_iids(0));
    if (source.category_iids_size() + source.categories_size() == 0)
        return StringId::Empty;
    std::string all;
    const auto append = [&](std::string_view category) {
        if (all.size() < enoughBytes)
            all.append(all.empty() ? "" : ",").append(category);
        else
            m_builder.problems().report(problem::limit, m_offset, "An event's categories past 1 KiB were left out.");
    };
    for (const std::uint64_t id : source.category_iids())
        append(m_builder.text(lookUp(state.categories, id)));
    for (const std::string &category : source.categories())
        append(category);
    m_expansion.noteOutput(all.size());
    return m_log.intern(all);
}

std::string_view Sequences::attributesOf(const pb::TrackEvent &source, const State &state)
{
    m_attributes.clear();
    for (const pb::DebugAnnotation &annotation : source.debug_annotations()) {
        if (annotation.name_iid() != 0 && annotation.dict_entries_size() + annotation.array_values_size() == 0)
            addValue(annotation, lookUp(state.annotationNames, annotation.name_iid()), state);
        else
            addAnnotation(annotation, nameOf(annotation, state), state);
    }
    if (source.flow_ids_size() + source.flow_ids_old_size() + source.terminating_flow_ids_size() +
            source.terminating_flow_ids_old_size() ==
        0)
        return m_attributes.bytes();
    m_hasFlows = true;

    const auto addFlows = [&](std::string_view key, const auto &ids) {
        for (const std::uint64_t id : ids)
            m_attributes.packAttribute(m_log.intern(key), fmt::format("{:#x}", id));
    };
    addFlows(flowKey, source.flow_ids());
    addFlows(flowKey, source.flow_ids_old());
    addFlows(flowEndKey, source.terminating_flow_ids());
    addFlows(flowEndKey, source.terminating_flow_ids_old());
    return m_attributes.bytes();
}

// Protobuf refuses a packet that nests more than 100 deep, which bounds the recursion.
void Sequences::addAnnotation(const pb::DebugAnnotation &annotation, std::string_view key, const State &state)
{
    constexpr std::size_t maxKeyBytes = 256;
    m_expansion.noteOutput(key.size());
    const std::string_view prefix = key.substr(0, maxKeyBytes);
    if (key.size() > maxKeyBytes && annotation.dict_entries_size() + annotation.array_values_size() > 0)
        m_builder.problems().report(problem::limit, m_offset, "The name of a nested argument was cut at 256 bytes.");
    for (const pb::DebugAnnotation &entry : annotation.dict_entries())
        addAnnotation(entry, fmt::format("{}.{}", prefix, nameOf(entry, state)), state);
    for (int at = 0; at < annotation.array_values_size(); ++at)
        addAnnotation(annotation.array_values(at), fmt::format("{}[{}]", prefix, at), state);

    if (annotation.value_case() != pb::DebugAnnotation::VALUE_NOT_SET)
        addValue(annotation, m_log.intern(key), state);
}

void Sequences::addValue(StringId key, std::string_view value)
{
    m_expansion.noteOutput(value.size());
    m_attributes.packAttribute(key, value);
}

void Sequences::addValue(StringId key, StringId value)
{
    m_expansion.noteOutput(m_builder.text(value).size());
    m_attributes.packAttribute(key, value);
}

void Sequences::addValue(const pb::DebugAnnotation &annotation, StringId key, const State &state)
{
    const auto add = [&](const auto &value) { addValue(key, value); };
    switch (annotation.value_case()) {
    case pb::DebugAnnotation::kBoolValue:
        return add(annotation.bool_value() ? "true" : "false");
    case pb::DebugAnnotation::kUintValue:
        return add(fmt::format_int(annotation.uint_value()));
    case pb::DebugAnnotation::kIntValue:
        return add(fmt::format_int(annotation.int_value()));
    case pb::DebugAnnotation::kDoubleValue:
        return add(fmt::to_string(annotation.double_value()));
    case pb::DebugAnnotation::kPointerValue:
        return add(fmt::format("{:#x}", annotation.pointer_value()));
    case pb::DebugAnnotation::kStringValue:
        return add(annotation.string_value());
    case pb::DebugAnnotation::kLegacyJsonValue:
        return add(annotation.legacy_json_value());
    case pb::DebugAnnotation::kStringValueIid:
        return add(lookUp(state.annotationValues, annotation.string_value_iid()));
    case pb::DebugAnnotation::VALUE_NOT_SET:
        return;
    }
}

std::string_view Sequences::nameOf(const pb::DebugAnnotation &annotation, const State &state)
{
    if (annotation.name_iid() == 0)
        return annotation.name();
    return m_builder.text(lookUp(state.annotationNames, annotation.name_iid()));
}

[[gnu::noinline]] StringId Sequences::lookUpOther(const Texts &texts, std::uint64_t id)
{
    if (const auto found = texts.others.find(id); found != texts.others.end())
        return found->second;
    m_builder.problems().report(problem::lostData, m_offset,
                                "An event refers to a text that the trace does not define.");
    return m_log.intern("(unknown)");
}

} // namespace layerline::perfetto
