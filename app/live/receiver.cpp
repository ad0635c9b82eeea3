#include "app/live/receiver.h"

#include "decoder/formats/llcap/machine_entries.h"
#include <utility>

namespace layerline::live {

using relay::FrameType;

static_assert(relay::maxFrameBytes <= llcap::maxDataBytes);

Receiver::Receiver(std::function<void(const llcap::Record &)> pass, relay::CounterSelection selection)
    : m_pass(std::move(pass)), m_selection(std::move(selection))
{
}

void Receiver::beginConnection()
{
    m_frames = {};
    m_outbox.clear();
    m_stage = Stage::Greeting;
    m_hasCaughtUp = false;
}

void Receiver::feed(Bytes bytes)
{
    m_frames.feed(bytes);
    while (const std::optional<relay::Frame> frame = m_frames.next())
        take(*frame);
    if (m_outbox.size() > relay::maxFrameBytes)
        throw relay::LinkError("The relay does not read what it is sent.");
}

void Receiver::take(const relay::Frame &frame)
{
    relay::Cursor fields(frame.body);
    if ((m_stage == Stage::Greeting) != (frame.type == FrameType::Welcome))
        throw relay::LinkError("The link to the relay is garbled.");
    m_stage = frame.type == FrameType::Welcome ? Stage::Attaching : Stage::Attached;
    switch (frame.type) {
    case FrameType::Welcome:
        attach(fields.read<std::uint64_t>());
        break;
    case FrameType::Data:
        if (const auto header = fields.read<relay::DataHeader>(); !fields.ranOut())
            takeData(header, fields.rest());
        break;
    case FrameType::Ended: {
        const auto key = fields.read<relay::ProcessKey>();
        const bool isWhole = fields.read<std::uint32_t>() != 0;
        if (const auto found = m_processes.find(key); found != m_processes.end() && !found->second.hasEnded) {
            if (!isWhole && !found->second.isMachine)
                m_pass(llcap::ProblemRecord{problem::lostData,
                                            "The relay no longer has the end of a process that has exited."});
            end(found->second);
        }
        relay::putNumbers(m_outbox, FrameType::Received, key);
        break;
    }
    case FrameType::Notice:
        m_totals.notice = asText(frame.body).substr(0, 500);
        break;
    case FrameType::Forgotten:
        if (const auto count = fields.read<std::uint64_t>(); std::exchange(m_forgotten, count) != count) {
            m_pass(llcap::ProblemRecord{problem::lostData,
                                        "The relay ran out of room, and discarded processes that had exited."});
        }
        break;
    case FrameType::CaughtUp:
        m_hasCaughtUp = true;
        break;
    default:
        break;
    }
}

// Nothing is sent before the relay has spoken: until then a device's shell may be reading the relay itself.
void Receiver::attach(std::uint64_t instance)
{
    if (std::exchange(m_instance, instance) != instance) {
        abandonProcesses("The relay exited while the link was down, so the last data of a process is missing.");
        m_processes.clear();
        m_forgotten = 0;
    }
    Buffer positions;
    for (const auto &[key, process] : m_processes)
        relay::put(positions, key, process.position);
    relay::putGreeting(m_outbox);
    relay::putFrame(m_outbox, FrameType::Select, m_selection.encoded());
    relay::putFrame(m_outbox, FrameType::Attach, positions);
}

void Receiver::takeData(const relay::DataHeader &header, Bytes bytes)
{
    if ((m_totals.processes == maxProcesses || m_processes.size() == 2 * maxProcesses) &&
        !m_processes.contains(header.process))
        throw relay::LinkError(LimitExceeded(maxProcesses, "processes").what());
    const auto [slot, isNew] = m_processes.try_emplace(header.process);
    Process &process = slot->second;
    process.isMachine = isNew ? header.kind == relay::StreamKind::Machine : process.isMachine;
    if (isNew && !process.isMachine) {
        process.stream = toId<llcap::StreamId>(m_totals.processes++);
        ++m_totals.runningProcesses;
    }
    if (process.hasEnded || header.end.bytes - process.position.bytes != header.dropped.bytes + bytes.size())
        throw relay::LinkError("The link to the relay is garbled.");
    process.position = header.end;
    if (process.isMachine) {
        if (Buffer loss; header.dropped.bytes > 0) {
            relay::put(loss, llcap::Entry{.kind = llcap::EntryKind::Lost});
            m_pass(llcap::MachineData{loss});
        }
        return m_pass(llcap::MachineData{bytes});
    }
    m_totals.bytes += bytes.size();
    m_totals.droppedBytes += header.dropped.bytes;
    m_totals.droppedInferences += header.dropped.inferences;
    if (header.dropped.bytes > 0)
        m_pass(llcap::Gap{process.stream, header.dropped.bytes, header.dropped.inferences});
    if (!bytes.empty())
        m_pass(llcap::Data{process.stream, bytes});
}

void Receiver::end(Process &process)
{
    process.hasEnded = true;
    if (process.isMachine)
        return;
    --m_totals.runningProcesses;
    m_pass(llcap::End{process.stream});
}

void Receiver::abandonProcesses(std::string_view why)
{
    for (auto &[key, process] : m_processes) {
        if (!process.hasEnded && !process.isMachine) {
            m_pass(llcap::ProblemRecord{problem::lostData, why});
            end(process);
        }
    }
}

void Receiver::select(const relay::CounterSelection &selection)
{
    m_selection = selection;
    if (m_stage != Stage::Greeting)
        relay::putFrame(m_outbox, FrameType::Select, selection.encoded());
}

void Receiver::sendHeartbeat()
{
    if (isAttached() && m_outbox.empty())
        relay::putFrame(m_outbox, FrameType::Heartbeat);
}

void Receiver::askToCatchUp()
{
    relay::putFrame(m_outbox, FrameType::CatchUp);
}

} // namespace layerline::live
