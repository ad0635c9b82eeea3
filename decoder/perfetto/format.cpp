#include "decoder/perfetto/format.h"

#include "decoder/perfetto/ftrace_events.h"
#include "decoder/perfetto/packet_stream.h"
#include "decoder/perfetto/schema.h"
#include "decoder/perfetto/sequences.h"
#include "model/text.h"

#include <fmt/core.h>

namespace layerline::perfetto {
namespace {

class TraceReader final : public Reader
{
public:
    explicit TraceReader(TraceBuilder &builder) : m_builder(builder) { builder.setFormat("perfetto"); }

    Status feed(Bytes bytes) override
    {
        m_packets.feed(bytes);
        return {};
    }

    Status finish() override
    {
        m_packets.finish();
        m_clocks.findRoutes();
        bool hasEvents = false;
        try {
            hasEvents = m_log.replay(m_clocks, m_tasks, m_slices);
            m_ftrace.replay(m_clocks, m_marks);
        } catch (const LimitExceeded &) {
            releaseSlices();
            throw;
        }
        releaseSlices();
        if (hasEvents || m_marks.hasContent())
            return {};
        const std::vector<Problem> &problems = m_builder.problems().all();
        return refuse(fmt::format("This Perfetto trace has {}, but no slice or counter that Layerline reads. {}",
                                  formatCount(m_packetCount, "packet"),
                                  problems.empty() ? "Record with atrace categories or the track_event data source."
                                                   : problems.front().message));
    }

private:
    void releaseSlices()
    {
        m_marks.finish();
        m_slices.finish();
    }

    void add(const pb::TracePacket &packet, ByteOffset offset)
    {
        ++m_packetCount;
        m_sequences.add(packet, offset);
        if (packet.has_ftrace_events())
            m_ftrace.add(packet.ftrace_events(), offset);
        if (packet.has_process_tree())
            m_ftrace.add(packet.process_tree());
    }

    TraceBuilder &m_builder;
    atrace::Tasks m_tasks{m_builder};
    atrace::SliceStore m_slices{m_builder, m_tasks};
    atrace::MarkDecoder m_marks{m_builder, m_tasks, m_slices};
    Clocks m_clocks;
    Tracks m_tracks{m_builder, m_tasks};
    EventLog m_log{m_builder, m_tracks};
    Sequences m_sequences{m_builder, m_clocks, m_tracks, m_log};
    FtraceEvents m_ftrace{m_builder, m_tasks};
    PacketStream m_packets{m_builder.problems(),
                           [this](const pb::TracePacket &packet, ByteOffset offset) { add(packet, offset); }};
    std::uint64_t m_packetCount = 0;
};

} // namespace

Format traceFormat()
{
    return {"Perfetto traces", startsWithPackets,
            [](TraceBuilder &builder) -> std::unique_ptr<Reader> { return std::make_unique<TraceReader>(builder); }};
}

} // namespace layerline::perfetto
