#pragma once

#include "decoder/armnn/inference_assembler.h"
#include "decoder/armnn/message_collector.h"
#include "decoder/armnn/packets.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::armnn {

// Turns the packets of one process into the trace. Each process has GUIDs and counter uids of its own.
class ProcessDecoder
{
public:
    explicit ProcessDecoder(TraceBuilder &builder) : m_store(builder) {}

    std::optional<Pid> pid() const { return m_store.builder.edit(m_store.process).pid; }
    void takeMetadata(const Metadata &metadata, ByteOffset offset);
    void takeCounterDirectory(const Digest::OtherPacket &packet);
    void takeCounterCapture(const Digest::OtherPacket &packet);
    void takeTimelineDirectory();
    MessageCollector &messages() { return m_messages; }
    void takeEnd(const Digest::EndOfMessages &end);
    void flush();
    // `isCut` says that the stream has already been reported as cut short.
    void finish(ByteOffset end, bool isCut);

private:
    struct CounterSlot {
        CounterId id{};
        double multiplier = 1;
    };

    bool canAffordRound() const;
    void runRound(Round::Kind kind, bool reportsAreOver = false);
    CounterSlot &counter(std::uint16_t uid);

    EntityStore m_store;
    MessageCollector m_messages{m_store};
    CustomAssembler m_custom{m_store};
    NetworkAssembler m_networkAssembler{m_store, m_custom};
    InferenceAssembler m_inferences{m_store, m_networkAssembler, m_custom};
    std::size_t m_bytesSinceRound = 0;
    std::size_t m_leftPending = 0;
    bool m_hasTimeline = false;
    bool m_hasStrayEvent = false;
    absl::flat_hash_map<std::uint16_t, CounterSlot> m_counters;
};

} // namespace layerline::armnn
