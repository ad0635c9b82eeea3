#pragma once

#include "model/base/problems.h"
#include "model/storage/string_pool.h"
#include "model/trace/counters.h"
#include "model/trace/entities.h"
#include "model/trace/lanes.h"
#include "model/trace/machine.h"
#include "model/trace/network.h"

namespace layerline {

struct Process {
    std::optional<Pid> pid;
    std::string name;
    std::vector<Attribute> attributes;
};

struct TrackInfo {
    ProcessId process{};
    std::optional<Tid> thread; // Several tracks can share one: the thread's own, and others with a purpose.
    std::string threadName;
    std::string purpose; // Empty on a thread's own track.
};

struct Track {
    TrackInfo info;
    bool hasEvents = false;
    std::vector<Lane> lanes;
    // The last event before each time that the profiler stopped this thread to pass on a full buffer, in order.
    ColumnView<Nanoseconds> handOvers;
};

enum class SiteRole : std::uint8_t {
    Inference,
    Execution, // Its spans are the statistics of its layer.
    Kernel,    // A part of an execution of its layer, listed by name.
    Detail,    // Shown, and tied to a layer if it has one, but never counted.
};

// What all spans of the same thing have in common: of one workload, say, or of one name.
struct Site {
    StringId name{};     // Empty: the layer's name.
    StringId category{}; // An execution's backend, an entity's type, a slice's category.
    SiteRole role = SiteRole::Detail;
    std::optional<NetworkId> network;
    std::optional<LayerId> layer;
    std::optional<Guid> workload;

    // The one rule for what counts: a span of this site is an execution of that layer, once it has a duration.
    std::optional<LayerId> executedLayer() const { return role == SiteRole::Execution ? layer : std::nullopt; }
    bool executesLayerOf(NetworkId of) const { return role == SiteRole::Execution && layer && network == of; }
    std::optional<LayerId> executedLayerOf(NetworkId of) const { return executesLayerOf(of) ? layer : std::nullopt; }
};

struct InferenceRef {
    NetworkId network{};
    InferenceId inference{};

    bool operator==(const InferenceRef &) const = default;
};

// From a span to one that it set off elsewhere, as from a launch to its kernel.
struct Flow {
    SpanId from{};
    SpanId to{};

    bool operator==(const Flow &) const = default;
};

// What is known of the clock that a trace's times are on.
struct ClockFacts {
    std::optional<SystemClock> likely;             // For a runtime that uses one of the two, by its release.
    std::map<SystemClock, ClockReadings> readings; // A system trace's.
    bool mayBeAny = false;                         // ftrace's text does not say which it is on.
};

// An immutable snapshot of a capture. Copying one copies no span.
struct Trace {
    std::string format;
    bool isComplete = false; // False while more is being read or received.
    TimeRange extent;
    StringTable strings;
    std::vector<Process> processes;
    std::vector<std::shared_ptr<const Track>> tracks;
    ColumnView<Site> sites;
    SpanTable spans;
    ColumnView<Flow> flows; // By the start of `from`. Only a complete trace has any.
    std::vector<Network> networks;
    std::vector<Counter> counters;
    std::shared_ptr<const Machine> machine; // Null unless the system was recorded too.
    ClockFacts clock;
    Facts facts;
    std::vector<Problem> problems;
    std::vector<std::string> notes; // What a user must know to read this capture's numbers rightly.
    bool isPreview = false;         // Its ids mean nothing in the next snapshot.

    const Process &operator[](ProcessId id) const { return processes[raw(id)]; }
    const Track &operator[](TrackId id) const { return *tracks[raw(id)]; }
    const Site &operator[](SiteId id) const { return sites[raw(id)]; }
    const Network &operator[](NetworkId id) const { return networks[raw(id)]; }
    const Counter &operator[](CounterId id) const { return counters[raw(id)]; }
    auto networkIds() const { return idsBetween<NetworkId>(0, networks.size()); }

    const Site &siteOf(SpanId span) const { return (*this)[spans.site(span)]; }
    std::string_view nameOf(const Site &site) const;
    std::string_view nameOf(SpanId span) const { return nameOf(siteOf(span)); }
    std::vector<Attribute> attributesOf(SpanId span) const;

    std::optional<LayerId> countedLayer(NetworkId network, const Span &span) const
    {
        return hasDuration(span.state) ? (*this)[span.site].executedLayerOf(network) : std::nullopt;
    }
    // What any of its networks can show. Spans and samples make a timeline without one.
    Capabilities capabilities() const;

    // The completed inference that the span is, or is a member of.
    std::optional<InferenceRef> inferenceOf(SpanId span) const;
    // From load to unload, with the capture's own ends standing in for what was not seen. Empty if neither was.
    std::optional<TimeRange> lifetime(NetworkId network) const;

    std::string title(ProcessId process) const;
    std::string title(TrackId track) const;
    std::string title(NetworkId network) const;
    // Its process; or, for statistics by name, all that they cover.
    std::string processesOf(const Network &network) const;

    std::vector<Tid> threadsWithEvents() const;
    // Everything on the timeline: spans, instants and network lifetimes.
    std::size_t drawnSpanCount() const;
    // "1,261 spans on 1 thread over 2.10 s"
    std::string describeSize() const;
};

using TracePtr = std::shared_ptr<const Trace>;

} // namespace layerline
