#pragma once

#include "decoder/armnn/guid_cache.h"
#include "decoder/io/local_map.h"
#include "model/trace/trace_builder.h"

namespace layerline::armnn {

// The texts that Arm NN gives a meaning.
struct Words {
    explicit Words(TraceBuilder &builder);

    StringId name, type, index, backendId, processId;
    StringId connection, child, executionOf;
    StringId network, layer, workload, inference, workloadExecution;
    StringId startOfLife, endOfLife;
};

// A process's labels and event classes. Their GUIDs are hashes that differ between standard libraries, so only their
// text has meaning.
class Vocabulary
{
public:
    explicit Vocabulary(TraceBuilder &builder);

    const Words words;

    // These two return whether the GUID is news.
    bool declareLabel(Guid guid, std::string_view text);
    bool declareClass(Guid guid, std::optional<StringId> name);
    // For a label that was used and never declared.
    void inventLabel(Guid guid);

    // The text of a label, or the name of an event class.
    std::optional<StringId> find(Guid guid) const
    {
        if (const StringId *text = m_recent.find(guid))
            return *text;
        const auto found = m_texts.find(guid);
        return found == m_texts.end() ? std::nullopt : std::optional(found->second);
    }

    // The GUIDs that this stream uses in every workload execution.
    struct ExecutionGuids {
        Guid type, workloadExecution, child, executionOf, startOfLife, endOfLife;
    };
    const ExecutionGuids &executionGuids() const { return m_executionGuids; }

private:
    bool define(Guid guid, StringId text, bool isClass);

    TraceBuilder &m_builder;
    LocalMap<Guid, StringId> m_texts;
    GuidCache<StringId> m_recent;
    std::vector<Guid> m_unnamedClasses;
    ExecutionGuids m_executionGuids{};
};

} // namespace layerline::armnn
