#pragma once

#include "decoder/armnn/execution_messages.h"
#include "decoder/armnn/guid_cache.h"
#include "model/trace/trace_builder.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::armnn {

// The texts that Arm NN gives a meaning.
struct Words {
    TraceBuilder &builder;
    StringId name = builder.intern("name");
    StringId type = builder.intern("type");
    StringId index = builder.intern("index");
    StringId backendId = builder.intern("backendId");
    StringId processId = builder.intern("processId");
    StringId connection = builder.intern("connection");
    StringId child = builder.intern("child");
    StringId executionOf = builder.intern("execution_of");
    StringId network = builder.intern("network");
    StringId layer = builder.intern("layer");
    StringId workload = builder.intern("workload");
    StringId inference = builder.intern("inference");
    StringId workloadExecution = builder.intern("workload_execution");
    StringId startOfLife = builder.intern("start_of_life");
    StringId endOfLife = builder.intern("end_of_life");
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

    const ExecutionWords &executionWords() const { return m_executionWords; }

private:
    bool define(Guid guid, StringId text, bool isClass);

    TraceBuilder &m_builder;
    absl::flat_hash_map<Guid, StringId> m_texts;
    GuidCache<StringId> m_recent;
    std::vector<Guid> m_unnamedClasses;
    ExecutionWords m_executionWords;
};

} // namespace layerline::armnn
