#pragma once

#include "decoder/formats/perfetto/event_log.h"
#include "decoder/formats/perfetto/schema.h"
#include "decoder/formats/perfetto/usual_event.h"
#include "decoder/io/inflater.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

namespace layerline::perfetto {

// A sequence is one writer's packets, which lean on its earlier ones for texts, defaults and running values. This
// follows each in file order, and logs its track events in a form that stands alone.
class Sequences
{
public:
    Sequences(TraceBuilder &builder, Clocks &clocks, Tracks &tracks, EventLog &log, ExpansionLimit &expansion)
        : m_builder(builder), m_clocks(clocks), m_tracks(tracks), m_log(log), m_expansion(expansion)
    {
    }

    void add(const pb::TracePacket &packet, ByteOffset offset);
    // The same with less work. False if it must take the other way after all.
    bool add(const UsualEvent &source, ByteOffset offset);

    bool hasFlows() const { return m_hasFlows; }

private:
    // Writers count their ids up from 1, so nearly all are found without hashing.
    struct Texts {
        std::vector<StringId> counted;
        absl::flat_hash_map<std::uint64_t, StringId> others;

        void define(std::uint64_t id, StringId text)
        {
            if (id - 1 > counted.size())
                others[id] = text;
            else
                (id - 1 < counted.size() ? counted[id - 1] : counted.emplace_back()) = text;
        }
    };
    struct Defaults {
        std::uint32_t clock = 0;
        std::optional<std::uint64_t> track;
        std::vector<std::uint64_t> counterTracks;
        std::vector<std::uint64_t> doubleCounterTracks;
    };
    struct State {
        bool isValid = false;
        bool hasEvents = false;
        Defaults defaults;
        Texts categories;
        Texts names;
        Texts annotationNames;
        Texts annotationValues;
        absl::flat_hash_map<TrackRef, double> counterSums;
        std::optional<TrackRef> thread;
        std::optional<std::uint64_t> microseconds; // What old-style time steps add to.
    };

    void updateState(const pb::TracePacket &packet, State &state);
    void addEvent(const pb::TrackEvent &source, std::optional<Reading> packetTime, State &state);
    // False if it is of a kind that is not shown.
    bool applyLegacyFields(const pb::TrackEvent &source, Event &event);
    void addSample(Reading time, TrackRef track, double value, State &state);
    StringId categoryOf(const pb::TrackEvent &source, const State &state);
    std::string_view attributesOf(const pb::TrackEvent &source, const State &state);
    void addAnnotation(const pb::DebugAnnotation &annotation, std::string_view key, const State &state);
    void reportTimeless();
    void addValue(StringId key, std::string_view value);
    void addValue(StringId key, StringId value);
    void addValue(StringId key, const fmt::format_int &digits) { addValue(key, {digits.data(), digits.size()}); }
    void addValue(const pb::DebugAnnotation &annotation, StringId key, const State &state);
    std::string_view nameOf(const pb::DebugAnnotation &annotation, const State &state);
    StringId lookUp(const Texts &texts, std::uint64_t id)
    {
        return id - 1 < texts.counted.size() ? texts.counted[id - 1] : lookUpOther(texts, id);
    }
    StringId lookUpOther(const Texts &texts, std::uint64_t id);

    TraceBuilder &m_builder;
    bool m_hasFlows = false;
    Clocks &m_clocks;
    Tracks &m_tracks;
    EventLog &m_log;
    ExpansionLimit &m_expansion;
    ByteOffset m_offset = 0;
    absl::flat_hash_map<std::uint32_t, State> m_states;
    absl::flat_hash_map<std::string, std::uint32_t> m_asynchronousIds;
    systrace::Packer m_attributes;
};

} // namespace layerline::perfetto
