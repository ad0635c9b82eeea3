#pragma once

#include "model/trace/trace_builder.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::executorch {

struct Event {
    std::string name;                                  // Or a delegate's own name or number for it.
    std::pair<std::int32_t, std::int32_t> instruction; // Its chain, and its place in that.
    TimeRange time;
    bool isDelegates = false;
};

// Makes a network of each method, and an inference of each of its runs.
class Methods
{
public:
    explicit Methods(TraceBuilder &builder);

    // Each was written when it ended, so children come before their parent.
    void addBlock(std::span<const Event> events);
    bool hasSpans() const { return m_builder.spanCount() > 0; }

private:
    // An instruction's event, with those that were written since the one before.
    struct Call {
        const Event *event = nullptr;
        std::string_view kernel;
        std::vector<const Event *> parts; // A delegate's.
    };

    struct Method {
        NetworkId network{};
        SiteId run{};
        absl::flat_hash_map<std::tuple<std::int32_t, std::int32_t, std::string>, SiteId> sites;
    };

    void addRun(const Event &run, std::span<const Event> events);
    Method &methodOf(std::span<const Call> calls);
    void addCall(Method &method, const Call &call);
    void addParts(Method &method, const Call &call, LayerId partition);
    template <typename MakeLayer>
    SiteId siteOf(Method &method, const Event &event, MakeLayer makeLayer);
    void addDetail(const Event &event);

    TraceBuilder &m_builder;
    ProcessId m_process;
    TrackId m_track;
    absl::flat_hash_map<std::string, Method> m_methods; // By their instructions.
    absl::flat_hash_map<std::string, SiteId> m_details;
};

} // namespace layerline::executorch
