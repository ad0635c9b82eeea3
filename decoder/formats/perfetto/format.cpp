#include "decoder/formats/formats.h"

#include "decoder/formats/perfetto/flows.h"
#include "decoder/formats/perfetto/ftrace_events.h"
#include "decoder/formats/perfetto/packet_stream.h"
#include "decoder/formats/perfetto/sequences.h"
#include "decoder/system/carried_problems.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline {
namespace {

using namespace perfetto;

constexpr std::string_view formatName = "perfetto";
constexpr std::size_t maxMachines = 100;

// What was collected of one machine. Its ids, open slices and clocks have nothing to do with another's.
class MachineLog
{
public:
    MachineLog(TraceBuilder &builder, std::uint32_t number, ExpansionLimit &expansion)
        : m_tasks(builder, number),
          m_tracks(builder, m_tasks),
          m_log(builder),
          m_sequences(builder, m_clocks, m_tracks, m_log, expansion),
          m_ftrace(builder, m_tasks)
    {
    }

    void add(const pb::TracePacket &packet, ByteOffset offset)
    {

        m_sequences.add(packet, offset);
        if (packet.has_ftrace_events())
            m_ftrace.add(packet.ftrace_events(), offset);
        if (packet.has_process_tree())
            m_ftrace.add(packet.process_tree());
    }

    bool add(const UsualEvent &event, ByteOffset offset) { return m_sequences.add(event, offset); }

    void copyTextsTo(TraceBuilder &builder) const { m_log.copyTextsTo(builder); }

    // Builds a trace of all that has been read, and leaves that fit to go on from. False if it holds nothing to show.
    bool assemble(TraceBuilder &builder, bool withScheduling)
    {
        systrace::Tasks tasks(builder, m_tasks);
        Tracks tracks(builder, tasks, m_tracks);
        systrace::SliceStore slices(builder, tasks);
        systrace::MarkDecoder marks(builder, tasks, slices);
        Clocks clocks = m_clocks;
        clocks.findRoutes();
        const auto release = [&] {
            marks.endOpenSpans();
            slices.finish();
        };
        bool hasEvents = false;
        try {
            hasEvents = m_log.replay({builder, clocks, tracks, tasks, slices});
            m_ftrace.replay(clocks, marks, builder.problems());
            if (withScheduling)
                m_ftrace.replayMachine(clocks, builder.machine());
        } catch (const LimitExceeded &) {
            release();
            throw;
        }
        release();
        if (marks.hasContent())
            slices.adviseIfWithoutOperators();
        for (const auto &[own, clock] :
             {std::pair(Clock::Monotonic, SystemClock::Monotonic), {Clock::MonotonicRaw, SystemClock::MonotonicRaw}}) {
            if (ClockReadings readings = clocks.readingsOf(own); withScheduling && !readings.empty())
                builder.clock().readings[clock] = std::move(readings);
        }
        return hasEvents || marks.hasContent() || !builder.machine().isEmpty();
    }

    bool hasFlows() const { return m_sequences.hasFlows(); }

private:
    systrace::Tasks m_tasks;
    Clocks m_clocks;
    Tracks m_tracks;
    EventLog m_log;
    Sequences m_sequences;
    FtraceEvents m_ftrace;
};

// Packets come in no order of time, and one may change the meaning of any before it. So this only collects, and the
// trace is assembled at the end.
class PerfettoReader final : public Reader
{
public:
    explicit PerfettoReader(TraceBuilder &builder) : m_builder(builder) { builder.setFormat(formatName); }

    Status feed(Bytes bytes) override
    {
        keepingWhatWasRead([&] { m_packets.feed(bytes); });
        return {};
    }

    TracePtr preview() override
    {
        TraceBuilder builder;
        builder.setFormat(formatName);

        try {
            assemble(builder);
        } catch (const LimitExceeded &) {
            return nullptr; // The end of the reading reports it.
        }
        if (builder.spanCount() == 0)
            return nullptr;
        // What is unfinished or unmatched here may not be so in the whole file.
        auto trace = std::make_shared<Trace>(*builder.snapshot());
        trace->problems = m_builder.problems().all();
        trace->isPreview = true;
        return trace;
    }

    Status finish() override
    {
        keepingWhatWasRead([&] { m_packets.finish(); });
        if (assemble(m_builder)) {
            if (std::ranges::any_of(m_machines | std::views::values, &MachineLog::hasFlows))
                joinFlows(m_builder);
            return {};
        }
        const std::vector<Problem> &problems = m_builder.problems().all();
        return refuse(fmt::format("This Perfetto trace has {}, but no slice or counter that Layerline reads. {}",
                                  formatCount(m_packetCount, "packet"),
                                  problems.empty() ? "Record with atrace categories or the track_event data source."
                                                   : problems.front().message));
    }

private:
    void keepingWhatWasRead(const std::function<void()> &read)
    {
        try {
            read();
        } catch (const LimitExceeded &) {
            assemble(m_builder);
            throw;
        }
    }

    bool assemble(TraceBuilder &builder)
    {
        // A preview's texts must have the ids that they have in m_builder, so they are copied before any other.
        if (&builder != &m_builder) {
            for (const MachineLog &machine : m_machines | std::views::values)
                machine.copyTextsTo(builder);
        }
        bool hasContent = false;
        // Threads of several machines would share their ids.
        for (MachineLog &machine : m_machines | std::views::values)
            hasContent |= machine.assemble(builder, &builder == &m_builder && m_machines.size() == 1);
        return hasContent;
    }

    void add(const pb::TracePacket &packet, ByteOffset offset)
    {
        ++m_packetCount;
        if (m_machines.size() == maxMachines && !m_machines.contains(packet.machine_id()))
            throw LimitExceeded(maxMachines, "machines");
        m_machines.try_emplace(packet.machine_id(), m_builder, packet.machine_id(), m_expansion)
            .first->second.add(packet, offset);
        for (const auto &metadata : packet.chrome_events().metadata())
            restoreProblem(metadata.name(), metadata.string_value(), m_builder.problems());
    }

    bool add(const UsualEvent &event, ByteOffset offset)
    {
        MachineLog *host = findIn(m_machines, 0U);
        const bool isTaken = host && host->add(event, offset);
        m_packetCount += isTaken ? 1 : 0;
        return isTaken;
    }

    TraceBuilder &m_builder;
    ExpansionLimit m_expansion;
    std::map<std::uint32_t, MachineLog> m_machines;
    PacketStream m_packets{m_builder.problems(),
                           m_expansion,
                           {[this](const pb::TracePacket &packet, ByteOffset offset) { add(packet, offset); },
                            [this](const UsualEvent &event, ByteOffset offset) { return add(event, offset); }}};
    std::uint64_t m_packetCount = 0;
};

} // namespace

Format perfettoFormat()
{
    return {"Perfetto traces", startsWithPackets, makeReaderOf<PerfettoReader>, true};
}

} // namespace layerline
